"""What a call needs from outside, as protocols. `segue.providers` publishes the provider ones."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from segue.agent.fields import CollectedField, FieldType, Value
from segue.agent.model import Agent, Route, Voice
from segue.audio.pcm import Pcm, Samples
from segue.audio.text_stream import TextStream
from segue.call.meter import Meter, Unit, Use


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Attachment:
    """What a service attached to its reply and wants back with it, such as signed reasoning."""

    service: str
    """Who made it. No other service may be sent it."""
    data: Mapping[str, Any]
    """JSON, which is stored in the log."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A whole tool call. `arguments` is JSON text, as the model wrote it."""

    # Ids are left out of comparisons: views that differ only in them ask the same thing.
    id: str = field(compare=False)
    name: str
    arguments: str
    attachment: Attachment | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class ToolCallStarted:
    """A tool call that is still being written. The whole `ToolCall` follows it."""

    name: str
    arguments: str = ""
    """As much of the JSON as has come."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    id: str = field(default="", compare=False)
    """The item's id; for a tool result, the id of the call that it answers."""
    attachment: Attachment | None = field(default=None, compare=False, repr=False)
    """From the `Finish` of the generation that wrote `text`."""


@dataclass(frozen=True, slots=True)
class View:
    """Everything that a model is sent for one generation."""

    instructions: str
    messages: tuple[Message, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    tool_choice: str = "auto"
    """`auto`, `none`, `required`, or a tool's name."""
    parallel_tool_calls: bool = False
    model: str | None = None
    temperature: float | None = None
    max_output_tokens: int | None = None
    reasoning_effort: str | None = None
    voice: Voice | None = None
    """Set only where the model itself is to speak."""
    reusable: tuple[int, ...] = field(default=(), compare=False)
    """The lengths of the starts of `instructions` that are worth caching.

    The first is the same in every call, and the last holds all that the author wrote.
    """


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    audio_input_tokens: int = 0
    audio_output_tokens: int = 0
    cached_audio_tokens: int = 0
    """Each of these three is the part of its count above that was audio."""

    def amounts(self) -> dict[Unit, int]:
        """The tokens at each price."""
        audio = self.audio_input_tokens - self.cached_audio_tokens
        amounts: dict[Unit, int] = {
            "input": self.input_tokens - self.cached_tokens - audio,
            "cached_input": self.cached_tokens - self.cached_audio_tokens,
            "output": self.output_tokens - self.audio_output_tokens,
            "audio_input": audio,
            "cached_audio_input": self.cached_audio_tokens,
            "audio_output": self.audio_output_tokens,
        }
        return {unit: amount for unit, amount in amounts.items() if amount > 0}


@dataclass(frozen=True, slots=True)
class Finish:
    """The last chunk of a generation."""

    usage: Usage = Usage()
    reason: Literal["stop", "max_output_tokens", "content_filter"] = "stop"
    attachment: Attachment | None = field(default=None, repr=False)


Chunk = str | Pcm | ToolCallStarted | ToolCall | Finish


class ChatModel(Protocol):
    def generate(self, view: View) -> AsyncGenerator[Chunk, None]:
        """Stream text, whole tool calls and then one `Finish`. Closing the stream cancels it."""


@dataclass(frozen=True, slots=True)
class Expected:
    """The kind of answer that the caller was asked for."""

    type: FieldType
    length: int | None = None
    options: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Hints:
    """What is known about a caller turn before it is transcribed."""

    item_id: str = ""
    model: str | None = None
    language: str | None = None
    keywords: tuple[str, ...] = ()
    prompt: str = ""
    expected: Expected | None = None
    """Set only for a second reading of a turn whose first transcript held no such answer.

    A recogniser may restrict itself to such answers, but gives no words for audio that is
    something else.
    """
    private: str | None = None
    """The private stage that it is spoken in. No stream hears both that and another stage."""
    languages: tuple[str, ...] = ()
    """Those that the caller may change among, with the call's present one first.

    Until the call's is known, `language` is `auto`.
    """


class Transcription(Protocol):
    """One caller turn, fed while it is spoken."""

    def push(self, samples: Samples) -> None:
        """Take more 16 kHz audio, without blocking."""

    async def transcript(self) -> str:
        """The words in all the audio so far. More audio and another call may follow."""

    async def aclose(self) -> None: ...


class SpeechToText(Protocol):
    def listen(self, hints: Hints) -> Transcription: ...


class TextToSpeech(Protocol):
    def speak(self, text: str, voice: Voice, language: str | None) -> AsyncGenerator[Pcm, None]:
        """Stream one sentence as audio, at any one rate. Closing the stream cancels it."""


@dataclass(frozen=True, slots=True)
class Transcript:
    """A streaming recogniser's words since its last final result."""

    text: str
    final: bool = False
    end_s: float | None = None
    """Where the words end, in seconds of the stream's audio, if the service says."""
    end_of_turn: bool | None = None
    """Whether the service judges the turn to be over. None from one that does not judge."""
    likely_final: bool = False
    """The service expects no more words, though it has yet to commit to these."""


class RecognitionStream(Protocol):
    """One call's connection to a recogniser, which hears one turn after another."""

    def push(self, samples: Samples) -> None:
        """Take more 16 kHz audio, without blocking."""

    def flush(self) -> None:
        """The turn is over: ask for a final result now, if the service can be asked."""

    def results(self) -> AsyncGenerator[Transcript, None]:
        """If this ends or raises, a new stream is given the turn's audio again."""

    async def aclose(self) -> None: ...


@runtime_checkable
class StreamingSpeechToText(Protocol):
    async def open_recognition(self, hints: Hints) -> RecognitionStream: ...


@dataclass(frozen=True, slots=True)
class Word:
    """A synthesizer's next word or words, and where they end in the audio of their text."""

    text: str
    end_s: float


class Synthesizer(Protocol):
    """One call's connection to a synthesizer, in one voice. It may speak several texts at once."""

    def speak(self, text: AsyncIterator[str]) -> AsyncGenerator[Pcm | Word, None]:
        """Stream audio and timings for clauses and sentences, starting before the last has come."""

    async def aclose(self) -> None: ...


@runtime_checkable
class StreamingTextToSpeech(Protocol):
    async def open_synthesis(self, voice: Voice, language: str | None) -> Synthesizer: ...


class TurnObserver(Protocol):
    """The call's side of a turn that a streaming recogniser hears."""

    silent_ms: int
    """How much of the end of the audio is known to be silence."""

    def on_transcript(self, so_far: Transcript) -> None:
        """The whole turn's words. The first, which has none, says that more will come unasked."""


@dataclass(frozen=True, slots=True)
class Traits:
    """What the engine must know about a stage's model."""

    context_tokens: int = 128_000
    picks_routes: bool = True
    """False for a model that cannot be trusted with handoff tools: the router decides instead."""
    hears: bool = False
    """It gets the caller's audio, so a reply need not wait for the transcript."""
    speaks: bool = False
    """It makes its own audio when the view has a voice."""
    shares_cpu: bool = False
    """It runs on this machine, so a guess that is wrong slows the real answer."""
    starter: bool = False
    """It is the embedded starter model, whose replies are kept short and checked."""
    streams_speech: bool = False
    """The stage's voice takes text as it is written, and not one sentence at a time."""


class Providers(TextToSpeech, Protocol):
    """One call's providers, chosen by the names in each request.

    Every method raises `ProviderError`, and nothing else, on failure or on a stall.
    """

    async def prepare(
        self, agent: Agent, stage: str, *, speech: bool, speculative: bool = False
    ) -> Traits:
        """Load what the stage needs, leaving the speech models alone unless `speech` is set.

        With `speculative`, warnings about substitutes wait until the stage is really prepared.
        """

    def generate(
        self,
        view: View,
        on_call_started: Callable[[ToolCallStarted], None] | None = None,
        meter: Meter | None = None,
    ) -> AsyncGenerator[Chunk, None]:
        """As for a `ChatModel`, but the start of a tool call is not among the chunks."""

    def listen(self, hints: Hints, observer: TurnObserver | None = None) -> Transcription: ...

    def take_transcribed(self) -> tuple[Use, ...]:
        """The audio that has been sent for transcription since the last time."""

    def synthesize(
        self, text: TextStream, voice: Voice, language: str | None, meter: Meter | None = None
    ) -> AsyncGenerator[Pcm | Word, None]:
        """Like `speak`, for text that may go on, and with any timings that the voice gives."""

    async def preread(self, view: View) -> None:
        """Read a likely prompt into a local model's cache, giving way to any real work."""

    async def aclose(self) -> None: ...


@dataclass(frozen=True, slots=True)
class RouteQuery:
    agent: Agent
    stage: str
    routes: tuple[Route, ...]
    """The open routes, of which one or none is chosen."""
    history: tuple[Message, ...]
    """The last few user and assistant messages before `text`."""
    text: str
    predicting: bool = False
    """A model decides these routes, and the answer only says which targets to draft."""
    after_tool: bool = False
    """The model has had a tool's result since the caller spoke."""
    language: str | None = None
    """The one that the stage is in now."""


@dataclass(frozen=True, slots=True)
class RouteChoice:
    route: str | None
    """The id of the route to take, or None to stay."""
    scores: Mapping[str, float] = field(default_factory=dict)
    stay: float = 0.0
    """The score that a route had to beat."""
    likely: tuple[str, ...] | None = None
    """For a prediction, the routes worth drafting, likeliest first. By default, only `route`."""


class Router(Protocol):
    async def choose(self, query: RouteQuery) -> RouteChoice: ...


@dataclass(frozen=True, slots=True)
class FieldQuery:
    """One caller turn, to be read for a stage's fields."""

    fields: Mapping[str, CollectedField]
    text: str
    language: str | None = None
    timezone: str | None = None
    asked: tuple[str, ...] = ()
    prompt: str = ""
    """The agent's last line."""
    values: Mapping[str, Value] = field(default_factory=dict)
    """What has been collected so far, which the turn may correct."""
    confirming: bool = False
    """The values were just read back, or the caller was asked which of them is wrong."""
    proposed: Mapping[str, Any] | None = None
    """A model's values, to be checked in place of reading `text`."""
    today: str | None = None
    """An ISO date, in place of the clock's."""


Rejection = Literal["below_min", "above_max", "length", "invalid"]


@dataclass(frozen=True, slots=True)
class FieldReading:
    values: Mapping[str, Value] = field(default_factory=dict)
    """Each has passed its field's checks."""
    rejected: Mapping[str, Rejection] = field(default_factory=dict)
    """The fields for which a value was given that fails a check."""
    disputed: tuple[str, ...] = ()
    """The fields that the caller says are wrong, without giving a new value."""
    answer: bool | None = None
    """A clear yes or no."""
    act: Literal["greeting", "question", "repeat", "wait", "skip"] | None = None
    """What else the turn does. `question` is a side question, which a model must answer."""
    plain: bool = False
    """The turn holds nothing but the above, so it cannot be asking for a route."""
    ending: Literal["complete", "unfinished"] | None = None
    """Whether the asked value can have nothing more to it, or has been only partly said."""


class FieldReader(Protocol):
    async def read(self, query: FieldQuery) -> FieldReading: ...
