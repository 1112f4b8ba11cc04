"""Claims the stored deliveries that are due, and makes one attempt at each."""

import asyncio
import logging
from contextlib import suppress

from segue.errors import SegueError
from segue.server.webhooks.payload import SUMMARY_TIMEOUT_S, PayloadWriter
from segue.server.webhooks.sender import WebhookSender
from segue.settings.webhooks import Webhooks
from segue.store import Store
from segue.store.columns import now
from segue.store.deliveries import Delivery
from segue.store.errors import NotFound, Unavailable
from segue.store.polling import FailureLog, start_due

logger = logging.getLogger(__name__)

MAX_AT_ONCE = 100
MAX_WRITING = 4
"""Summaries at once, so that a wave of hang-ups leaves the model to the live calls."""
POLL_EVERY_S = 5
"""Polling finds what other workers have left. This worker's own deliveries wake the loop."""
SLACK_S = 15
CLOSE_TIMEOUT_S = 10
RELEASE_TIMEOUT_S = 2


class Dispatcher:
    """Holds this worker's attempts in progress. Its polling loop and transfers start them."""

    def __init__(self, settings: Webhooks, store: Store, payloads: PayloadWriter) -> None:
        self._settings, self._deliveries, self._payloads = settings, store.deliveries, payloads
        self.backlog = 0
        """How many deliveries all workers had waiting, when it last looked."""
        self._claim_s = SUMMARY_TIMEOUT_S + settings.timeout_s + SLACK_S
        self._attempts: dict[asyncio.Task[None], Delivery] = {}
        self._writing: set[str] = set()
        self._wake, self._closing = asyncio.Event(), False
        self._sender = WebhookSender(settings) if settings.url else None
        self._polling: asyncio.Task[None] | None = None
        if self._sender:
            store.log_writer.on_delivery = self._wake.set

    def start(self) -> None:
        """Only a worker that is ready should claim deliveries, since it must write summaries."""
        if self._sender and not self._polling:
            self._polling = asyncio.create_task(self._poll(), name="webhooks")

    async def limit_backlog(self) -> None:
        self.backlog, removed = await self._deliveries.trim(self._settings.max_backlog)
        if removed:
            logger.error("%d webhooks are given up, past webhooks.max_backlog", removed)

    async def announce_transfer(self, call_id: str, seq: int) -> None:
        """Return after the first attempt, or once the caller has waited long enough."""
        if self._sender:
            attempt = self._start(Delivery(call_id, seq, now()))
            await asyncio.wait([attempt], timeout=self._settings.transfer_wait_s)

    async def aclose(self) -> None:
        """What is due gets a few seconds. The rest stays stored, for any worker."""
        self._closing = True
        self._wake.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_TIMEOUT_S):
                while tasks := self._running():
                    await asyncio.wait(tasks)
        unfinished = list(self._attempts.values())
        if tasks := [task for task in self._running() if task.cancel()]:
            await asyncio.wait(tasks)
        if unfinished:
            with suppress(SegueError, TimeoutError):  # Then the claims lapse by themselves.
                await asyncio.wait_for(self._deliveries.release(unfinished), RELEASE_TIMEOUT_S)
        if self._sender:
            await self._sender.aclose()

    def _running(self) -> list[asyncio.Task[None]]:
        return [task for task in (self._polling, *self._attempts) if task and not task.done()]

    async def _poll(self) -> None:
        """Not a `periodic` job: new deliveries wake it, and it sends what is due on shutdown."""
        failures = FailureLog(logger, "Webhooks have to wait")
        while True:
            self._wake.clear()
            wait = float(POLL_EVERY_S)
            with failures.attempt():
                wait = await self._start_due()
            if self._closing and not (self._attempts or self._wake.is_set()):
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), wait)

    async def _start_due(self) -> float:
        room = min(MAX_AT_ONCE - len(self._attempts), MAX_WRITING - len(self._writing))
        return await start_due(
            self._deliveries, self._start, room=room, claim_s=self._claim_s, poll_s=POLL_EVERY_S
        )

    def _start(self, delivery: Delivery) -> asyncio.Task[None]:
        def done(task: asyncio.Task[None]) -> None:
            del self._attempts[task]
            self._wake.set()
            if error := not task.cancelled() and task.exception():
                _log_failure(delivery, error)

        task = asyncio.create_task(self._attempt(delivery), name=delivery.id)
        self._attempts[task] = delivery
        self._writing.add(delivery.id)
        task.add_done_callback(done)
        return task

    async def _attempt(self, delivery: Delivery) -> None:
        """Send it once. After a database failure, it is retried when the claim expires."""
        assert self._sender
        body, waits = None, self._settings.retry_after_s[delivery.failures :]
        try:
            if body := await self._write(delivery):
                await self._sender.post(delivery.id, body.encode())
        except NotFound:  # The call has been deleted.
            pass
        except Unavailable:
            raise
        except Exception as error:
            _log_failure(delivery, error)
            if waits:
                await self._deliveries.put_off(delivery, body, waits[0])
                logger.info("Webhook %s will be tried again in %g s", delivery.id, waits[0])
                return
            logger.error("Webhook %s is given up", delivery.id)
        await self._deliveries.remove(delivery)

    async def _write(self, delivery: Delivery) -> str | None:
        try:
            return delivery.body or await self._payloads.write(delivery)
        finally:
            self._writing.discard(delivery.id)
            self._wake.set()


def _log_failure(delivery: Delivery, error: BaseException) -> None:
    if isinstance(error, SegueError):
        logger.warning("Webhook %s: %s", delivery.id, error)
    else:
        logger.error("Webhook %s failed", delivery.id, exc_info=error)
