"""What the engine asks the runner to do. Log entries and events are effects too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from segue.agent.model import AudioFormat, Voice
from segue.agent.steps import Transfer
from segue.agent.tools import Source
from segue.call.events import Event
from segue.call.log import Entry
from segue.call.ports import Message, RouteQuery, View
from segue.call.services import Invocation
from segue.call.stage import ActiveStage


@dataclass(frozen=True, slots=True)
class Job:
    """Work that takes time, and that ends with its own kind of input or with `Failed`."""

    id: str


@dataclass(frozen=True, slots=True)
class Generate(Job):
    view: View
    format: AudioFormat


@dataclass(frozen=True, slots=True)
class Synthesize(Job):
    text: str
    voice: Voice
    language: str | None
    format: AudioFormat


@dataclass(frozen=True, slots=True)
class ChooseRoute(Job):
    query: RouteQuery


@dataclass(frozen=True, slots=True)
class Prepare(Job):
    source: ActiveStage
    to: str
    speech: bool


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
class Dial(Job):
    transfer: Transfer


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


Effect = Entry | Event | Job | Cancel
