"""The work that ended calls are waiting for, and its results. Any worker may claim what is due."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, func, select, tuple_, update

from segue.store.after_call_tables import analyses
from segue.store.columns import now
from segue.store.database import Database, insert_new
from segue.store.polling import claim_due
from segue.store.tables import calls

_KEY = (analyses.c.call_id, analyses.c.seq)


@dataclass(frozen=True)
class AnalysisRow:
    call_id: str
    seq: int
    """The number of the log entry that ended the call."""
    due_at: datetime | None
    """A claim postpones it, so a dead worker's claim expires. None once it is finished."""
    attempts: int = 0
    """Counted as they are claimed. Only the latest claim can store anything."""
    result: dict[str, Any] = field(default_factory=dict)
    used: list[Any] = field(default_factory=list)
    """What all its attempts used of a model."""


class Analyses:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def of(self, call_id: str) -> list[AnalysisRow]:
        return (await self._db.read(lambda db: analyses_of(db, [call_id])))[call_id]

    async def next_due(self) -> datetime | None:
        query = select(func.min(analyses.c.due_at))
        due: datetime | None = await self._db.read(lambda db: db.scalar(query))
        return due

    async def claim(self, limit: int, seconds: float) -> list[AnalysisRow]:
        """Take the most overdue. No other worker gets them for `seconds`."""

        def work(db: Connection) -> list[AnalysisRow]:
            claim = claim_due(db, analyses, limit, seconds)
            rows = db.execute(claim.values(attempts=analyses.c.attempts + 1))
            return [AnalysisRow(**row._asdict()) for row in rows]

        return await self._db.write(work)

    async def release(self, claimed: Sequence[AnalysisRow]) -> None:
        """Hand back attempts that were never finished, which then do not count."""
        held = [(each.call_id, each.seq, each.attempts) for each in claimed]
        change = update(analyses).where(tuple_(*_KEY, analyses.c.attempts).in_(held))
        change = change.where(analyses.c.due_at.is_not(None))
        values = {"due_at": now(), "attempts": analyses.c.attempts - 1}
        await self._db.write(lambda db: db.execute(change.values(values)))

    async def save(self, row: AnalysisRow) -> None:
        """Store an attempt's outcome, unless another worker has claimed it since."""

        def work(db: Connection) -> None:
            last = db.scalar(select(calls.c.updated_at).filter_by(id=row.call_id).with_for_update())
            same = {"call_id": row.call_id, "seq": row.seq, "attempts": row.attempts}
            values = {"due_at": row.due_at, "result": row.result, "used": row.used}
            if db.execute(update(analyses).filter_by(**same).values(values)).rowcount and last:
                # The indexer must see a change, but the time in which to resume must not restart.
                changed = last + timedelta(microseconds=1)
                db.execute(update(calls).filter_by(id=row.call_id).values(updated_at=changed))

        await self._db.write(work)

    async def remove(self, row: AnalysisRow) -> None:
        change = delete(analyses).filter_by(call_id=row.call_id, seq=row.seq)
        await self._db.write(lambda db: db.execute(change))


def analyses_of(db: Connection, ids: Sequence[str]) -> dict[str, list[AnalysisRow]]:
    """By call, oldest first."""
    found = defaultdict(list)
    for row in db.execute(select(analyses).where(analyses.c.call_id.in_(ids)).order_by(*_KEY)):
        found[row.call_id].append(AnalysisRow(**row._asdict()))
    return found


def enqueue_analyses(db: Connection, endings: Sequence[tuple[str, int]]) -> bool:
    """Add the endings of the calls that were booked with `after_call`. Says if there were any."""
    booked = select(calls.c.id, calls.c.booking).where(calls.c.id.in_([id for id, _ in endings]))
    wanted = {id for id, booking in db.execute(booked) if booking.get("after_call")}
    rows = [vars(AnalysisRow(id, seq, now())) for id, seq in endings if id in wanted]
    if rows:
        db.execute(insert_new(db, analyses), rows)
    return bool(rows)
