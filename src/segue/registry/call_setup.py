"""A call's agents and variables, checked and pinned when the call is created."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from segue.agent.handoff_options import AGENT_PREFIX
from segue.agent.json_schema import value_fault
from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, errors_in
from segue.agent.schema import Schema, Text, Whole
from segue.registry import references
from segue.registry.agents import Registry
from segue.registry.definition import Definition, Invalid, Malformed
from segue.store.tables import MAX_NUMBER

MAX_MEMBERS = 10


class Choice(Schema):
    agent_id: Text | None = None
    """A stored agent's id or name."""
    agent: dict[str, Any] | None = None
    agent_version: Annotated[Whole, Field(ge=1, le=MAX_NUMBER)] | Literal["draft"] | None = None
    agent_override: dict[str, Any] | None = None


class Member(Choice):
    name: Text = Field(max_length=200)


class Team(Schema):
    members: tuple[Member, ...] = Field(min_length=1, max_length=MAX_MEMBERS)


class CallRequest(Choice):
    agent_team: Team | None = None
    vars: dict[str, Any] = Field(default_factory=dict)
    userdata: dict[str, Any] = Field(default_factory=dict)


class PinnedAgent(BaseModel):
    name: str
    agent_id: str | None = None
    version: int = 0
    compiled: dict[str, Any] | None = None
    """The agent itself, if it is no stored version: inline, a draft, or overridden."""
    follows: bool = False
    """No version was asked for, so a chat that starts afresh takes the one that is live then."""


class CallSetup(BaseModel):
    """Stored with the call, so that any worker can find its agents again."""

    seats: tuple[PinnedAgent, ...]
    """The call's agents. The first one answers."""
    vars: dict[str, Any] = Field(default_factory=dict)
    userdata: dict[str, Any] = Field(default_factory=dict)
    after_call: bool = False
    """The opening agent has an `analysis` or a `memory`, so each ending is queued for them."""
    max_duration_s: int | None = None


@dataclass(frozen=True)
class Booked:
    booking: CallSetup
    agent: Agent
    """The agent that answers."""
    warnings: list[Problem]


async def book(registry: Registry, request: CallRequest) -> Booked:
    """Raises `NotFound` for a missing agent or version, and `Invalid` for a broken rule."""
    choices: list[tuple[Place, Choice]] = [((), request)]
    if team := request.agent_team:
        if given := [key for key in Choice.model_fields if getattr(request, key) is not None]:
            raise Malformed(f"agent_team cannot be given together with {given[0]}.")
        choices = [(("agent_team", "members", n), each) for n, each in enumerate(team.members)]
    members: list[PinnedAgent] = []
    agents: dict[str, Agent] = {}
    problems: list[Problem] = []
    for place, choice in choices:
        member, agent, found = await _pin(registry, choice, place)
        if member.name in agents:
            found.append(Problem(("name",), f"two members are named '{member.name}'"))
        problems += [Problem((*place, *each.place), each.message, each.level) for each in found]
        members.append(member)
        agents[member.name] = agent
    if not errors_in(problems):
        problems += references.team_problems(agents)
        problems += await asyncio.to_thread(lambda: dict.fromkeys(_vars(agents, request.vars)))
    if errors_in(problems):
        raise Invalid("The call cannot start", problems)
    opening = agents[members[0].name]
    setup = CallSetup(
        seats=tuple(members),
        vars=request.vars,
        userdata=request.userdata,
        after_call=bool(opening.analysis or opening.memory),
        max_duration_s=opening.limits.max_duration_s,
    )
    return Booked(setup, opening, problems)


async def _pin(
    registry: Registry, choice: Choice, place: Place
) -> tuple[PinnedAgent, Agent, list[Problem]]:
    name = choice.name.strip() if isinstance(choice, Member) else ""
    if (choice.agent_id is None) == (choice.agent is None):
        options = "agent_id and agent" if place else "agent_id, agent and agent_team"
        raise Malformed("The request is not valid", [Problem(place, f"give one of {options}")])
    id, tool_versions, default_name = None, None, name or "agent"
    if choice.agent_id is None:
        if choice.agent_version is not None:
            problem = Problem((*place, "agent_version"), "goes only with agent_id")
            raise Malformed("The request is not valid", [problem])
        definition = Definition.of(choice.agent or {})
    elif choice.agent_version == "draft":
        record = await registry.agents.get(choice.agent_id)
        id, default_name, definition = record.id, record.name, Definition.load(record.draft)
    else:
        release = await registry.release(choice.agent_id, choice.agent_version)
        id, default_name = release.origin.removeprefix(AGENT_PREFIX), release.agent.name
        if not choice.agent_override:
            follows = choice.agent_version is None and not place
            name = name or default_name
            member = PinnedAgent(name=name, agent_id=id, version=release.version, follows=follows)
            return member, release.agent, []
        version = await registry.agents.version(id, release.version)
        definition, tool_versions = Definition.load(version.source), version.notes.get("tools")
    definition = definition.patched(choice.agent_override or {})
    compiled = await registry.compiler.compile(definition, default_name, tool_versions)
    agent = compiled.agent
    problems = [*compiled.problems, *compiled.obstacles]
    problems += await registry.reference_problems(agent, {})
    document = None if errors_in(problems) else agent.document()
    return PinnedAgent(name=name or agent.name, agent_id=id, compiled=document), agent, problems


def _vars(agents: Mapping[str, Agent], given: Mapping[str, Any]) -> Iterator[Problem]:
    for agent in agents.values():
        for name, variable in agent.vars.items():
            if given.get(name) is None:
                if variable.required and variable.default is None:
                    yield Problem(("vars", name), "is required")
            elif variable.json_schema and (fault := value_fault(variable.json_schema, given[name])):
                yield Problem(("vars", name), fault)
