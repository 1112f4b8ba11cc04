"""Retell's and Vapi's exports, which are translated once and then kept in the native format.

Every file is shown to `vendor_of`, so this module imports none of the translators.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from segue.agent.model import Agent
from segue.agent.problems import Place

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
}
_RETELL_HINTS = {"starting_state", "states", "llm_id", "general_tools"}
_VAPI_HINTS = {"members", "squad", "assistant", "firstMessage", "firstMessageMode", "orgId"}
_SQUAD_KEYS = ("squad", "members", "membersOverrides")


def vendor_of(data: Any) -> str | None:
    """Whose export this is, or None. It may be in a list, or under keys of the owner's own."""
    return next((vendor for _, _, vendor in exports_in(data) if vendor), None)


def exports_in(data: Any) -> Iterator[tuple[Place, Any, str | None]]:
    """Each entry of a file with its place and vendor, or else the exports that the entry holds."""
    listed = isinstance(data, list)
    for index, entry in enumerate(data if listed else [data]):
        place: Place = (index,) if listed else ()
        if not isinstance(entry, Mapping) or entry.keys() & _OTHER_FORMATS:
            yield place, entry, None
        elif vendor := _certain(entry):
            yield place, entry, vendor
        else:
            # A native agent's own keys may hold anything, such as the body of a request to Vapi.
            held = {key: each for key, each in entry.items() if key not in Agent.model_fields}
            if vendor := _likely(entry):
                yield place, entry, vendor
                held = _beside_squad(held)
            inner = list(_inside(held, place))
            yield from inner if inner or vendor else [(place, entry, None)]


def _beside_squad(entry: dict[str, Any]) -> dict[str, Any]:
    """A squad's file may keep its assistants under a key of the owner's own."""
    if not entry.keys() & {"squad", "members"}:
        return {}
    return {key: each for key, each in entry.items() if key not in _SQUAD_KEYS}


def _inside(data: Any, place: Place) -> Iterator[tuple[Place, Any, str]]:
    if isinstance(data, Mapping | list):
        for key, each in data.items() if isinstance(data, Mapping) else enumerate(data):
            if isinstance(each, Mapping) and each.keys() & _OTHER_FORMATS:
                continue
            if isinstance(each, Mapping) and (vendor := _certain(each) or _squad(each)):
                yield (*place, key), each, vendor
            else:
                yield from _inside(each, (*place, key))


def _certain(data: Mapping[str, Any]) -> str | None:
    """The vendor, by marks that count wherever in a file they are found."""
    prompts = (data.get(key) for key in RETELL_PROMPT_KEYS)
    if data.keys() & _RETELL or any(_has(each, {"general_prompt", "states"}) for each in prompts):
        return RETELL
    if "members" in data:
        return None
    speaks = "firstMessage" in data and data.keys() & {"model", "voice"}
    if speaks or _has(data.get("model"), {"messages", "systemPrompt"}):
        return VAPI
    return VAPI if "orgId" in data and data.keys() & {"model", "type"} else None


def _squad(data: Mapping[str, Any]) -> str | None:
    return VAPI if _any_has(data.get("members"), {"assistant", "assistantId"}) else None


def _likely(data: Mapping[str, Any]) -> str | None:
    """The vendor, by keys that are evidence only at the top of a file."""
    if data.keys() & _RETELL_HINTS or {"agent_name", "voice_id"} <= data.keys():
        return RETELL
    if data.keys() & _VAPI_HINTS or _has(data.get("model"), {"provider"}):
        return VAPI
    if {"nodes", "edges"} <= data.keys():
        return VAPI
    # Many programs save a graph as `nodes`.
    return RETELL if _any_has(data.get("nodes"), {"instruction", "edges"}) else None


def _has(data: Any, keys: set[str]) -> bool:
    return isinstance(data, Mapping) and bool(data.keys() & keys)


def _any_has(items: Any, keys: set[str]) -> bool:
    return isinstance(items, list) and any(_has(each, keys) for each in items)
