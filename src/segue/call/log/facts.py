"""The log: the numbered facts of a call. Everything durable is a fold of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from segue.agent.fields import Value
from segue.agent.handoff_options import Context
from segue.agent.model import Voice
from segue.call.meter import Use
from segue.call.ports import Attachment, Rejection, ToolSpec, Traits, Usage

Role = Literal["user", "assistant", "system"]
ToolRunner = Literal["client", "server", "handoff"]
ToolStatus = Literal["ok", "error", "unknown"]
Decider = Literal["model", "router", "rule"]
AbortReason = Literal["user_interruption", "error"]
DelegateEnd = Literal[
    "completed", "unknown_target", "timeout", "cancelled", "stopped_by_user", "superseded", "failed"
]
ResponseStatus = Literal["completed", "cancelled", "incomplete", "failed"]
Used = tuple[Use, ...] | None
"""What providers charge for. None in a log of release 0.1.0, which did not record it."""

NO_LIMIT = 0
"""As a client's `max_output_tokens`, it leaves the agent's own in force."""
READ_BACK = "(read-back)"
WHICH_IS_WRONG = "(correction)"
"""These two questions are logged in place of a field's name, which has no brackets."""
START = "root"
"""As the item to follow, the start of the history."""


@dataclass(frozen=True, slots=True)
class Position:
    agent: str
    version: int
    stage: str
    origin: str = ""
    """How the directory finds this agent again, whatever it has been renamed to."""


@dataclass(frozen=True, slots=True)
class Overrides:
    """What a client has set in place of the agent's own, for a call or for one response."""

    instructions: str | None = None
    voice: Voice | None = None
    tools: tuple[ToolSpec, ...] | None = None
    tool_choice: str | None = None
    temperature: float | None = None
    max_output_tokens: int | None = None
    reasoning_effort: str | None = None
    transcriber: str | None = None
    transcriber_prompt: str | None = None
    language: str | None = None
    keywords: tuple[str, ...] | None = None
    transcriber_allowed: bool | None = None
    """Unless this is true, `transcriber` is only shown back to the client."""


@dataclass(frozen=True, slots=True)
class CallStarted:
    position: Position
    vars: Mapping[str, Any] = field(default_factory=dict)
    userdata: Mapping[str, Any] = field(default_factory=dict)
    system_vars: Mapping[str, Any] = field(default_factory=dict)
    second: int = 0
    """Of the minute in `system_vars.now`."""
    remembered: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class CallResumed:
    position: Position
    afresh: bool = False
    """The opening agent answers again, with new limits, as after a chat's idle window."""


@dataclass(frozen=True, slots=True)
class UserdataSet:
    values: Mapping[str, Any]
    trusted: tuple[str, ...] = field(default=(), compare=False)
    """The names whose values came from a server or from `vars`, so a transfer may ring them."""


@dataclass(frozen=True, slots=True)
class LanguageSet:
    language: str
    by: Literal["caller", "step", "agent"]
    """`agent` is the default of an agent that has handed the call on."""


@dataclass(frozen=True, slots=True)
class Configured:
    overrides: Overrides


@dataclass(frozen=True, slots=True)
class TurnAdded:
    id: str
    role: Role
    text: str | None
    """None until it is transcribed or, for the agent, until it has been heard."""
    spoken: bool = False
    aside: bool = False
    """Said to the caller but kept from the model, which would imitate it."""
    after: str | None = None


@dataclass(frozen=True, slots=True)
class TurnRevised:
    id: str
    text: str
    cut: bool = False
    attachment: Attachment | None = None
    played: str | None = None
    """What the server's clock says was played, if a client has truncated the turn to less."""


@dataclass(frozen=True, slots=True)
class ItemDeleted:
    id: str


@dataclass(frozen=True, slots=True)
class ToolCalled:
    id: str
    call_id: str
    name: str
    arguments: str
    runner: ToolRunner
    batch: str
    """The same for all the calls that one reply made."""
    attachment: Attachment | None = None


@dataclass(frozen=True, slots=True)
class ToolReturned:
    id: str
    call_id: str
    output: str
    status: ToolStatus = "ok"


@dataclass(frozen=True, slots=True)
class HandoffStarted:
    id: str
    route: str
    to: str
    call_id: str
    decider: Decider
    scores: Mapping[str, float] = field(default_factory=dict)
    to_beat: float | None = None
    """The score of staying, if the router decided."""


@dataclass(frozen=True, slots=True)
class TargetIsPrivate:
    """The pending handoff leads to a private stage, so the caller's words get that label."""

    label: str


@dataclass(frozen=True, slots=True)
class Briefing:
    """The context that a handoff's target is given."""

    context: Context = "transcript"
    recent_turns: int = 0
    summary: str | None = None
    source: str = ""
    fallback: bool = False
    """A summary was due and there was none, so the target gets the transcript."""
    veiled: bool = False
    """The source was a private stage."""


@dataclass(frozen=True, slots=True)
class HandoffCompleted:
    id: str
    position: Position
    briefing: Briefing = Briefing()


