"""Removes calls and recordings that are past their retention, and finds abandoned calls."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import ColumnElement, Connection, select, update

from segue.errors import SegueError
from segue.settings import Settings
from segue.store import Store
from segue.store.calls import erase
from segue.store.columns import now
from segue.store.tables import calls

logger = logging.getLogger(__name__)

BATCH = 50
MAX_ABANDONED = 500


async def expire(settings: Settings, store: Store, abandoned_before: datetime) -> None:
    """Remove what is past its retention. Several workers may do so at once.

    A call that never ended is removed only if it last changed before `abandoned_before`.
    """
    kept = settings.retention
    for days, what, only, remove in (
        (kept.calls_days, "calls", (), erase),
        (kept.recordings_days, "recordings", (calls.c.recorded,), _unrecord),
    ):
        if days and (
            count := await _remove(store, [*only, _older(days, abandoned_before)], remove)
        ):
            logger.info("Removed %d %s older than %g days", count, what, days)


async def abandoned_calls(
    store: Store, before: datetime, suspended_reason: str
) -> list[tuple[str, datetime]]:
    """The id and last change of calls, open or suspended, that have not changed since `before`.

    Chats are left out, since they stay open between messages.
    """
    unended = calls.c.end_reason.is_(None) | (calls.c.end_reason == suspended_reason)
    query = select(calls.c.id, calls.c.updated_at).limit(MAX_ABANDONED)
    query = query.where(unended, calls.c.kind != "chat", calls.c.updated_at < before)
    return await store.database.read(lambda db: [(id, last) for id, last in db.execute(query)])


def _older(days: float, abandoned_before: datetime) -> ColumnElement[bool]:
    limit = now() - timedelta(days=days)
    abandoned = calls.c.updated_at < min(limit, abandoned_before)
    # The test of `started_at` is redundant, but lets the query use an index.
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
        # Delete the file first: without its row, nothing would ever find it again.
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
