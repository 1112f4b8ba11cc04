"""A call's analysis as it is shown, and as the rows that lists and funnels read."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import Field, TypeAdapter

from segue.agent.fields import Value
from segue.agent.templates import as_text
from segue.analytics.timeline_events import Shown
from segue.call.meter import Use
from segue.store.analyses import AnalysisRow

MAX_VALUE = 200
"""How much of a value a filter compares."""
USES = TypeAdapter(list[Use])


class AnalysisResult(Shown):
    status: Literal["pending", "completed", "failed", "skipped"] = "pending"
    summary: str | None = None
    outcome: Literal["success", "failure", "unknown"] | None = None
    """The answer to the agent's `success` question."""
    outcome_rationale: str | None = None
    fields: dict[str, Value | None] = Field(default_factory=dict)
    """Null where the call does not say."""
    skip_reason: str | None = None
    error: str | None = None
    """Why the last attempt failed."""


class StoredResult(AnalysisResult):
    choices: list[str] = Field(default_factory=list)
    """The fields whose text is one of a few options, so that a funnel counts each."""

    def shown(self) -> AnalysisResult:
        return AnalysisResult.model_validate(self.model_dump())


def latest(rows: Sequence[AnalysisRow]) -> StoredResult | None:
    return StoredResult.model_validate(rows[-1].result) if rows else None


def shown_result(rows: Sequence[AnalysisRow]) -> AnalysisResult | None:
    result = latest(rows)
    return result.shown() if result else None


def texts_of(result: AnalysisResult) -> Iterator[str]:
    """What a search reads."""
    values = (result.summary, *result.fields.values())
    return (value for value in values if isinstance(value, str))


def comparable(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return as_text(int(value) if whole else value)[:MAX_VALUE].casefold()


def result_rows(result: StoredResult) -> Iterator[dict[str, Any]]:
    """One for each value, named by its path in the result."""
    values = {"status": result.status, "outcome": result.outcome}
    counted = {*values, *(f"fields.{name}" for name in result.choices)}
    for name, value in (values | {f"fields.{n}": v for n, v in result.fields.items()}).items():
        if value is not None:
            is_choice = name in counted or isinstance(value, bool)
            yield {
                "name": name,
                "value": comparable(value),
                "choice": as_text(value) if is_choice else None,
                "number": None if is_choice or isinstance(value, str) else value,
            }
