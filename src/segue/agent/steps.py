"""Step lists: what a tool or a hook does, with no code."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, field_validator

from segue.agent.handoff_options import HandoffOptions
from segue.agent.lines import Line, is_by_language
from segue.agent.problems import Place
from segue.agent.schema import Number, Schema, Text, Whole

KINDS = (
    "http",
    "python",
    "if",
    "set_variable",
    "set_language",
    "clear",
    "say",
    "add_message",
    "generate_reply",
    "send_dtmf",
    "handoff",
    "end_call",
    "transfer",
)
LAST_KINDS = ("handoff", "end_call", "transfer")
E164 = r"^\+[1-9][0-9]{6,14}$"
MAX_NUMBERS = 5
DTMF = r"[0-9A-D*#wW]{1,64}"
DTMF_FORM = "1 to 64 of the keys 0-9, *, # and A-D, with w for a pause of 0.5 s and W for 1 s"


class Action(Schema):
    """An HTTP request, Python function or MCP tool. Its result is a JSON value."""

    save: dict[str, str] = Field(default_factory=dict)
    """For each `userdata.` or `tooldata.` name, a path into the value; `.` is all of it."""
    silent: bool = False
    """The model is not shown the value."""
    timeout_s: Number = Field(20, gt=0, le=120)


class Http(Action):
    url: Text
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    query: dict[str, JsonValue] = Field(default_factory=dict)
    headers: dict[str, str] = Field(default_factory=dict)
    body: JsonValue = None

    @property
    def only_reads(self) -> bool:
        return self.method in ("GET", "HEAD")

    @classmethod
    def expand(cls, data: Any) -> Any:
        data = {"url": data} if isinstance(data, str) else data
        if isinstance(data, Mapping) and isinstance(method := data.get("method"), str):
            return {**data, "method": method.upper()}
        if isinstance(data, Mapping) and data.get("body") is not None:
            return {**data, "method": "POST"} if data.get("method") is None else data
        return data


class Python(Action):
    name: Text
    """A function that the operator has registered."""
    args: dict[str, JsonValue] | None = None
    """In place of the tool's own arguments."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class Mcp(Action):
    """A server's tools: at `url`, or from a `server` that the operator has registered."""

    url: Text | None = None
    server: Text | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    only: tuple[Text, ...] | None = None
    tool: Text | None = None
    """Offer only this tool of the server's, named by its key under `tools`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"url" if "://" in data else "server": data} if isinstance(data, str) else data


class Check(Schema):
    """An expression, or a comparison of two templates."""

    expression: Text | None = None
    left: JsonValue = None
    op: Literal["eq", "neq", "gt", "lt", "exists", "in"] | None = None
    right: JsonValue = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"expression": data} if isinstance(data, str) else data


class Note(Schema):
    text: Text
    role: Literal["system", "assistant", "user"] = "system"

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"text": data} if isinstance(data, str) else data


class Reply(Schema):
    instructions: str = ""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {} if data is True else {"instructions": data} if isinstance(data, str) else data


class Handoff(HandoffOptions):
    summary: str | None = None
    """Under `context: summary`, a template for it, in place of a model call."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"to": data} if isinstance(data, str) else data


class Transfer(Schema):
    to: Text | Annotated[tuple[Text, ...], Field(min_length=1, max_length=MAX_NUMBERS)]
    """The numbers to ring in turn. Each is in E.164 form, or is one token."""
    warm: bool = False
    """The person must press a key to take the call, so voicemail does not count as an answer."""
    brief: Line | None = None
    """A template for what the person is told first. It makes the transfer warm."""
    timeout_s: Whole = Field(30, ge=5, le=120)
    on_failure: Literal["continue", "end_call"] = "continue"

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"to": data} if isinstance(data, str | list | int) else data

    @field_validator("to", mode="before")
    @classmethod
    def _quoted(cls, to: Any) -> Any:
        """Checked here, since the union would report each fault once for each of its forms."""
        numbers = to if isinstance(to, list | tuple) else [to]
        if not all(isinstance(each, str) and each.strip() for each in numbers):
            raise ValueError("should be a number in quotes, such as '+15550100123', or a list")
        if not 0 < len(numbers) <= MAX_NUMBERS:
            raise ValueError(f"should list 1 to {MAX_NUMBERS} numbers")
        return to

    @property
    def numbers(self) -> tuple[str, ...]:
        return (self.to,) if isinstance(self.to, str) else self.to


