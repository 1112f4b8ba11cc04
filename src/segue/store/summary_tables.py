"""Tables derived from the call logs, in a shape that is quick to search and count."""

from typing import Any

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, Table

from segue.store.columns import AnyText, Json, Moment
from segue.store.tables import metadata, optional, part_of, required


def _cohort() -> list[Column[Any]]:
    """What a funnel selects calls by. Each table has its own copy, so that none needs a join."""
    return required(opener=AnyText, version=Integer, started_at=Moment)


def _per_stage(name: str, grouped: tuple[str, ...], *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        Column("call_id", AnyText, ForeignKey("calls.id", ondelete="CASCADE"), nullable=False),
        *_cohort(),
        *required(node=AnyText, stage=AnyText),
        *columns,
        Index(f"{name}_call", "call_id"),
        # In the funnel's own order, since sorting the rows would take most of its time.
        Index(f"{name}_funnel", "opener", "node", *grouped, "version", "started_at"),
    )


summaries = Table(
    "summaries",
    metadata,
    part_of("call_id", "calls.id"),
    *_cohort(),
    *required(outcome=AnyText, path=Json),
    *required(duration_ms=BigInteger, turns=BigInteger, tokens=BigInteger),
    *optional(end_reason=AnyText),
    Index("summaries_started", "started_at", "call_id"),
    Index("summaries_opener", "opener", "started_at", "call_id"),
    Index("summaries_funnel", "opener", "outcome", "end_reason", "version", "started_at"),
    Index("summaries_outcome", "outcome"),
)

wordings = Table("wordings", metadata, part_of("call_id", "calls.id"), *required(words=AnyText))
"""Each call's transcript, normalized for searching."""

visits = _per_stage(
    "visits",
    (),
    *required(agent=AnyText, outcome=AnyText, turns=BigInteger),
    *required(aborted_handoff=BigInteger, failed_tool=BigInteger, loop=BigInteger),
    *required(input_tokens=BigInteger, output_tokens=BigInteger),
    *required(cached_tokens=BigInteger, wasted_tokens=BigInteger),
    *optional(waits=AnyText),
)
"""A row for each stage that a call reached, however often. `waits` is comma-separated ms."""

marks = _per_stage(
    "marks", ("kind", "name", "times"), *required(kind=AnyText, name=AnyText, times=Integer)
)
"""A row for each edge, aborted route, failed tool, loop and field event of a call's stage."""

DERIVED = (summaries, wordings, visits, marks)
