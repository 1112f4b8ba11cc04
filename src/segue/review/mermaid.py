"""An agent's graph as a Mermaid flowchart."""

import re
from textwrap import shorten

from segue.agent.model import Agent, Route
from segue.review.graph import Edge, exits


def mermaid(agent: Agent) -> str:
    arrows = dict.fromkeys(
        (name, *_arrow(agent, edge), edge.options.to)
        for name, found in exits(agent).items()
        for edge in found
    )
    names = dict.fromkeys([*agent.stage_names, *(to for *_, to in arrows)])
    ids = {name: f"n{index}" for index, name in enumerate(names)}
    lines = ["flowchart LR"]
    for name, node in ids.items():
        outside = name not in agent.stage_names
        left, right = (
            ("[[", "]]") if outside else ("([", "])") if name == agent.entry else ("[", "]")
        )
        private = " (private)" if not outside and agent.stage(name).private else ""
        lines.append(f"    {node}{left}{_quoted(name + private)}{right}")
    for source, arrow, label, to in arrows:
        text = _quoted(shorten(label, 60, placeholder="…"))
        lines.append(f"    {ids[source]} {arrow}|{text}| {ids[to]}")
    return "\n".join(lines)


def _arrow(agent: Agent, edge: Edge) -> tuple[str, str]:
    """The arrow and its label. A guarded route is thick, and a `handoff` step is dotted."""
    if isinstance(route := edge.options, Route):
        return "==>" if route.requires else "-->", route.when
    called = agent.tools[edge.name].name if edge.kind == "tool" else None
    return "-.->", called or edge.name


def _quoted(text: str) -> str:
    """Mermaid reads markup even inside quotes, so special characters become entity codes."""
    return '"' + re.sub(r"[^\w .,?!'…-]", lambda match: f"#{ord(match[0])};", text) + '"'
