"""A position together with the agent, tools and model that it resolved to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from segue.agent.model import Agent, Route, Stage
from segue.agent.steps import Hooks, Steps
from segue.agent.tools import Tool
from segue.call.log import Decider, Position
from segue.call.ports import Traits


def privacy_label(agent: Agent, stage: str) -> str | None:
    return f"{agent.name}/{stage}" if agent.stage(stage).private else None


@dataclass(frozen=True)
class ActiveStage:
    """A stage that is ready to run: the active one, or the target of a handoff."""

    position: Position
    agent: Agent
    traits: Traits
    expanded: Mapping[str, Tool] | None = None
    """The stage's tools, if the toolbox had any to fill in."""
    public: bool = False
    """Set by `for_agent`: it reads and writes only what every stage shares."""

    @cached_property
    def stage(self) -> Stage:
        return self.agent.stage(self.position.stage)

    @cached_property
    def tools(self) -> Mapping[str, Tool]:
        return self.agent.tools_of(self.stage) if self.expanded is None else self.expanded

    @cached_property
    def own_language(self) -> str | None:
        """The stage's own, which wins over the call's."""
        own = self.agent.stages.get(self.position.stage)
        return own.language if own else None

    @cached_property
    def privacy(self) -> str | None:
        """The label on a private stage's log entries. None for any other stage."""
        return None if self.public else privacy_label(self.agent, self.position.stage)

    @cached_property
    def for_agent(self) -> "ActiveStage":
        """The stage as the agent's own hooks see it. They serve every stage, so it is public."""
        return replace(self, public=True) if self.privacy else self

    @cached_property
    def turn_hooks(self) -> list[Steps]:
        """The `on_user_turn_completed` lists. The agent's own gets no private stage's words."""
        lists = (hooks.on_user_turn_completed for hooks in self.hooks(with_agent=not self.privacy))
        return list(filter(None, lists))

    def can_see(self, private: str | None) -> bool:
        """Whether an entry with this label may be read here."""
        return private in (None, self.privacy)

    def hooks(self, *, with_agent: bool = True) -> list[Hooks]:
        """The agent's hooks, then the stage's."""
        return [self.agent.hooks, self.stage.hooks] if with_agent else [self.stage.hooks]

    def decider(self, route: Route) -> Decider:
        if route.by_language:
            return "rule"
        return route.decide or ("model" if self.traits.picks_routes else "router")
