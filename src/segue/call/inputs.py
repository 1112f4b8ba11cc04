"""What can happen to a call. The engine takes these one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from segue.agent.model import Agent, Audio
from segue.call.log import DelegateEnd, Overrides, Role
from segue.call.log.end_reasons import EndReason
from segue.call.meter import Use
from segue.call.ports import (
    FieldReading,
    Finish,
    RouteChoice,
    ToolCall,
    ToolCallStarted,
    Transcript,
    Usage,
    Word,
)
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
    """A call from an earlier conversation, which the client is restoring. Its id may be empty."""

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
    reason: str = EndReason.HUNG_UP


@dataclass(frozen=True, slots=True)
class KeyPressed:
    key: str
    at_ms: int
    pause_ms: float
    """If no other key follows within this time, the keys so far are a turn."""


@dataclass(frozen=True, slots=True)
class Beeped:
    """A tone like an answering machine's has just ended."""


# About the caller's audio. Times are on the clock of that audio.


@dataclass(frozen=True, slots=True)
class AudioArrived:
    """The open utterance has more audio, so the caller has not stalled."""

    scoring: bool
    """`VoiceActivity` for it will follow, however long a busy worker takes."""


@dataclass(frozen=True, slots=True)
class VoiceActivity:
    """The chance that one frame holds speech."""

    score: float
    at_ms: int
    """Where the frame ends."""


@dataclass(frozen=True, slots=True)
class SoundStarted:
    """Speech, noise or a key press has begun. `Turns` works out whether it is a turn."""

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
    """The client committed it, and will ask for any response itself."""
    private: str | None = None
    """A private stage in which some of it was spoken."""


@dataclass(frozen=True, slots=True)
class SoundDropped:
    """The client has cleared the input buffer, and with it any sound in progress."""

    id: str | None


@dataclass(frozen=True, slots=True)
class InterimTranscript:
    """A sound's words as of a pause that may prove to be its end, or None if it has gone on."""

    id: str
    text: str | None


@dataclass(frozen=True, slots=True)
class LiveTranscript:
    """All a sound's words so far, which a streaming recogniser sends without being asked."""

    id: str
    so_far: Transcript


@dataclass(frozen=True, slots=True)
class Transcribed:
    id: str
    text: str
    error: str | None = None


# From jobs


@dataclass(frozen=True, slots=True)
class JobResult:
    job: str

    @property
    def last(self) -> bool:
        """The job gives nothing after this."""
        return True


@dataclass(frozen=True, slots=True)
class Generated(JobResult):
    chunk: str | bytes | ToolCallStarted | ToolCall | Finish

    @property
    def last(self) -> bool:
        return isinstance(self.chunk, Finish)


@dataclass(frozen=True, slots=True)
class Synthesized(JobResult):
    audio: bytes
    last: bool = False
    word: Word | None = None


@dataclass(frozen=True, slots=True)
class Routed(JobResult):
    choice: RouteChoice


@dataclass(frozen=True, slots=True)
class FieldsRead(JobResult):
    reading: FieldReading


@dataclass(frozen=True, slots=True)
class AgentFound(JobResult):
    """A handoff's target is another agent, whose models may take seconds more to load."""

    agent: Agent

    @property
    def last(self) -> bool:
        return False


@dataclass(frozen=True, slots=True)
class Prepared(JobResult):
    target: ActiveStage


@dataclass(frozen=True, slots=True)
class JobDone(JobResult):
    """The answer of a job that gives one outcome, some passages, or nothing."""

    outcome: Outcome = field(default_factory=lambda: Outcome(None))
    passages: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class DelegateReported(JobResult):
    text: str
    end: DelegateEnd | None = None
    """None for a report of its progress."""

    @property
    def last(self) -> bool:
        return self.end is not None


@dataclass(frozen=True, slots=True)
class DelegateUsage:
    """A delegate has used tokens, which count whether or not its job is still wanted."""

    usage: Usage
    used: tuple[Use, ...] = ()


@dataclass(frozen=True, slots=True)
class DelegateActing:
    """A delegate is about to run a step, which it may do even after its job was cancelled."""

    id: str


@dataclass(frozen=True, slots=True)
class Failed(JobResult):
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
    | KeyPressed
    | Beeped
    | AudioArrived
    | VoiceActivity
    | SoundStarted
    | SoundSustained
    | SoundEnded
    | SoundDropped
    | InterimTranscript
    | LiveTranscript
    | Transcribed
    | JobResult
    | DelegateUsage
    | DelegateActing
)
