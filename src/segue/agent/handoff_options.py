"""The options that a route and a `handoff` step share."""

from typing import Annotated, Literal

from pydantic import Field

from segue.agent.lines import LineOrEmpty
from segue.agent.schema import Schema, Text, Whole

AGENT_PREFIX = "agent:"
TEAM_PREFIX = "team:"

Context = Literal["transcript", "summary", "none"]


class HandoffOptions(Schema):
    to: Text
    """A stage, `agent:` and a stored agent's name or id, or `team:` and a member's name."""
    context: Context = "transcript"
    recent_turns: Annotated[Whole, Field(ge=1, le=10)] | None = None
    summary_prompt: str | None = None
    opening: str | None = None
    """Instructions for the target's first reply, if it has no greeting."""
    announce: LineOrEmpty | None = None
    delay_ms: Whole = Field(0, ge=0, le=10_000)
    cancel_on_interruption: bool = False
    reply: Literal["auto", "none"] = "auto"

    @property
    def agent(self) -> str | None:
        """The target agent's name or id. None if the target is a stage of this agent."""
        return (
            self.to.partition(":")[2] if self.to.startswith((AGENT_PREFIX, TEAM_PREFIX)) else None
        )
