"""The agents of a stored call, as they were when it ran."""

from urllib.parse import quote

from segue.agent.handoff_options import AGENT_PREFIX, TEAM_PREFIX
from segue.agent.model import Agent
from segue.agent.outline import Outline, outline_of
from segue.registry.agents import Registry
from segue.registry.call_setup import CallSetup
from segue.registry.directory import CallDirectory
from segue.store.calls import CallRow
from segue.store.errors import NotFound


def node_id(agent_key: str, stage: str) -> str:
    return f"{agent_key}/{stage}"


def split_node(node: str) -> tuple[str, str]:
    key, _, stage = node.partition("/")
    return key, stage


def inline_key(name: str) -> str:
    # PostgreSQL limits the size of an index entry, and one can hold three of these.
    return "inline:" + quote(name, safe="", errors="backslashreplace")[:200]


class CallAgents:
    """Looks up the agent versions that one stored call used."""

    def __init__(self, registry: Registry, call: CallRow) -> None:
        setup = CallSetup.model_validate(call.booking)
        self.call_id = call.id
        self._stored, self._directory = registry.agents, CallDirectory(registry, setup)
        self._outlines: dict[tuple[str, int], Outline | None] = {}
        self._members = {
            TEAM_PREFIX + pinned.name: pinned.agent_id or inline_key(pinned.name)
            for pinned in setup.seats
        }
        self.opener = next(iter(self._members.values()))

    def key(self, origin: str) -> str:
        """What an agent is counted under: its id, whatever its name, version or override."""
        return self._members.get(origin) or origin.removeprefix(AGENT_PREFIX)

    async def agent(self, origin: str, version: int) -> Agent | None:
        """The agent at that version, or None if it has been deleted."""
        try:
            return (await self._directory.resolve(origin, version or None)).agent
        except NotFound:
            return None

    async def outline(self, origin: str, version: int) -> Outline | None:
        """None only if the version was deleted by a release that kept no outlines."""
        if (origin, version) not in self._outlines:
            if agent := await self.agent(origin, version):
                found: Outline | None = outline_of(agent)
            else:
                found = await self._stored.outline(self.key(origin), version)
            self._outlines[origin, version] = found
        return self._outlines[origin, version]
