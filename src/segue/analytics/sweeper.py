"""The background work on stored calls: summarizing those that end, and removing old ones."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from sqlalchemy import ColumnElement, Connection, select, update

from segue.analytics.indexer import Indexer
from segue.analytics.outcome import given_up_before
from segue.errors import SegueError
from segue.settings import Settings
from segue.store import Store
from segue.store.calls import erase
from segue.store.columns import now
from segue.store.tables import calls

logger = logging.getLogger(__name__)

SUMMARIZE_EVERY_S = 5
EXPIRE_EVERY_S = 600
BATCH = 50

Chore = tuple[float, str, Callable[[], Awaitable[None]]]
"""How often, what it does to calls, and the work."""


@asynccontextmanager
async def sweeping(
    settings: Settings, store: Store, summarizer: Indexer, *more: Chore
) -> AsyncIterator[None]:
    chores = [(SUMMARIZE_EVERY_S, "summarized", summarizer.work_off), *more]
    if settings.retention.calls_days or settings.retention.recordings_days:
        chores.append((EXPIRE_EVERY_S, "expired", partial(expire, settings, store)))
    tasks = [asyncio.create_task(_repeat(*chore), name="sweeper") for chore in chores]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def expire(settings: Settings, store: Store) -> None:
    """Remove what is past its retention. Several workers may do so at once."""
    kept = settings.retention
    for days, what, only, remove in (
        (kept.calls_days, "calls", (), erase),
        (kept.recordings_days, "recordings", (calls.c.recorded,), _unrecord),
    ):
        if days and (count := await _remove(store, [*only, _older(settings, days)], remove)):
            logger.info("Removed %d %s older than %g days", count, what, days)


def _older(settings: Settings, days: float) -> ColumnElement[bool]:
    limit = now() - timedelta(days=days)
    abandoned = calls.c.updated_at < min(limit, given_up_before(settings))
    # The test of `started_at` is implied, but it has the index.
    return (calls.c.started_at < limit) & (
        (calls.c.ended_at < limit) | (calls.c.ended_at.is_(None) & abandoned)
    )


async def _remove(
    store: Store,
    expired: list[ColumnElement[bool]],
    remove: Callable[..., int],
) -> int:
    count, stuck = 0, 0
    oldest = select(calls.c.id).where(*expired).order_by(calls.c.started_at, calls.c.id)

    async def batch(skip: int) -> list[str]:
        query = oldest.limit(BATCH).offset(skip)
        return await store.database.read(lambda db: list(db.scalars(query)))

    while ids := await batch(stuck):
        # The file goes first: without its row, nothing would ever find it again.
        gone = []
        for id in ids:
            try:
                await store.recordings.delete(id)
                gone.append(id)
            except SegueError as error:
                logger.warning("Call %s: %s", id, error)
                stuck += 1
        still = [calls.c.id.in_(gone), *expired]
        count += await store.database.write(partial(remove, which=still))
    return count


def _unrecord(db: Connection, which: list[ColumnElement[bool]]) -> int:
    return db.execute(update(calls).where(*which).values(recorded=False)).rowcount


async def _repeat(seconds: float, done: str, chore: Callable[[], Awaitable[None]]) -> None:
    failing = False
    while True:
        try:
            await chore()
            failing = False
        except Exception as error:
            if not failing:
                unexpected = not isinstance(error, SegueError)
                logger.error("Calls could not be %s: %s", done, error, exc_info=unexpected)
            failing = True
        await asyncio.sleep(seconds)
