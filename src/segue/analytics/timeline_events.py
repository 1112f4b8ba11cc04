"""The parts of a timeline. Every time is in milliseconds since the call began."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from segue.agent.fields import Value
from segue.call import log
from segue.call.ports import Rejection, Usage


class Shown(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Tokens(Shown):
    input: int = 0
    output: int = 0
    cached: int = 0
    """The part of `input` that the provider read from its cache."""
    wasted: int = 0
    """Input and output of drafts that were never used, on top of the others."""

    @classmethod
    def of(cls, usage: Usage) -> Self:
        return cls(input=usage.input_tokens, output=usage.output_tokens, cached=usage.cached_tokens)

    def add(self, usage: Usage) -> None:
        self.input += usage.input_tokens
        self.output += usage.output_tokens
        self.cached += usage.cached_tokens


class Progress(Shown):
    """How far a stay got with its stage's fields."""

    status: Literal["open", "confirmed", "failed"]
    field: str | None
    """The question that is open, or whose attempts ran out: a field's name, or `(read-back)`."""


class Stay(Shown):
    """One unbroken stay in a stage."""

    agent: str
    version: int
    stage: str
    origin: str = Field(exclude=True)
    came_by: Literal["start", "handoff", "afresh"]
    started_ms: int
    ended_ms: int
    private: bool = False
    tokens: Tokens = Field(default_factory=Tokens)
    collection: Progress | None = None


class TimelineEvent(Shown):
    seq: int
    at_ms: int
    stay: int
    """The index, in `stages`, of where it began."""
    private: bool
    """It is only a marker: its words were never stored."""


class Timing(Shown):
    """Where the time went between a caller's turn and the first thing said in answer."""

    speech_ended_ms: int
    """When the turn was closed, or the typed message came."""
    transcribed_ms: int | None = None
    drafted_ms: int | None = None
    """When the model was asked. A draft made ahead puts it before `speech_ended_ms`."""
    first_token_ms: int | None = None
    first_output_ms: int | None = None
    """The first audio or, in a text reply, the first text."""
    wait_ms: int | None = None
    response_id: str | None = None


class TurnEvent(TimelineEvent):
    type: Literal["turn"] = "turn"
    id: str
    role: log.Role
    text: str | None
    spoken: bool
    aside: bool
    """Said to the caller but kept from the model."""
    cut: bool = False
    deleted: bool = False
    """A client took it out of the model's history."""
    unheard: str | None = None
    """The words after `text` that were played, but that the client says were not heard."""
    timing: Timing | None = None
    """On the caller's turns."""
    response_id: str | None = None
    """On the agent's turns."""


class ResponseEvent(TimelineEvent):
    type: Literal["response"] = "response"
    id: str
    status: log.ResponseStatus
    error: str | None
    turn_id: str | None
    """What it said, if anything."""
    answers: str | None = None
    """The caller's turn whose wait it ended."""
    drafted_ms: int | None
    first_token_ms: int | None
    first_output_ms: int | None
    ended_ms: int
    tokens: Tokens
    model: str | None
    """The chat or speech-to-speech model that wrote it, if the log names one."""
    has_view: bool
    """What the model was sent can be read at `/v1/calls/{id}/responses/{id}/view`."""


class ToolEvent(TimelineEvent):
    type: Literal["tool"] = "tool"
    id: str
    name: str
    arguments: str
    runner: log.ToolRunner
    status: log.ToolStatus | Literal["running"] = "running"
    output: str | None = None
    ended_ms: int | None = None


class HandoffEvent(TimelineEvent):
    type: Literal["handoff"] = "handoff"
    id: str
    route: str
    to: str
    decider: log.Decider
    scores: dict[str, float]
    """The router's score for each open route, if it decided."""
    to_beat: float | None
    """The score that a route had to beat, if the router decided."""
    rule: str | None = None
    """If a rule decided, the tool or the hook that has the `handoff` step."""
    when: str | None = None
    """The route's condition, as it is written. A rule has none."""
    requires: str | None = None
    status: Literal["pending", "completed", "aborted"] = "pending"
    reason: log.AbortReason | None = None
    error: str | None = None
    context: str | None = None
    summary: str | None = None
    hidden: bool | None = None
    """The target's first words needed no second wait for a model. Only if the model decided."""
    ended_ms: int | None = None


class DelegateEvent(TimelineEvent):
    type: Literal["delegate"] = "delegate"
    id: str
    name: str
    status: log.DelegateEnd | Literal["running"] = "running"
    ended_ms: int | None = None


class FieldAskedEvent(TimelineEvent):
    type: Literal["field_asked"] = "field_asked"
    field: str
    """A field's name, `(read-back)`, or `(correction)` for asking which value is wrong."""


class FieldsSetEvent(TimelineEvent):
    type: Literal["fields_set"] = "fields_set"
    values: dict[str, Value | None]
    """Null clears a field. In a private stage, every value is null."""


class FieldMissedEvent(TimelineEvent):
    type: Literal["field_missed"] = "field_missed"
    field: str
    reason: Rejection | Literal["no_answer", "skipped"]


class CollectionEndEvent(TimelineEvent):
    type: Literal["collection_ended"] = "collection_ended"
    status: Literal["confirmed", "failed"]
    field: str | None
    """The one whose attempts ran out."""


class HookEvent(TimelineEvent):
    type: Literal["hook"] = "hook"
    name: str
    error: str | None


class TransferEvent(TimelineEvent):
    type: Literal["transfer"] = "transfer"
    to: str
    error: str | None


class WasteEvent(TimelineEvent):
    type: Literal["wasted_draft"] = "wasted_draft"
    tokens: int
    estimated: bool


class DroppedTextEvent(TimelineEvent):
    """Part of a reply that grounding kept from the caller."""

    type: Literal["text_dropped"] = "text_dropped"
    response_id: str
    text: str
    figure: str
    """The figure that the model had not been given, in digits; or the blank."""


class LanguageEvent(TimelineEvent):
    type: Literal["language"] = "language"
    language: str
    by: Literal["caller", "step"]


class ResumeEvent(TimelineEvent):
    type: Literal["resumed"] = "resumed"
    afresh: bool


class EndEvent(TimelineEvent):
    type: Literal["ended"] = "ended"
    reason: str


FieldEvent = FieldAskedEvent | FieldsSetEvent | FieldMissedEvent | CollectionEndEvent
Event = Annotated[
    TurnEvent
    | ResponseEvent
    | ToolEvent
    | HandoffEvent
    | LanguageEvent
    | DelegateEvent
    | FieldEvent
    | HookEvent
    | TransferEvent
    | WasteEvent
    | DroppedTextEvent
    | ResumeEvent
    | EndEvent,
    Field(discriminator="type"),
]
