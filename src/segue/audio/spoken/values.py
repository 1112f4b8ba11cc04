"""The kinds of value that a text can hold. An amount is plain digits, perhaps with a point."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True, slots=True)
class Number:
    amount: str
    unit: str | None = None
    """Babel's name for it."""
    scale: str | None = None
    """A word such as "million"."""


@dataclass(frozen=True, slots=True)
class Money:
    amount: str
    currency: str
    """A symbol or an ISO code."""
    scale: str | None = None


@dataclass(frozen=True, slots=True)
class Ordinal:
    number: int


@dataclass(frozen=True, slots=True)
class Year:
    number: int
    decade: bool = False


@dataclass(frozen=True, slots=True)
class Fraction:
    text: str


@dataclass(frozen=True, slots=True)
class Time:
    hour: int
    minute: int
    pm: bool | None = None
    """None if neither half of the day is named."""
    padded: bool = False
    """The hour has a leading zero, so it is on the 24-hour clock."""


@dataclass(frozen=True, slots=True)
class Date:
    year: int | None
    month: int
    day: int
    month_first: bool
    last_day: int | None = None
    """The end of a range within the month."""

    @property
    def weekday(self) -> int:
        """Monday is 0. It means something only if there is a year."""
        return date(self.year or 2000, self.month, self.day).weekday()


@dataclass(frozen=True, slots=True)
class Code:
    """Said one character at a time: a phone number, a reference or a postcode."""

    groups: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Link:
    """An email or web address."""

    text: str


@dataclass(frozen=True, slots=True)
class House:
    """The number in a street address."""

    number: str
    letter: str


@dataclass(frozen=True, slots=True)
class Other:
    """Anything else with a digit, such as "v2.1". It is left for the voice to read."""

    text: str


Value = Number | Money | Ordinal | Year | Fraction | Time | Date | Code | Link | House | Other


@dataclass(frozen=True, slots=True)
class Found:
    start: int
    end: int
    value: Value
