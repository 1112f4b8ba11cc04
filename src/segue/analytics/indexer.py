"""Keeps the summary rows up to date with the logs. Any worker may summarize any call."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import Any

from cachetools import LRUCache
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    delete,
    exists,
    false,
    func,
    insert,
    select,
    true,
    update,
)

from segue.agent.handoff_options import AGENT_PREFIX
from segue.analytics.call_agents import CallAgents, node_id
from segue.analytics.outcome import end_reason, given_up_before
from segue.analytics.summary_rows import Row, VisitInfo, summarize
from segue.analytics.timeline_builder import TimelineBuilder
from segue.analytics.timeline_events import Stay
from segue.call.log.storage import UnreadableFact
from segue.registry.agents import Registry
from segue.settings import Settings
from segue.store import Store
from segue.store.analyses import analyses_of
from segue.store.calls import CallRow, entry_of
from segue.store.summary_tables import DERIVED, summaries, visits
from segue.store.tables import calls, entries

logger = logging.getLogger(__name__)

BATCH = 50
BEFORE_A_READ = 500
REST = 4
"""A backlog takes a fifth of the worker's time at most."""
FEW_LIVE = 10
CROWDED_LAG_S = 10
"""With more than a few live calls, a page that polls must not have their logs read each time."""
MAX_KNOWN_VERSIONS = 1000

_CHANGED = calls.c.summarized == false()


class Indexer:
    """Summarizes changed calls, before each read and in the background, one run at a time.

    Progress is stored in the database. It holds only a cache of each agent version's last stages,
    and the time until which live calls are not summarized again.
    """

    def __init__(self, settings: Settings, store: Store, registry: Registry) -> None:
        self._settings, self._db, self._registry = settings, store.database, registry
        self._lock = asyncio.Lock()
        self._crowded_until = 0.0
        self._last_stages: LRUCache[tuple[str, int], frozenset[str]] = LRUCache(MAX_KNOWN_VERSIONS)

    async def catch_up(self) -> int:
        """Summarize what a read is about to need, newest first. Returns how many are left."""
        async with self._lock:
            crowded = time.monotonic() < self._crowded_until
            only = ~(_open(self._settings) & _has_summary()) if crowded else true()
            ids = await self._due(BEFORE_A_READ, only)
            if await self._summarize(ids) > FEW_LIVE and not crowded:
                self._crowded_until = time.monotonic() + CROWDED_LAG_S
        if len(ids) < BEFORE_A_READ:
            return 0
        left = select(func.count()).where(_CHANGED, ~_open(self._settings))
        return await self._db.read(lambda db: db.scalar(left)) or 0

    async def work_off(self, rest: float = REST) -> None:
        """Summarize every call that is over, resting for that multiple of each batch's time."""
        while True:
            async with self._lock:
                started = time.monotonic()
                ids = await self._due(BATCH, ~_open(self._settings))
                await self._summarize(ids)
            if len(ids) < BATCH:
                return
            await asyncio.sleep((time.monotonic() - started) * rest)

    async def finish(self) -> None:
        """Leave nothing pending, however long it takes."""
        await self.work_off(rest=0)
        await self.catch_up()

    async def rebuild(self) -> int:
        """Summarize every call again, while the old rows stay readable. Returns how many."""
        count, first = 0, select(calls.c.id).order_by(calls.c.id).limit(BATCH)
        query = first
        while ids := await self._ids(query):
            await self._summarize(ids)
            count, query = count + len(ids), first.where(calls.c.id > ids[-1])
        return count

    async def visit_infos(self, agents: CallAgents, stays: Sequence[Stay]) -> list[VisitInfo]:
        return [
            VisitInfo(agents.key(stay.origin), await self._is_last(agents, stay)) for stay in stays
        ]

    async def _due(self, most: int, only: ColumnElement[bool]) -> list[str]:
        changed = select(calls.c.id).where(_CHANGED, only).order_by(calls.c.started_at.desc())
        # Unchanged calls that are stored as live, but have been inactive too long to resume.
        lapsed = select(summaries.c.call_id).where(
            summaries.c.outcome == "live",
            exists().where(
                calls.c.id == summaries.c.call_id,
                calls.c.updated_at < given_up_before(self._settings),
            ),
        )
        ids = [*await self._ids(changed.limit(most)), *await self._ids(lapsed.limit(most))]
        return list(dict.fromkeys(ids))[:most]

    async def _ids(self, query: Select[Any]) -> list[str]:
        return await self._db.read(lambda db: list(db.scalars(query)))

    async def _summarize(self, ids: Sequence[str]) -> int:
        """Summarize the calls, and return how many of them are live."""
        live, given_up = 0, given_up_before(self._settings)
        for start in range(0, len(ids), BATCH):
            made = {}
            for call, builder in await self._db.read(
                partial(read_timelines, ids[start : start + BATCH])
            ):
                agents = CallAgents(self._registry, call)
                visit_infos, reason = (
                    await self.visit_infos(agents, builder.stays),
                    end_reason(call, given_up),
                )
                made[call.id] = (
                    call.updated_at,
                    summarize(call, agents.opener, builder, visit_infos, reason),
                )
                live += reason is None
                await asyncio.sleep(0)
            await self._db.write(partial(_replace, made))
        return live

    async def _is_last(self, agents: CallAgents, stay: Stay) -> bool:
        version = stay.origin, stay.version
        if (stages := self._last_stages.get(version)) is None:
            if (outline := await agents.outline(*version)) is None:
                return await self._completed_before(agents, stay)
            stages = outline.last_stages
            if stay.origin.startswith(AGENT_PREFIX):
                self._last_stages[version] = stages
        return stay.stage in stages

    async def _completed_before(self, agents: CallAgents, stay: Stay) -> bool:
        """With nothing left of the agent, the verdict from when it was there stands."""
        node = node_id(agents.key(stay.origin), stay.stage)
        query = select(visits.c.outcome).filter_by(call_id=agents.call_id, node=node)
        return await self._db.read(lambda db: bool(db.scalar(query) == "completed"))


