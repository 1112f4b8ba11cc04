"""The agents that one call can reach."""

import asyncio

from segue.agent.handoff_options import AGENT_PREFIX, TEAM_PREFIX
from segue.agent.model import Agent
from segue.call.services import AgentVersion
from segue.registry.agents import Registry
from segue.registry.call_setup import CallSetup, PinnedAgent
from segue.store.errors import NotFound


class CallDirectory:
    """Resolves handoff targets for one call: its team's members, and stored agents.

    It loads each member on first use and keeps it. `resolve` accepts the `origin` of any
    `AgentVersion` that it returns.
    """

    def __init__(self, registry: Registry, setup: CallSetup) -> None:
        self._registry = registry
        self._pinned = {pinned.name: pinned for pinned in setup.seats}
        self._first = setup.seats[0]
        self._members: dict[str, AgentVersion] = {}

    async def opening(self, *, latest: bool = False) -> AgentVersion:
        if latest and self._first.follows:
            return await self._registry.release(self._first.agent_id or "")
        return await self._member(self._first)

    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        if not to.startswith(TEAM_PREFIX):
            return await self._registry.release(to.removeprefix(AGENT_PREFIX), version)
        name = to.removeprefix(TEAM_PREFIX)
        if name not in self._pinned:
            raise NotFound(f"This call's team has no member '{name}'.")
        return await self._member(self._pinned[name])

    async def _member(self, pinned: PinnedAgent) -> AgentVersion:
        if pinned.name not in self._members:
            if pinned.compiled is None:
                release = await self._registry.release(pinned.agent_id or "", pinned.version)
            else:
                agent = await asyncio.to_thread(Agent.model_validate, pinned.compiled)
                release = AgentVersion(agent, 0, TEAM_PREFIX + pinned.name)
            self._members[pinned.name] = release
        return self._members[pinned.name]
