"""The webhooks that are still to be sent. Any worker may claim one that is due."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, select, tuple_, update

from segue.store.columns import now
from segue.store.database import Database, insert_new
from segue.store.tables import deliveries


@dataclass(frozen=True)
class Delivery:
    call_id: str
    seq: int
    """The number of the entry that is the news."""
    due_at: datetime
    """When another attempt may begin. A claim puts it off, so a dead worker's claim lapses."""
    failures: int = 0
    body: str | None = None
    """Kept from a failed attempt, so that the next says the same."""

    @property
    def id(self) -> str:
        return f"msg_{self.call_id}_{self.seq}"


class Deliveries:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def add(self, delivery: Delivery) -> None:
        await self._db.write(lambda db: enqueue(db, [delivery]))

    async def next_due(self) -> datetime | None:
        query = select(func.min(deliveries.c.due_at))
        due: datetime | None = await self._db.read(lambda db: db.scalar(query))
        return due

    async def claim(self, limit: int, seconds: float) -> list[Delivery]:
        """Those that have been due longest. No other worker gets them for `seconds`."""
        key = (deliveries.c.call_id, deliveries.c.seq)

        def work(db: Connection) -> list[Delivery]:
            due = select(*key).where(deliveries.c.due_at <= now()).order_by(deliveries.c.due_at)
            found = db.execute(due.limit(limit).with_for_update(skip_locked=True)).all()
            change = update(deliveries).where(tuple_(*key).in_(found)).values(due_at=after(seconds))
            return [Delivery(**row._asdict()) for row in db.execute(change.returning(deliveries))]

        return await self._db.write(work)

    async def save(self, delivery: Delivery) -> None:
        change = update(deliveries).filter_by(call_id=delivery.call_id, seq=delivery.seq)
        values = {"due_at": delivery.due_at, "failures": delivery.failures, "body": delivery.body}
        await self._db.write(lambda db: db.execute(change.values(values)))

    async def remove(self, delivery: Delivery) -> None:
        change = delete(deliveries).filter_by(call_id=delivery.call_id, seq=delivery.seq)
        await self._db.write(lambda db: db.execute(change))


def enqueue(db: Connection, added: Sequence[Delivery]) -> None:
    db.execute(insert_new(db, deliveries), [vars(each) for each in added])


def after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)
