"""A position together with what it resolved to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from segue.agent.model import Agent, Route, Stage
from segue.agent.steps import Hooks, Steps
from segue.agent.tools import Tool
from segue.call.log import Decider, Position
from segue.call.ports import Traits


@dataclass(frozen=True)
class ActiveStage:
    position: Position
    agent: Agent
    traits: Traits
    expanded: Mapping[str, Tool] | None = None
    """The stage's tools, if the toolbox had any to fill in."""
    public: bool = False
    """Even in a private stage, it reads and writes only what every stage shares."""

    @cached_property
    def stage(self) -> Stage:
        return self.agent.stage(self.position.stage)

    @cached_property
    def tools(self) -> Mapping[str, Tool]:
        return self.agent.tools_of(self.stage) if self.expanded is None else self.expanded

    @cached_property
    def privacy(self) -> str | None:
        """What marks a private stage's entries as its own."""
        private = self.stage.private and not self.public
        return f"{self.position.agent}/{self.position.stage}" if private else None

    @cached_property
    def for_agent(self) -> "ActiveStage":
        """Where the agent's own hooks run. They are written for every stage, private or not."""
        return replace(self, public=True) if self.privacy else self

    @cached_property
    def turn_hooks(self) -> list[Steps]:
        """The agent's own is written for every stage, so it is not given a private one's words."""
        lists = (hooks.on_user_turn_completed for hooks in self.hooks(with_agent=not self.privacy))
        return list(filter(None, lists))

    def hooks(self, *, with_agent: bool = True) -> list[Hooks]:
        """The agent's hooks, then the stage's."""
        return [self.agent.hooks, self.stage.hooks] if with_agent else [self.stage.hooks]

    def decider(self, route: Route) -> Decider:
        return route.decide or ("model" if self.traits.picks_routes else "router")
