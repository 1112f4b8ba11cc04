"""What a stage can draw on: tools, delegates and knowledge."""

from typing import Annotated, Any

from pydantic import Field, JsonValue

from segue.agent.lines import LineOrEmpty
from segue.agent.schema import Number, Schema, Text, Whole
from segue.agent.steps import Http, Mcp, Python, Steps

DELEGATE_TOOL = "forward_to_subagent"
RUNNERS = ("http", "python", "mcp", "steps")


class Tool(Schema):
    """With none of `http`, `python`, `mcp` and `steps`, the connected client runs it."""

    name: str | None = None
    """What the model calls it, where that differs from its key under `tools`."""
    description: str = ""
    parameters: dict[str, JsonValue] = Field(
        default_factory=lambda: dict[str, JsonValue](type="object", properties={})
    )
    requires: Text | None = None
    timeout_s: Number = Field(60, gt=0, le=3600)
    interim: LineOrEmpty | None = None
    """Said while the tool is slow. Server tools have a default, which empty text turns off."""
    interim_after_ms: Whole = Field(2000, ge=0, le=60_000)
    silent: bool = False
    """The model does not reply after the tool succeeds."""
    http: Http | None = None
    python: Python | None = None
    mcp: Mcp | None = None
    steps: Steps | None = None

    @property
    def on_server(self) -> bool:
        return any(getattr(self, key) is not None for key in RUNNERS)


class Delegate(Schema):
    """A stored text agent that works in the background."""

    when: Text
    agent: Text | None = None
    """Its key under `delegates` by default."""
    version: Annotated[Whole, Field(ge=1, le=2**31 - 1)] | None = None
    timeout_s: Number = Field(120, ge=1, le=1200)
    acknowledge: bool = True
    acknowledge_prompt: str = ""
    gap_s: Annotated[Number, Field(ge=1, le=120)] | None = None
    """After this long with nothing said, the agent says something while it waits."""
    gap_prompt: str = ""
    progress: bool = False
    progress_s: Number = Field(10, ge=1, le=300)
    progress_prompt: str = ""


class Source(Schema):
    """A document. A `file` is read into `text` together with the agent's own file."""

    file: Text | None = None
    name: str = ""
    text: str | None = Field(None, max_length=2_000_000)

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data
