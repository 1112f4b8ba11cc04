"""Tells a service which start of a prompt other requests will share."""

import json
import re
from dataclasses import dataclass
from hashlib import sha256

from segue.call.ports import View
from segue.providers.control_tokens import ControlTokenEscaper
from segue.providers.openai_compat.message_order import Json

KEY = "prompt_cache_key"
BREAKPOINTS = "segue_breakpoints"
"""Holds a body's `Breakpoints` until it is sent, since repairs work on plain text."""
HOSTS = (".api.openai.com", ".openai.azure.com", ".api.mistral.ai", ".openrouter.ai")
"""Their documents ask for a key or for breakpoints."""
KEYED_CHARACTERS = 4096
"""About the shortest prefix that OpenAI caches. Prompts that differ only later can share it."""

# Azure writes GPT-3.5 as `gpt-35`, so the version is one digit.
_GPT = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
_FIRST_WITH_BREAKPOINTS = (5, 6)


@dataclass(frozen=True, slots=True)
class Breakpoints:
    marker: Json
    prefixes: tuple[str, ...]
    """Starts of the system message, the shortest first."""


def cache_hints(view: View, escaper: ControlTokenEscaper) -> Json:
    """What to add to the request's body."""
    ends = view.reusable or (len(view.instructions),)
    # Equal for all calls in a stage, so the service sends them where its prompt is cached.
    start = [view.instructions[: min(ends[0], KEYED_CHARACTERS)], [t.name for t in view.tools]]
    hints: Json = {KEY: "segue-" + sha256(json.dumps(start).encode()).hexdigest()[:24]}
    if marker := _marker((view.model or "").lower()):
        prefixes = tuple(escaper.text(view.instructions[:end]) for end in ends)
        hints[BREAKPOINTS] = Breakpoints(marker, prefixes)
    return hints


def _marker(model: str) -> Json | None:
    """These models find a cached prefix only where an earlier request marked its end."""
    if "claude" in model:
        return {"cache_control": {"type": "ephemeral"}}
    gpt = _GPT.search(model)
    if gpt and (int(gpt[1]), int(gpt[2] or 0)) >= _FIRST_WITH_BREAKPOINTS:
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return None


def with_breakpoints(body: Json) -> Json:
    """The body as it is sent, with its instructions in parts that end at the breakpoints."""
    if BREAKPOINTS not in body:
        return body
    body = dict(body)
    breakpoints: Breakpoints = body.pop(BREAKPOINTS)
    first, *others = body["messages"]
    if first["role"] != "system":
        return body
    text, parts, done = first["content"], [], 0
    for prefix in breakpoints.prefixes:
        # Claude refuses a blank part.
        if text.startswith(prefix) and prefix[done:].strip():
            parts.append({"type": "text", "text": prefix[done:], **breakpoints.marker})
            done = len(prefix)
    if not parts:
        return body
    if text[done:].strip():
        parts.append({"type": "text", "text": text[done:]})
    return body | {"messages": [first | {"content": parts}, *others]}
