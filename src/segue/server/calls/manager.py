"""Creates calls, and keeps track of those that this worker owns."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from segue.call import log
from segue.call.log.end_reasons import EndReason, is_resumable
from segue.call.runner.client import Client
from segue.call.runner.start import resume_call, start_call
from segue.errors import SegueError
from segue.registry.agents import Registry
from segue.registry.call_setup import CallSetup
from segue.registry.directory import CallDirectory
from segue.server.after_call.memory import recall
from segue.server.calls.admission import Admission
from segue.server.calls.live_call import LiveCall, Observer
from segue.server.calls.shared_services import SharedServices
from segue.server.calls.time_limits import keep_time
from segue.server.errors import ApiError
from segue.store import Store
from segue.store.calls import CallRow, Kind
from segue.store.columns import new_id, now
from segue.store.errors import Conflict, NotFound, Unavailable
from segue.store.recordings import WavRecording

HANDOVER_TIMEOUT_S = 15


def new_call_id() -> str:
    return "sess_" + new_id().replace("-", "")


class CallManager:
    """Holds this worker's live calls. A transport runs one inside `run` or `resume`."""

    def __init__(self, store: Store, registry: Registry, shared: SharedServices) -> None:
        self.live: dict[str, LiveCall] = {}
        self.admission = Admission(shared.settings.limits, shared.lag)
        self.observer_factories: list[Callable[[LiveCall], AbstractContextManager[Observer]]] = []
        """Each makes an observer for every call, for as long as it runs here."""
        self.observer_factories.append(partial(keep_time, shared.settings.limits))
        self._store, self._registry, self._settings = store, registry, shared.settings
        self._shared = shared

    async def create(self, setup: CallSetup, kind: Kind, owner: str, **columns: Any) -> CallRow:
        """Store a call that has not begun. `columns` are any other fields of `CallRow`."""
        call = await self.describe(setup, kind, owner, **columns)
        await self._store.calls.add(call)
        return call

    async def describe(self, setup: CallSetup, kind: Kind, owner: str, **columns: Any) -> CallRow:
        """The row that `create` would store."""
        opening = await CallDirectory(self._registry, setup).opening()
        agent, id = opening.agent, columns.pop("id", None) or new_call_id()
        if (stored := setup.seats[0].agent_id) and await self._store.agents.is_disabled(stored):
            raise ApiError(403, f"The agent '{agent.name}' is disabled.", "agent_disabled")
        recordable = agent.recording and agent.channel != "text" and kind != "chat"
        return CallRow(
            id,
            kind,
            agent.channel,
            agent.name,
            setup.seats[0].agent_id,
            opening.version,
            setup.model_dump(),
            owner,
            columns.pop("conversation_id", None) or "conv_" + id.partition("_")[2],
            recorded=columns.pop("recorded", True) and recordable,
            **columns,
        )

    def check_resumable(self, call: CallRow) -> None:
        """The rule for a client that comes back to a socket."""
        window = self._settings.resume_window_s
        if call.kind == "chat":
            raise Conflict("This is a chat. Send its messages over /v1/chats.")
        if call.kind == "phone":
            raise Conflict("This is a phone call. Only its carrier can resume it.")
        if not is_resumable(call.end_reason):
            raise Conflict(f"The call is over ({call.end_reason}).")
        if call.id not in self.live and (now() - call.updated_at).total_seconds() > window:
            raise Conflict(f"The call stopped more than {window:g} s ago.")

    @asynccontextmanager
    async def resume(
        self,
        call_id: str,
        client: Client,
        *,
        afresh: bool = False,
        check: Callable[[CallRow], None] = lambda _: None,
        system_vars: Mapping[str, Any] | None = None,
    ) -> AsyncIterator[LiveCall]:
        """Take a stored call from whoever has it, unless `check` raises. It need not have begun.

        With `afresh`, the opening agent answers again.
        """
        # The slot comes first: a full worker must not take a call from one that can run it.
        with self.admission.slot(call_id):
            await self.evict(call_id)
            call, entries = await self._store.calls.take_over(call_id, check)
            async with self.run(
                call, client, entries, afresh=afresh, system_vars=system_vars
            ) as live_call:
                yield live_call

    @asynccontextmanager
    async def run(
        self,
        call: CallRow,
        client: Client,
        entries: list[log.Entry] | None = None,
        *,
        afresh: bool = False,
        system_vars: Mapping[str, Any] | None = None,
    ) -> AsyncIterator[LiveCall]:
        """Run a call that has just been created. `system_vars` are added to the clock's."""
        with self.admission.slot(call.id):
            async with self._hold(
                call, client, entries or [], afresh, system_vars or {}
            ) as live_call:
                yield live_call

    @asynccontextmanager
    async def _hold(
        self,
        call: CallRow,
        client: Client,
        entries: list[log.Entry],
        afresh: bool,
        system_vars: Mapping[str, Any],
    ) -> AsyncIterator[LiveCall]:
        live_call = LiveCall(call, client, self._store.log_writer)
        if (rival := self.live.get(call.id)) and rival.call.epoch > call.epoch:
            raise Conflict("The call has been resumed elsewhere.")
        if rival:
            rival.move()
        self.live[call.id] = live_call
        try:
            async with AsyncExitStack() as stack:
                live_call.observers += [
                    stack.enter_context(each(live_call)) for each in self.observer_factories
                ]
                try:
                    await self._start(live_call, stack, entries, afresh, system_vars)
                except Exception:
                    await self._mark_failed(call)
                    raise
                yield live_call
        finally:
            try:
                with suppress(SegueError):  # The log writer has reported it, and goes on trying.
                    await live_call.flush()
            finally:
                if self.live.get(call.id) is live_call:
                    del self.live[call.id]
                live_call.closed.set()

    async def evict(self, call_id: str) -> None:
        """If the call runs here, stop it and let it store what it has."""
        if live_call := self.live.get(call_id):
            live_call.move()
            with suppress(TimeoutError):
                await asyncio.wait_for(live_call.closed.wait(), HANDOVER_TIMEOUT_S)

    async def entries(self, call_id: str) -> list[log.Entry]:
        """The stored log, up to this moment if the call runs here."""
        if live_call := self.live.get(call_id):
            with suppress(SegueError):
                await live_call.flush()
        return await self._store.calls.entries(call_id)

    async def append(self, call: CallRow, entries: Iterable[log.Entry]) -> None:
        """Add to the log of a call that has just been taken over, without running it."""
        journal = self._store.log_writer.journal(call.id, call.epoch, lambda: None)
        for entry in entries:
            journal.append(entry)
        await journal.flush()

    async def delete(self, call_id: str) -> None:
        call = await self._store.calls.get(call_id)
        await self.evict(call.id)
        await self._store.recordings.delete(call.id)
        await self._store.calls.delete(call.id)

    async def _start(
        self,
        live_call: LiveCall,
        stack: AsyncExitStack,
        entries: Sequence[log.Entry],
        afresh: bool,
        system_vars: Mapping[str, Any],
    ) -> None:
        """Start or resume the call's runner. Closing `stack` hangs up, and frees what it holds."""
        call, setup = live_call.call, CallSetup.model_validate(live_call.call.booking)
        directory = CallDirectory(self._registry, setup)
        opening = await directory.opening(latest=afresh)
        recording = WavRecording(self._store.recordings.path(call.id)) if call.recorded else None
        if recording:
            stack.push_async_callback(recording.aclose)
        services = self._shared.services(self._shared.catalog.for_call(live_call.notice), directory)
        services = replace(services, journal=live_call, recording_sink=recording)
        common = call.id, opening, services, live_call
        if entries:
            elapsed_ms = call.elapsed_ms()
            runner = await resume_call(*common, entries, elapsed_ms=elapsed_ms, afresh=afresh)
        else:
            values = {"vars": setup.vars, "userdata": setup.userdata, "system_vars": system_vars}
            values["remembered"] = await recall(self._store.memories, call, opening.agent.memory)
            runner = await start_call(*common, values)
        stack.push_async_callback(lambda: runner.aclose(live_call.reason))
        live_call.open(runner)
        rendering = self._shared.render_lines(opening.agent)
        stack.push_async_callback(_stop, asyncio.create_task(rendering, name=f"{call.id}:lines"))

    async def _mark_failed(self, call: CallRow) -> None:
        def edit(stored: CallRow) -> dict[str, Any]:
            ending = {"ended_at": now(), "end_reason": EndReason.SERVER_ERROR}
            return ending if stored.epoch == call.epoch else {}

        with suppress(Unavailable, NotFound):
            await self._store.calls.change(call.id, edit)


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
