"""The shape of a scenario file."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue

from segue.agent.schema import Number, Schema, Text, Whole


def _listed(data: Any) -> Any:
    """One item may stand for a list of one, and `false` for a list of none."""
    return () if data is False else [data] if isinstance(data, str | Mapping) else data


def _int_as_text(data: Any) -> Any:
    return str(data) if isinstance(data, int) and not isinstance(data, bool) else data


def _single(value: Any) -> Any:
    if value is None or isinstance(value, Mapping | list):
        raise ValueError("should be some text, a number, true or false")
    return value


def _moment(data: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(data)
    except (TypeError, ValueError):
        raise ValueError("should be written as 2027-03-01 or 2027-03-01 09:00") from None
    if not 1970 <= moment.year < 9000:
        raise ValueError("should be between the years 1970 and 8999")
    return moment


Words = Annotated[Text, BeforeValidator(_int_as_text)]
Phrases = Annotated[tuple[Words, ...], BeforeValidator(lambda data: _listed(_int_as_text(data)))]


class Request(Schema):
    """What a request must have, at the least, for a stub to answer it."""

    args: dict[str, JsonValue] = Field(default_factory=dict)
    stage: Text | None = None
    method: Text | None = None
    url: Text | None = None
    """Any part of it."""
    query: dict[str, JsonValue] = Field(default_factory=dict)
    body: dict[str, JsonValue] = Field(default_factory=dict)


class Stub(Schema):
    request: Request = Field(default_factory=Request)
    returns: JsonValue = None
    error: Text | None = None
    userdata: dict[str, JsonValue] = Field(default_factory=dict)
    """Values that the stub also writes to `userdata`, as a Python tool may."""


class ToolExpected(Schema):
    name: Text
    args: dict[str, JsonValue] = Field(default_factory=dict)

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class Simulated(Schema):
    goal: Text
    facts: dict[str, Annotated[JsonValue, AfterValidator(_single)]] = Field(default_factory=dict)
    """One that has a field's name is the answer to that field."""
    opening: Words | None = None
    until: Text | None = None
    """A stage or an agent."""
    max_turns: Whole = Field(20, ge=1, le=200)


class DelegateAnswer(Schema):
    name: Text
    returns: Annotated[str, BeforeValidator(_int_as_text)] = ""
    error: Text | None = None


Moment = Literal["reply", "handoff", "tool", "hook", "question", "thinking"]
"""The last two are a field's question, and the wait between reading a line and asking one."""
ACTIONS = ("caller", "simulate", "silence", "hangs_up", "goes_idle", "delegate")


class Turn(Schema):
    """What the caller does, and what is expected after it. None is not checked."""

    caller: Words | None = None
    simulate: Simulated | None = None
    silence: Annotated[Number, Field(gt=0, le=3600)] | None = None
    """In seconds."""
    hangs_up: bool = False
    goes_idle: bool = False
    """The chat is left for longer than its idle window."""
    delegate: DelegateAnswer | None = None
    """A delegate that has a job reports back. It needs `live_delegates: false`."""
    interrupts: Moment | None = None
    """The caller does not wait for the turn before to finish, but cuts in as this starts."""
    after_replies: Annotated[Whole, Field(ge=0)] = 0
    """It lets the model finish so many replies first, counting those that only call tools."""
    heard: Text | None = None
    """As much of the agent's line as the caller heard before cutting in. By default, none."""
    stage: Text | None = None
    handoff: Annotated[tuple[Text, ...], BeforeValidator(_listed)] | None = None
    tool: Annotated[tuple[ToolExpected, ...], BeforeValidator(_listed)] | None = None
    says: Phrases = ()
    never_says: Phrases = ()
    judge: Phrases = ()
    """Claims about the call so far, which a model must find true."""
    userdata: dict[str, JsonValue] = Field(default_factory=dict)
    collected: dict[str, JsonValue] = Field(default_factory=dict)
    language: Text | None = None
    transfer: Annotated[tuple[Text, ...], BeforeValidator(_listed)] | None = None
    """The numbers that are rung, in order."""
    brief: Phrases = ()
    """What the person is told in a warm transfer."""
    send_dtmf: Annotated[Literal[False] | str, BeforeValidator(_int_as_text)] | None = None
    voicemail: bool | None = None
    """Whether the call has ended as `voicemail`."""
    ended: bool | None = None

    @property
    def actions(self) -> list[str]:
        return [key for key in ACTIONS if getattr(self, key)]

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"caller": data} if isinstance(data, str) else data


class Remembered(Schema):
    summary: Text | None = None
    userdata: dict[str, JsonValue] = Field(default_factory=dict)


class Setting(Schema):
    """What a file may set for all its scenarios, and each for itself."""

    vars: dict[str, JsonValue] = Field(default_factory=dict)
    userdata: dict[str, JsonValue] = Field(default_factory=dict)
    remembered: Remembered | None = None
    """What the caller's earlier calls have left, for an agent with `memory`."""
    stubs: dict[str, Annotated[tuple[Stub, ...], BeforeValidator(_listed), Field(min_length=1)]] = (
        Field(default_factory=dict)
    )
    live_tools: bool | None = None
    live_delegates: bool | None = None
    """With false, a delegate does not run, and its job stays open until a turn answers for it."""
    now: Annotated[datetime, BeforeValidator(_moment)] | None = None
    """When the call begins, on the agent's clock."""
    caller_number: Text | None = None
    """The human's number, whichever side placed the call."""
    direction: Literal["inbound", "outbound"] | None = None
    answered_by: Literal["human", "machine"] | None = None
    """The carrier's verdict on an outbound call. With none, the first words decide."""
    test_model: Text | None = None
    """It judges, and plays the simulated caller. By default, the settings' model."""


class Script(Setting):
    name: Words
    lacks: Phrases = ()
    """What the call that it was saved from had, and it does not."""
    stage: Text | None = None
    turns: tuple[Turn, ...] = Field(min_length=1, max_length=500)


class ScenarioFile(Setting):
    agent: Annotated[tuple[Text, ...], BeforeValidator(_listed)] = ()
    """The agent's file, then those of any agents that it hands off or delegates to."""
    scenarios: tuple[Script, ...] = Field(min_length=1, max_length=1000)
