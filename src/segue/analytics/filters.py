"""Conditions that select calls. The funnel and the list of calls share them."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlencode

from pydantic import AfterValidator, ConfigDict, Field, model_validator
from sqlalchemy import ColumnElement, Table, and_, or_, select

from segue.analytics.field_marks import FieldMark
from segue.analytics.outcome import Outcome
from segue.analytics.results import comparable
from segue.analytics.summary_rows import searchable
from segue.analytics.timeline_events import Shown
from segue.store.summary_tables import marks, results, summaries, visits, wordings
from segue.store.tables import MAX_NUMBER, calls

MAX_TERMS = 16
_QUOTES = str.maketrans(dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‘‚", "'"))
# Single quotes make a phrase only from the start of a word to the end of one, unlike apostrophes.
_TERM = re.compile(r""""([^"]+)"|(?<!\S)'(\S.*?)'(?!\S)|([^\s"]+)""")
_RESULT = re.compile(r"(status|outcome|fields\.[^:]+)(:|$)")
_END_OF_AN_ID = re.compile("[0-9a-f]{8,}")

CellName = Literal[
    "reached",
    "completed",
    "moved_on",
    "finished",
    "dropped",
    "failed",
    "live",
    "edge",
    "aborted_handoff",
    "failed_tool",
    "loop",
    FieldMark,
]
Condition = ColumnElement[bool]

STAGE_OUTCOMES: dict[CellName, tuple[str, ...]] = {
    "completed": ("moved_on", "completed"),
    "moved_on": ("moved_on",),
    "finished": ("completed",),
    "dropped": ("dropped",),
    "failed": ("failed",),
    "live": ("live",),
}
MARKS: tuple[CellName, ...] = (
    "edge",
    "aborted_handoff",
    "failed_tool",
    "loop",
    *get_args(FieldMark),
)


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("should be between the years 1970 and 9998")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _names_a_result(text: str) -> str:
    if not _RESULT.match(text):
        raise ValueError("should start with status, outcome or fields.NAME")
    return text


Moment = Annotated[datetime, AfterValidator(_in_utc)]
Name = Annotated[str, Field(max_length=2000)]


class Cohort(Shown):
    model_config = ConfigDict(extra="forbid")

    agent: Name | None = None
    """The name or id of the agent that answered."""
    version: int | None = Field(None, ge=0, le=MAX_NUMBER)
    """Its version then. 0 is a draft, an override or an inline agent."""
    start: Moment | None = None
    """Calls that began at this time or later. UTC unless it says otherwise."""
    end: Moment | None = None
    """Calls that began before this time."""

    def on(self, table: Table) -> list[Condition]:
        """`agent` must have been resolved to its key."""
        columns = table.c
        wanted = (
            None if self.agent is None else columns.opener == self.agent,
            None if self.version is None else columns.version == self.version,
            None if self.start is None else columns.started_at >= self.start,
            None if self.end is None else columns.started_at < self.end,
        )
        return [each for each in wanted if each is not None]

    def query(self, **more: Any) -> str:
        values = self.model_dump(mode="json", exclude_none=True) | more
        return urlencode(values, errors="backslashreplace")


class Filter(Cohort):
    q: str | None = Field(None, max_length=500)
    """Words that must all be in the transcript or analysis. "Quotes" make a phrase. Or an id."""
    outcome: Outcome | None = None
    end_reason: Name | None = None
    contact_key: Name | None = None
    stage: Name | None = None
    """A stage's name, or its id in the funnel."""
    cell: CellName | None = None
    """What happened in `stage`, or in any stage without one. `reached` by default."""
    name: Name | None = None
    """Narrows `cell` to a tool, route or field, or the id of an edge's or a loop's other stage."""
    result: Annotated[Name, AfterValidator(_names_a_result)] | None = None
    """In the analysis: `outcome:success`, `fields.job:repair`, or `fields.job` for any value."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.name is not None and self.cell not in MARKS:
            raise ValueError(f"name goes only with a cell of {', '.join(MARKS)}")
        if len(self.terms) > MAX_TERMS:
            raise ValueError(f"q can hold {MAX_TERMS} words or phrases at most")
        return self

    @property
    def terms(self) -> list[str]:
        found = _TERM.findall(searchable(self.q or "").translate(_QUOTES))
        return list(dict.fromkeys("".join(each) for each in found))

    def conditions(self) -> list[Condition]:
        """The filter as conditions on the `summaries` table."""
        wanted, id = self.on(summaries), summaries.c.call_id
        if self.outcome:
            wanted.append(summaries.c.outcome == self.outcome)
        if self.end_reason is not None:
            wanted.append(summaries.c.end_reason == self.end_reason)
        if self.contact_key is not None:
            wanted.append(id.in_(select(calls.c.id).filter_by(contact=self.contact_key)))
        if self.stage is not None or self.cell:
            table = marks if self.cell in MARKS else visits
            wanted.append(id.in_(select(table.c.call_id).where(*self._in_cell(table))))
        if self.result is not None:
            name, colon, value = self.result.partition(":")
            found = select(results.c.call_id).filter_by(name=name).where(*self.on(results))
            wanted.append(id.in_(found.filter_by(value=comparable(value)) if colon else found))
        if terms := self.terms:
            said = (wordings.c.words.contains(term, autoescape=True) for term in terms)
            call, whole = wordings.c.call_id, (self.q or "").strip()
            named = call.endswith(whole) if _END_OF_AN_ID.fullmatch(whole) else call == whole
            wanted.append(id.in_(select(call).where(and_(*said) | named)))
        return wanted

    def _in_cell(self, table: Table) -> list[Condition]:
        wanted = self.on(table)
        if self.stage is not None:
            wanted.append(or_(table.c.node == self.stage, table.c.stage == self.stage))
        if self.cell in MARKS:
            wanted.append(table.c.kind == self.cell)
        elif self.cell in STAGE_OUTCOMES:
            wanted.append(table.c.outcome.in_(STAGE_OUTCOMES[self.cell]))
        if self.name is not None:
            wanted.append(table.c.name == self.name)
        return wanted
