"""An agent's graph, and the size of its prompts."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from segue.agent.handoff_options import HandoffOptions
from segue.agent.model import Agent, Route
from segue.agent.problems import Problem
from segue.agent.tools import Tool
from segue.call.prompt.token_budget import tokens

HISTORY_SHARE = 4
"""A stage should leave a quarter of the context for the conversation and the reply."""


@dataclass(frozen=True, slots=True)
class Edge:
    """A route or a `handoff` step."""

    source: str | None
    """The stage that it leaves. None for the agent's own routes and hooks."""
    options: HandoffOptions
    kind: Literal["route", "tool", "hook"]
    name: str
    """The route's id, the tool's key or the hook's name."""
    index: int | None = None
    """A route's position among its owner's routes."""


def edges(agent: Agent) -> Iterator[Edge]:
    """Every edge, as it is declared. The agent may have errors, since Studio draws drafts."""
    for place, options in agent.handoffs():
        source, within = (str(place[1]), place[2:]) if place[0] == "stages" else (None, place)
        if isinstance(options, Route):
            yield Edge(source, options, "route", options.id, int(within[1]))
        elif within[0] == "hooks":
            yield Edge(source, options, "hook", str(within[1]))
        else:
            for name in agent.stage_names:
                if not agent.stages or within[1] in agent.stages[name].tools:
                    yield Edge(name, options, "tool", str(within[1]))


def exits(agent: Agent) -> dict[str, list[Edge]]:
    """The edges that each stage of a valid agent can take: routes, then tools, then hooks."""
    declared: defaultdict[str | None, list[Edge]] = defaultdict(list)
    for edge in edges(agent):
        declared[edge.source].append(edge)
    found = {}
    for name in agent.stage_names:
        stage, candidates = agent.stage(name), declared[None] + declared[name]
        routes = {id(edge.options): edge for edge in candidates if edge.kind == "route"}
        tools = [edge for edge in candidates if edge.kind == "tool"]
        found[name] = [
            *(routes[id(route)] for route in stage.routes),
            *sorted(tools, key=lambda edge: stage.tools.index(edge.name)),
            *(
                edge
                for edge in candidates
                if edge.kind == "hook"
                and (edge.source or _shared_hook_runs(agent, edge.name, name))
            ),
        ]
    return found


def _shared_hook_runs(agent: Agent, hook: str, stage: str) -> bool:
    """Whether a hook of the agent's own can run in the stage."""
    if hook == "on_collect_failed":
        own = agent.stages.get(stage)
        return bool(own and own.collect and not own.hooks.on_collect_failed)
    return hook != "on_enter" or stage == agent.entry


def unreachable(agent: Agent) -> Iterator[Problem]:
    unvisited, reached = exits(agent), [agent.entry]
    for name in reached:
        reached += (edge.options.to for edge in unvisited.pop(name, ()))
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
