"""The agents that one call can reach."""

import asyncio

from segue.agent.handoff_options import AGENT_PREFIX, TEAM_PREFIX
from segue.agent.model import Agent
from segue.call.services import AgentVersion
from segue.registry.agents import Registry
from segue.registry.call_setup import CallSetup, PinnedAgent
from segue.store.errors import NotFound


class CallDirectory:
    """A release's `origin` is itself an address that `resolve` takes."""

    def __init__(self, registry: Registry, booking: CallSetup) -> None:
        self._registry = registry
        self._seats = {seat.name: seat for seat in booking.seats}
        self._first = booking.seats[0]
        self._members: dict[str, AgentVersion] = {}

    async def opening(self, *, latest: bool = False) -> AgentVersion:
        if latest and self._first.follows:
            return await self._registry.release(self._first.agent_id or "")
        return await self._member(self._first)

    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        if not to.startswith(TEAM_PREFIX):
            return await self._registry.release(to.removeprefix(AGENT_PREFIX), version)
        name = to.removeprefix(TEAM_PREFIX)
        if name not in self._seats:
            raise NotFound(f"This call's team has no member '{name}'.")
        return await self._member(self._seats[name])

    async def _member(self, seat: PinnedAgent) -> AgentVersion:
        if seat.name not in self._members:
            if seat.compiled is None:
                release = await self._registry.release(seat.agent_id or "", seat.version)
            else:
                agent = await asyncio.to_thread(Agent.model_validate, seat.compiled)
                release = AgentVersion(agent, 0, TEAM_PREFIX + seat.name)
            self._members[seat.name] = release
        return self._members[seat.name]
