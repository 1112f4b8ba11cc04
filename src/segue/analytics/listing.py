"""The list of calls."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, Select, func, select, tuple_

from segue.analytics.call_agents import split_node
from segue.analytics.filters import Filter
from segue.analytics.outcome import Outcome
from segue.analytics.timeline_events import Shown
from segue.store.calls import Kind
from segue.store.summary_tables import summaries
from segue.store.tables import calls

_FROM_THE_CALL = ("id", "kind", "channel", "agent", "agent_id", "contact", "recorded", "ended_at")


class PathStep(Shown):
    id: str
    """The stage's id in the funnel."""
    agent: str
    stage: str


class CallLine(Shown):
    id: str
    type: Kind
    channel: str
    agent: str
    """The agent that answered, by the name that it had then."""
    agent_id: str | None
    version: int
    contact_key: str | None
    started_at: datetime
    ended_at: datetime | None
    duration_ms: int
    """Up to the last entry of its log."""
    outcome: Outcome
    end_reason: str | None
    path: list[PathStep]
    turns: int
    """The caller's."""
    tokens: int
    """Input, output and wasted."""
    recorded: bool


class Match(Shown):
    before: str
    words: str
    after: str


class CallList(Shown):
    items: list[CallLine]
    total: int
    has_more: bool
    limit: int
    offset: int
    pending: int = 0
    """Calls that are not counted yet, as just after an upgrade."""
    matches: dict[str, Match] = Field(default_factory=dict)
    """By call id, the first place where a transcript has one of the words of `q`."""


def line_of(row: Mapping[Any, Any]) -> CallLine:
    """`row` has the columns of a call and of its summary."""
    path = [PathStep(id=id, agent=agent, stage=split_node(id)[1]) for id, agent in row["path"]]
    renamed = {"type": row["kind"], "contact_key": row["contact"], "path": path}
    return CallLine.model_validate({**row, **renamed})


def page(db: Connection, wanted: Filter, limit: int, offset: int) -> CallList:
    found = _newest_first(wanted)
    lines = _lines(db, found.limit(limit + 1).offset(offset))
    total, more = offset + len(lines), len(lines) > limit
    if more or (offset and not lines):
        count = select(func.count()).select_from(summaries).where(*wanted.conditions())
        total = db.scalar(count) or 0
    return CallList(items=lines[:limit], total=total, has_more=more, limit=limit, offset=offset)


def following(db: Connection, wanted: Filter, last: CallLine | None, limit: int) -> list[CallLine]:
    """The calls after `last`. Unlike an offset, it keeps its place as calls come and go."""
    found = _newest_first(wanted)
    if last:
        key = summaries.c.started_at, summaries.c.call_id
        found = found.where(tuple_(*key) < (last.started_at, last.id))
    return _lines(db, found.limit(limit))


def _newest_first(wanted: Filter) -> Select[*tuple[Any, ...]]:
    found = select(summaries).where(*wanted.conditions())
    return found.order_by(summaries.c.started_at.desc(), summaries.c.call_id.desc())


def _lines(db: Connection, found: Select[*tuple[Any, ...]]) -> list[CallLine]:
    few = found.subquery()
    query = select(few, *(calls.c[name] for name in _FROM_THE_CALL))
    query = query.join_from(few, calls, calls.c.id == few.c.call_id)
    query = query.order_by(few.c.started_at.desc(), few.c.call_id.desc())
    return [line_of(row) for row in db.execute(query).mappings()]
