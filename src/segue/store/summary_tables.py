"""Tables derived from the call logs, in a shape that is quick to search and count."""

from typing import Any, get_args

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, Table

from segue.call.meter import Unit
from segue.store.columns import AnyText, Json, Moment
from segue.store.tables import metadata, optional, part_of, required

HANDOFF_COUNTS = ("hidden_handoffs", "waited_handoffs", "direct_handoffs")
USE_KEYS = ("role", "provider", "model", "wasted", "estimated")
UNITS: tuple[Unit, ...] = get_args(Unit)


def _cohort() -> list[Column[Any]]:
    """What a funnel selects calls by. Each table has its own copy, so that none needs a join."""
    return required(opener=AnyText, version=Integer, started_at=Moment)


def _of_a_call() -> list[Column[Any]]:
    parent = ForeignKey("calls.id", ondelete="CASCADE")
    return [Column("call_id", AnyText, parent, nullable=False), *_cohort()]


def _per_stage(name: str, grouped: tuple[str, ...], *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        *_of_a_call(),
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
    *(Column(name, BigInteger, nullable=False, server_default="0") for name in HANDOFF_COUNTS),
)
"""A row for each stage that a call reached, however often. `waits` is comma-separated ms."""

marks = _per_stage(
    "marks", ("kind", "name", "times"), *required(kind=AnyText, name=AnyText, times=Integer)
)
"""A row for each edge, aborted route, failed tool, loop and field event of a call's stage."""

uses = Table(
    "uses",
    metadata,
    *_of_a_call(),
    *required(role=AnyText, provider=AnyText, model=AnyText, wasted=Boolean, estimated=Boolean),
    *optional(**dict.fromkeys(UNITS, BigInteger)),
    Index("uses_call", "call_id"),
    # It holds the amounts too, so that a funnel reads only the index.
    Index("uses_funnel", "opener", *USE_KEYS, "version", "started_at", *UNITS),
)
"""What a call used of each model. It holds no prices, so a change of price needs no rebuild."""

results = Table(
    "results",
    metadata,
    *_of_a_call(),
    *required(name=AnyText, value=AnyText),
    *optional(choice=AnyText, number=Double),
    Index("results_call", "call_id"),
    Index("results_funnel", "opener", "name", "choice", "version", "started_at"),
)
"""Each value of a call's analysis. A filter reads `value`, and a funnel the other two."""

DERIVED = (summaries, wordings, visits, marks, uses, results)
