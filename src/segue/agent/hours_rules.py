"""Checks that whatever reads `hours` names hours that exist."""

from collections.abc import Iterator

from segue.agent.hours import READABLE
from segue.agent.model import Agent
from segue.agent.problems import Problem, near_miss
from segue.agent.reads import all_reads


def check_hours(agent: Agent) -> Iterator[Problem]:
    if agent.calling_hours and agent.calling_hours not in agent.hours:
        yield Problem(("calling_hours",), _unknown(agent, agent.calling_hours))
    if agent.hours and not agent.timezone:
        yield Problem(("hours",), "are read in UTC, since the agent has no timezone", "warning")
    for name, hours in agent.hours.items():
        if not any((*hours.weekly.values(), *hours.holidays.values())):
            yield Problem(("hours", name), "are never open", "warning")
    for place, (root, *rest) in all_reads(agent):
        if root != "hours" or not rest:
            continue
        if rest[0] not in agent.hours:
            yield Problem(place, _unknown(agent, rest[0]))
        elif len(rest) != 2 or rest[1] not in READABLE:
            message = f"should read one of {', '.join(READABLE)}, as in hours.{rest[0]}.open"
            yield Problem(place, message)


def _unknown(agent: Agent, name: str) -> str:
    return f"there are no hours named '{name}'{near_miss(name, agent.hours)}"
