"""Gives a line its runner: the agent, its providers and its tape, from the start or from a log."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from segue.call import jobs, log
from segue.call.runner import Runner
from segue.call.state import replay
from segue.call.variables import system_vars
from segue.registry.agents import Registry
from segue.registry.booking import Booking
from segue.registry.directory import CallDirectory
from segue.server.equipment import Equipment
from segue.server.line import Line
from segue.store.recordings import Recordings, WavTape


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
