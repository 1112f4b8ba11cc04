"""The agent model that every format translates into. Its fields are the native format's keys."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from segue.agent.after_call import Analysis, Memory
from segue.agent.fields import CollectedField
from segue.agent.handoff_options import HandoffOptions
from segue.agent.hours import Hours
from segue.agent.lines import (
    MAX_LANGUAGES,
    Line,
    LineOrEmpty,
    PerLanguage,
    given_in,
    in_language,
    is_by_language,
)
from segue.agent.problems import Place
from segue.agent.schema import Number, Schema, Text, Whole
from segue.agent.steps import Hooks, Step, Steps, walk
from segue.agent.tools import Delegate, Source, Tool
from segue.languages.stock import language_data, name_of, stock_lines
from segue.languages.tags import AUTO, closest, code_of, in_voice_name

SOLE_STAGE = "main"
SINGLE_TOOL = "handoff"
_STOCK = stock_lines("en")
HOLDING_LINE = _STOCK.holding

Encoding = Literal["pcm", "pcmu", "pcma"]
Temperature = Annotated[Number, Field(ge=0, le=2)]
TokenCount = Annotated[Whole, Field(ge=1)]


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")


class Voice(Schema):
    name: Line | None = None
    speed: Number = Field(1.0, ge=0.25, le=4)

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) or is_by_language(data) else data

    def speaking(self, language: str | None) -> "Voice":
        """With one name, if it has one for each language."""
        if not isinstance(self.name, PerLanguage):
            return self
        return self.model_copy(update={"name": in_language(self.name, language)})

    def suits(self, language: str | None) -> bool:
        """False if it is known to be for other languages."""
        if isinstance(self.name, PerLanguage):
            return given_in(self.name, language) is not None
        own = in_voice_name(self.name)
        return own is None or code_of(own) == code_of(language)


class Greeting(Schema):
    """Fixed words, or a prompt from which the model writes them."""

    text: Line | None = None
    prompt: Line | None = None
    interruptible: bool = True

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"text": data} if isinstance(data, str) or is_by_language(data) else data


class AudioFormat(Schema):
    encoding: Encoding = "pcm"
    rate: Whole = Field(24000, ge=8000, le=48000)

    @classmethod
    def expand(cls, data: Any) -> Any:
        data = {"encoding": data} if isinstance(data, str) else data
        if isinstance(data, Mapping) and data.get("encoding") in ("pcmu", "pcma"):
            return {"rate": 8000, **data}
        return data


class TurnDetection(Schema):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    threshold: Number = Field(0.5, ge=0, le=1)
    prefix_padding_ms: Whole = Field(300, ge=0, le=10_000)
    silence_duration_ms: Whole = Field(500, ge=0, le=10_000)
    speech_duration_ms: Whole = Field(64, ge=0, le=10_000)
    eagerness: Literal["low", "medium", "high", "auto"] = "auto"
    idle_timeout_ms: Annotated[Whole, Field(ge=1000, le=600_000)] | None = None
    create_response: bool = True
    interrupt_response: bool = True


class Audio(Schema):
    input: AudioFormat = AudioFormat()
    output: AudioFormat = AudioFormat()
    turn_detection: TurnDetection | None = TurnDetection()
    speak: bool = True
    """False to answer in text, until the client asks for audio."""
    transcriber: Text | None = None
    transcriber_prompt: str = ""
    synthesizer: Text | None = None
    """Names the speech engine that an `expressive` agent's delivery tags are written for."""
    expressive: bool = False
    """With `synthesizer`, it only limits which agents a call may be handed to."""


class Variable(Schema):
    description: str = ""
    default: JsonValue = None
    required: bool = False
    json_schema: dict[str, JsonValue] | None = Field(None, alias="schema")


def _speaks(language: str) -> str:
    return f"The caller speaks {name_of(language) or language}."


