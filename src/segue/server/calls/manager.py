"""Creates calls, and keeps track of those that this worker owns."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from segue.agent.model import Agent
from segue.call import log
from segue.call.log.state import replay
from segue.call.prompt.variables import system_vars
from segue.call.runner import jobs
from segue.call.runner.runner import Runner
from segue.errors import SegueError
from segue.registry.agents import Registry
from segue.registry.call_setup import Booking
from segue.registry.definition import Invalid
from segue.registry.directory import CallDirectory
from segue.server.calls.admission import Admission
from segue.server.calls.live_call import MOVED, Line, Watcher
from segue.server.calls.shared_services import Equipment
from segue.server.calls.time_limits import keep_time
from segue.store import Store
from segue.store.calls import CallRow, Kind
from segue.store.columns import new_id, now
from segue.store.errors import Conflict, NotFound, Unavailable
from segue.store.recordings import Recordings, WavTape

HANDOVER_TIMEOUT_S = 15
RESUMABLE = (None, "hung_up", MOVED, "server_error")
"""A dropped connection looks like a caller who has hung up."""


def new_call_id() -> str:
    return "sess_" + new_id().replace("-", "")


def refuse_video(agent: Agent) -> None:
    if agent.channel == "video":
        raise Invalid("This is a video agent, and no avatar provider is configured.")


class Switchboard:
    def __init__(self, store: Store, registry: Registry, equipment: Equipment) -> None:
        self.live: dict[str, Line] = {}
        self.admission = Admission(equipment.settings.limits)
        self.attendants: list[Callable[[Line], AbstractContextManager[Watcher]]] = []
        """Each watches every call beside its client, for as long as it runs here."""
        self.attendants.append(partial(keep_time, equipment.settings.limits))
        self._store, self._registry, self._settings = store, registry, equipment.settings
        self._launcher = Launcher(registry, equipment, store.recordings)

    async def create(self, booking: Booking, kind: Kind, owner: str, **columns: Any) -> CallRow:
        """Store a call that has not begun. `columns` are any other fields of `CallRow`."""
        release = await CallDirectory(self._registry, booking).opening()
        agent, id = release.agent, columns.pop("id", None) or new_call_id()
        refuse_video(agent)
        recordable = agent.recording and agent.channel != "text" and kind != "chat"
        call = CallRow(
            id,
            kind,
            agent.channel,
            agent.name,
            booking.seats[0].agent_id,
            release.version,
            booking.model_dump(),
            owner,
            columns.pop("conversation_id", None) or "conv_" + id.partition("_")[2],
            recorded=columns.pop("recorded", True) and recordable,
            **columns,
        )
        await self._store.calls.add(call)
        return call

    def check_resumable(self, call: CallRow) -> None:
        """The rule for a client that comes back to a socket."""
        window = self._settings.resume_window_s
        if call.kind == "chat":
            raise Conflict("This is a chat. Send its messages over /v1/chats.")
        if call.kind == "phone":
            raise Conflict("This is a phone call. Only its carrier can resume it.")
        if call.end_reason not in RESUMABLE:
            raise Conflict(f"The call is over ({call.end_reason}).")
        if call.id not in self.live and (now() - call.updated_at).total_seconds() > window:
            raise Conflict(f"The call stopped more than {window:g} s ago.")

    @asynccontextmanager
    async def resume(
        self,
        call_id: str,
        watcher: Watcher,
        *,
        afresh: bool = False,
        check: Callable[[CallRow], None] = lambda _: None,
        facts: Mapping[str, Any] | None = None,
    ) -> AsyncIterator[Line]:
        """Take a stored call from whoever has it, unless `check` raises. It need not have begun.

        With `afresh`, the opening agent answers again.
        """
        # The place comes first: a full worker must not take a call from one that can run it.
        with self.admission.place(call_id):
            await self.evict(call_id)
            call, entries = await self._store.calls.take_over(call_id, check)
            async with self.run(call, watcher, entries, afresh=afresh, facts=facts) as line:
                yield line

    @asynccontextmanager
    async def run(
        self,
        call: CallRow,
        watcher: Watcher,
        entries: list[log.Entry] | None = None,
        *,
        afresh: bool = False,
        facts: Mapping[str, Any] | None = None,
    ) -> AsyncIterator[Line]:
        """Run a call that has just been created. `facts` are added to its `system_vars`."""
        with self.admission.place(call.id):
            async with self._hold(call, watcher, entries or [], afresh, facts or {}) as line:
                yield line

    @asynccontextmanager
    async def _hold(
        self,
        call: CallRow,
        watcher: Watcher,
        entries: list[log.Entry],
        afresh: bool,
        facts: Mapping[str, Any],
    ) -> AsyncIterator[Line]:
        line = Line(call, watcher, self._store.scribe)
        if (rival := self.live.get(call.id)) and rival.call.epoch > call.epoch:
            raise Conflict("The call has been resumed elsewhere.")
        if rival:
            rival.move()
        self.live[call.id] = line
        try:
            async with AsyncExitStack() as stack:
                line.onlookers += [stack.enter_context(each(line)) for each in self.attendants]
                try:
                    await self._launcher.start(line, stack, entries, afresh, facts)
                except Exception:
                    await self._mark_failed(call)
                    raise
                yield line
        finally:
            try:
                with suppress(SegueError):  # The scribe has reported it, and goes on trying.
                    await line.flush()
            finally:
                if self.live.get(call.id) is line:
                    del self.live[call.id]
                line.closed.set()

    async def evict(self, call_id: str) -> None:
        """If the call runs here, stop it and let it store what it has."""
        if line := self.live.get(call_id):
            line.move()
            with suppress(TimeoutError):
                await asyncio.wait_for(line.closed.wait(), HANDOVER_TIMEOUT_S)

    async def entries(self, call_id: str) -> list[log.Entry]:
        """The stored log, up to this moment if the call runs here."""
        if line := self.live.get(call_id):
            with suppress(SegueError):
                await line.flush()
        return await self._store.calls.entries(call_id)

    async def append(self, call: CallRow, entries: Iterable[log.Entry]) -> None:
        """Add to the log of a call that has just been taken over, without running it."""
        journal = self._store.scribe.journal(call.id, call.epoch, lambda: None)
        for entry in entries:
            journal.append(entry)
        await journal.flush()

    async def delete(self, call_id: str) -> None:
        call = await self._store.calls.get(call_id)
        await self.evict(call.id)
        await self._store.recordings.delete(call.id)
        await self._store.calls.delete(call.id)

    async def _mark_failed(self, call: CallRow) -> None:
        def edit(stored: CallRow) -> dict[str, Any]:
            ending = {"ended_at": now(), "end_reason": "server_error"}
            return ending if stored.epoch == call.epoch else {}

        with suppress(Unavailable, NotFound):
            await self._store.calls.change(call.id, edit)


class Launcher:
    def __init__(self, registry: Registry, equipment: Equipment, recordings: Recordings) -> None:
        self._registry, self._equipment, self._recordings = registry, equipment, recordings

    async def start(
        self,
        line: Line,
        stack: AsyncExitStack,
        entries: Sequence[log.Entry],
        afresh: bool,
        facts: Mapping[str, Any],
    ) -> None:
        """Closing `stack` hangs up, and frees all that the call holds."""
        call, booking = line.call, Booking.model_validate(line.call.booking)
        directory = CallDirectory(self._registry, booking)
        release = await directory.opening(latest=afresh)
        agent, stage = release.agent, release.agent.entry
        if entries and not afresh:
            at = replay(entries).position
            release, stage = await directory.resolve(at.origin, at.version or None), at.stage
        tape = WavTape(self._recordings.path(call.id)) if call.recorded else None
        if tape:
            stack.push_async_callback(tape.aclose)
        providers = self._equipment.catalog.for_call(line.notice)
        shared = self._equipment.services(providers, directory)
        services = replace(shared, journal=line, tape=tape, carrier=line.carrier)
        speech = agent.channel != "text" and agent.audio.speak
        try:
            here = await jobs.place(services, release, stage, speech=speech)
        except BaseException:
            await providers.aclose()
            raise
        line.runner = runner = Runner(call.id, here, services, line.tell)
        stack.push_async_callback(lambda: runner.aclose(line.reason))
        if entries:
            runner.resume(entries, agent, afresh=afresh, elapsed_ms=call.elapsed_ms())
        else:
            values = {**system_vars(agent), **facts}
            runner.begin(log.CallStarted(here.position, booking.vars, booking.userdata, values))
        line.open()
        restocking = asyncio.create_task(self._equipment.restock(agent), name=f"{call.id}:stock")
        stack.push_async_callback(_stop, restocking)


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
