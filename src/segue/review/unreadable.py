"""Names each route that the router would have to decide, but whose condition it cannot read."""

from collections.abc import Callable, Iterator

from segue.agent.model import Agent, Route
from segue.agent.problems import Problem

ADVICE = (
    "Collect the answer as a field and guard the route with it (requires: collected.NAME), "
    "or let a capable model decide (decide: model)"
)
QUOTED_CHARACTERS = 80


def unreadable_routes(
    agent: Agent, picks_routes: Callable[[str | None], bool] | None
) -> Iterator[Problem]:
    """`picks_routes` says whether a model takes routes itself. Without it, every model does."""
    decided = {
        id(route)
        for stage in map(agent.stage, agent.stage_names)
        for route in stage.routes
        if not route.by_language
        if route.decide == "router"
        or (route.decide is None and picks_routes and not picks_routes(stage.model))
    }
    for place, route in agent.handoffs():
        if id(route) in decided and isinstance(route, Route) and (fault := _fault(route)):
            message = f"the router decides '{route.id}', but {fault}. {ADVICE}"
            yield Problem((*place, "when"), message, "warning")


def _fault(route: Route) -> str | None:
    # Late, since the patterns take a while to compile.
    from segue.routing.conditions import DialogueAct, condition_of, guard_decides

    condition = condition_of(route)
    if guard_decides(route):
        return None
    if not condition.readable:
        return "cannot read its condition, so it will seldom if ever take it"
    if condition.unread:
        return f'cannot read the part "{condition.unread[:QUOTED_CHARACTERS]}"'
    if all(state.act is DialogueAct.UPSET for state in condition.states) and not (
        condition.topic or condition.otherwise
    ):
        return "cannot read a mood, so it takes it only when the caller names one"
    return None
