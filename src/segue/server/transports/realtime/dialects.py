"""What a socket does differently for the stock clients that were written for OpenAI's server."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from segue.server.errors import ApiError


@dataclass(frozen=True, slots=True)
class Dialect:
    """The defaults are the protocol as Segue documents it."""

    extra_events: bool = True
    """It is sent the events that OpenAI does not have, such as `warning`."""
    knows_handoffs: bool = True
    """If not, a `response.create` during a handoff is held for the target, and not refused."""
    hears_of_stale_items: bool = True
    """If not, an event about an item or a tool call that is gone draws a warning, not an error."""
    reads_named_tool_choice: bool = True
    sends_blank_instructions: bool = False
    """It sends "" when its author gave no instructions, so that leaves the agent's in place."""
    sends_default_speed: bool = False
    """It sends a speed of 1 when its author gave none, so that leaves the agent's in place."""
    asks_for_opening: bool = False
    """It holds its request for an opening back until a greeting has been played."""
    late_cancel_s: float = 0.5
    """How long after a barge-in its `response.cancel` may still be meant for that response."""
    may_be_pipecat: bool = False

    def after_update(self, event: Mapping[str, Any]) -> "Dialect":
        """Pipecat's handshake does not name it, but its `session.update` has a fixed shape."""
        if self.may_be_pipecat and _UUID.fullmatch(str(event.get("event_id"))):
            session = event.get("session")
            if isinstance(session, dict) and {"type", "model"} <= session.keys():
                return DIALECTS["pipecat"]
        return self


DIALECTS = {
    "segue": Dialect(),
    # The OpenAI Agents SDK for Python, and then the one for JavaScript.
    "openai": Dialect(
        extra_events=False,
        knows_handoffs=False,
        hears_of_stale_items=False,
        sends_blank_instructions=True,
    ),
    "openai-js": Dialect(
        knows_handoffs=False,
        hears_of_stale_items=False,
        sends_blank_instructions=True,
        sends_default_speed=True,
    ),
    "livekit": Dialect(
        knows_handoffs=False, sends_blank_instructions=True, asks_for_opening=True, late_cancel_s=10
    ),
    "pipecat": Dialect(
        knows_handoffs=False, hears_of_stale_items=False, reads_named_tool_choice=False
    ),
}

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_USER_AGENTS = {
    r"Agents/Python .*": DIALECTS["openai"],
    r"LiveKit Agents.*": DIALECTS["livekit"],
    # The default of the `websockets` library, which Pipecat does not replace.
    r"Python/\S+ websockets/\S+": replace(
        DIALECTS["segue"], may_be_pipecat=True, reads_named_tool_choice=False
    ),
}


def choose(name: str | None, headers: Mapping[str, str]) -> Dialect:
    """The dialect that the address names, or else the one for the client's headers."""
    if name is None and "x-openai-agents-sdk" in headers:  # A page cannot set `User-Agent`.
        return DIALECTS["openai-js"]
    if name is None:
        user_agent = headers.get("user-agent", "")
        found = (each for agent, each in _USER_AGENTS.items() if re.fullmatch(agent, user_agent))
        return next(found, DIALECTS["segue"])
    if name not in DIALECTS:
        raise ApiError(400, f"dialect: should be one of {', '.join(DIALECTS)}.")
    return DIALECTS[name]
