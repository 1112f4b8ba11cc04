"""The `handoff` graph of Microsoft's samples, rewritten as inline subagents."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from segue.agent.problems import Place, near_miss
from segue.agent.schema import Schema, Text
from segue.formats.foundry.schema import ENTRYPOINT
from segue.formats.translation import Native, Translation

_SUBAGENTS = ("subagent_config", "subagents")
_ENTRY_KEYS = ("tools", "tool_choice", "parallel_tool_calls")
_NOT_CONFIG = ("id", "description", "source", "interface", "handoff_conditions")


class Node(Schema):
    id: Text
    description: Text
    config: dict[str, Any] = Field(default_factory=dict)


class Edge(Schema):
    """The values that are not checked here are checked as a handoff condition's."""

    id: Text
    source: Text
    target: Text
    description: Text
    cancel_on_interruption: Any = None
    delay_ms: Any = None
    transfer_message: Any = None
    target_response: Any = None


class Graph(Schema):
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()
    max_transfers: Any = None
    max_attempts: Any = None


def as_subagents(definition: Mapping[str, Any], out: Translation) -> Native:
    """The same definition with a `subagent_config`. `out` learns where each part came from."""
    graph = out.read(Graph, definition["handoff"], ("handoff",))
    if definition.get("subagent_config"):
        out.error(("subagent_config",), "cannot be given together with handoff")
    out.map(("subagent_config", "handoff_policy"), ("handoff",))
    out.map(_SUBAGENTS, ("handoff", "nodes"))
    # The graph does not list its first node, which is the definition itself.
    entry = {key: definition[key] for key in _ENTRY_KEYS if key in definition}
    out.map((*_SUBAGENTS, 0), ())
    members = [_subagent(ENTRYPOINT, "Answers the call.", entry)]
    for index, node in enumerate(graph.nodes):
        members.append(_node(node, index, out))
    numbers = {member["id"]: number for number, member in enumerate(members)}
    for index, edge in enumerate(graph.edges):
        place: Place = ("handoff", "edges", index)
        if (number := numbers.get(edge.source)) is None:
            hint = near_miss(edge.source, numbers)
            out.error((*place, "source"), f"there is no node '{edge.source}'{hint}")
            continue
        conditions = members[number]["handoff_conditions"]
        inline = (*_SUBAGENTS, number, "handoff_conditions", len(conditions))
        out.map(inline, place, {"condition": "description"})
        given = edge.model_dump(exclude={"source", "description"})
        conditions.append(given | {"condition": edge.description})
    policy = graph.model_dump(include={"max_transfers", "max_attempts"})
    config = {"subagent_type": "inline", "subagents": members, "handoff_policy": policy}
    rest = {key: value for key, value in definition.items() if key not in ("handoff", *entry)}
    return rest | {"subagent_config": config}


def _node(node: Node, index: int, out: Translation) -> Native:
    inline, place = (*_SUBAGENTS, index + 1), ("handoff", "nodes", index)
    out.map(inline, (*place, "config"))
    for key in ("id", "description"):
        out.map((*inline, key), (*place, key))
    for key in _NOT_CONFIG:
        if key in node.config:
            out.error((*place, "config", key), "unknown key")
    # The samples repeat the shared text in every node, and the definition's is the first node's.
    inherits = {"inherit_base_instructions": not node.config.get("instructions")}
    return _subagent(node.id, node.description, inherits | node.config)


def _subagent(id: str, description: str, config: Native) -> Native:
    fixed = {"id": id, "description": description, "source": "inline", "interface": "voice"}
    return {**config, **fixed, "handoff_conditions": []}
