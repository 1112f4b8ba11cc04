"""Design review: what is valid in an agent, but likely to go wrong on a call."""

from collections.abc import Callable

from segue.agent.model import Agent
from segue.agent.problems import Problem
from segue.review import graph, wording
from segue.routing.encoder import Encoder


def review(
    agent: Agent,
    encoder: Encoder | None,
    context_tokens: Callable[[str | None], int] | None = None,
) -> list[Problem]:
    """Warnings about a valid agent. It blocks. `context_tokens` gives a model's limit."""
    problems = list(graph.unreachable(agent))
    if context_tokens:
        problems += graph.oversized(agent, context_tokens)
    if encoder:
        problems += wording.warnings(agent, encoder)
    return list(dict.fromkeys(problems))
