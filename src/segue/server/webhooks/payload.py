"""A webhook's body. All of it comes from the stored log, which holds nothing private."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import aclosing
from datetime import timedelta
from typing import Any

from segue.analytics.collected import collections_of, values_held
from segue.analytics.record import for_summary, transcript_of
from segue.analytics.results import shown_result
from segue.analytics.timeline_builder import TimelineBuilder
from segue.analytics.timeline_events import Stay
from segue.call import log
from segue.call.log.state import CallState, Turn, replay
from segue.call.prompt.view import summary_view
from segue.call.stage import ActiveStage
from segue.errors import SegueError
from segue.providers.catalog import Catalog
from segue.registry.agents import Registry
from segue.registry.call_setup import CallSetup
from segue.registry.directory import CallDirectory
from segue.settings.webhooks import Webhooks
from segue.store import Store
from segue.store.calls import CallRow
from segue.store.columns import dumps
from segue.store.deliveries import Delivery

logger = logging.getLogger(__name__)

COVER = "who the caller is, what they want, what has been done, and what is still open."
SUMMARY_TIMEOUT_S = 30
SUMMARY_SHARE = 0.8
"""The share of a transfer's wait that the summary may take. The rest is for the POST."""


class PayloadWriter:
    """Writes a webhook's body from the stored log, with a model's summary if that is wanted."""

    def __init__(
        self, settings: Webhooks, store: Store, registry: Registry, catalog: Catalog
    ) -> None:
        self._settings, self._calls, self._analyses = settings, store.calls, store.analyses
        self._registry, self._catalog = registry, catalog

    async def write(self, delivery: Delivery) -> str | None:
        """The body, or None if nothing is to be sent. Raises `NotFound` if the call is deleted."""
        entries = (await self._calls.entries(delivery.call_id))[: delivery.seq]
        call = await self._calls.get(delivery.call_id)
        state = replay(entries)
        urgent = isinstance(entries[-1].fact, log.TransferBegan)
        if urgent and call.kind != "phone":  # Only a phone call can be transferred.
            return None
        timeline = TimelineBuilder(entries)
        timeout = self._settings.transfer_wait_s * SUMMARY_SHARE if urgent else SUMMARY_TIMEOUT_S
        rows = [] if urgent else await self._analyses.of(call.id)
        analysis = shown_result([row for row in rows if row.seq == delivery.seq])
        summary = analysis.summary if analysis else None
        if self._settings.summary and not summary:
            try:
                async with asyncio.timeout(timeout):
                    summary = await self._summarize(call, for_summary(state, timeline.events))
            except (SegueError, TimeoutError) as error:
                cause = str(error) or "too slow"
                logger.warning("Webhook %s has no summary: %s", delivery.id, cause)
        body = report(call, entries[-1], state, timeline.stays, summary)
        if body["type"] == "call.ended":
            body["data"]["transcript"] = transcript_of(state, timeline.events)
            body["data"]["analysis"] = analysis.model_dump() if analysis else None
        return dumps(body)

    async def _summarize(self, call: CallRow, state: CallState) -> str | None:
        """A summary by the last stage's model, or None if no words of the caller's are stored."""
        items = state.history.values()
        if not any(isinstance(item, Turn) and item.role == "user" and item.text for item in items):
            return None
        at = state.position
        directory = CallDirectory(self._registry, CallSetup.model_validate(call.booking))
        agent = (await directory.resolve(at.origin, at.version or None)).agent
        async with aclosing(self._catalog.for_call(lambda *_: None)) as providers:
            active = ActiveStage(at, agent, await providers.prepare(agent, at.stage, speech=False))
            async with aclosing(providers.generate(summary_view(state, active, COVER))) as chunks:
                words = [each async for each in chunks if isinstance(each, str)]
        return "".join(words).strip() or None


def report(
    call: CallRow, last: log.Entry, state: CallState, stays: Sequence[Stay], summary: str | None
) -> dict[str, Any]:
    """The body for the entry `last`, which is a transfer or the call's end."""
    data = {
        "call_id": call.id,
        "kind": call.kind,
        "contact_key": call.contact,
        "metadata": call.labels,
        "duration_ms": last.at_ms,
        "summary": summary,
        "stage_path": [stay.model_dump(include={"agent", "version", "stage"}) for stay in stays],
        "userdata": state.userdata,
        "collected": values_held(state),
        "collections": [each.model_dump() for each in collections_of(stays)],
    }
    if isinstance(last.fact, log.TransferBegan):
        kind, details = "call.transferring", {"to": last.fact.to}
    else:
        kind, details = "call.ended", {"reason": state.ended or ""}
    at = call.started_at + timedelta(milliseconds=last.at_ms)
    return {"type": kind, "timestamp": at.isoformat(), "data": data | details}
