"""The shape of a Talqing agent's `config` and of its tools, as of its client 0.18.0."""

from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from segue.agent.handoff_options import Context
from segue.agent.provider_choice import ProviderChoice
from segue.agent.schema import Number, Schema, Text, Whole

Store = Literal["userdata", "tooldata"]
Block = dict[str, JsonValue]
"""Settings of a feature that Segue lacks. They are read only to see whether it is on."""
LLM_EXTRAS = ("builtin_tools", "fallback", "hosts", "priority")


class Published(Schema):
    path: Text
    key: str | None = None
    store: Store


class Operation(Schema):
    kind: Text
    config: dict[str, Any] = Field(default_factory=dict)
    on_error: Literal["abort", "continue"] = "abort"
    then: tuple["Operation", ...] = ()
    otherwise: tuple["Operation", ...] = Field((), alias="else")
    publish_fields: tuple[Published, ...] = ()
    silent: bool = False
    background_execution: bool = False


class Http(Schema):
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
    url: Text
    query: dict[str, JsonValue] = Field(default_factory=dict)
    headers: dict[str, str] = Field(default_factory=dict)
    body: JsonValue = None
    timeout: Number = Field(20, gt=0, le=120)


class If(Schema):
    left: JsonValue = None
    op: Literal["eq", "neq", "gt", "lt", "exists", "in"]
    right: JsonValue = None


class SetVariable(Schema):
    key: Text
    store: Store
    value: JsonValue = None


class Say(Schema):
    text: Text
    wait_for_playback: bool = False


class GenerateReply(Schema):
    instructions: str
    wait_for_playback: bool = False


class AddMessage(Schema):
    text: Text
    scope: Literal["conversation", "turn"] = "conversation"


class HandoffKeys(Schema):
    context: Context = "transcript"
    recent_turns: Annotated[Whole, Field(ge=1, le=10)] | None = None
    message: str = ""
    instructions: str = ""


class Handoff(HandoffKeys):
    target_agent_id: Text | None = None
    agent_name: Text | None = None
    summary: str = ""


class Transfer(Schema):
    destination: Text
    mode: Literal["cold", "warm"] = "cold"
    ringing_timeout: Number = Field(30, ge=5, le=120)
    on_failure: Literal["continue", "end_call"] = "continue"


class SendDtmf(Schema):
    digits: Text


class Tool(Schema):
    name: Text
    description: str = ""
    json_schema: dict[str, JsonValue] = Field(default_factory=dict)
    operations: tuple[Operation, ...] = ()
    silent: bool = False
    long_running_task: bool = False
    disable_interruptions: bool = False


class Selection(Schema):
    tool_id: Text | None = None
    tool_version: Annotated[Whole, Field(ge=1, le=2**31 - 1)] | None = None
    tool: Tool | None = None


class Destination(HandoffKeys):
    name: Text
    description: Text
    agent_id: Text | None = None
    summary_prompt: str = ""


class Model(Schema):
    provider: str = ""
    model: str = ""

    @property
    def choice(self) -> str | None:
        return ProviderChoice(self.model.strip() or None, self.provider.strip()).text


class Builtin(Schema):
    type: Text
    config: Block | None = None


class Llm(Model):
    reasoning_effort: Text | None = None
    builtin_tools: tuple[Builtin, ...] = ()
    fallback: Block | None = None
    hosts: tuple[str, ...] = ()
    priority: bool = False


class Stt(Model):
    fallback: Block | None = None


class Voiced(Model):
    voice: str = ""
    voice_name: str = ""
    speed: Number | None = None


class Tts(Voiced):
    expressive: bool = False
    fallback: Block | None = None
    similarity_boost: Number | None = None
    stability: Number | None = None


class Avatar(Model):
    avatar_id: str = ""
    name: str = ""


class Recording(Schema):
    enabled: bool = True
    notice: str = ""


class Silence(Schema):
    enabled: bool = False
    timeout: Number | None = None
    max_check_ins: Whole | None = None


class Endpointing(Schema):
    min_silence_duration: Annotated[Number, Field(ge=0, le=10)] | None = None
    max_silence_duration: Number | None = None


class Interruption(Schema):
    enabled: bool = True
    discard_audio_if_uninterruptible: bool | None = None
    false_interruption_timeout: Number | None = None
    min_speech_duration: Number | None = None
    min_words: Whole | None = None
    resume_false_interruption: bool | None = None


class TurnHandling(Schema):
    endpointing: Endpointing = Endpointing()
    interruption: Interruption = Interruption()
    preemptive_generation: Block | None = None


class Variable(Schema):
    name: Text
    description: str = ""
    default: str | None = None
    required: bool = False
    type: Literal["text"] = "text"
    untrusted: Literal[False] = False


class FaqEntry(Schema):
    question: Text
    answer: Text


class Faq(Schema):
    name: Text
    entries: tuple[FaqEntry, ...] = ()


class FaqSelection(Schema):
    faq_id: Text | None = None
    faq: Faq | None = None


class Mcp(Schema):
    name: Text
    url: Text
    headers: dict[str, str] = Field(default_factory=dict)
    allowed_tools: tuple[Text, ...] | None = None
    tools_namespace: str = ""


class McpSelection(Schema):
    integration_id: Text | None = None
    mcp: Mcp | None = None


class AnalysisField(Schema):
    name: Text
    description: str = ""
    type: Literal["string", "boolean", "integer", "number"] = "string"


class Outcome(Schema):
    prompt: Text


class Analysis(Schema):
    enabled: bool = True
    summary: bool = True
    outcome: Outcome | None = None
    fields: tuple[AnalysisField, ...] = ()
    model: Llm | None = None


class Conversation(Schema):
    context: Context = "none"
    initialize_userdata: bool = False
    summary_limit: Annotated[Whole, Field(ge=1)] | None = None


class KeypadInput(Schema):
    enabled: bool = True
    terminator: Literal["#", "*", ""] = "#"
    timeout: Annotated[Number, Field(ge=0)] | None = None


class VoicemailDetection(Schema):
    enabled: bool = True
    message: str | None = None


class Config(Schema):
    name: Text
    channel: Literal["voice", "video", "text"] = "voice"
    prompt: str = ""
    greeting: str = ""
    greeting_interruptible: bool = True
    language: str = ""
    timezone: str = ""
    llm: Llm = Llm()
    stt: Stt = Stt()
    tts: Tts = Tts()
    realtime: Voiced | None = None
    avatar: Avatar | None = None
    tools: tuple[Selection, ...] = ()
    mcps: tuple[McpSelection, ...] = ()
    faqs: tuple[FaqSelection, ...] = ()
    handoffs: tuple[Destination, ...] = ()
    on_enter: Selection | None = None
    on_exit: Selection | None = None
    on_user_turn_completed: Selection | None = None
    vars: tuple[Variable, ...] = ()
    recording: Recording | None = None
    silence: Silence = Silence()
    turn_handling: TurnHandling = TurnHandling()
    max_steps: Whole | None = None
    max_duration_seconds: Whole | None = None
    elapsed_time: bool = False
    inbound_webhook: bool = False
    tasks: tuple[Block, ...] = ()
    conversation: Conversation | None = None
    analysis: Analysis | None = None
    background_audio: Block | None = None
    keypad_input: KeypadInput | None = None
    noise_cancellation: Block | None = None
    vision_input: Block | None = None
    voicemail_detection: VoicemailDetection | None = None
