"""The protocols for everything outside that a call uses, apart from its providers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from segue.agent.model import Agent, Voice
from segue.agent.steps import Http, Mcp, Python
from segue.agent.tools import Source, Tool
from segue.audio.pcm import Pcm, Samples
from segue.call.log import Entry, TransferBegan
from segue.call.ports import FieldReader, Providers, Router

MAX_DRAFTS = 3
"""By default, how many targets' answers are drafted beside one decision of the model."""


@dataclass(frozen=True, slots=True)
class AgentVersion:
    """An agent at one version."""

    agent: Agent
    version: int
    origin: str = ""


class Directory(Protocol):
    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        """The agent behind `agent:NAME` or `team:NAME`, as published now, or `SegueError`."""


class Journal(Protocol):
    def append(self, entry: Entry) -> None:
        """Take an entry, already redacted, without blocking."""

    async def flush(self) -> None:
        """Return once all the entries so far are stored, or raise `SegueError`."""


@dataclass(frozen=True, slots=True)
class Invocation:
    action: Http | Python | Mcp
    """As the author wrote it. Only the toolbox fills in a request, as only it has the secrets."""
    arguments: Mapping[str, Any]
    scope: Mapping[str, Any]
    """`args`, `tooldata`, `userdata`, `vars` and `system_vars`."""
    key: str
    """The same if, and only if, this is the same step of the same tool call."""
    call_id: str = ""
    name: str = ""
    """The tool or the hook that it is part of."""


@dataclass(frozen=True, slots=True)
class Outcome:
    value: Any
    """JSON of bounded size, with no secret in it."""
    userdata: Mapping[str, Any] = field(default_factory=dict)
    """The names that a Python tool has changed, with their new values."""


class Toolbox(Protocol):
    """Each method raises `SegueError`, in words that a model may be shown."""

    async def expand(self, tools: Mapping[str, Tool]) -> dict[str, Tool]:
        """Give each Python tool its schema, and put an MCP server's tools in place of its entry."""

    async def run(self, invocation: Invocation) -> Outcome: ...

    async def search(self, sources: Sequence[Source], text: str) -> tuple[str, ...]:
        """The few passages that bear on `text`, if any do."""


class VadStream(Protocol):
    """Voice activity detection for one caller's audio."""

    @property
    def calm(self) -> bool:
        """The audio has been quiet for a while, so a few frames can wait to be scored together."""

    async def score(self, frames: Samples, *, urgent: bool = False) -> list[float]:
        """The chance of speech in each row of `frames`. `urgent` does not wait for a batch."""


class Vad(Protocol):
    def stream(self) -> VadStream: ...


class RenderedLines(Protocol):
    def get(self, agent: str, sentence: str, voice: Voice) -> list[Pcm] | None:
        """The sentence's audio, if it was rendered in advance."""

    def in_any_voice(self, sentence: str) -> list[Pcm] | None: ...


class RecordingSink(Protocol):
    def write(self, side: Literal["caller", "agent"], audio: Pcm, at_ms: int) -> None:
        """Add audio at `at_ms`, or after that side's last if that is later, without blocking."""


class Carrier(Protocol):
    async def transfer(self, transfer: TransferBegan) -> None:
        """Return once a person has the caller. After `SegueError`, the call still has them.

        A carrier that ends the stream to dial moves the call instead: see `log.transfers`.
        """

    async def press_keys(self, keys: str) -> None:
        """Return once the other side has heard their tones."""


@dataclass(frozen=True)
class Services:
    """What the runner performs its jobs with. The engine sees none of it."""

    providers: Providers
    router: Router
    fields: FieldReader
    vad: Vad
    directory: Directory
    tools: Toolbox
    more_providers: Callable[[], Providers]
    """For a delegate's own call."""
    journal: Journal | None = None
    recording_sink: RecordingSink | None = None
    lines: RenderedLines | None = None
    predict: bool = True
    max_drafts: int = MAX_DRAFTS
    may_guess: Callable[[], bool] = lambda: True
    """False while guesses would take CPU or a rate limit from real answers."""
    early_start: bool = True
    keypad_pause_s: float = 2.5
    allowed_prefixes: tuple[str, ...] = ()
    """How a transfer's number must start, unless it is written in the definition."""