class Route(HandoffOptions):
    name: Text | None = None
    when: Text
    examples: tuple[Text, ...] = Field((), max_length=200)
    otherwise: bool = False
    """To the router, the route means "outside this stage's topic", whatever `when` says."""
    requires: Text | None = None
    decide: Literal["model", "router"] | None = None
    tool: Text | None = None
    """Its tool's name, in place of `handoff_to_<name>`."""
    note: bool = False
    """The model may leave the target a note."""
    language: Text | None = None
    """It is open only in this language. With no `when`, the language alone takes it."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        language = data.get("language") if isinstance(data, Mapping) else None
        if isinstance(language, str) and data.get("when") is None:
            return {**data, "when": _speaks(language)}
        return data

    @property
    def by_language(self) -> bool:
        return self.language is not None and self.when == _speaks(self.language)

    @property
    def id(self) -> str:
        return self.name or self.agent or self.to

    @property
    def tool_name(self) -> str:
        return self.tool or f"handoff_to_{slug(self.id)}"


class Behaviour(Schema):
    """What an agent sets for all its stages, and a stage may set for itself."""

    description: str = ""
    instructions: str = ""
    greeting: Greeting | None = None
    model: Text | None = None
    voice: Voice | None = None
    temperature: Temperature | None = None
    max_output_tokens: TokenCount | None = None
    reasoning_effort: Text | None = None
    language: Text | None = None
    grounding: Literal["figures", "off"] | None = None
    """None for the model's default: `figures` with the starter model, and otherwise `off`."""
    keywords: tuple[Text, ...] = ()
    routes: tuple[Route, ...] = Field((), max_length=1000)
    hooks: Hooks = Hooks()
    delegates: dict[str, Delegate] = Field(default_factory=dict, max_length=32)
    knowledge: tuple[Source, ...] = Field((), max_length=200)


class Stage(Behaviour):
    inherit_instructions: bool = True
    collect: dict[str, CollectedField] = Field(default_factory=dict, max_length=32)
    confirm: Line | None = None
    """The read-back, which is said once every field has a value."""
    tools: tuple[str, ...] = ()
    tool_choice: str = "auto"
    """`auto`, `none`, `required`, or the name of one of the stage's tools."""
    parallel_tool_calls: bool = False
    private: bool = False
    exports: tuple[Text, ...] = ()
    """The `userdata` names that leave a private stage."""
    outcome: Text | None = None
    """What the next stage is told in place of a private stage's turns."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {} if data is None else data


class Limits(Schema):
    max_transfers: Whole = Field(16, ge=1, le=100)
    max_attempts: Annotated[Whole, Field(ge=1, le=1000)] | None = None
    on_limit: Literal["hide", "relay"] = "hide"
    max_steps: Whole = Field(8, ge=1, le=100)
    """Rounds of tool calls that one caller turn may cause."""
    max_duration_s: Annotated[Whole, Field(ge=1, le=10**9)] | None = None
    """It can shorten the server's own limit. A chat has neither."""

    @property
    def attempts(self) -> int:
        return self.max_attempts or self.max_transfers


