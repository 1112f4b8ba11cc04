"""What the engine asks the runner to do. Log entries and events are effects too."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from segue.agent.model import AudioFormat, Voice
from segue.agent.tools import Source
from segue.call.events import Event
from segue.call.log import Entry, TransferBegan
from segue.call.meter import Meter
from segue.call.ports import Expected, FieldQuery, Message, RouteQuery, View
from segue.call.services import Invocation
from segue.call.stage import ActiveStage


@dataclass(frozen=True, slots=True)
class Job:
    """Work that takes time, and that ends with a `JobResult` of its own kind or with `Failed`."""

    id: str


@dataclass(frozen=True, slots=True)
class Generate(Job):
    view: View
    format: AudioFormat
    meter: Meter = field(default_factory=Meter, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class FixedLine:
    """Marks words that no model wrote, whose audio may have been rendered in advance."""

    agent: str
    apology: bool
    """It follows a failure, so another voice will do if synthesis fails too."""


@dataclass(frozen=True, slots=True)
class Synthesize(Job):
    text: str
    voice: Voice
    language: str | None
    format: AudioFormat
    fixed: FixedLine | None = None
    more: bool = False
    """`MoreText` will follow."""
    meter: Meter = field(default_factory=Meter, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class ChooseRoute(Job):
    query: RouteQuery


@dataclass(frozen=True, slots=True)
class ReadFields(Job):
    query: FieldQuery


@dataclass(frozen=True, slots=True)
class TranscribeAgain(Job):
    """A second pass over the latest turn's audio. The words are its outcome's value."""

    item_id: str
    expected: Expected


@dataclass(frozen=True, slots=True)
class Prepare(Job):
    source: ActiveStage
    to: str
    speech: bool
    speculative: bool = False
    """The handoff is only predicted, so the client is warned of nothing."""


@dataclass(frozen=True, slots=True)
class Preread(Job):
    view: View


@dataclass(frozen=True, slots=True)
class Invoke(Job):
    invocation: Invocation


@dataclass(frozen=True, slots=True)
class Search(Job):
    sources: tuple[Source, ...]
    text: str


@dataclass(frozen=True, slots=True)
class CheckNumbers(Job):
    """Its outcome's value lists those that the operator does not allow."""

    numbers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Dial(Job):
    transfer: TransferBegan


@dataclass(frozen=True, slots=True)
class PressKeys(Job):
    keys: str


@dataclass(frozen=True, slots=True)
class RunDelegate(Job):
    agent: str
    version: int | None
    messages: tuple[Message, ...]
    """Some of the conversation, and then the job."""
    scope: Mapping[str, Any]
    private: bool = False


@dataclass(frozen=True, slots=True)
class Cancel:
    job: str


@dataclass(frozen=True, slots=True)
class MoreText:
    """The next sentence for a `Synthesize` job, or None once there is no more."""

    job: str
    text: str | None


@dataclass(frozen=True, slots=True)
class UtteranceEffect:
    """What the turn detector tells the listener to do with the caller's audio."""

    id: str


@dataclass(frozen=True, slots=True)
class OpenUtterance(UtteranceEffect):
    lead_frames: int
    """It starts with this many of the frames that have already been scored."""


class TranscribeInterim(UtteranceEffect):
    """Transcribe the audio so far. The result is an `InterimTranscript`."""


class DiscardInterim(UtteranceEffect):
    """The caller has gone on speaking."""


@dataclass(frozen=True, slots=True)
class CloseUtterance(UtteranceEffect):
    """The result is a `Transcribed`."""

    silent_ms: int
    """It ends with this much silence."""


Effect = Entry | Event | Job | Cancel | MoreText | UtteranceEffect
