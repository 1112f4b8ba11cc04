"""An agent's graph as the JSON that the Flow page draws."""

from pydantic import BaseModel

from segue.agent.model import SINGLE_TOOL, Agent, Route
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
        edges=[_edge(agent, edge) for edge in graph.edges(agent)],
    )


def _node(agent: Agent, name: str) -> Node:
    stage = agent.stages.get(name) or agent.stage(name)
    summary = (stage.description or stage.instructions)[:200]
    fields = [
        Field(name=key, type=each.type, ask=each.ask, required=each.required)
        for key, each in stage.collect.items()
    ]
    return Node(
        name=name, summary=summary, tools=list(stage.tools), fields=fields, private=stage.private
    )


def _edge(agent: Agent, edge: graph.Edge) -> Edge:
    when, tool = f"A step in the {edge.kind} {edge.name}.", None
    if isinstance(route := edge.options, Route):
        when, tool = route.when, SINGLE_TOOL if agent.handoff_tool == "single" else route.tool_name
    return Edge(
        source=edge.source,
        to=edge.options.to,
        leaves=edge.options.agent is not None,
        index=edge.index,
        name=edge.name,
        when=when,
        tool=tool,
    )
