"""An agent's graph as the JSON that the Flow page draws."""

from collections.abc import Iterator

from pydantic import BaseModel

from segue.agent.model import SINGLE_TOOL, Agent, Behaviour, Route
from segue.agent.problems import Place
from segue.agent.steps import Check, Steps, walk
from segue.review import graph


class Field(BaseModel):
    name: str
    type: str
    ask: str | None
    required: bool


class Node(BaseModel):
    name: str
    summary: str
    tools: list[str]
    fields: list[Field]
    private: bool
    instructions: str
    lines: list[str]
    """What it says on arrival, or the prompts for that."""
    hooks: list[str]
    speaks: bool
    ending: str | None
    """`end_call` or `transfer`, if it always does that on arrival."""


class Edge(BaseModel):
    source: str | None
    """None if it is open from every stage."""
    to: str
    leaves: bool
    """It leads to another agent."""
    index: int | None
    """Its place among its owner's routes. None for a `handoff` step."""
    place: Place
    """Of the route, or of the hook or the tool that has the step."""
    name: str
    when: str
    """Empty for a step."""
    requires: str | None
    tool: str | None


class Delegation(BaseModel):
    source: str | None
    place: Place
    agent: str
    when: str


class Graph(BaseModel):
    name: str
    channel: str
    instructions: str
    lines: list[str]
    """Its greeting, or the prompt for that."""
    tools: list[str]
    vars: list[str]
    nodes: list[Node]
    edges: list[Edge]
    delegates: list[Delegation]


def graph_of(agent: Agent) -> Graph:
    guards = dict(each for _, steps in agent.step_lists() for each in _guards(steps, ()))
    return Graph(
        name=agent.name,
        channel=agent.channel,
        instructions=agent.instructions,
        lines=_greeting(agent),
        tools=list(agent.tools),
        vars=list(agent.vars),
        nodes=[_node(agent, name) for name in agent.stage_names],
        edges=[_edge(agent, edge, guards) for edge in graph.edges(agent)],
        delegates=[
            Delegation(
                source=str(place[1]) if place else None,
                place=(*place, "delegates", name),
                agent=each.agent or name,
                when=each.when,
            )
            for place, owner in agent.owners()
            for name, each in owner.delegates.items()
        ],
    )


def _node(agent: Agent, name: str) -> Node:
    stage = agent.stages.get(name) or agent.stage(name)
    summary = (stage.description or stage.instructions)[:200]
    fields = [
        Field(name=key, type=each.type, ask=each.ask, required=each.required)
        for key, each in stage.collect.items()
    ]
    arrival = stage.hooks.on_enter
    said = (s.generate_reply.instructions if s.generate_reply else s.say for s in arrival)
    endings = (kind for step in arrival for kind in step.kinds if kind in ("end_call", "transfer"))
    may_leave = any(step.handoff for _, step in walk(arrival))
    return Node(
        name=name,
        summary=summary,
        tools=list(stage.tools),
        fields=fields,
        private=stage.private,
        instructions=stage.instructions,
        lines=[*_greeting(stage), *filter(None, said)],
        hooks=[str(place[0]) for place, steps in stage.hooks.lists() if steps],
        speaks=any(step.say or step.generate_reply for step in arrival),
        ending=None if may_leave else next(endings, None),
    )


def _greeting(owner: Behaviour) -> list[str]:
    line = owner.greeting and (owner.greeting.text or owner.greeting.prompt)
    return [line] if line else []


def _guards(steps: Steps, within: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    """For the `id` of each `handoff` step's options, the conditions that lead to it."""
    for step in steps:
        if step.handoff:
            yield id(step.handoff), " and ".join(reversed(within))
        if step.check:
            condition = _wording(step.check)
            yield from _guards(
                step.then, (*within, f"({condition})" if " or " in condition else condition)
            )
            yield from _guards(step.otherwise, (*within, f"not ({condition})"))


def _wording(check: Check) -> str:
    parts = (check.left, check.op, check.right)
    return check.expression or " ".join(str(part) for part in parts if part is not None)


def _edge(agent: Agent, edge: graph.Edge, guards: dict[int, str]) -> Edge:
    owner = () if edge.source is None else ("stages", edge.source)
    places: dict[str, Place] = {
        "route": (*owner, "routes", edge.index or 0),
        "hook": (*owner, "hooks", edge.name),
        "tool": ("tools", edge.name),
    }
    when, requires, tool = "", guards.get(id(edge.options)) or None, None
    if isinstance(route := edge.options, Route):
        when, tool = route.when, SINGLE_TOOL if agent.handoff_tool == "single" else route.tool_name
        requires = route.requires
    return Edge(
        source=edge.source,
        to=edge.options.to,
        leaves=edge.options.agent is not None,
        index=edge.index,
        place=places[edge.kind],
        name=edge.name,
        when=when,
        requires=requires,
        tool=tool,
    )
