"""The queries on stored calls that the API and the command line use."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import select

from segue.analytics import funnel, listing, timeline
from segue.analytics.bill import bill_for
from segue.analytics.call_agents import CallAgents, inline_key
from segue.analytics.collected import values_held
from segue.analytics.filters import Cohort, Filter
from segue.analytics.hidden_handoffs import handoffs_in
from segue.analytics.indexer import Indexer
from segue.analytics.matches import matches
from segue.analytics.outcome import end_reason, given_up_before
from segue.analytics.summary_rows import summarize
from segue.analytics.timeline import SentView
from segue.analytics.timeline_builder import TimelineBuilder
from segue.call.log import Entry
from segue.call.log.state import replay
from segue.registry.agents import Registry
from segue.settings import Settings
from segue.store import Store
from segue.store.calls import CallRow
from segue.store.errors import NotFound
from segue.store.summary_tables import summaries

C = TypeVar("C", bound=Cohort)

STREAM_BATCH = 1000


class Analytics:
    """Answers the analytics routes. It holds the indexer, which it brings up to date first."""

    def __init__(self, settings: Settings, store: Store, registry: Registry) -> None:
        self.indexer = Indexer(settings, store, registry)
        self._settings, self._store, self._registry = settings, store, registry
        self._db = store.database

    async def calls(self, wanted: Filter, limit: int, offset: int = 0) -> listing.CallList:
        pending, wanted = await self.indexer.catch_up(), await self.keyed(wanted)
        found = await self._db.read(lambda db: listing.page(db, wanted, limit, offset))
        found.pending = pending
        if terms := wanted.terms:
            ids = [call.id for call in found.items]
            found.matches = await self._db.read(lambda db: matches(db, ids, terms))
        return found

    async def every_call(self, wanted: Filter) -> AsyncIterator[listing.CallLine]:
        """Newest first, with only a batch in memory."""
        wanted, batch = await self.keyed(wanted), list[listing.CallLine]()

        async def following(last: listing.CallLine | None) -> list[listing.CallLine]:
            return await self._db.read(lambda db: listing.following(db, wanted, last, STREAM_BATCH))

        while batch := await following(batch[-1] if batch else None):
            for line in batch:
                yield line

    async def funnel(self, cohort: Cohort) -> funnel.Funnel:
        pending, cohort = await self.indexer.catch_up(), await self.keyed(cohort)
        agent = None
        if cohort.agent and cohort.version != 0:
            with suppress(NotFound):
                agent = (await self._registry.release(cohort.agent, cohort.version)).agent
        counted = await self._db.read(lambda db: funnel.count(db, cohort, agent, self._settings))
        counted.pending = pending
        return counted

    async def timeline(self, call: CallRow, entries: Sequence[Entry]) -> timeline.Timeline:
        builder, agents = (
            await asyncio.to_thread(TimelineBuilder, entries),
            CallAgents(self._registry, call),
        )
        builder.add_analyses(await self._store.analyses.of(call.id))
        await timeline.explain(builder, agents)
        visit_infos = await self.indexer.visit_infos(agents, builder.stays)
        reason = end_reason(call, given_up_before(self._settings))
        [summary] = summarize(call, agents.opener, builder, visit_infos, reason)[summaries]
        return timeline.Timeline(
            call=listing.line_of(vars(call) | summary),
            stages=builder.stays,
            events=builder.events,
            collected=values_held(await asyncio.to_thread(replay, entries)),
            analysis=builder.result.shown() if builder.result else None,
            tokens=timeline.total(builder.stays),
            bill=bill_for(builder.usage.amounts, self._settings),
            handoffs=handoffs_in(builder.events),
            recording_s=await self._store.recordings.seconds(call.id) if call.recorded else None,
        )

    async def view(self, call: CallRow, entries: Sequence[Entry], response_id: str) -> SentView:
        return await timeline.rebuild_view(entries, response_id, CallAgents(self._registry, call))

    async def keyed(self, cohort: C) -> C:
        """The cohort with its agent as the summaries' key. A deleted agent is found by its id."""
        if (ref := cohort.agent) is None:
            return cohort
        try:
            key = await self._store.agents.identify(ref)
        except NotFound:
            opener = summaries.c.opener
            known = select(opener).where(opener.in_((ref, inline_key(ref)))).limit(1)
            if not (key := await self._db.read(lambda db: db.scalar(known)) or ""):
                raise
        return cohort.model_copy(update={"agent": key})