class Step(Schema):
    http: Http | None = None
    python: Python | None = None
    check: Check | None = Field(None, alias="if")
    then: tuple["Step", ...] = ()
    otherwise: tuple["Step", ...] = Field((), alias="else")
    set_variable: dict[str, JsonValue] | None = None
    set_language: Text | None = None
    """A template for a tag or a name. It ends detection, and `auto` starts that again."""
    clear: Annotated[tuple[Text, ...], Field(min_length=1)] | None = None
    """Fields of the active stage, which are then asked for again."""
    say: Line | None = None
    interruptible: bool = True
    """False protects a `say` line from barge-in."""
    add_message: Note | None = None
    generate_reply: Reply | None = None
    send_dtmf: Text | None = None
    """A template for the keys to press on a phone call."""
    handoff: Handoff | None = None
    end_call: bool = False
    transfer: Transfer | None = None
    on_error: Literal["abort", "continue"] = "abort"

    @classmethod
    def expand(cls, data: Any) -> Any:
        bare = ("end_call", "generate_reply")
        if isinstance(data, Mapping):
            if isinstance(line := data.get("say"), Mapping) and "text" in line:
                # It may be written as a greeting is.
                data = {**data, **{"say" if key == "text" else key: v for key, v in line.items()}}
            if isinstance(data.get("clear"), str):
                data = {**data, "clear": [data["clear"]]}
            if type(data.get("send_dtmf")) is int:
                data = {**data, "send_dtmf": str(data["send_dtmf"])}
            return {key: True if key in bare and v is None else v for key, v in data.items()}
        return {data: True} if data in bare else data

    @property
    def kinds(self) -> list[str]:
        """A valid step has exactly one."""
        values = {kind: getattr(self, "check" if kind == "if" else kind) for kind in KINDS}
        return [kind for kind, value in values.items() if value is not None and value is not False]


Steps = tuple[Step, ...]


class OnSilence(Schema):
    after_s: Number = Field(10, ge=1, le=600)
    reprompts: Whole = Field(2, ge=0, le=20)
    say: Line | None = None
    """The reprompt. Without it, the model writes one."""
    steps: Steps = (Step(end_call=True),)
    """Run if the caller stays silent after the last reprompt."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {} if data is True else data


class OnFailure(Schema):
    say: Line | None = None
    """In place of the agent's `apology`. It is rendered in advance, so it is not a template."""
    after: Whole = Field(1, ge=1, le=20)
    """The number of failures in a row after which `steps` run."""
    steps: Steps = ()


class OnVoicemail(Schema):
    """What to do when a machine answers an outbound call, which then ends as `voicemail`."""

    say: Line | None = None
    """A template for the message, which is left after the beep."""
    steps: Steps = ()
    detect: bool = True
    """False takes whatever answers for a person, as a call to a menu must."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, bool):
            return {"detect": data}
        if isinstance(data, list) or data == "end_call":
            return {"steps": data if isinstance(data, list) else [data]}
        return {"say": data} if isinstance(data, str) or is_by_language(data) else data

    @property
    def leaves_message(self) -> bool:
        return bool(self.say) or any(s.say or s.generate_reply for _, s in walk(self.steps))


class Hooks(Schema):
    on_enter: Steps = ()
    on_exit: Steps = ()
    on_user_turn_completed: Steps = ()
    on_collected: Steps = ()
    on_collect_failed: Steps = ()
    on_silence: OnSilence | None = None
    on_failure: OnFailure | None = None
    on_voicemail: OnVoicemail | None = None

    def lists(self) -> Iterator[tuple[Place, Steps]]:
        for name in (
            "on_enter",
            "on_exit",
            "on_user_turn_completed",
            "on_collected",
            "on_collect_failed",
        ):
            yield (name,), getattr(self, name)
        for name in ("on_silence", "on_failure", "on_voicemail"):
            if hook := getattr(self, name):
                yield (name, "steps"), hook.steps


def walk(steps: Sequence[Step], place: Place = ()) -> Iterator[tuple[Place, Step]]:
    """Every step with its place, those inside branches too."""
    for index, step in enumerate(steps):
        yield (*place, index), step
        yield from walk(step.then, (*place, index, "then"))
        yield from walk(step.otherwise, (*place, index, "else"))
