"""Checks an agent's references to other agents: handoff targets and delegates."""

from collections.abc import Awaitable, Callable, Iterator, Mapping

from segue.agent.compatibility import mismatches
from segue.agent.handoff_options import AGENT_PREFIX, TEAM_PREFIX
from segue.agent.model import Agent
from segue.agent.problems import Problem, near_miss
from segue.store.errors import NotFound

Find = Callable[[str, int | None], Awaitable[Agent]]
"""A stored agent by its name or id, at a version or as published; or `NotFound`."""


def targets(agent: Agent) -> set[str]:
    found = {c.agent or "" for _, c in agent.handoffs() if c.to.startswith(AGENT_PREFIX)}
    for _, owner in agent.owners():
        found |= {delegate.agent or key for key, delegate in owner.delegates.items()}
    return found


async def stored_problems(agent: Agent, find: Find) -> list[Problem]:
    problems: list[Problem] = []
    for place, options in agent.handoffs():
        if options.to.startswith(AGENT_PREFIX):
            try:
                problems += mismatches(agent, await find(options.agent or "", None), place)
            except NotFound as error:
                problems.append(Problem(place, clause(error)))
    for owned, owner in agent.owners():
        for key, delegate in owner.delegates.items():
            place = (*owned, "delegates", key)
            try:
                target = await find(delegate.agent or key, delegate.version)
            except NotFound as error:
                problems.append(Problem(place, clause(error)))
                continue
            if target.channel != "text":
                message = f"a delegate must be a text agent, and '{target.name}' is not"
                problems.append(Problem(place, message))
    return problems


def to_former_name(agent: Agent, name: str) -> Iterator[Problem]:
    """Its handoffs to itself by a name that still works, but that publishing it takes away."""
    for place, options in agent.handoffs():
        if options.to == AGENT_PREFIX + name:
            yield Problem(place, f"'{name}' is this agent's old name; use '{agent.name}'")


def team_warnings(agent: Agent) -> Iterator[Problem]:
    for place, options in agent.handoffs():
        if options.to.startswith(TEAM_PREFIX):
            message = f"a call can start only with a team that has a member '{options.agent}'"
            yield Problem(place, message, "warning")


def team_problems(team: Mapping[str, Agent]) -> Iterator[Problem]:
    reached = {next(iter(team))}
    for name, agent in team.items():
        for place, options in agent.handoffs():
            if not options.to.startswith(TEAM_PREFIX):
                continue
            wanted = options.agent or ""
            reached.add(wanted)
            if wanted in team:
                yield from mismatches(agent, team[wanted], (name, *place))
            else:
                message = f"this call's team has no member '{wanted}'{near_miss(wanted, team)}"
                yield Problem((name, *place), message)
    for name in team:
        if name not in reached:
            yield Problem((name,), "no other member hands off to it", "warning")


def clause(error: NotFound) -> str:
    text = str(error).removesuffix(".")
    return text[0].lower() + text[1:]
