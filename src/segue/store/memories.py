"""What each call has left for its contact's next one. It goes when its call is deleted."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, select, update

from segue.store.after_call_tables import memories
from segue.store.columns import now
from segue.store.database import Database, insert_new

MAX_CALLS = 50
"""How many of a contact's latest calls are read."""
BEGIN_TIMEOUT_S = 2
"""A caller is waiting."""


@dataclass(frozen=True)
class MemoryRow:
    call_id: str
    agent: str
    """The opening agent's id, or the key of an inline one."""
    contact: str
    userdata: dict[str, Any]
    summary: str | None
    at: datetime
    expires_at: datetime


class Memories:
    def __init__(self, database: Database) -> None:
        self._db = database

    async def begin(self, call_id: str, agent: str, contact: str, days: float) -> list[MemoryRow]:
        """Make the call's own row, still empty, and give the earlier ones, newest first.

        `keep` only fills a row in, so an erasure also covers the calls that are under way.
        """
        own = MemoryRow(call_id, agent, contact, {}, None, now(), now() + timedelta(days=days))

        def work(db: Connection) -> list[MemoryRow]:
            db.execute(insert_new(db, memories).values(vars(own)))
            # The agent's time may have been shortened since they were stored.
            return _held(db, contact, memories.c.agent == agent, memories.c.at > since)

        since = now() - timedelta(days=days)
        return await self._db.write(work, BEGIN_TIMEOUT_S)

    async def keep(self, call_id: str, **values: Any) -> None:
        change = update(memories).filter_by(call_id=call_id).values(values)
        await self._db.write(lambda db: db.execute(change))

    async def of(self, contact: str) -> list[MemoryRow]:
        return await self._db.read(lambda db: _held(db, contact))

    async def erase(self, contact: str) -> int:
        """Returns how many calls are forgotten."""
        change = delete(memories).filter_by(contact=contact)
        return await self._db.write(lambda db: db.execute(change).rowcount)

    async def expire(self) -> None:
        expired = memories.c.expires_at <= now()
        if await self._db.read(lambda db: db.scalar(select(memories.c.at).where(expired).limit(1))):
            await self._db.write(lambda db: db.execute(delete(memories).where(expired)))


def _held(db: Connection, contact: str, *only: Any) -> list[MemoryRow]:
    filled = memories.c.summary.is_not(None) | (memories.c.userdata != {})
    query = select(memories).filter_by(contact=contact)
    query = query.where(filled, memories.c.expires_at > now(), *only)
    found = db.execute(query.order_by(memories.c.at.desc()).limit(MAX_CALLS))
    return [MemoryRow(**row._asdict()) for row in found]
