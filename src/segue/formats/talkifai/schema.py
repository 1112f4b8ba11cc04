"""The shape of a TalkifAI agent and of its subagents."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, JsonValue
from pydantic.alias_generators import to_camel

from segue.agent.model import Temperature
from segue.agent.schema import Number, Schema, Text, Whole
from segue.agent.tools import Source


class Record(Schema):
    """The keys that TalkifAI's API adds to whatever it stores, so that its output reads back."""

    model_config = ConfigDict(alias_generator=to_camel)

    id: Text | None = None
    agent_id: str | None = None
    created_at: str | None = None
    updated_at: str | None = None


class Function(Record):
    name: Text
    label: str = ""
    description: str = ""
    endpoint: Text
    method: str = "POST"
    headers: dict[str, str] = Field(default_factory=dict)
    parameters: dict[str, JsonValue] | None = None


class Member(Record):
    model: Text | None = None
    voice_id: Text | None = None
    function_calling_enabled: bool = False
    enabled_functions: tuple[Text, ...] = ()
    enabled_custom_functions: tuple[Text, ...] = ()


class Subagent(Member):
    name: Text = Field(max_length=100)
    description: Text = Field(max_length=500)
    sys_msg: Text = Field(max_length=5000)
    temperature: Number = Field(0.7, ge=0, le=1)
    agent_architecture: Literal["pipeline"] = "pipeline"
    language: Text | None = None
    keywords: tuple[Text, ...] = ()
    subagents: Any = None


class Subagents(Schema):
    subagents: tuple[Subagent, ...] = ()


class Parent(Member):
    name: Text
    description: str = ""
    sys_msg: Text
    agent_architecture: Literal["pipeline", "realtime", "text"] = "pipeline"
    temperature: Temperature = 0.7
    stt: Text | None = None
    tts: Text | None = None
    realtime_provider: Text | None = None
    greeting_type: Literal["agentFirst", "userFirst"] | None = None
    greeting_message: str = ""
    last_message: str = ""
    inactivity_timeout: Annotated[Whole, Field(ge=10, le=60)] | None = None
    languages: tuple[Text, ...] = ()
    custom_functions: tuple[Function, ...] = ()
    knowledge: tuple[Source, ...] = ()
    mode: str | None = None
    user_id: str | None = None
    organization_id: str | None = None
