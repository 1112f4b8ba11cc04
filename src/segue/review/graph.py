"""An agent's graph, and the size of its prompts."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from segue.agent.model import Agent
from segue.agent.problems import Problem
from segue.agent.steps import walk
from segue.agent.tools import Tool
from segue.call.prompt.token_budget import tokens

HISTORY_SHARE = 4
"""A stage should leave a quarter of the context for the conversation and the reply."""


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    to: str
    label: str
    by_rule: bool = False
    guarded: bool = False


def edges(agent: Agent) -> Iterator[Edge]:
    for name in agent.stage_names:
        stage = agent.stage(name)
        for route in stage.routes:
            yield Edge(name, route.to, route.when, guarded=bool(route.requires))
        lists = [(called, tool.steps or ()) for called, tool in agent.tools_of(stage).items()]
        lists += [
            (str(place[0]), steps)
            for hooks in (agent.hooks, stage.hooks)
            for place, steps in hooks.lists()
            if hooks is stage.hooks or place != ("on_enter",) or name == agent.entry
        ]
        for label, steps in lists:
            for _, step in walk(steps):
                if step.handoff:
                    yield Edge(name, step.handoff.to, label, by_rule=True)


def unreachable(agent: Agent) -> Iterator[Problem]:
    exits: dict[str, list[str]] = {}
    for edge in edges(agent):
        exits.setdefault(edge.source, []).append(edge.to)
    reached = [agent.entry]
    for name in reached:
        reached += exits.pop(name, ())
    found = set(reached)
    for name in (name for name in agent.stages if name not in found):
        message = f"no call can reach this stage: nothing leads to it from '{agent.entry}'"
        yield Problem(("stages", name), message, "warning")


def stage_tokens(agent: Agent, name: str) -> int:
    """An estimate of the instructions, tools and routes that the stage is sent on every turn."""
    stage = agent.stage(name)
    routes = sum(tokens(route.tool_name + route.when) for route in stage.routes)
    return tokens(stage.instructions) + routes + sum(map(_tool, agent.tools_of(stage).items()))


def one_prompt_tokens(agent: Agent) -> int:
    """The same rules in one prompt: every stage's instructions, each condition once, all tools."""
    owners = [owner for _, owner in agent.owners()]
    conditions = {route.when for owner in owners for route in owner.routes}
    text = "\n".join([*(owner.instructions for owner in owners), *conditions])
    return tokens(text) + sum(map(_tool, agent.tools.items()))


def oversized(agent: Agent, context_tokens: Callable[[str | None], int]) -> Iterator[Problem]:
    for name in agent.stage_names:
        size, limit = stage_tokens(agent, name), context_tokens(agent.stage(name).model)
        if size > limit - limit // HISTORY_SHARE:
            place = ("stages", name, "instructions") if agent.stages else ("instructions",)
            message = (
                f"the effective instructions and tools are about {size:,} tokens, which leaves "
                f"too little of the model's {limit:,} for the conversation; split the stage"
            )
            yield Problem(place, message, "warning")


def _tool(named: tuple[str, Tool]) -> int:
    return tokens(named[0] + named[1].description + json.dumps(named[1].parameters))
