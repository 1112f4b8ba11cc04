"""Claims the stored deliveries that are due, and makes one attempt at each."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

from segue.errors import SegueError
from segue.server.webhooks.courier import Courier
from segue.server.webhooks.report import SUMMARY_TIMEOUT_S, Reporter
from segue.settings.webhooks import Webhooks
from segue.store import Store
from segue.store.columns import now
from segue.store.deliveries import Delivery, after
from segue.store.errors import NotFound

logger = logging.getLogger(__name__)

MAX_AT_ONCE = 100
LOOK_EVERY_S = 5
"""For what other workers have left. This worker's own deliveries wake it."""
MIN_PAUSE_S = 0.05
SLACK_S = 15
CLOSE_TIMEOUT_S = 10


class Dispatcher:
    def __init__(self, settings: Webhooks, store: Store, reporter: Reporter) -> None:
        self._settings, self._deliveries, self._reporter = settings, store.deliveries, reporter
        self._claim_s = SUMMARY_TIMEOUT_S + settings.timeout_s + SLACK_S
        self._attempts: set[asyncio.Task[None]] = set()
        self._stirred, self._closing = asyncio.Event(), False
        self._courier = Courier(settings) if settings.url else None
        self._looking: asyncio.Task[None] | None = None
        if self._courier:
            store.scribe.on_delivery = self._stirred.set

    def start(self) -> None:
        """Only a worker that is ready should claim deliveries, since it must write summaries."""
        if self._courier and not self._looking:
            self._looking = asyncio.create_task(self._look(), name="webhooks")

    async def announce_transfer(self, call_id: str, seq: int) -> None:
        """Return after the first attempt, or once the caller has waited long enough."""

        async def announce(delivery: Delivery) -> None:
            await self._deliveries.add(delivery)
            await self._attempt(delivery)

        if self._courier:
            claimed = Delivery(call_id, seq, after(self._claim_s))
            attempt = self._start(claimed, announce(claimed))
            await asyncio.wait([attempt], timeout=self._settings.transfer_wait_s)

    async def aclose(self) -> None:
        """What is due gets a few seconds. The rest stays stored, for any worker."""
        self._closing = True
        self._stirred.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_TIMEOUT_S):
                while tasks := self._running():
                    await asyncio.wait(tasks)
        if tasks := [task for task in self._running() if task.cancel()]:
            await asyncio.wait(tasks)
        if self._courier:
            await self._courier.aclose()

    def _running(self) -> list[asyncio.Task[None]]:
        return [task for task in (self._looking, *self._attempts) if task and not task.done()]

    async def _look(self) -> None:
        failing = False
        while True:
            self._stirred.clear()
            last, wait = self._closing, float(LOOK_EVERY_S)
            try:
                wait, failing = await self._start_due(), False
            except Exception as error:
                if not failing:
                    unexpected = not isinstance(error, SegueError)
                    logger.error("Webhooks have to wait: %s", error, exc_info=unexpected)
                failing = True
            if last:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stirred.wait(), wait)

    async def _start_due(self) -> float:
        """Gives the seconds until it is worth looking again."""
        room = MAX_AT_ONCE - len(self._attempts)
        if room <= 0 or (due := await self._deliveries.next_due()) is None:
            return LOOK_EVERY_S
        if (wait := (due - now()).total_seconds()) <= 0:
            for delivery in await self._deliveries.claim(room, self._claim_s):
                self._start(delivery, self._attempt(delivery))
        return min(max(wait, MIN_PAUSE_S), LOOK_EVERY_S)

    def _start(self, delivery: Delivery, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def done(task: asyncio.Task[None]) -> None:
            self._attempts.remove(task)
            self._stirred.set()
            if error := not task.cancelled() and task.exception():
                _complain(delivery, error)

        task = asyncio.create_task(work, name=delivery.id)
        self._attempts.add(task)
        task.add_done_callback(done)
        return task

    async def _attempt(self, delivery: Delivery) -> None:
        """If its outcome cannot be stored, it is made again when the claim lapses."""
        assert self._courier
        body, waits = delivery.body, self._settings.retry_after_s[delivery.failures :]
        try:
            body = body or await self._reporter.write(delivery)
            await self._courier.post(delivery.id, body.encode())
        except NotFound:  # The call has been deleted.
            pass
        except Exception as error:
            _complain(delivery, error)
            if waits:
                again = replace(delivery, failures=delivery.failures + 1, body=body)
                await self._deliveries.save(replace(again, due_at=after(waits[0])))
                logger.info("Webhook %s will be tried again in %g s", delivery.id, waits[0])
                return
            logger.error("Webhook %s is given up", delivery.id)
        await self._deliveries.remove(delivery)


def _complain(delivery: Delivery, error: BaseException) -> None:
    if isinstance(error, SegueError):
        logger.warning("Webhook %s: %s", delivery.id, error)
    else:
        logger.error("Webhook %s failed", delivery.id, exc_info=error)
