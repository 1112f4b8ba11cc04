"""Named weekly hours with holidays, read on the wall clock of the agent's time zone."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from segue.agent.schema import Schema

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
HORIZON_DAYS = 400
"""How far ahead the next opening or closing is looked for."""
READABLE = ("open", "closed", "holiday", "opens_at", "closes_at")

_SPAN = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9]) *[-\u2013] *([0-9]{1,2}):([0-5][0-9])")
_DAY = timedelta(days=1)

Table = tuple[tuple[str, tuple[str, ...]], ...]


def _span(text: str) -> tuple[timedelta, timedelta]:
    """Its start and its end, from the midnight before it starts."""
    if found := _SPAN.fullmatch(text.strip()):
        start, end = (timedelta(hours=int(found[n]), minutes=int(found[n + 1])) for n in (1, 3))
        if start == end:
            raise ValueError(f"'{text}' ends as it starts; a whole day is 00:00-24:00")
        if end <= _DAY:
            return start, end if end > start else end + _DAY
    raise ValueError(f"'{text[:40]}' should be a span on the 24-hour clock, such as 08:00-17:30")


def _weekdays(text: str) -> set[int]:
    numbers = {name[:size]: n for n, name in enumerate(DAYS) for size in (3, None)}
    found: set[int] = set()
    for part in text.lower().split(","):
        ends = [numbers.get(each.strip(), -1) for each in re.split("[-\u2013]", part)]
        if -1 in ends or len(ends) > 2:
            raise ValueError(f"'{text[:40]}' should name days, as in mon, mon-fri or 'sat, sun'")
        found.update((ends[0] + n) % 7 for n in range((ends[-1] - ends[0]) % 7 + 1))
    return found


def _as_spans(value: Any) -> Any:
    if value is None or value == "closed":
        return ()
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _valid_spans(spans: tuple[str, ...]) -> tuple[str, ...]:
    for each in spans:
        _span(each)
    return spans


Spans = Annotated[
    tuple[str, ...], Field(max_length=24), BeforeValidator(_as_spans), AfterValidator(_valid_spans)
]


def _valid_week(weekly: dict[str, Spans]) -> dict[str, Spans]:
    seen: set[int] = set()
    for days in map(_weekdays, weekly):
        if twice := seen & days:
            raise ValueError(f"names {DAYS[min(twice)].title()} twice")
        seen |= days
    return weekly


def _as_holidays(value: Any) -> Any:
    return dict.fromkeys(map(str, value), ()) if isinstance(value, list | tuple) else value


def _valid_holidays(holidays: dict[str, Spans]) -> dict[str, Spans]:
    for day in holidays:
        full = f"2000-{day}" if len(day) == len("12-25") else day  # A leap year, for 02-29.
        try:
            if date.fromisoformat(full).isoformat() != full:
                raise ValueError
        except ValueError:
            message = f"'{day[:40]}' should be a date such as 2027-04-02, or 12-25 for every year"
            raise ValueError(message) from None
    return holidays


@dataclass(frozen=True, slots=True)
class Status:
    open: bool
    holiday: bool
    opens_at: datetime | None
    """The next opening. While it is open, that is the one after it has closed."""
    closes_at: datetime | None


class Hours(Schema):
    """A span that ends before it starts runs past midnight, and belongs to the day of its start."""

    weekly: Annotated[dict[str, Spans], AfterValidator(_valid_week)] = Field(default_factory=dict)
    holidays: Annotated[
        dict[str, Spans],
        Field(max_length=1000),
        BeforeValidator(_as_holidays),
        AfterValidator(_valid_holidays),
    ] = Field(default_factory=dict)
    """Each replaces the weekly spans of its day. In a list, each is closed."""

    def at(self, moment: datetime, timezone: str | None) -> Status:
        """A moment with no offset is taken to be on the zone's clock."""
        zone = ZoneInfo(timezone or "UTC")
        local = moment.astimezone(zone) if moment.tzinfo else moment
        wall = local.replace(tzinfo=None, second=0, microsecond=0)
        tables = tuple(self.weekly.items()), tuple(self.holidays.items())
        return _status(*tables, wall, wall.fold, zone)


def hours_scope(
    hours: Mapping[str, Hours], timezone: str | None, started: str, elapsed_ms: float = 0
) -> dict[str, dict[str, Any]]:
    """The `hours` root, `elapsed_ms` after the ISO time `started`."""
    if not (hours and started):
        return {}
    start = datetime.fromisoformat(started)
    start = start.replace(tzinfo=start.tzinfo or ZoneInfo(timezone or "UTC"))
    moment = start.astimezone(UTC) + timedelta(milliseconds=elapsed_ms)
    return {name: _readable(each.at(moment, timezone)) for name, each in hours.items()}


def _readable(status: Status) -> dict[str, Any]:
    return {
        "open": status.open,
        "closed": not status.open,
        "holiday": status.holiday,
        "opens_at": status.opens_at and status.opens_at.isoformat(timespec="minutes"),
        "closes_at": status.closes_at and status.closes_at.isoformat(timespec="minutes"),
    }


@lru_cache(maxsize=256)  # Every guard and template of a turn asks about the same minute.
def _status(weekly: Table, holidays: Table, wall: datetime, fold: int, zone: ZoneInfo) -> Status:
    week = {day: spans for days, spans in weekly for day in _weekdays(days)}
    special, today = dict(holidays), wall.date()
    horizon = wall + HORIZON_DAYS * _DAY
    ahead = (span for span in _periods(week, special, today - _DAY) if span[1] > wall)
    opens, closes = next(ahead, (None, None))
    if is_open := opens is not None and opens <= wall:
        opens, _ = next(ahead, (None, None))
    opens_at, closes_at = (
        _instant(each.replace(fold=fold), zone) if each and each < horizon else None
        for each in (opens, closes)
    )
    return Status(is_open, _holiday(special, today) is not None, opens_at, closes_at)


def _holiday(holidays: Mapping[str, tuple[str, ...]], day: date) -> tuple[str, ...] | None:
    return holidays.get(day.isoformat(), holidays.get(f"{day:%m-%d}"))


def _periods(
    week: Mapping[int, tuple[str, ...]], holidays: Mapping[str, tuple[str, ...]], first: date
) -> Iterator[tuple[datetime, datetime]]:
    """The open periods in order, with those that touch joined into one."""
    period = None
    for day in (first + n * _DAY for n in range(HORIZON_DAYS + 3)):
        spans, midnight = _holiday(holidays, day), datetime.combine(day, time())
        for start, end in sorted(
            map(_span, week.get(day.weekday(), ()) if spans is None else spans)
        ):
            if period and midnight + start <= period[1]:
                period = period[0], max(period[1], midnight + end)
                continue
            if period:
                yield period
            period = midnight + start, midnight + end
    if period:
        yield period


def _instant(wall: datetime, zone: ZoneInfo) -> datetime:
    """A time that a change of clocks skips comes when the clocks change."""
    while (
        real := wall.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)
    ).time() != wall.time():
        wall += timedelta(minutes=1)
    return real
