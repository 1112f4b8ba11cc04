"""Where a set of calls went, and where they stopped."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, func, select

from segue.agent.model import Agent, Stage
from segue.analytics.bill import Bill, bill_for
from segue.analytics.call_agents import node_id, split_node
from segue.analytics.filters import STAGE_OUTCOMES, Cohort
from segue.analytics.hidden_handoffs import Handoffs
from segue.analytics.timeline_events import Shown, Tokens
from segue.analytics.usage import Amounts, UseKey
from segue.call.log import READ_BACK
from segue.settings import Settings
from segue.store.summary_tables import (
    HANDOFF_COUNTS,
    UNITS,
    USE_KEYS,
    marks,
    results,
    summaries,
    uses,
    visits,
)

_TROUBLES = ("aborted_handoff", "failed_tool", "loop")
_FIELD_COUNTS = ("asked", "answered", "reasked", "gave_up")
_SUMMED = (
    "turns",
    *_TROUBLES,
    *HANDOFF_COUNTS,
    *(f"{kind}_tokens" for kind in Tokens.model_fields),
)


class Cell(Shown):
    calls: int
    query: str
    """`/v1/analytics/calls?` and this lists exactly those calls."""


class Tally(Cell):
    times: int
    """How often it happened in them."""


class NamedTally(Tally):
    name: str
    """The route, the tool, or the id of a loop's other stage."""


class Trouble(Tally):
    each: list[NamedTally]


class Edge(Tally):
    source: str
    target: str


class Waits(Shown):
    count: int
    p50_ms: int | None
    p95_ms: int | None


class FunnelField(Shown):
    name: str
    """A field's name, or `(read-back)`."""
    asked: Cell
    answered: Cell
    """It got a value, asked for or not. For the read-back, the caller said yes."""
    reasked: Cell
    """It was asked more than once in one stay."""
    gave_up: Cell
    """The caller left while it was the open question, or its attempts ran out."""


class FunnelStage(Shown):
    """`reached` is `completed + dropped + failed + live`; `completed` is `moved_on + finished`."""

    id: str
    agent_id: str
    agent: str
    stage: str
    reached: Cell
    completed: Cell
    moved_on: Cell
    finished: Cell
    dropped: Cell
    failed: Cell
    live: Cell
    aborted_handoffs: Trouble
    failed_tools: Trouble
    loops: Trouble
    """The call left this stage and came straight back."""
    fields: list[FunnelField]
    gave_up_at: str | None
    """The field at which most callers gave up, if any did."""
    turns: int
    waits: Waits
    tokens: Tokens


class FunnelResult(Cell):
    """The calls whose analysis has this value."""

    name: str
    """`status`, `outcome` or `fields.NAME`."""
    values: dict[str, Cell]
    """For those two, a choice and a yes or no. The commonest comes first."""
    mean: float | None
    """For a number."""


class Funnel(Shown):
    calls: Cell
    completed: Cell
    dropped: Cell
    failed: Cell
    live: Cell
    end_reasons: dict[str, Cell]
    stages: list[FunnelStage]
    """The agent's own in their order, reached or not, and then any others by reach."""
    edges: list[Edge]
    results: list[FunnelResult]
    bill: Bill
    handoffs: Handoffs
    pending: int = 0
    """Calls that are not counted yet, as just after an upgrade."""


def count(db: Connection, cohort: Cohort, agent: Agent | None, settings: Settings) -> Funnel:
    """`agent` is the definition that the cohort names, if there is one."""
    ends = summaries.c.outcome, summaries.c.end_reason
    outcomes, reasons = Counter[str](), Counter[str]()
    totals = select(*ends, func.count()).where(*cohort.on(summaries)).group_by(*ends)
    for outcome, reason, calls in db.execute(totals):
        outcomes[outcome] += calls
        if reason is not None:
            reasons[reason] += calls

    named, rows = _marks(db, cohort), _visits(db, cohort)
    key = cohort.agent or ""
    own = {node_id(key, name): agent for name in agent.stage_names} if agent else {}
    others = sorted(rows.keys() - own, key=lambda node: (-rows[node]["reached"], node))
    return Funnel(
        calls=Cell(calls=outcomes.total(), query=cohort.query()),
        **{
            name: Cell(calls=outcomes[name], query=cohort.query(outcome=name))
            for name in ("completed", "dropped", "failed", "live")
        },
        end_reasons={
            reason: Cell(calls=calls, query=cohort.query(end_reason=reason))
            for reason, calls in reasons.most_common()
        },
        stages=[
            _stage(cohort, node, own.get(node), rows.get(node) or defaultdict(int), named)
            for node in (*own, *others)
        ],
        edges=[
            Edge(source=node, target=each.name, **each.model_dump(exclude={"name"}))
            for node in (*own, *others)
            for each in named[node, "edge"]
        ],
        results=_results(db, cohort),
        bill=bill_for(_uses(db, cohort), settings, outcomes.total()),
        handoffs=Handoffs.of(*(sum(row[name] for row in rows.values()) for name in HANDOFF_COUNTS)),
    )


