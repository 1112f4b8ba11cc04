"""Ends the calls whose worker stopped, and that nobody resumed."""

import logging
from datetime import datetime, timedelta

from segue.analytics.outcome import given_up_before
from segue.call import log
from segue.call.log.end_reasons import EndReason
from segue.errors import SegueError
from segue.server.calls.manager import CallManager
from segue.settings import Settings
from segue.store import Store
from segue.store.calls import CallRow
from segue.store.columns import now
from segue.store.errors import Conflict, NotFound, Stale
from segue.store.retention import abandoned_calls

logger = logging.getLogger(__name__)

SLACK_S = 60


async def close_orphans(settings: Settings, store: Store, manager: CallManager) -> None:
    """End each abandoned call as lost. Several workers may do so at once."""
    if store.log_writer.failing:  # Live calls look inactive while their logs are unwritten.
        return
    # A live worker would have ended a call that was inactive for this long.
    idle = now() - timedelta(seconds=settings.limits.idle_s + SLACK_S)
    before = min(idle, given_up_before(settings))
    for id, last in await abandoned_calls(store, before, EndReason.MOVED):
        try:
            await _close(store, manager, id, last)
        except (Conflict, NotFound):  # It was resumed, closed or deleted meanwhile.
            pass
        except SegueError as error:
            logger.warning("Call %s could not be closed: %s", id, error)


async def _close(store: Store, manager: CallManager, id: str, last: datetime) -> None:
    def untouched(call: CallRow) -> None:
        if call.updated_at != last:
            raise Stale

    call, entries = await store.calls.take_over(id, untouched)
    if entries:
        ended = log.Entry(entries[-1].seq + 1, entries[-1].at_ms, log.CallEnded(EndReason.LOST))
        await manager.append(call, [ended])
    await store.calls.change(id, lambda _: {"ended_at": last, "end_reason": EndReason.LOST})
