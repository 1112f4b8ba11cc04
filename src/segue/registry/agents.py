"""Draft, validate, publish. A `ref` is an agent's id or its name."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from cachetools import LRUCache

from segue.agent.handoff_options import AGENT_PREFIX
from segue.agent.model import Agent
from segue.agent.problems import Problem, errors_in
from segue.call.services import AgentVersion
from segue.registry import references
from segue.registry.compiler import Check, Compiler
from segue.registry.definition import Compiled, Definition, Invalid, Malformed
from segue.store import Store
from segue.store.definitions import Document, NewVersion, Record, Version
from segue.store.errors import NotFound, Stale

CACHED_VERSIONS = 256


@dataclass(frozen=True)
class Published:
    version: Version
    warnings: list[Problem]


class Registry:
    """Edits and publishes the stored agents.

    Its only state is a cache of parsed versions, which `release` fills. A published version
    never changes, so the cache needs no invalidation.
    """

    def __init__(
        self,
        store: Store,
        check: Check = lambda _: (),
        went_live: Callable[[Agent], None] = lambda _: None,
    ) -> None:
        self.agents, self.tools = store.agents, store.tools
        self.compiler = Compiler(store.tools, check)
        self._went_live = went_live
        # Only the event loop's thread uses it, so it needs no lock.
        self._cache: LRUCache[tuple[str, int], Agent] = LRUCache(CACHED_VERSIONS)

    async def create(self, definition: Definition, name: str = "") -> Record:
        """`name` is used if the document has none."""
        agent = await self._well_formed(definition, name)
        return await self.agents.create(agent.name, definition.stored())

    async def edit(
        self, ref: str, edit: Callable[[Definition], Definition], revision: int | None = None
    ) -> Record:
        """Change the draft. Without `revision`, the edit is redone on any newer draft."""
        while True:
            record = await self.agents.get(ref)
            self.agents.expect(record, revision)
            draft = await _edited(record.draft, edit)
            agent = await self._well_formed(draft, record.name)
            with suppress(Stale):
                return await self.agents.save(
                    record.id, agent.name, draft.stored(), record.revision
                )

    async def validate(self, ref: str) -> Compiled:
        record = await self.agents.get(ref)
        return await self.check(Definition.load(record.draft), record.name, record.id)

    async def check(
        self, draft: Definition, name: str, id: str = "", pinned: Mapping[str, int] | None = None
    ) -> Compiled:
        """Compile the draft, with every error and warning that publishing it would give."""
        compiled = await self.compiler.compile(draft, name, pinned)
        agent = compiled.agent
        found = await self.reference_problems(agent, dict.fromkeys((id, agent.name), agent))
        if id and name != agent.name:
            found += references.to_former_name(agent, name)
        obstacles = [*compiled.obstacles, *found, *references.team_warnings(agent)]
        return replace(compiled, obstacles=obstacles)

    async def publish(self, ref: str, revision: int | None = None) -> Published:
        while True:
            record = await self.agents.get(ref)
            self.agents.expect(record, revision)
            draft = Definition.load(record.draft)
            compiled = await self.check(draft, record.name, record.id)
            with suppress(Stale):
                version = await self.agents.publish(record, _checked(draft, compiled))
                return self._published(version, compiled)

    async def put(
        self, name: str, definition: Definition, notes: Document | None = None, *, live: bool = True
    ) -> Published:
        """Create or replace the agent of this name, and publish it, in one step."""
        compiled = await self.check(definition, name)
        new_version = _checked(definition, compiled)
        new_version = replace(new_version, notes=new_version.notes | (notes or {}), live=live)
        return self._published(await self.agents.put(name, new_version), compiled)

    async def amend(self, ref: str, edit: Callable[[Definition], Definition]) -> Published:
        """Publish the live version with one edit, and make that edit in the draft as well.

        The draft's other changes stay unpublished, and tools stay at their pinned versions.
        `edit` may run several times.
        """
        while True:
            record = await self.agents.get(ref)
            live = await self.agents.version(record.id, record.published_version)
            edited = await _edited(live.source, edit)
            compiled = await self.check(edited, record.name, record.id, live.notes.get("tools"))
            new_version = _checked(edited, compiled)
            new_version = replace(
                new_version, notes=new_version.notes | {"name": compiled.agent.name}
            )
            draft = Definition.load(record.draft)
            with suppress(NotFound):  # The draft may no longer have the part that is edited.
                draft = await _edited(record.draft, edit)
            with suppress(Stale):
                version = await self.agents.publish(record, new_version, draft.stored())
                return self._published(version, compiled)

    async def restore(self, ref: str, replaced: int, revision: int | None = None) -> Record:
        """Put a replaced draft back. The draft that it replaces is kept in its turn."""
        earlier = Definition.load(await self.agents.replaced_draft(ref, replaced))
        return await self.edit(ref, lambda _: earlier, revision)

    async def roll_back(self, ref: str, number: int, revision: int | None = None) -> Record:
        record = await self.agents.roll_back(ref, number, revision)
        self._went_live((await self.release(record.id, number)).agent)
        return record

    async def release(self, ref: str, number: int | None = None) -> AgentVersion:
        """That version, or the one that is live now, on whichever worker it was published."""
        id, number = await self.agents.locate(ref, number)
        if (agent := self._cache.get((id, number))) is None:
            version = await self.agents.version(id, number)
            agent = await asyncio.to_thread(Agent.model_validate, version.compiled)
            self._cache[id, number] = agent
        return AgentVersion(agent, number, AGENT_PREFIX + id)

    async def reference_problems(self, agent: Agent, peers: Mapping[str, Agent]) -> list[Problem]:
        """`peers` are being published with it, and stand in for stored agents of their names."""
        found: dict[tuple[str, int | None], Agent] = {(n, None): a for n, a in peers.items()}

        async def find(ref: str, number: int | None) -> Agent:
            if (ref, number) not in found:
                found[ref, number] = (await self.release(ref, number)).agent
            return found[ref, number]

        return await references.stored_problems(agent, find)

    async def _well_formed(self, definition: Definition, name: str) -> Agent:
        compiled = await self.compiler.compile(definition, name)
        if errors_in(compiled.problems):
            raise Malformed("The agent is not valid", compiled.problems)
        return compiled.agent

    def _published(self, version: Version, compiled: Compiled) -> Published:
        if not version.notes.get("draft"):
            self._went_live(compiled.agent)
        return Published(version, compiled.warnings)


def new_version_of(definition: Definition, compiled: Compiled) -> NewVersion:
    agent, tools = compiled.agent, compiled.tools
    targets = {*references.targets(agent), *tools}
    return NewVersion(definition.stored(), agent.document(), {"tools": tools}, targets)


async def _edited(stored: Document, edit: Callable[[Definition], Definition]) -> Definition:
    """An edit that brings no text of its own keeps the comments and layout of the old one."""
    old = Definition.load(stored)
    new = edit(old)
    if old.text is None or new.text not in (None, old.text):
        return new
    return await asyncio.to_thread(new.laid_out_as, old.text)


def _checked(definition: Definition, compiled: Compiled) -> NewVersion:
    if compiled.errors:
        raise Invalid("The agent cannot be published", compiled.errors)
    return new_version_of(definition, compiled)