@dataclass(frozen=True, slots=True)
class HandoffAborted:
    id: str
    reason: AbortReason
    error: str | None = None


@dataclass(frozen=True, slots=True)
class DelegateStarted:
    id: str
    call_id: str
    name: str


@dataclass(frozen=True, slots=True)
class DelegateActing:
    """It is about to run a step of a tool or a hook."""

    id: str


@dataclass(frozen=True, slots=True)
class DelegateEnded:
    id: str
    status: DelegateEnd


@dataclass(frozen=True, slots=True)
class FieldsSet:
    values: Mapping[str, Value | None]
    """For the active stage's fields. None clears one."""


@dataclass(frozen=True, slots=True)
class FieldAsked:
    field: str


@dataclass(frozen=True, slots=True)
class FieldMissed:
    """An attempt is spent, or the caller has declined an optional field."""

    field: str
    reason: Rejection | Literal["no_answer", "skipped"]


@dataclass(frozen=True, slots=True)
class CollectionEnded:
    status: Literal["confirmed", "failed"]
    field: str | None = None
    """The one whose attempts ran out."""


@dataclass(frozen=True, slots=True)
class SilenceNoticed:
    """A reprompt follows, or the steps of `on_silence`."""

    duration_ms: int


@dataclass(frozen=True, slots=True)
class HookRan:
    name: str
    error: str | None = None


@dataclass(frozen=True, slots=True)
class TransferBegan:
    """A transfer can outlast the worker, so this holds all that another needs to finish it."""

    to: str
    timeout_s: int
    on_failure: Literal["continue", "end_call"]
    run: str
    """The id of the hook's run, or of the tool call's item."""
    hook: str | None = None
    then: tuple[str, ...] = ()
    """The numbers to ring next, if this one fails."""
    warm: bool = False
    text: str = ""
    """The brief for a warm transfer. If it is empty, a stock line is said."""
    language: str | None = None


@dataclass(frozen=True, slots=True)
class TransferTried:
    to: str
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Ask:
    """What one generation asks for, beyond the log."""

    overrides: Overrides = Overrides()
    cue: str | None = None
    """A last instruction, such as the prompt for a greeting."""
    tools: bool = True
    speak: bool = False
    passages: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Sent:
    """With the log up to `seq` and the agent, all that it takes to build a view again."""

    seq: int
    ask: Ask
    traits: Traits


@dataclass(frozen=True, slots=True)
class DraftWasted:
    """A generation that was begun ahead of need and never used."""

    usage: Usage
    estimated: bool = False
    used: Used = None


@dataclass(frozen=True, slots=True)
class TextDropped:
    """Grounding kept part of a reply from the caller and the history."""

    response_id: str
    text: str
    figure: str
    """The figure, in digits, that was not in the model's view; or the blank."""


@dataclass(frozen=True, slots=True)
class TokensSpent:
    """A generation that was used, but not for a response of this call."""

    on: Literal["summary", "delegate"]
    usage: Usage
    estimated: bool = False
    used: Used = None


@dataclass(frozen=True, slots=True)
class AudioTranscribed:
    """The audio that was sent to recognisers since the last such fact."""

    used: tuple[Use, ...]


@dataclass(frozen=True, slots=True)
class ResponseLogged:
    id: str
    status: ResponseStatus
    usage: Usage = field(default_factory=Usage)
    error: str | None = None
    first_output_ms: int | None = None
    """From the start of the response to its first text or audio."""
    item_id: str | None = None
    started_ms: int = 0
    """When the response started, on the log's clock."""
    drafted_ms: int | None = None
    """When the model was asked, which is earlier if the draft was made ahead."""
    first_token_ms: int | None = None
    """When it first answered, on the log's clock."""
    sent: Sent | None = None
    estimated: bool = False
    """The generation was cut off, so `usage` is worked out from the text."""
    used: Used = None


@dataclass(frozen=True, slots=True)
class CallEnded:
    reason: str
    """An `EndReason`, or the reason for which a chat was closed."""


Fact = (
    CallStarted
    | CallResumed
    | UserdataSet
    | LanguageSet
    | Configured
    | TurnAdded
    | TurnRevised
    | ItemDeleted
    | ToolCalled
    | ToolReturned
    | HandoffStarted
    | TargetIsPrivate
    | HandoffCompleted
    | HandoffAborted
    | DelegateStarted
    | DelegateActing
    | DelegateEnded
    | FieldsSet
    | FieldAsked
    | FieldMissed
    | CollectionEnded
    | SilenceNoticed
    | HookRan
    | TransferBegan
    | TransferTried
    | DraftWasted
    | TextDropped
    | TokensSpent
    | AudioTranscribed
    | ResponseLogged
    | CallEnded
)


@dataclass(frozen=True, slots=True)
class Entry:
    seq: int
    at_ms: int
    fact: Fact
    private: str | None = None
    """The private stage that it belongs to. Outside the engine it is only a marker."""
