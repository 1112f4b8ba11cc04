"""The values that have an order: numbers, times of day, dates, and dates with a time."""

import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from segue.agent.templates import as_text

MAX_MOMENT_CHARACTERS = 40

Moment = time | date | datetime

_TIME = re.compile(r"([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2}))?)? ?(?:([AP])\.?M\.?)?")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ].+)?")
# The wording of `system_vars.date`.
_WORDED_DATE = re.compile(r"(?:[A-Z]+,? )?([0-9]{1,2} [A-Z]+ [0-9]{4})")


def comparable(left: Any, right: Any) -> tuple[Any, Any] | None:
    """Both values on one scale, or None if they share none."""
    numbers = number(left), number(right)
    return moments(left, right) if None in numbers else numbers


def moments(left: Any, right: Any) -> tuple[Moment, Moment] | None:
    """Both as times, as dates or as instants. Only what both of them state is kept."""
    one, other = moment(left), moment(right)
    if one is None or other is None:
        return None
    if isinstance(one, datetime) and isinstance(other, datetime):
        if one.tzinfo and other.tzinfo:
            return one, other
        # A time with no offset is on the same clock as the one it is compared with.
        return one.replace(tzinfo=None), other.replace(tzinfo=None)
    one, other = _narrowed(one, other), _narrowed(other, one)
    return (one, other) if type(one) is type(other) else None


def number(value: Any) -> Decimal | None:
    try:
        found = Decimal(as_text(value))
    except ArithmeticError:
        return None
    return found if found.is_finite() else None


def moment(value: Any) -> Moment | None:
    if not isinstance(value, str) or len(value) > MAX_MOMENT_CHARACTERS:
        return None
    text = value.strip().upper()
    try:
        if iso := _ISO_DATE.fullmatch(text):
            return datetime.fromisoformat(text) if iso[1] else date.fromisoformat(text)
        if worded := _WORDED_DATE.fullmatch(text):
            return datetime.strptime(worded[1], "%d %B %Y").date()
        return _time(text)
    except ValueError:
        return None


def _time(text: str) -> time | None:
    if text == "24:00":
        return time.max
    found = _TIME.fullmatch(text)
    if not found or not (found[2] or found[4]):
        return None
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if found[4]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (found[4] == "P")
    return time(hour, minute, second)


def _narrowed(value: Moment, like: Moment) -> Moment:
    if not isinstance(value, datetime):
        return value
    return value.time() if isinstance(like, time) else value.date()
