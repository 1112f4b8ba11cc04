"""What a webhook says of a call. All of it comes from the stored log, where nothing is private."""

from collections.abc import Sequence
from contextlib import aclosing
from datetime import timedelta
from typing import Any

from segue.call import log
from segue.call.placement import Placement
from segue.call.state import CallState, Turn
from segue.call.summary import summary_view
from segue.providers.catalog import Catalog
from segue.registry.agents import Registry
from segue.registry.booking import Booking
from segue.registry.directory import CallDirectory
from segue.store.calls import CallRow

COVER = "who the caller is, what they want, what has been done, and what is still open."


def report(
    call: CallRow, entries: Sequence[log.Entry], state: CallState, summary: str | None
) -> dict[str, Any]:
    """The last of `entries` is the news: a transfer or an end."""
    last = entries[-1]
    data = {
        "call_id": call.id,
        "kind": call.kind,
        "contact_key": call.contact,
        "metadata": call.labels,
        "duration_ms": last.at_ms,
        "summary": summary,
        "stage_path": stage_path(entries),
        "userdata": state.userdata,
    }
    if isinstance(last.fact, log.TransferBegan):
        kind, news = "call.transferring", {"to": last.fact.to}
    else:
        kind, news = "call.ended", {"reason": state.ended or ""}
    at = call.started_at + timedelta(milliseconds=last.at_ms)
    return {"type": kind, "timestamp": at.isoformat(), "data": data | news}


def stage_path(entries: Sequence[log.Entry]) -> list[dict[str, Any]]:
    positions = [
        fact.position
        for fact in (entry.fact for entry in entries)
        if isinstance(fact, log.CallStarted | log.HandoffCompleted)
        or (isinstance(fact, log.CallResumed) and fact.afresh)
    ]
    return [{"agent": at.agent, "version": at.version, "stage": at.stage} for at in positions]


async def summarize(
    call: CallRow, state: CallState, registry: Registry, catalog: Catalog
) -> str | None:
    """By the model of the call's last stage. None if the caller said nothing in public."""
    items = state.history.values()
    if not any(isinstance(item, Turn) and item.role == "user" and item.text for item in items):
        return None
    at, directory = state.position, CallDirectory(registry, Booking.model_validate(call.booking))
    agent = (await directory.resolve(at.origin, at.version or None)).agent
    async with aclosing(catalog.for_call(lambda *_: None)) as providers:
        here = Placement(at, agent, await providers.prepare(agent, at.stage, speech=False))
        async with aclosing(providers.generate(summary_view(state, here, COVER))) as chunks:
            return "".join([each async for each in chunks if isinstance(each, str)]).strip() or None
