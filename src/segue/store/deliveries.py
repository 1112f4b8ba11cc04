"""The webhooks that are still to be sent. Any worker may claim one that is due."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, exists, func, select, tuple_, update

from segue.call import log
from segue.call.log.end_reasons import is_suspended
from segue.store.after_call_tables import analyses
from segue.store.columns import now
from segue.store.database import Database, insert_new
from segue.store.polling import after, claim_due
from segue.store.tables import deliveries

TRANSFER_CLAIM_S = 60
"""Reserves a transfer's first attempt for the worker that makes the transfer and waits for it."""

_KEY = (deliveries.c.call_id, deliveries.c.seq)
_READY = ~exists().where(
    analyses.c.call_id == deliveries.c.call_id,
    analyses.c.seq == deliveries.c.seq,
    analyses.c.due_at.is_not(None),
)
"""An ending is reported with its analysis, so it waits for that."""


@dataclass(frozen=True)
class Delivery:
    call_id: str
    seq: int
    """The number of the log entry that it reports."""
    due_at: datetime
    """When another attempt may begin. A claim postpones it, so a dead worker's claim expires."""
    failures: int = 0
    body: str | None = None
    """Kept from a failed attempt, so that a retry sends the same body."""

    @property
    def id(self) -> str:
        return f"msg_{self.call_id}_{self.seq}"


class Deliveries:
    """The queue of webhook deliveries in the database."""

    def __init__(self, database: Database) -> None:
        self._db = database

    async def next_due(self) -> datetime | None:
        query = select(deliveries.c.due_at).where(_READY).order_by(deliveries.c.due_at).limit(1)
        due: datetime | None = await self._db.read(lambda db: db.scalar(query))
        return due

    async def trim(self, most: int) -> tuple[int, int]:
        """Keep so many at most. Gives how many are left, and how many were removed."""
        count = select(func.count()).select_from(deliveries)
        waiting: int = await self._db.read(lambda db: db.execute(count).scalar_one())
        if waiting <= most:
            return waiting, 0
        # Workers that trim at once must agree on which stay.
        order = (deliveries.c.failures, deliveries.c.due_at.desc(), *_KEY)
        excess = delete(deliveries).where(
            tuple_(*_KEY).in_(select(*_KEY).order_by(*order).offset(most))
        )
        return most, await self._db.write(lambda db: db.execute(excess).rowcount)

    async def claim(self, limit: int, seconds: float) -> list[Delivery]:
        """Take the most overdue deliveries. No other worker gets them for `seconds`."""

        def work(db: Connection) -> list[Delivery]:
            rows = db.execute(claim_due(db, deliveries, limit, seconds, _READY))
            return [Delivery(**row._asdict()) for row in rows]

        return await self._db.write(work)

    async def release(self, claimed: Sequence[Delivery]) -> None:
        found = tuple_(*_KEY).in_([(each.call_id, each.seq) for each in claimed])
        change = update(deliveries).where(found)
        await self._db.write(lambda db: db.execute(change.values(due_at=now())))

    async def put_off(self, failed: Delivery, body: str | None, seconds: float) -> None:
        """Count a failure, unless another attempt has counted it already."""
        same = {"call_id": failed.call_id, "seq": failed.seq, "failures": failed.failures}
        change = update(deliveries).filter_by(**same)
        values = {"due_at": after(seconds), "failures": failed.failures + 1, "body": body}
        await self._db.write(lambda db: db.execute(change.values(values)))

    async def remove(self, delivery: Delivery) -> None:
        change = delete(deliveries).filter_by(call_id=delivery.call_id, seq=delivery.seq)
        await self._db.write(lambda db: db.execute(change))


def deliveries_for(call_id: str, entry: log.Entry) -> list[Delivery]:
    if isinstance(entry.fact, log.TransferBegan):
        return [Delivery(call_id, entry.seq, after(TRANSFER_CLAIM_S))]
    if isinstance(entry.fact, log.CallEnded) and not is_suspended(entry.fact.reason):
        return [Delivery(call_id, entry.seq, now())]
    return []


def enqueue(db: Connection, added: Sequence[Delivery]) -> None:
    db.execute(insert_new(db, deliveries), [vars(each) for each in added])