def _results(db: Connection, cohort: Cohort) -> list[FunnelResult]:
    keys = results.c.name, results.c.choice
    query = select(*keys, func.count(), func.avg(results.c.number)).where(*cohort.on(results))
    found: dict[str, FunnelResult] = {}
    for name, choice, calls, mean in sorted(db.execute(query.group_by(*keys)), key=lambda r: -r[2]):
        empty = FunnelResult(
            name=name, calls=0, query=cohort.query(result=name), values={}, mean=None
        )
        result = found.setdefault(name, empty)
        result.calls += calls
        if choice is None:
            result.mean = mean
        else:
            result.values[choice] = Cell(calls=calls, query=cohort.query(result=f"{name}:{choice}"))
    return sorted(found.values(), key=lambda each: (each.name.startswith("fields."), each.name))


def _uses(db: Connection, cohort: Cohort) -> Amounts:
    # With `opener` first, the groups are in the index's order even for a funnel of every agent.
    keys = [uses.c[name] for name in USE_KEYS]
    query = select(*keys, *(func.sum(uses.c[unit]) for unit in UNITS)).where(*cohort.on(uses))
    amounts: Amounts = defaultdict(Counter)
    for row in db.execute(query.group_by(uses.c.opener, *keys)):
        sums = zip(UNITS, row[len(keys) :], strict=True)
        amounts[UseKey(*row[: len(keys)])].update({unit: int(sum) for unit, sum in sums if sum})
    return amounts


def _visits(db: Connection, cohort: Cohort) -> dict[str, Mapping[Any, Any]]:
    row, calls = visits.c, func.count()
    query = select(
        row.node,
        func.max(row.agent).label("agent"),
        calls.label("reached"),
        *(calls.filter(row.outcome.in_(ends)).label(name) for name, ends in STAGE_OUTCOMES.items()),
        *(calls.filter(row[name] > 0).label(f"{name}_calls") for name in _TROUBLES),
        *(func.sum(row[name]).label(name) for name in _SUMMED),
        func.aggregate_strings(row.waits, ",").label("waits"),
    )
    found = db.execute(query.where(*cohort.on(visits)).group_by(row.node))
    return {each["node"]: each for each in found.mappings()}


def _marks(db: Connection, cohort: Cohort) -> dict[tuple[str, str], list[NamedTally]]:
    keys = marks.c.node, marks.c.kind, marks.c.name
    query = select(*keys, func.count(), func.sum(marks.c.times)).where(*cohort.on(marks))
    named = defaultdict(list)
    found = db.execute(query.group_by(*keys))
    for node, kind, name, calls, times in sorted(found, key=lambda row: (-row[3], row[2])):
        link = cohort.query(stage=node, cell=kind, name=name)
        named[node, kind].append(NamedTally(name=name, calls=calls, times=times, query=link))
    return named


def _stage(
    cohort: Cohort,
    node: str,
    agent: Agent | None,
    row: Mapping[Any, Any],
    named: Mapping[tuple[str, str], Sequence[NamedTally]],
) -> FunnelStage:
    fields: dict[str, Any] = {
        name: Cell(calls=row[name], query=cohort.query(stage=node, cell=name))
        for name in ("reached", *STAGE_OUTCOMES)
    }
    for name in _TROUBLES:
        fields[f"{name}s"] = Trouble(
            calls=row[f"{name}_calls"],
            times=row[name],
            query=cohort.query(stage=node, cell=name),
            each=list(named[node, name]),
        )
    key, stage = split_node(node)
    asked = _fields(cohort, node, agent.stages.get(stage) if agent else None, named)
    worst = max(asked, key=lambda field: field.gave_up.calls, default=None)
    return FunnelStage(
        id=node,
        agent_id=key,
        agent=agent.name if agent else row["agent"],
        stage=stage,
        fields=asked,
        gave_up_at=worst.name if worst and worst.gave_up.calls else None,
        turns=row["turns"],
        waits=_waits(row["waits"] or ""),
        tokens=Tokens(**{kind: row[f"{kind}_tokens"] for kind in Tokens.model_fields}),
        **fields,
    )


def _fields(
    cohort: Cohort,
    node: str,
    stage: Stage | None,
    named: Mapping[tuple[str, str], Sequence[NamedTally]],
) -> list[FunnelField]:
    """The stage's own in their order, then any others that calls met, and the read-back last."""
    calls = {
        (kind, each.name): each.calls
        for kind in _FIELD_COUNTS
        for each in named[node, f"field_{kind}"]
    }
    own = [*stage.collect, *[READ_BACK] * bool(stage.confirm)] if stage else []
    names = dict.fromkeys([*own, *(name for _, name in calls)])

    def cell(kind: str, name: str) -> Cell:
        link = cohort.query(stage=node, cell=f"field_{kind}", name=name)
        return Cell(calls=calls.get((kind, name), 0), query=link)

    return [
        FunnelField(name=name, **{kind: cell(kind, name) for kind in _FIELD_COUNTS})
        for name in sorted(names, key=lambda name: name == READ_BACK)
    ]


def _waits(text: str) -> Waits:
    if not text:
        return Waits(count=0, p50_ms=None, p95_ms=None)
    waits = np.fromstring(text, np.int64, sep=",")
    p50, p95 = np.percentile(waits, (50, 95), method="inverted_cdf")
    return Waits(count=len(waits), p50_ms=int(p50), p95_ms=int(p95))
