"""What a call tells its client. Each transport translates these into its own protocol."""

from collections.abc import Mapping
from dataclasses import dataclass

from segue.agent.model import Audio, AudioFormat, Route, Voice
from segue.call import log
from segue.call.log import AbortReason, DelegateEnd, Overrides, ResponseStatus
from segue.call.log.state import Item, ToolUse, Turn
from segue.call.ports import Hints, ToolSpec, Usage
from segue.call.stage import ActiveStage
from segue.errors import SegueError


class Refusal(SegueError):
    """The call cannot take a client's input now, and is unchanged by it."""

    def __init__(self, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code, self.param = code, param


class Event:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Notice(Event):
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class SpeechStarted(Event):
    item_id: str
    at_ms: int


@dataclass(frozen=True, slots=True)
class SpeechStopped(Event):
    item_id: str
    at_ms: int


@dataclass(frozen=True, slots=True)
class SilenceNoticed(Event):
    item_id: str
    duration_ms: int


@dataclass(frozen=True, slots=True)
class ItemAdded(Event):
    item: Item
    previous: str | None


@dataclass(frozen=True, slots=True)
class ResultAdded(Event):
    use: ToolUse


@dataclass(frozen=True, slots=True)
class TranscriptDelta(Event):
    """More words of a caller's turn. `TranscriptReady` may still correct them."""

    item_id: str
    text: str


@dataclass(frozen=True, slots=True)
class TranscriptReady(Event):
    item_id: str
    text: str
    duration_ms: int
    error: str | None = None


@dataclass(frozen=True, slots=True)
class ItemTruncated(Event):
    item_id: str
    heard_ms: int


@dataclass(frozen=True, slots=True)
class ItemRemoved(Event):
    item_id: str


@dataclass(frozen=True, slots=True)
class ResponseStarted(Event):
    id: str
    format: AudioFormat | None
    """None for a response in text."""
    voice: str | None = None
    metadata: Mapping[str, str] | None = None


@dataclass(frozen=True, slots=True)
class MessageStarted(Event):
    turn: Turn
    previous: str | None


@dataclass(frozen=True, slots=True)
class TextSent(Event):
    text: str


@dataclass(frozen=True, slots=True)
class AudioSent(Event):
    audio: bytes


@dataclass(frozen=True, slots=True)
class MessageEnded(Event):
    turn: Turn


@dataclass(frozen=True, slots=True)
class ClientCalled(Event):
    use: ToolUse
    previous: str | None


@dataclass(frozen=True, slots=True)
class ResponseEnded(Event):
    status: ResponseStatus
    reason: str | None
    usage: Usage
    error: str | None = None


@dataclass(frozen=True, slots=True)
class HandoffInfo:
    id: str
    route: str
    call_id: str
    source: str
    target: str
    source_model: str | None
    target_model: str | None
    stage_visit: int


@dataclass(frozen=True, slots=True)
class HandoffStarted(Event):
    info: HandoffInfo


@dataclass(frozen=True, slots=True)
class HandoffCompleted(Event):
    info: HandoffInfo
    prepare_ms: int
    total_ms: int


@dataclass(frozen=True, slots=True)
class HandoffAborted(Event):
    info: HandoffInfo
    reason: AbortReason
    error: str | None


@dataclass(frozen=True, slots=True)
class ServerToolStarted(Event):
    use: ToolUse


@dataclass(frozen=True, slots=True)
class ServerToolFinished(Event):
    use: ToolUse


@dataclass(frozen=True, slots=True)
class DelegateStarted(Event):
    job: log.DelegateStarted


@dataclass(frozen=True, slots=True)
class DelegateAskedAgain(Event):
    """The model repeated the request that the delegate is working on, so nothing new starts."""

    job: log.DelegateStarted


@dataclass(frozen=True, slots=True)
class DelegateEnded(Event):
    job: log.DelegateStarted
    end: DelegateEnd


@dataclass(frozen=True, slots=True)
class Idle(Event):
    """The agent has nothing more to do until the caller acts, or a delegate reports."""


@dataclass(frozen=True, slots=True)
class Ended(Event):
    reason: str


@dataclass(frozen=True, slots=True)
class SessionUpdated(Event):
    """The settings and the stage as a client may see them, sent when either has changed."""

    active: ActiveStage
    audio: Audio
    overrides: Overrides
    instructions: str
    voice: Voice
    hints: Hints
    tools: tuple[ToolSpec, ...]
    routes: tuple[Route, ...]
    handoff_tools: tuple[ToolSpec, ...]
    stage_visit: int
    handoffs: int
    attempts: int
    language: str | None = None


@dataclass(frozen=True, slots=True)
class CallOpened(Event):
    """The first event that a server's transport gets, whether the call is new or resumed."""

    session: SessionUpdated
