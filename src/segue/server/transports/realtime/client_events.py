"""The events that a client sends, as they are on the wire."""

from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, ValidatorFunctionWrapHandler, WrapValidator

from segue.agent import model
from segue.agent.model import Temperature, TokenCount
from segue.agent.rules import TOOL_NAME
from segue.agent.schema import Number, Schema, Text, Whole
from segue.call.log import NO_LIMIT
from segue.formats.foundry import audio_schema as foundry
from segue.formats.foundry.audio_schema import Format
from segue.formats.foundry.schema import ToolChoice

MAX_TOOLS = 128

ItemId = Annotated[str, Field(min_length=1, max_length=128)]
Modalities = Annotated[tuple[Literal["text", "audio"], ...], Field(min_length=1)]


def _inf_is_no_limit(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
    return NO_LIMIT if value == "inf" else read(value)


class TurnDetection(foundry.AzureTurnKeys, model.TurnDetection):
    type: foundry.TurnType = "server_vad"  # type: ignore[assignment]


class Transcription(foundry.AzureTranscriptionKeys):
    model: Text | None = None
    language: str | None = None
    prompt: str | None = None
    keywords: tuple[Text, ...] | None = None
    phrase_list: tuple[Text, ...] | None = None


class AudioInput(Schema):
    format: Format | None = None
    turn_detection: TurnDetection | None = None
    transcription: Transcription | None = None
    noise_reduction: Any = None
    echo_cancellation: Any = None


class VoiceName(foundry.NamedVoice):
    @classmethod
    def expand(cls, data: Any) -> Any:
        # This is how OpenAI's clients name a custom voice.
        by_id = isinstance(data, dict) and data.keys() == {"id"}
        return super().expand(data["id"] if by_id else data)


class AudioOutput(foundry.AzureVoiceKeys):
    format: Format | None = None
    output_audio_timestamp_types: Any = None
    voice: VoiceName | None = None
    speed: Annotated[Number, Field(ge=0.25, le=4)] | None = None
    voice_type: str | None = None


class Audio(Schema):
    input: AudioInput = AudioInput()
    output: AudioOutput = AudioOutput()


class FunctionTool(Schema):
    type: Literal["function"] = "function"
    name: str = Field(pattern=f"^{TOOL_NAME.pattern}$")
    description: str = ""
    parameters: dict[str, JsonValue] | None = None
    strict: Any = None


class Reasoning(Schema):
    effort: Text | None = None


class Options(Schema):
    """The keys that a session and a response share."""

    instructions: str | None = None
    output_modalities: Modalities | None = None
    audio: Audio = Audio()
    tools: Annotated[tuple[FunctionTool, ...], Field(max_length=MAX_TOOLS)] | None = None
    tool_choice: ToolChoice | None = None
    temperature: Temperature | None = None
    max_output_tokens: Annotated[TokenCount | None, WrapValidator(_inf_is_no_limit)] = None
    reasoning: Reasoning = Reasoning()
    metadata: Annotated[dict[str, str], Field(max_length=16)] | None = None
    parallel_tool_calls: Any = None
    prompt: Any = None
    interim_response: Any = None


class SessionOptions(Options):
    type: Literal["realtime"] = "realtime"
    model: str | None = None
    include: Any = None
    tracing: Any = None
    truncation: Any = None
    avatar: Any = None
    animation: Any = None
    greeting: Any = None
    # A client may send back the session that it was given.
    id: Any = None
    object: Any = None
    handoff: Any = None


class ResponseOptions(Options):
    conversation: str = "auto"
    input: Any = None
    pre_generated_assistant_message: Any = None


class Content(Schema):
    type: Literal["input_text", "output_text", "text", "input_audio", "output_audio"]
    text: str | None = None
    transcript: str | None = None
    audio: str | None = None


class Item(Schema):
    type: Literal["message", "function_call", "function_call_output"]
    id: ItemId | None = None
    role: Literal["user", "assistant", "system"] | None = None
    content: tuple[Content, ...] | None = None
    call_id: ItemId | None = None
    name: Annotated[str, Field(pattern=f"^{TOOL_NAME.pattern}$")] | None = None
    arguments: str | None = None
    output: str | None = None
    object: Any = None
    status: Any = None


class ClientEvent(Schema):
    type: str
    event_id: str | None = None


class SessionUpdate(ClientEvent):
    session: SessionOptions


class ItemCreate(ClientEvent):
    item: Item
    previous_item_id: ItemId | None = None


class ItemReference(ClientEvent):
    item_id: ItemId


class ItemTruncate(ItemReference):
    content_index: Literal[0] = 0
    audio_end_ms: Whole = Field(ge=0, le=2**31)


class ResponseCreate(ClientEvent):
    response: ResponseOptions = ResponseOptions()


class ResponseCancel(ClientEvent):
    response_id: str | None = None
