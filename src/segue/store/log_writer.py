"""Writes the logs of all of a worker's calls, in shared batches."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, update

from segue.call import log
from segue.call.log.end_reasons import is_suspended
from segue.call.log.storage import to_record
from segue.errors import SegueError
from segue.store.analyses import enqueue_analyses
from segue.store.columns import dumps, now
from segue.store.database import Database, insert_new
from segue.store.deliveries import Delivery, deliveries_for, enqueue
from segue.store.errors import Conflict, Unavailable
from segue.store.tables import calls, entries

logger = logging.getLogger(__name__)

MAX_BUFFERED_BYTES = 64 << 20
ROW_BYTES = 400
"""About what a waiting entry costs beyond its text."""
MAX_BATCH_CALLS = 200
FLUSH_TIMEOUT_S = 10
MAX_RETRY_S = 1.0

_TOUCH = update(calls).filter_by(id=bindparam("call"), epoch=bindparam("held"))


@dataclass
class _Batch:
    """One call's entries and other changes that are waiting to be written."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    size: int = 0
    ending: dict[str, Any] = field(default_factory=dict)
    deliveries: list[Delivery] = field(default_factory=list)
    ended_seq: int | None = None
    """The entry that ends the call, which may then be due for analysis."""


class CallJournal:
    """Appends to one call's log, for as long as this worker owns the call.

    It counts the entries not yet stored. `append` adds to them, and `LogWriter` reports each
    commit, failure or loss of ownership.
    """

    def __init__(self, log_writer: "LogWriter", call_id: str, epoch: int, lost: Callable[[], None]):
        self.call_id, self.epoch = call_id, epoch
        self.failure: SegueError | None = None
        """Why nothing more will be stored. What is stored is always a log with no gap."""
        self._log_writer, self._lost = log_writer, lost
        self._unstored = 0
        self._progress = asyncio.Event()

    @property
    def caught_up(self) -> bool:
        return not self._unstored

    def append(self, entry: log.Entry) -> None:
        if isinstance(entry.fact, log.CallEnded):
            self._log_writer.batch(self).ending = {
                "ended_at": now(),
                "end_reason": entry.fact.reason,
            }
        if self.failure:
            return
        kind, fields = to_record(entry.fact)
        text = dumps(fields)
        if self._log_writer.buffered + len(text) > MAX_BUFFERED_BYTES:
            logger.error("Call %s: the log's buffer is full; the rest is not stored", self.call_id)
            self.fail(Unavailable("The call's log could not be stored."))
            return
        batch = self._log_writer.batch(self)
        row = {"call_id": self.call_id, "seq": entry.seq, "at_ms": entry.at_ms}
        batch.rows.append(row | {"kind": kind, "fields": text, "private": entry.private})
        batch.size += len(text) + ROW_BYTES
        self._log_writer.buffered += len(text) + ROW_BYTES
        self._unstored += 1
        if isinstance(entry.fact, log.CallEnded) and not is_suspended(entry.fact.reason):
            batch.ended_seq = entry.seq
        if self._log_writer.on_delivery:
            batch.deliveries += deliveries_for(self.call_id, entry)

    async def flush(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FLUSH_TIMEOUT_S):
                while self._unstored and not self.failure:
                    self._progress.clear()
                    await self._progress.wait()
        if self.failure:
            raise self.failure
        if self._unstored:
            raise Unavailable("The database is unavailable.")

    def stored(self, count: int) -> None:
        self._unstored -= count
        self._progress.set()

    def fail(self, failure: SegueError) -> None:
        self.failure = failure
        self._progress.set()

    def fence(self) -> None:
        if not isinstance(self.failure, Conflict):
            self.fail(Conflict("The call has been resumed elsewhere, or deleted."))
            self._lost()


class LogWriter:
    """Holds each call's unwritten entries. Journals add to them, and one task commits them."""

    def __init__(self, database: Database) -> None:
        self.buffered = 0
        self.failing = False
        self.on_delivery: Callable[[], None] | None = None
        """If set, an end or a transfer is committed with its delivery, and this is then called."""
        self.on_analysis: Callable[[], None] = lambda: None
        """Called once an end is committed with its place in the queue of analyses."""
        self._db = database
        self._waiting: dict[CallJournal, _Batch] = {}
        self._task: asyncio.Task[None] | None = None

    def journal(self, call_id: str, epoch: int, lost: Callable[[], None]) -> CallJournal:
        """`lost` is called once, when a write finds that the call has a newer owner."""
        return CallJournal(self, call_id, epoch, lost)

    def batch(self, journal: CallJournal) -> _Batch:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain(), name="log-writer")
        return self._waiting.setdefault(journal, _Batch())

    async def aclose(self) -> None:
        if self._task:
            try:
                await asyncio.wait_for(self._task, FLUSH_TIMEOUT_S)
            except TimeoutError:
                logger.error("The database is unavailable; the logs' last entries are lost")

    async def _drain(self) -> None:
        # What arrives during one commit makes the next batch, so batches grow with the load.
        while self._waiting:
            journals = list(self._waiting)[:MAX_BATCH_CALLS]
            await self._store({journal: self._waiting.pop(journal) for journal in journals})

    async def _store(self, batches: dict[CallJournal, _Batch]) -> None:
        try:
            fenced = await self._persist(batches)
        except Exception:
            if len(batches) > 1:  # One call's bad row must not cost the others theirs.
                for journal, batch in batches.items():
                    await self._store({journal: batch})
                return
            [(journal, batch)] = batches.items()
            logger.exception("Call %s: the log cannot be stored", journal.call_id)
            journal.fail(SegueError("The call's log could not be stored."))
            later = self._waiting.pop(journal, _Batch())
            self.buffered -= batch.size + later.size
            return
        for journal, batch in batches.items():
            self.buffered -= batch.size
            if journal in fenced:
                journal.fence()
            else:
                journal.stored(len(batch.rows))
                if batch.deliveries and self.on_delivery:
                    self.on_delivery()

    async def _persist(self, batches: dict[CallJournal, _Batch]) -> set[CallJournal]:
        wait = 0.05
        while True:
            try:
                fenced, queued = await self._db.write(lambda db: _write(db, batches))
            except Unavailable as error:
                if not self.failing:
                    logger.error("%s Call logs wait in memory. (%s)", error, error.__cause__)
                self.failing = True
                await asyncio.sleep(wait := min(wait * 2, MAX_RETRY_S))
            else:
                self.failing = False
                if queued:
                    self.on_analysis()
                return fenced


def _write(db: Connection, batches: dict[CallJournal, _Batch]) -> tuple[set[CallJournal], bool]:
    """Gives the journals that have lost their calls, and whether an analysis was queued."""
    fenced, rows, deliveries, at = set(), [], [], now()
    # In one order, so that two workers cannot each hold a row that the other needs.
    for journal in sorted(batches, key=lambda each: each.call_id):
        values = {"call": journal.call_id, "held": journal.epoch, "updated_at": at}
        if db.execute(_TOUCH, values | batches[journal].ending).rowcount:
            rows += batches[journal].rows
            deliveries += batches[journal].deliveries
        else:
            fenced.add(journal)
    if rows:
        # A retry may follow a commit whose answer was lost.
        db.execute(insert_new(db, entries), rows)
    if deliveries:
        enqueue(db, deliveries)
    ended = [
        (j.call_id, b.ended_seq) for j, b in batches.items() if b.ended_seq and j not in fenced
    ]
    return fenced, bool(ended) and enqueue_analyses(db, ended)
