"""Closes the calls that lost their worker, and that nobody came back to."""

from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import select

from segue.analytics.outcome import LOST, given_up_before
from segue.call import log
from segue.server.calls.live_call import MOVED
from segue.server.calls.manager import CallManager
from segue.settings import Settings
from segue.store import Store
from segue.store.calls import CallRow
from segue.store.columns import now
from segue.store.errors import NotFound, Stale
from segue.store.tables import calls

EVERY_S = 300
BATCH = 500
SLACK_S = 60


async def close_orphans(settings: Settings, store: Store, manager: CallManager) -> None:
    """Several workers may do so at once."""
    if store.log_writer.failing:  # Live calls look still while their logs wait.
        return
    # A live worker would have ended a call that was still for so long.
    idle = now() - timedelta(seconds=settings.limits.idle_s + SLACK_S)
    before = min(idle, given_up_before(settings))
    unended = calls.c.end_reason.is_(None) | (calls.c.end_reason == MOVED)
    query = select(calls.c.id, calls.c.updated_at).limit(BATCH)
    query = query.where(unended, calls.c.kind != "chat", calls.c.updated_at < before)
    for id, last in await store.database.read(lambda db: db.execute(query).all()):
        with suppress(Stale, NotFound):
            await _close(store, manager, id, last)


async def _close(store: Store, manager: CallManager, id: str, last: datetime) -> None:
    def untouched(call: CallRow) -> None:
        if call.updated_at != last:
            raise Stale

    call, entries = await store.calls.take_over(id, untouched)
    if entries:
        ended = log.Entry(entries[-1].seq + 1, entries[-1].at_ms, log.CallEnded(LOST))
        await manager.append(call, [ended])
    await store.calls.change(id, lambda _: {"ended_at": last, "end_reason": LOST})
