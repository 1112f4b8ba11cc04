"""Claims the analyses that are due, and makes one attempt at each."""

import asyncio
import logging
from contextlib import suppress

from segue.errors import SegueError
from segue.server.after_call.attempt import Analyst
from segue.settings.analysis import AnalysisSettings
from segue.store import Store
from segue.store.analyses import AnalysisRow
from segue.store.polling import FailureLog, start_due

logger = logging.getLogger(__name__)

POLL_EVERY_S = 5
"""Polling finds what other workers have left. This worker's own calls wake the loop."""
SLACK_S = 45
RELEASE_TIMEOUT_S = 2


class AnalysisWorker:
    """Holds this worker's attempts in progress, and the loop that starts them."""

    def __init__(self, settings: AnalysisSettings, store: Store, analyst: Analyst) -> None:
        self._settings, self._store, self._analyst = settings, store, analyst
        self._attempts: dict[asyncio.Task[None], AnalysisRow] = {}
        self._wake = asyncio.Event()
        self._polling: asyncio.Task[None] | None = None
        store.log_writer.on_analysis = self._wake.set

    def start(self) -> None:
        """Only a worker that is ready should claim any, since it needs its models."""
        self._polling = self._polling or asyncio.create_task(self._poll(), name="analyses")

    async def aclose(self) -> None:
        """What is unfinished stays stored, for any worker."""
        unfinished = list(self._attempts.values())
        if tasks := [task for task in (self._polling, *self._attempts) if task and task.cancel()]:
            await asyncio.wait(tasks)
        if unfinished:
            with suppress(SegueError, TimeoutError):  # Then the claims lapse by themselves.
                await asyncio.wait_for(self._store.analyses.release(unfinished), RELEASE_TIMEOUT_S)

    async def _poll(self) -> None:
        failures = FailureLog(logger, "Analyses have to wait")
        while True:
            self._wake.clear()
            wait = float(POLL_EVERY_S)
            with failures.attempt():
                wait = await self._start_due()
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._wake.wait()

    async def _start_due(self) -> float:
        room = self._settings.at_once - len(self._attempts)
        claim_s = self._settings.timeout_s + SLACK_S
        return await start_due(
            self._store.analyses, self._start, room=room, claim_s=claim_s, poll_s=POLL_EVERY_S
        )

    def _start(self, row: AnalysisRow) -> None:
        task = asyncio.create_task(self._attempt(row), name=f"{row.call_id}:analysis")
        self._attempts[task] = row
        task.add_done_callback(self._finished)

    async def _attempt(self, row: AnalysisRow) -> None:
        """After a database failure, it is made again when the claim expires."""
        with FailureLog(logger, f"Call {row.call_id}: its analysis has to wait").attempt():
            await self._analyst.attempt(row)

    def _finished(self, task: asyncio.Task[None]) -> None:
        del self._attempts[task]
        self._wake.set()
        if wake_webhooks := self._store.log_writer.on_delivery:  # `call.ended` waits for it.
            wake_webhooks()
