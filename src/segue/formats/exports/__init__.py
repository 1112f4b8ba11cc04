"""Retell's and Vapi's exports, which are translated once and then kept in the native format.

Every file is shown to `vendor_of`, so this module imports none of the translators.
"""

from collections.abc import Mapping
from typing import Any

RETELL, VAPI = "Retell", "Vapi"
RETELL_FLOW_KEYS = ("conversationFlow", "conversation_flow")
RETELL_PROMPT_KEYS = ("retellLlmData", "retell_llm", "llm")

_OTHER_FORMATS = {"stages", "instructions", "kind", "sysMsg", "prompt"}
_RETELL = {
    *RETELL_FLOW_KEYS,
    "retellLlmData",
    "response_engine",
    "start_node_id",
    "global_prompt",
    "general_prompt",
    "starting_state",
    "states",
    "llm_id",
    "general_tools",
}
_VAPI = {"members", "squad", "assistant", "firstMessage", "firstMessageMode", "orgId"}
_VAPI_MODEL = {"provider", "messages", "systemPrompt"}


def vendor_of(data: Any) -> str | None:
    """Whose export this is, or None. An export may be a list."""
    entries = data if isinstance(data, list) else [data]
    return next(filter(None, map(_vendor, entries)), None)


def _vendor(data: Any) -> str | None:
    if not isinstance(data, Mapping) or data.keys() & _OTHER_FORMATS:
        return None
    prompts = (data.get(key) for key in RETELL_PROMPT_KEYS)
    if data.keys() & _RETELL or any(_has(each, {"general_prompt", "states"}) for each in prompts):
        return RETELL
    if {"agent_name", "voice_id"} <= data.keys():
        return RETELL
    if data.keys() & _VAPI or _has(data.get("model"), _VAPI_MODEL):
        return VAPI
    if "nodes" in data:
        return VAPI if "edges" in data else RETELL
    return None


def _has(data: Any, keys: set[str]) -> bool:
    return isinstance(data, Mapping) and bool(data.keys() & keys)
