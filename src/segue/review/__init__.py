"""Design review: what is valid in an agent, but likely to go wrong on a call."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from segue.agent.model import Agent
from segue.agent.problems import Problem
from segue.review import graph, languages
from segue.review.caching import early_values
from segue.review.unreadable import unreadable_routes

if TYPE_CHECKING:
    from segue.routing.encoder import Encoder


def review(
    agent: Agent,
    encoder: "Encoder | None",
    context_tokens: Callable[[str | None], int] | None = None,
    picks_routes: Callable[[str | None], bool] | None = None,
) -> list[Problem]:
    """Warnings about a valid agent. It blocks.

    `context_tokens` gives a model's limit, and `picks_routes` whether it takes routes itself.
    """
    problems = [*graph.unreachable(agent), *unreadable_routes(agent, picks_routes)]
    problems += early_values(agent)
    problems += languages.lacks(agent)
    if context_tokens:
        problems += graph.oversized(agent, context_tokens)
    if encoder and has_wording_to_compare(agent):
        from segue.review import wording  # Late, since it loads numpy and the router's patterns.

        problems += wording.warnings(agent, encoder)
    return list(dict.fromkeys(problems))


def has_wording_to_compare(agent: Agent) -> bool:
    """Whether `review` has any use for an encoder."""
    routes = sum(len(agent.stage(name).routes) for name in agent.stage_names)
    return routes > 1 or (bool(agent.instructions) and len(agent.stages) > 1)
