"""An agent's graph as a Mermaid flowchart."""

import re
from textwrap import shorten

from segue.agent.model import Agent
from segue.review.graph import edges


def mermaid(agent: Agent) -> str:
    found = list(dict.fromkeys(edges(agent)))
    names = dict.fromkeys([*agent.stage_names, *(edge.to for edge in found)])
    ids = {name: f"n{index}" for index, name in enumerate(names)}
    lines = ["flowchart LR"]
    for name, node in ids.items():
        outside = name not in agent.stage_names
        left, right = (
            ("[[", "]]") if outside else ("([", "])") if name == agent.entry else ("[", "]")
        )
        private = " (private)" if not outside and agent.stage(name).private else ""
        lines.append(f"    {node}{left}{_quoted(name + private)}{right}")
    for edge in found:
        arrow = "-.->" if edge.by_rule else "==>" if edge.guarded else "-->"
        label = _quoted(shorten(edge.label, 60, placeholder="…"))
        lines.append(f"    {ids[edge.source]} {arrow}|{label}| {ids[edge.to]}")
    return "\n".join(lines)


def _quoted(text: str) -> str:
    """Mermaid reads markup even inside quotes, so all but plain characters go by number."""
    return '"' + re.sub(r"[^\w .,?!'…-]", lambda match: f"#{ord(match[0])};", text) + '"'