class KeypadInput(Schema):
    enabled: bool = True
    terminator: Literal["#", "*", ""] = "#"
    pause_s: Annotated[Number, Field(gt=0, le=3600)] | None = None
    """In place of the server's `phone.keypad_pause_s`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"enabled": data} if isinstance(data, bool) else data


class Redact(Schema):
    """What is kept out of everything that is stored about a call, wherever the caller says it."""

    card_numbers: bool = False
    fields: tuple[Text, ...] = Field((), max_length=100)


class Agent(Behaviour):
    name: Text = Field(max_length=200)
    channel: Literal["voice", "text", "video"] = "voice"
    pipeline: Literal["cascade", "realtime"] = "cascade"
    audio: Audio = Audio()
    languages: tuple[Text, ...] = Field((), max_length=MAX_LANGUAGES)
    """Those that a caller may speak. The call starts in `language`, or else in the first."""
    apology: Line = _STOCK.apology
    holding_line: LineOrEmpty = HOLDING_LINE
    """Said while a tool or a hosted model is slow. Empty for none."""
    vars: dict[str, Variable] = Field(default_factory=dict)
    timezone: Text | None = None
    hours: dict[str, Hours] = Field(default_factory=dict, max_length=32)
    calling_hours: Text | None = None
    """The name of the hours outside which no call is placed."""
    recording: bool = False
    redact: Redact = Redact()
    avatar: dict[str, str] | None = None
    tools: dict[str, Tool] = Field(default_factory=dict)
    stages: dict[str, Stage] = Field(default_factory=dict, max_length=256)
    handoff_tool: Literal["per_route", "single"] = "per_route"
    limits: Limits = Limits()
    keypad: KeypadInput = KeypadInput()
    analysis: Analysis | None = None
    memory: Memory | None = None

    @property
    def stage_names(self) -> list[str]:
        return list(self.stages) or [SOLE_STAGE]

    @property
    def entry(self) -> str:
        return next(iter(self.stages), SOLE_STAGE)

    def stage(self, name: str) -> Stage:
        """The stage with the settings that it inherits from the agent. Hooks are not merged."""
        own = self.stages[name] if self.stages else Stage(tools=tuple(self.tools))
        shared = self.instructions if own.inherit_instructions else ""
        inherited = {
            key: getattr(self, key)
            for key in (
                "model",
                "temperature",
                "max_output_tokens",
                "reasoning_effort",
                "language",
                "grounding",
            )
            if getattr(own, key) is None
        }
        taken = {route.id for route in own.routes}
        agent_wide = tuple(r for r in self.routes if r.to != name and r.id not in taken)
        return own.model_copy(
            update={
                **inherited,
                "instructions": "\n\n".join(filter(None, (shared, own.instructions))),
                "voice": own.voice or self.voice or Voice(),
                "keywords": self.keywords + own.keywords,
                "routes": own.routes + agent_wide,
                "delegates": self.delegates | own.delegates,
                "knowledge": self.knowledge + own.knowledge,
            }
        )

    @property
    def first_language(self) -> str | None:
        """The one that a call starts in."""
        if self.languages and self.language in (None, AUTO):
            return self.languages[0]
        return self.language

    @property
    def call_languages(self) -> tuple[str, ...]:
        """`languages`, and `language` too, with the one that a call starts in first."""
        first = self.first_language
        if not (first and self.languages):
            return (first,) if first else ()
        return tuple(dict.fromkeys((closest(first, self.languages) or first, *self.languages)))

    def languages_of(self, stage: str) -> tuple[str | None, ...]:
        """Those that the stage may be in, with the one that a call starts in first."""
        own = self.stages[stage].language if self.stages else None
        return (own,) if own else self.call_languages or (None,)

    def voice_in(self, stage: str, language: str | None) -> Voice:
        """The stage's voice, unless only the agent has one for the language."""
        own, shared = self.stages[stage].voice if self.stages else None, self.voice
        if own and shared and given_in(shared.name, language) and not own.suits(language):
            own = None
        return (own or shared or Voice()).speaking(language)

    def may_dial(self, at: datetime) -> bool:
        """Whether a call may be placed at this moment. With no `calling_hours`, one always may."""
        return not self.calling_hours or self.hours[self.calling_hours].at(at, self.timezone).open

    def apology_in(self, language: str | None) -> str:
        return _own_or_stock(self.apology, "apology", language)

    def holding_line_in(self, language: str | None) -> str:
        return _own_or_stock(self.holding_line, "holding", language)

    def tools_of(self, stage: Stage) -> dict[str, Tool]:
        """A stage's tools, by the name that the model calls."""
        return {self.tools[key].name or key: self.tools[key] for key in stage.tools}

    def document(self) -> dict[str, Any]:
        """The agent in the native format, which reads back as the same agent."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)

    def owners(self) -> Iterator[tuple[Place, Behaviour]]:
        """The agent, then each of its stages."""
        yield (), self
        for name, stage in self.stages.items():
            yield ("stages", name), stage

    def step_lists(self) -> Iterator[tuple[Place, Steps]]:
        for key, tool in self.tools.items():
            yield ("tools", key, "steps"), tool.steps or ()
        for place, owner in self.owners():
            for at, steps in owner.hooks.lists():
                yield (*place, "hooks", *at), steps

    def all_steps(self) -> Iterator[tuple[Place, Step]]:
        """Every step. A tool that is one request or one function counts as that step."""
        for place, steps in self.step_lists():
            yield from walk(steps, place)
        for key, tool in self.tools.items():
            if tool.http or tool.python:
                yield ("tools", key), Step.model_construct(http=tool.http, python=tool.python)

    def handoffs(self) -> Iterator[tuple[Place, HandoffOptions]]:
        """Every route and `handoff` step."""
        for place, owner in self.owners():
            for index, route in enumerate(owner.routes):
                yield (*place, "routes", index), route
        for place, step in self.all_steps():
            if step.handoff:
                yield (*place, "handoff"), step.handoff


def _own_or_stock(line: str, stock: str, language: str | None) -> str:
    """The stock line stands in for the default, and for a language that the author left out."""
    if isinstance(line, PerLanguage):
        unwritten = given_in(line, language or "en") is None
    else:
        unwritten = line == getattr(_STOCK, stock)
    data = language_data(language)
    return getattr(data.lines, stock) if unwritten and data else in_language(line, language or "en")
