"""Turns the parts of a date that were said into a day of the calendar."""

from calendar import Calendar
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from segue.agent.fields import TODAY, CollectedField, Value
from segue.fields.mention import Outcome, Refused


@dataclass(frozen=True, slots=True)
class Parts:
    day: int | None = None
    month: int | None = None
    year: int | None = None
    """Under 100 if the century was not said."""
    weekday: int | None = None
    shift: int = 0
    """Days to add, as in "two days before the 20th"."""

    @classmethod
    def of(cls, day: date) -> "Parts":
        return cls(day.day, day.month, day.year)


def settle(
    parts: Parts, today: date, past: bool, field: CollectedField, held: Value | None
) -> Outcome:
    """The nearest day that fits the parts and the bounds. `past` prefers days gone by."""
    low, high = _bound(field.min, today) or date.min, _bound(field.max, today) or date.max
    past = past or high <= today
    anchor = min(max(today, low), high)
    days = sorted(
        _candidates(parts, anchor, strictly=anchor == today),
        key=lambda day: (day > anchor if past else day < anchor, abs(day - anchor)),
    )
    if held is not None:
        days = [*_amended(replace(parts, shift=0), str(held), today, past), *days]
    try:
        days = [day + timedelta(parts.shift) for day in days]
    except OverflowError:
        return Refused()
    if not days:
        return Refused()
    if fitting := [day for day in days if low <= day <= high]:
        return fitting[0].isoformat()
    return Refused("below_min" if days[0] < low else "above_max")


def nth_weekday(n: int, weekday: int, month: int, today: date) -> Parts:
    """The next day that is, say, the first Monday in April. The last in a month has `n` of -1."""
    for year in (today.year, today.year + 1):
        days = [week[weekday] for week in Calendar().monthdayscalendar(year, month)]
        days = [day for day in days if day]
        day = days[n - (n > 0)]
        if date(year, month, day) >= today:
            break
    return Parts(day, month, year)


def _bound(written: object, today: date) -> date | None:
    if written is None:
        return None
    return today if written == TODAY else date.fromisoformat(str(written))


def _amended(parts: Parts, held: str, today: date, past: bool) -> Iterator[date]:
    """A correction keeps whatever it does not mention, unless that lands in the past."""
    with suppress(ValueError, OverflowError):
        old = date.fromisoformat(held)
        if parts == Parts(weekday=parts.weekday) and parts.weekday is not None:
            new = old + timedelta(parts.weekday - old.weekday())
        elif (parts.year is not None and parts.year < 100) or (
            parts.month and parts.day and not past
        ):
            return
        else:
            new = date(parts.year or old.year, parts.month or old.month, parts.day or old.day)
        if (past or new > today or new == old) and parts.weekday in (None, new.weekday()):
            yield new


def _candidates(parts: Parts, anchor: date, strictly: bool) -> Iterator[date]:
    if parts.day is None:
        if parts.weekday is not None:
            # On a Friday, "Friday" is a week away: people call this one "today".
            steps = (n for n in range(-7, 8) if n or not strictly)
            with suppress(OverflowError):
                days = [anchor + timedelta(n) for n in steps]
                yield from (day for day in days if day.weekday() == parts.weekday)
        return
    for each in _completions(parts, anchor):
        with suppress(ValueError, OverflowError):
            day = date(each.year or 0, each.month or 0, parts.day)
            if parts.weekday in (None, day.weekday()):
                yield day


def _completions(parts: Parts, anchor: date) -> Iterator[Parts]:
    if parts.month is None:
        for step in range(-2, 3):
            year, month = divmod(anchor.year * 12 + anchor.month - 1 + step, 12)
            yield replace(parts, year=year, month=month + 1)
    elif parts.year is None:
        leap = (parts.day, parts.month) == (29, 2)
        steps = range(-4, 5) if leap else (0, 1) if parts.weekday is not None else (-1, 0, 1)
        yield from (replace(parts, year=anchor.year + step) for step in steps)
    elif parts.year < 100:
        century = anchor.year // 100 * 100
        years = (century + step + parts.year for step in (-100, 0, 100))
        yield from (replace(parts, year=year) for year in years if year <= anchor.year + 30)
    else:
        yield parts
