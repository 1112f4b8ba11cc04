"""Keeps a number of workers running on one port."""

import asyncio
import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

from segue.errors import SegueError
from segue.server.cluster import worker

logger = logging.getLogger(__name__)

RETRY_S = 2
STOP_TIMEOUT_S = 40


class Supervisor:
    """Holds the worker processes, and replaces any that stops until it is told to drain."""

    def __init__(self, plan: worker.Plan, count: int, ready: Callable[[], None]) -> None:
        """`ready` is called once, when every worker has loaded its models."""
        self._plan, self._ready = plan, ready
        self._starting = set(range(1, count + 1))
        self._processes: dict[int, BaseProcess] = {}
        self._draining = False

    async def run(self) -> None:
        """Returns once the workers have drained. Cancelling it stops them at once."""
        try:
            async with asyncio.TaskGroup() as group:
                for number in sorted(self._starting):
                    group.create_task(self._keep(number))
        except* SegueError as failures:
            raise failures.exceptions[0] from None
        finally:
            self._signal(signal.SIGINT)
            for process in self._processes.values():
                await asyncio.to_thread(process.join, STOP_TIMEOUT_S)
                process.kill()

    def drain(self) -> None:
        self._draining = True
        self._plan.listener.close()  # Or new connections would wait for a worker in vain.
        self._signal(signal.SIGTERM)

    def _signal(self, number: int) -> None:
        for process in self._processes.values():
            if process.pid and process.is_alive():
                os.kill(process.pid, number)

    async def _keep(self, number: int) -> None:
        while not self._draining:
            outcome = await self._start(number)
            process = self._processes[number]
            if outcome == worker.READY:
                logger.info("Worker %d is ready, as process %d", number, process.pid)
                if self._starting == {number}:
                    self._ready()
                self._starting.discard(number)
            await _readable(process.sentinel)
            await asyncio.to_thread(process.join)
            if self._draining:
                return
            cause = outcome or f"its exit status was {process.exitcode}"
            if number in self._starting:
                raise SegueError(f"Worker {number} could not start: {cause}")
            logger.warning("Worker %d has stopped, and will be replaced: %s", number, cause)
            if outcome != worker.READY:
                await asyncio.sleep(RETRY_S)

    async def _start(self, number: int) -> str | None:
        """What the new worker reports, if it lives that long."""
        context = multiprocessing.get_context("spawn")  # A fork would copy threads' locks.
        receiver, report = context.Pipe(duplex=False)
        with receiver:
            with report:
                process = context.Process(target=worker.main, args=(self._plan, number, report))
                process.start()
                self._processes[number] = process
            await _readable(receiver.fileno())
            with suppress(EOFError):
                return str(receiver.recv())
        return None


async def _readable(descriptor: int) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(descriptor)
