"""What can happen to a call. The engine takes these one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from segue.agent.model import Audio
from segue.call.log import DelegateEnd, Overrides, Role
from segue.call.ports import Finish, RouteChoice, ToolCall, Usage
from segue.call.services import Outcome
from segue.call.stage import ActiveStage


@dataclass(frozen=True, slots=True)
class Tick:
    """The engine's deadline has passed."""


# From the client


@dataclass(frozen=True, slots=True)
class Configure:
    audio: Audio
    overrides: Overrides


@dataclass(frozen=True, slots=True)
class AddMessage:
    role: Role
    text: str
    id: str | None = None
    after: str | None = None


@dataclass(frozen=True, slots=True)
class AddToolCall:
    """A call from an earlier conversation, which the client is restoring."""

    call: ToolCall
    id: str | None = None


@dataclass(frozen=True, slots=True)
class AddToolResult:
    call_id: str
    output: str
    id: str | None = None


@dataclass(frozen=True, slots=True)
class DeleteItem:
    id: str


@dataclass(frozen=True, slots=True)
class Truncate:
    id: str
    heard_ms: int


@dataclass(frozen=True, slots=True)
class CreateResponse:
    """`response.create`."""

    overrides: Overrides = field(default_factory=Overrides)
    speak: bool | None = None
    metadata: Mapping[str, str] | None = None


@dataclass(frozen=True, slots=True)
class CancelResponse:
    id: str | None = None


@dataclass(frozen=True, slots=True)
class HangUp:
    reason: str = "hung_up"


# From the listener


@dataclass(frozen=True, slots=True)
class SoundStarted:
    id: str
    at_ms: int


@dataclass(frozen=True, slots=True)
class SoundSustained:
    """It has gone on too long to be a cough or a murmur."""

    id: str


@dataclass(frozen=True, slots=True)
class SoundEnded:
    id: str
    at_ms: int
    duration_ms: int
    manual: bool = False
    private: str | None = None
    """A private stage in which some of it was spoken."""


@dataclass(frozen=True, slots=True)
class SoundDropped:
    id: str


@dataclass(frozen=True, slots=True)
class InterimTranscript:
    """A sound's words as of a pause that may prove to be its end, or None if it has gone on."""

    id: str
    text: str | None


@dataclass(frozen=True, slots=True)
class Transcribed:
    id: str
    text: str
    error: str | None = None


# From effects, each with the id of the job that it answers


@dataclass(frozen=True, slots=True)
class Generated:
    job: str
    chunk: str | bytes | ToolCall | Finish


@dataclass(frozen=True, slots=True)
class Synthesized:
    job: str
    audio: bytes
    last: bool = False


@dataclass(frozen=True, slots=True)
class Routed:
    job: str
    choice: RouteChoice


@dataclass(frozen=True, slots=True)
class Prepared:
    job: str
    target: ActiveStage


@dataclass(frozen=True, slots=True)
class JobDone:
    """The answer of a job that gives one outcome, some passages, or nothing."""

    job: str
    outcome: Outcome = field(default_factory=lambda: Outcome(None))
    passages: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class DelegateReported:
    job: str
    text: str
    end: DelegateEnd | None = None
    """None for news of its progress."""


@dataclass(frozen=True, slots=True)
class DelegateUsage:
    """A delegate has used tokens, which count whether or not its job is still wanted."""

    usage: Usage


@dataclass(frozen=True, slots=True)
class Failed:
    job: str
    error: str
    unknown: bool = False
    """It may have taken effect all the same."""


Input = (
    Tick
    | Configure
    | AddMessage
    | AddToolCall
    | AddToolResult
    | DeleteItem
    | Truncate
    | CreateResponse
    | CancelResponse
    | HangUp
    | SoundStarted
    | SoundSustained
    | SoundEnded
    | SoundDropped
    | InterimTranscript
    | Transcribed
    | Generated
    | Synthesized
    | Routed
    | Prepared
    | JobDone
    | DelegateReported
    | DelegateUsage
    | Failed
)
