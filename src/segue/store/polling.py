"""What the background loops that poll the store share: claiming work, and logging failures."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Protocol, TypeVar

from sqlalchemy import ColumnElement, Connection, Table, Update, select, tuple_, update

from segue.errors import SegueError
from segue.store.columns import now

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

MIN_PAUSE_S = 0.05


class WorkQueue(Protocol[T_co]):
    """Stored work that any worker may claim once it is due."""

    async def next_due(self) -> datetime | None: ...

    async def claim(self, limit: int, seconds: float, /) -> Sequence[T_co]: ...


def after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)


def claim_due(
    db: Connection, table: Table, limit: int, seconds: float, *conditions: ColumnElement[bool]
) -> Update:
    """Lock the most overdue rows. Gives the statement that postpones and returns them."""
    key, due_at = (table.c.call_id, table.c.seq), table.c.due_at
    due = select(*key).where(due_at <= now(), *conditions).order_by(due_at)
    found = db.execute(due.limit(limit).with_for_update(skip_locked=True)).all()
    change = update(table).where(tuple_(*key).in_(found))
    return change.values(due_at=after(seconds)).returning(table)


async def start_due(
    queue: WorkQueue[T], start: Callable[[T], object], *, room: int, claim_s: float, poll_s: float
) -> float:
    """Claim and start what is due, and return the seconds until the next poll."""
    if room <= 0 or (due := await queue.next_due()) is None:
        return poll_s
    if (wait := (due - now()).total_seconds()) <= 0:
        for each in await queue.claim(room, claim_s):
            start(each)
    return min(max(wait, MIN_PAUSE_S), poll_s)


class FailureLog:
    """Remembers whether a loop's last attempt failed, so that an outage is logged only once."""

    def __init__(self, logger: logging.Logger, message: str) -> None:
        self._logger, self._message = logger, message
        self._failing = False

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Suppress any error, and log it unless the previous attempt failed too."""
        try:
            yield
        except Exception as error:
            if not self._failing:
                unexpected = not isinstance(error, SegueError)
                self._logger.error("%s: %s", self._message, error, exc_info=unexpected)
            self._failing = True
        else:
            self._failing = False
