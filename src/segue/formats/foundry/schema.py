"""The shape of a Foundry voice agent definition."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from segue.agent.model import Temperature, TokenCount
from segue.agent.schema import Number, Schema, Text, Whole
from segue.formats.foundry.audio_schema import Audio, VoiceFields

ENTRYPOINT = "$entrypoint"

MaxTokens = Annotated[TokenCount | None, BeforeValidator(lambda n: None if n == "inf" else n)]


class Greeting(Schema):
    type: Literal["template", "llm_generated"]
    text: Text | None = None
    prompt: Text | None = None
    fallback_text: Any = None
    tool_choice: Any = None


class StructuredInput(Schema):
    description: str = ""
    default_value: JsonValue = None
    json_schema: dict[str, JsonValue] | None = Field(None, alias="schema")
    required: bool = False


class ToolFilter(Schema):
    tool_names: tuple[Text, ...] | None = None
    read_only: bool = False

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"tool_names": data} if isinstance(data, list) else data


class Destination(Schema):
    type: Literal["phone_number"]
    value: str = Field(pattern=r"^\+[1-9][0-9]{6,14}$")


class Routing(Schema):
    strategy: Literal["sequential", "random", "parallel"] = "sequential"
    ring_timeout_seconds: Whole = Field(20, ge=5, le=120)


class TransferTarget(Schema):
    name: Text
    description: str = ""
    destinations: tuple[Destination, ...] = Field(min_length=1)
    routing: Routing = Routing()


class Interim(Schema):
    type: Literal["static_interim_response", "llm_interim_response"]
    triggers: tuple[Literal["latency", "tool"], ...] = ()
    latency_threshold_ms: Annotated[Whole, Field(ge=0, le=60_000)] | None = None
    texts: tuple[Text, ...] = ()
    model: Any = None
    instructions: Any = None
    max_completion_tokens: Any = None


class Tool(Schema):
    type: Text
    name: str | None = None
    description: str = ""
    parameters: dict[str, JsonValue] | None = None
    strict: Any = None
    server_label: str | None = None
    server_url: str | None = None
    server_description: str | None = None
    authorization: str | None = None
    headers: dict[str, str] | None = None
    allowed_tools: ToolFilter | None = None
    allowed_callers: Any = None
    require_approval: Any = None
    defer_loading: Any = None
    project_connection_id: Any = None
    response_scheduling: Literal["when_idle", "silent", "interrupt", "skip_if_busy"] | None = None
    tool_configs: Any = None
    toolbox_name: Any = None
    toolbox_version: Any = None
    timeout_seconds: Annotated[Whole, Field(ge=1, le=300)] | None = None
    targets: tuple[TransferTarget, ...] = ()
    require_handoff: bool = False


class ToolChoice(Schema):
    type: Literal["auto", "none", "required", "function"]
    name: Text | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"type": data} if isinstance(data, str) else data


class Condition(Schema):
    id: Text
    target: Text
    condition: Text = Field(max_length=500)
    cancel_on_interruption: bool = False
    delay_ms: Whole = Field(0, ge=0, le=10_000)
    transfer_message: Annotated[str, Field(max_length=500)] | None = None
    target_response: Literal["auto", "none"] = "auto"


class SharedKeys(Schema):
    """The keys that the definition and each of its subagents share."""

    model: Text | None = None
    instructions: str = ""
    tools: tuple[Tool, ...] = ()
    tool_choice: ToolChoice | None = None
    parallel_tool_calls: bool = False
    interim_response: Interim | None = None


class Subagent(SharedKeys):
    id: Text
    source: Literal["inline"]
    interface: Literal["voice"]
    description: Text
    inherit_base_instructions: bool = True
    audio_output: VoiceFields | None = None
    temperature: Temperature | None = None
    max_response_output_tokens: MaxTokens = None
    reasoning_effort: Text | None = None
    voice_adaptation: Any = None
    handoff_conditions: tuple[Condition, ...] = ()


class HandoffPolicy(Schema):
    max_transfers: Whole = Field(16, ge=1, le=100)
    max_attempts: Annotated[Whole, Field(ge=1, le=100)] | None = None


class SubagentConfig(Schema):
    subagent_type: Literal["inline"]
    subagents: tuple[Subagent, ...]
    handoff_policy: HandoffPolicy = HandoffPolicy()


class ResponsePolicy(Schema):
    immediate_ack: bool = True
    ack_instructions: str = ""
    gap_filling_interval: Annotated[Number, Field(ge=5, le=120)] | None = None
    gap_filling_instructions: str = ""
    enable_delta_progress: bool = False
    progress_instructions: str = ""
    progress_update_interval: Annotated[Number, Field(ge=5, le=300)] | None = None


class Delegate(Schema):
    agent_name: Text
    agent_capabilities: Text
    agent_version: Whole | None = None
    invoke_timeout_seconds: Annotated[Number, Field(ge=5, le=1200)] | None = None
    response_policy: ResponsePolicy = ResponsePolicy()


class DelegateConfig(Schema):
    subagent_type: Literal["delegate"] = "delegate"
    subagents: tuple[Delegate, ...]


class Reasoning(Schema):
    effort: Text | None = None
    mode: Any = None
    summary: Any = None
    context: Any = None
    generate_summary: Any = None


class Common(SharedKeys):
    structured_inputs: dict[str, StructuredInput] = Field(default_factory=dict)
    rai_config: Any = None


class Prompt(Common):
    """A text agent."""

    kind: Literal["prompt"]
    temperature: Temperature | None = None
    reasoning: Reasoning = Reasoning()
    top_p: Any = None
    text: Any = None
    harness: Any = None
    skills: Any = None


class Definition(Common):
    kind: Literal["voice", "prompt"]
    sub_protocol: Literal["realtime"] = "realtime"
    model_type: Literal["managed", "self_deployed"] | None = None
    conversation_engine: Any = None
    greeting: Greeting | None = None
    audio: Audio = Audio()
    output_modalities: tuple[Literal["audio", "text", "animation", "avatar"], ...] = ("audio",)
    max_output_tokens: MaxTokens = None
    subagent_config: dict[str, Any] | None = None
    """A `SubagentConfig` or a `DelegateConfig`, as its `subagent_type` says."""
    handoff: None = None
    """A graph here has been rewritten as `subagent_config` before this is read."""
    store: bool = False
    include: Any = None
    avatar: Any = None
    soundscape: Any = None
    post_call: Any = None
