"""The little that a past call needs of its agent in order to be judged and explained."""

from pydantic import BaseModel

from segue.agent.model import Agent


class Outline(BaseModel):
    """It outlives a deleted version, so it holds no instructions, tools or knowledge."""

    last_stages: frozenset[str]
    conditions: dict[str, dict[str, tuple[str, str | None]]]
    """Each route's `when` and `requires`, by stage and by the route's id."""


def outline_of(agent: Agent) -> Outline:
    conditions = {
        name: {route.id: (route.when, route.requires) for route in agent.stage(name).routes}
        for name in agent.stage_names
    }
    return Outline(last_stages=last_stages(agent), conditions=conditions)


def last_stages(agent: Agent) -> frozenset[str]:
    """The stages with no way out, where hanging up is how a call is meant to end.

    A route or hook that the agent gives every stage is an escape rather than the next step, so it
    counts only in the entry stage.
    """
    leading, tools = set(), set()
    for place, _ in agent.handoffs():
        if place[0] == "stages":
            leading.add(place[1])
        elif place[0] == "tools":
            tools.add(place[1])
        else:
            leading.add(agent.entry)
    return frozenset(
        name
        for name in agent.stage_names
        if name not in leading and tools.isdisjoint(agent.stage(name).tools)
    )
