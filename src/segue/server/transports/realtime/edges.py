"""The edges in `session.handoff`. With agent-wide routes, they grow with the stages' square."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from segue.agent.lines import in_language
from segue.agent.model import Agent, Route


def edges(
    agent: Agent, active: str, language: str | None, room: int, told: Sequence[Route] | None
) -> dict[str, Any]:
    """Every stage's, or only the active one's if they would take more than `room` characters.

    With `told`, only those routes of the active stage show their announcements.
    """
    routes = {name: agent.stage(name).routes for name in agent.stage_names}
    distinct = {id(route): route for own in routes.values() for route in own}
    sizes = {key: len(to_json(_edge("", route, language))) + 1 for key, route in distinct.items()}
    size = sum(len(name) + sizes[id(route)] for name, own in routes.items() for route in own)
    shown = {active: routes[active]} if size > room else routes
    listed = [_edge(name, route, language) for name, own in shown.items() for route in own]
    if told is not None:
        open_ids = {route.id for route in told}
        for edge in listed:
            if edge["source"] != active or edge["id"] not in open_ids:
                edge["transfer_message"] = None
    return {"edges": listed} | ({"partial": True} if size > room else {})


def _edge(source: str, route: Route, language: str | None) -> dict[str, Any]:
    return {
        "id": route.id,
        "source": source,
        "target": route.to,
        "cancel_on_interruption": route.cancel_on_interruption,
        "delay_ms": route.delay_ms,
        "transfer_message": route.announce and in_language(route.announce, language),
        "target_response": route.reply,
    }
