"""Ranks the routes that a model may take, so that their targets' answers can be drafted."""

from dataclasses import replace

from segue.agent.model import Route
from segue.call.ports import RouteChoice, RouteQuery
from segue.routing.conditions import condition_of
from segue.routing.decision import decide
from segue.routing.encoder import Encoder, likeness
from segue.routing.precedents import Examples

ENOUGH_EXAMPLES = 20
WORTH_DRAFTING = 0.08
"""A route with a smaller chance, by the earlier calls, is not drafted."""


def is_topic(route: Route) -> bool:
    """Whether the router's silence about the route is good evidence that it will not be taken."""
    condition = condition_of(route)
    return not (condition.states or condition.unread) and condition.readable


def predict(
    encoder: Encoder, query: RouteQuery, examples: Examples | None, reader: Encoder | None = None
) -> RouteChoice:
    """`encoder` is the one that made the examples, and `reader` the turn's own, if another."""
    choice = decide(reader or encoder, query)
    chosen = [route for route in query.routes if route.id == choice.route]
    # Beside a condition that cannot be read, one that looks like a topic may not be one.
    unread = any(condition_of(route).unread for route in query.routes)
    others = [r for r in query.routes if r not in chosen and (unread or not is_topic(r))]
    if not (others or chosen) or all(map(is_topic, query.routes)):
        return choice
    if chosen and not unread:
        others = []
    turn = encoder.encode([query.text])
    chances = examples.chances(turn) if examples else {}

    def rank(route: Route) -> tuple[float, float]:
        similarity = likeness(turn, encoder.encode([route.when], remember=True))
        return round(chances.get(route.id, 0), 1), similarity

    others.sort(key=rank, reverse=True)
    if examples and len(examples) >= ENOUGH_EXAMPLES:
        chosen = [route for route in chosen if route.id in chances]
        others = [route for route in others if chances.get(route.id, 0) >= WORTH_DRAFTING]
    return replace(choice, likely=tuple(route.id for route in (*chosen, *others)))