def _open(settings: Settings) -> ColumnElement[bool]:
    return calls.c.ended_at.is_(None) & (calls.c.updated_at >= given_up_before(settings))


def _has_summary() -> ColumnElement[bool]:
    return exists().where(summaries.c.call_id == calls.c.id, summaries.c.outcome == "live")


def read_timelines(ids: Sequence[str], db: Connection) -> list[tuple[CallRow, TimelineBuilder]]:
    # The rows come first, so a log that grows meanwhile shows as a row that has changed.
    rows = db.execute(select(calls).where(calls.c.id.in_(ids))).all()
    builder: dict[str, TimelineBuilder] = defaultdict(TimelineBuilder)
    logs = select(entries).where(entries.c.call_id.in_(ids))
    found = db.execute(logs.order_by(entries.c.call_id, entries.c.seq))
    for id, log in groupby(found, lambda row: row.call_id):
        try:
            for entry in map(entry_of, log):
                builder[id].add(entry)
        except (UnreadableFact, ValueError, LookupError):
            # One damaged log must not stop every list and funnel.
            logger.error("Call %s: only part of its log can be read, and is summarized", id)
    for id, analysed in analyses_of(db, ids).items():
        builder[id].add_analyses(analysed)
    return [(CallRow(**row._asdict()), builder[row.id]) for row in rows]


def _replace(made: dict[str, tuple[datetime, dict[Table, list[Row]]]], db: Connection) -> None:
    """Store the summaries. `made` has each call's `updated_at` as it was read, and its rows.

    A call that has changed since stays due. Its rows are still stored, because a request may be
    waiting for them, unless another worker has stored a summary of more of the log.
    """
    locked = select(calls.c.id, calls.c.updated_at, calls.c.summarized).where(calls.c.id.in_(made))
    found = db.execute(locked.order_by(calls.c.id).with_for_update()).all()
    durations = select(summaries.c.call_id, summaries.c.duration_ms)
    stored_ms = dict(db.execute(durations.where(summaries.c.call_id.in_(made))).all())
    current, outdated = [], []
    for id, updated_at, summarized in found:
        read_at, tables = made[id]
        if updated_at == read_at:
            current.append(id)
        elif not summarized and tables[summaries][0]["duration_ms"] >= stored_ms.get(id, 0):
            outdated.append(id)
    db.execute(update(calls).where(calls.c.id.in_(current)).values(summarized=True))
    ids = current + outdated
    for table in DERIVED:
        db.execute(delete(table).where(table.c.call_id.in_(ids)))
        if rows := [row for id in ids for row in made[id][1][table]]:
            db.execute(insert(table), rows)
