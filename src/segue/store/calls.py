"""A row for each call, and its log."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, select, update

from segue.call.log import Entry
from segue.call.log.storage import from_record
from segue.store.columns import now
from segue.store.database import Database, insert_new
from segue.store.dials import Dials
from segue.store.errors import Conflict, NotFound
from segue.store.tables import calls, entries, tokens

ADD_TIMEOUT_S = 5
"""A caller is waiting, and another worker may be able to take the call."""

BEGUN = "This call has begun already. Resume it with agent_session_id."

Kind = Literal["socket", "chat", "phone"]
"""A `socket` call speaks the Realtime protocol, and may move between a WebSocket and WebRTC."""


@dataclass(frozen=True)
class CallRow:
    id: str
    kind: Kind
    channel: str
    agent: str
    """The opening agent's name when the call began."""
    agent_id: str | None
    version: int
    """0 for a draft, an inline agent or one with an override."""
    booking: dict[str, Any]
    owner: str
    """The id of the key that opened it, or that made its token."""
    conversation_id: str
    token_id: str | None = None
    contact: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    listed: bool = False
    """Foundry's `store`: its API shows the call as a conversation."""
    recorded: bool = False
    epoch: int = 0
    """Goes up each time a worker takes the call over. Only the current epoch can add to the log."""
    started_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    ended_at: datetime | None = None
    end_reason: str | None = None
    summarized: bool = False

    @property
    def labels(self) -> dict[str, Any]:
        """The metadata that may be shown. A chat has none: it stores its status there."""
        return {} if self.kind == "chat" else self.metadata

    def elapsed_ms(self) -> int:
        return int((now() - self.started_at).total_seconds() * 1000)


class Calls:
    """Reads and changes the rows and logs of calls."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self.dials = Dials(database)

    async def add(self, call: CallRow) -> None:
        def work(db: Connection) -> None:
            if not db.scalar(insert_new(db, calls).values(vars(call)).returning(calls.c.id)):
                raise Conflict(BEGUN)

        await self._db.write(work, ADD_TIMEOUT_S)

    async def get(self, id: str) -> CallRow:
        return await self._db.read(lambda db: _get(db, id))

    async def page(
        self,
        limit: int,
        offset: int = 0,
        *,
        oldest_first: bool = False,
        ended: bool | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
        **equal: Any,
    ) -> list[CallRow]:
        """The calls whose columns have the values in `equal`. None matches any value."""
        query = select(calls).filter_by(**{k: v for k, v in equal.items() if v is not None})
        if ended is not None:
            query = query.where(calls.c.ended_at.is_not(None) == ended)
        if start:
            query = query.where(calls.c.started_at >= start)
        if end:
            query = query.where(calls.c.started_at < end)
        order = (calls.c.started_at, calls.c.id)
        query = query.order_by(*(order if oldest_first else (each.desc() for each in order)))
        return await self._rows(query.limit(limit).offset(offset))

    async def listed(
        self, agent_id: str, above: str | None, below: str | None, rising: bool, limit: int
    ) -> list[CallRow]:
        """An agent's listed calls, by conversation id."""
        query, key = (
            select(calls).filter_by(agent_id=agent_id, listed=True),
            calls.c.conversation_id,
        )
        if above is not None:
            query = query.where(key > above)
        if below is not None:
            query = query.where(key < below)
        return await self._rows(query.order_by(key if rising else key.desc()).limit(limit))

    async def entries(self, id: str, after: int = 0) -> list[Entry]:
        return await self._db.read(lambda db: _entries(db, id, after))

    async def change(self, id: str, edit: Callable[[CallRow], dict[str, Any]]) -> CallRow:
        """Set the columns that `edit` returns. It runs on a thread, with the row locked."""
        return await self._db.write(lambda db: _change(db, id, edit))

    async def take_over(
        self, id: str, check: Callable[[CallRow], None]
    ) -> tuple[CallRow, list[Entry]]:
        """Begin a new epoch unless `check` raises. Earlier owners can add nothing to this log."""

        def edit(call: CallRow) -> dict[str, Any]:
            check(call)
            return {"epoch": call.epoch + 1, "ended_at": None, "end_reason": None}

        return await self._db.write(lambda db: (_change(db, id, edit), _entries(db, id, 0)))

    async def delete(self, id: str) -> None:
        await self._db.write(lambda db: erase(db, [calls.c.id == _get(db, id, lock=True).id]))

    async def _rows(self, query: Select[*tuple[Any, ...]]) -> list[CallRow]:
        return await self._db.read(lambda db: [CallRow(**r._asdict()) for r in db.execute(query)])


def erase(db: Connection, which: Sequence[ColumnElement[bool]]) -> int:
    """Delete calls, with their logs and summaries but not their recordings. Returns how many."""
    used = db.scalars(delete(calls).where(*which).returning(calls.c.token_id)).all()
    # With no row to show that it was used, a token could begin its call again.
    db.execute(delete(tokens).where(tokens.c.id.in_([id for id in used if id])))
    return len(used)


def entry_of(row: Row[*tuple[Any, ...]]) -> Entry:
    return Entry(row.seq, row.at_ms, from_record(row.kind, json.loads(row.fields)), row.private)


def _get(db: Connection, id: str, *, lock: bool = False) -> CallRow:
    query = select(calls).filter_by(id=id)
    if row := db.execute(query.with_for_update() if lock else query).first():
        return CallRow(**row._asdict())
    raise NotFound(f"There is no call '{id[:200]}'.")


def _change(db: Connection, id: str, edit: Callable[[CallRow], dict[str, Any]]) -> CallRow:
    values = {"updated_at": now(), **edit(_get(db, id, lock=True))}
    change = update(calls).filter_by(id=id).values(values).returning(calls)
    return CallRow(**db.execute(change).one()._asdict())


def _entries(db: Connection, id: str, after: int) -> list[Entry]:
    query = select(entries).where(entries.c.call_id == id, entries.c.seq > after)
    return list(map(entry_of, db.execute(query.order_by(entries.c.seq))))
