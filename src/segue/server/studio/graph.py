"""An agent's stages and the ways between them, for drawing."""

from collections.abc import Iterator

from pydantic import BaseModel

from segue.agent.handoff_options import HandoffOptions
from segue.agent.model import SINGLE_TOOL, Agent, Route
from segue.agent.problems import Place


class Node(BaseModel):
    name: str
    summary: str
    tools: list[str]
    private: bool


class Edge(BaseModel):
    source: str | None
    """None if it is open from every stage."""
    to: str
    leaves: bool
    """It leads to another agent."""
    index: int | None
    """Its place among its owner's routes. None for a `handoff` step."""
    name: str
    when: str
    tool: str | None


class Graph(BaseModel):
    name: str
    channel: str
    tools: list[str]
    vars: list[str]
    nodes: list[Node]
    edges: list[Edge]


def graph_of(agent: Agent) -> Graph:
    return Graph(
        name=agent.name,
        channel=agent.channel,
        tools=list(agent.tools),
        vars=list(agent.vars),
        nodes=[_node(agent, name) for name in agent.stage_names],
        edges=[edge for place, each in agent.handoffs() for edge in _edges(agent, place, each)],
    )


def _node(agent: Agent, name: str) -> Node:
    stage = agent.stages.get(name) or agent.stage(name)
    summary = (stage.description or stage.instructions)[:200]
    return Node(name=name, summary=summary, tools=list(stage.tools), private=stage.private)


def _edges(agent: Agent, place: Place, options: HandoffOptions) -> Iterator[Edge]:
    sources: list[str | None] = [str(place[1]) if place[0] == "stages" else None]
    about: dict[str, object]
    if isinstance(options, Route):
        tool = SINGLE_TOOL if agent.handoff_tool == "single" else options.tool_name
        about = {"index": place[-1], "name": options.id, "when": options.when, "tool": tool}
    else:
        if place[0] == "tools":
            sources = [name for name in agent.stage_names if place[1] in _node(agent, name).tools]
            name, kind = place[1], "tool"
        else:
            name, kind = place[3 if place[0] == "stages" else 1], "hook"
        about = {"index": None, "name": name, "when": f"A step in the {kind} {name}.", "tool": None}
    ending = {"to": options.to, "leaves": options.agent is not None}
    for source in sources:
        yield Edge.model_validate({"source": source, **ending, **about})
