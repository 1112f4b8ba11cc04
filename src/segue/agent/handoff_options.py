"""How a handoff is made, whoever decides on it."""

from typing import Annotated, Literal

from pydantic import Field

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
    """What a target with no greeting is told as it opens."""
    announce: str | None = None
    delay_ms: Whole = Field(0, ge=0, le=10_000)
    cancel_on_interruption: bool = False
    reply: Literal["auto", "none"] = "auto"

    @property
    def agent(self) -> str | None:
        """The other agent that it leads to, if it leaves this one."""
        return (
            self.to.partition(":")[2] if self.to.startswith((AGENT_PREFIX, TEAM_PREFIX)) else None
        )
