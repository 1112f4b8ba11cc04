"""A transport's side of a running call. `Runner` is the call's side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from segue.agent.model import Audio
from segue.call.events import Event
from segue.call.services import Carrier


class Client(Protocol):
    """What a transport gives a call. A subclass has these defaults."""

    audio: Audio | None = None
    """The settings that it needs from the start. Only the keys that are set replace the agent's."""
    runs_tools: bool = False
    """If not, the engine answers a call to a client tool with an error, and the model goes on."""
    speaks_first: bool = False
    """It opens with a message, as a chat does, so no field is asked for before that."""
    carrier: Carrier | None = None
    """Performs `transfer` steps. Without one, they fail."""

    def on_event(self, event: Event) -> None:
        """Take an event without blocking. After `Ended`, the transport must close the call."""


class NoClient(Client):
    """For a call that is resumed only to be ended, so that its `on_exit` runs."""

    def on_event(self, event: Event) -> None:
        """There is nobody to tell."""


@dataclass(frozen=True, slots=True)
class CallStatus:
    idle: bool
    """The agent has nothing to do until the caller acts, or a delegate reports."""
    delegates: int
    """How many are at work."""
    audio_ms: int
    """How much of the caller's audio has been taken in."""
    end_reason: str | None
    userdata: Mapping[str, Any]
    """As the active stage sees it."""
    collected: Mapping[str, Any]
    private: bool
    """The active stage is."""
