"""Requests to place a call. Each is stored before the carrier is asked, so none dials twice."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Column, Connection, Index, Table, delete, insert, select, text, update

from segue.store.columns import AnyText, Moment, now
from segue.store.database import MIGRATION_LOCK, Database
from segue.store.public_keys import LimitReached
from segue.store.tables import calls, metadata, optional, required

KEPT = timedelta(days=7)
MINUTE = timedelta(minutes=1)
MAX_OVERDUE = 200
_LOCK = MIGRATION_LOCK + 1

Status = Literal["dialling", "placed", "failed", "unknown"]

# A change here needs a migration. With a foreign key, deleting a call would let it dial again.
dials = Table(
    "dials",
    metadata,
    Column("key", AnyText, primary_key=True),
    *required(request=AnyText, call_id=AnyText, status=AnyText, created_at=Moment),
    *optional(error=AnyText, give_up_at=Moment),
    Index("dials_created", "created_at"),
    Index("dials_give_up", "give_up_at"),
)


@dataclass(frozen=True)
class Dial:
    key: str
    """A digest of the `Idempotency-Key`, or else the call's id."""
    request: str
    """A digest of the body."""
    call_id: str
    give_up_at: datetime | None
    """When to end the call if the carrier has said nothing of it. None once that is checked."""
    status: Status = "dialling"
    error: str | None = None
    created_at: datetime = field(default_factory=now)


class Dials:
    """The requests of the last week, which also count the rate for every worker."""

    def __init__(self, database: Database) -> None:
        self._db = database

    async def find(self, key: str) -> Dial | None:
        return await self._db.read(lambda db: _find(db, key))

    async def claim(self, dial: Dial, call: Mapping[str, Any], per_minute: int) -> Dial:
        """Store it with its call's row, or return the one that has its key.

        Raises `LimitReached`.
        """

        def work(db: Connection) -> Dial:
            if db.dialect.name == "postgresql":  # SQLite has one writer at a time already.
                db.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _LOCK})
            db.execute(delete(dials).where(dials.c.created_at < now() - KEPT))
            if earlier := _find(db, dial.key):
                return earlier
            latest = select(dials.c.created_at).order_by(dials.c.created_at.desc())
            at = db.scalar(latest.offset(per_minute - 1).limit(1))
            if at and (wait := at + MINUTE - now()) > timedelta():
                message = f"The server is at phone.calls_per_minute, which is {per_minute}."
                raise LimitReached(message, wait)
            db.execute(insert(dials).values(vars(dial)))
            db.execute(insert(calls).values(call))
            return dial

        return await self._db.write(work)

    async def set_result(self, dial: Dial) -> None:
        change = update(dials).filter_by(key=dial.key).values(status=dial.status, error=dial.error)
        await self._db.write(lambda db: db.execute(change))

    async def overdue(self) -> list[Dial]:
        query = select(dials).where(dials.c.give_up_at < now()).limit(MAX_OVERDUE)
        return await self._db.read(lambda db: [Dial(**row._asdict()) for row in db.execute(query)])

    async def mark_checked(self, dial: Dial) -> None:
        change = update(dials).filter_by(key=dial.key).values(give_up_at=None)
        await self._db.write(lambda db: db.execute(change))


def _find(db: Connection, key: str) -> Dial | None:
    row = db.execute(select(dials).filter_by(key=key)).first()
    return Dial(**row._asdict()) if row else None
