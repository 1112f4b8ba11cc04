"""The figures that a text states, and those that it gives grounds for, as comparable keys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from segue.audio.spoken import values
from segue.audio.spoken.digits import in_digits
from segue.audio.spoken.finder import NEVER, any_of, finder_for
from segue.audio.spoken.language import Language
from segue.audio.spoken.values import Found

Key = tuple[str | int, ...]

PHONE_DIGITS = 7

_LIST_NUMBER = re.compile(r"^[\s*_#]*\d{1,2}[.)][*_]*\s")
_SENTENCE_END = re.compile(r"\n|(?<=[a-z]{5}[.!?]) ")
_MAY_HOLD_VALUE = re.compile(r"\d|\.\w|://")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
# A transcript may put any mark between the groups of a number, or the letters of a code.
_DIGIT_RUN = re.compile(r"\d+(?:[ ,.()-]{1,3}\d+)*")
_SPELLED = re.compile(r"\b(?:[A-Za-z]|\d+)(?:[ ,.-]{1,2}(?:[A-Za-z]|\d+)\b)+")
_SPOKEN_EMAIL = re.compile(r"(?<![\w.+-])([\w.+-]{1,64}) \w{2,6} $")


@dataclass(frozen=True, slots=True)
class Claim:
    """One figure in a reply. It is grounded if every key of any one option is."""

    text: str
    options: tuple[tuple[Key, ...], ...]


class Figures:
    """Holds one language's patterns for reading figures."""

    def __init__(self, language: Language) -> None:
        self._language, self._finder, words = language, finder_for(language), language.wording
        self._scales = words.scales if words else {}
        self._days = language.days | language.short_days
        short = any_of(name.capitalize() for name in language.short_days)
        day = rf"\b((?i:{any_of(language.days)})|{short})s?\b"
        through = words.through if words else r"\w{1,4}"
        self._day = re.compile(day)
        self._full_day = re.compile(rf"\b({any_of(language.days)})s?\b", re.IGNORECASE)
        self._day_range = re.compile(rf"{day}(?=\.? ?(?:[-–]|{through}) ?{day})")
        self._day_sets = [
            (re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE), days)
            for pattern, days in (words.day_sets.items() if words else ())
        ]
        self._month = re.compile(rf"\b(?:{any_of(language.months)})\b", re.IGNORECASE)
        self._through = re.compile(rf" ?(?:[-–]|{through}|{words.either if words else NEVER}) ?")
        self._before_hour = re.compile(rf"\b(?i:{words.before_hour if words else NEVER}) $")
        self._after_hour = re.compile(rf"$|[^\w\s-]|\n| (?i:{words.after_hour if words else ''})\b")
        self._counted = re.compile(rf"[ -](?i:{words.counted if words else NEVER})")

    def claims(self, text: str) -> Iterator[Claim]:
        """The figures in a piece of a reply."""
        text = in_digits(_LIST_NUMBER.sub("", text), self._language, lone_one=False)
        found = self._finder.find(text)
        for each, hour in zip(found, self._hours(text, found), strict=True):
            if options := self._options(each, text):
                options += [(key,) for key in hour]
                yield Claim(text[each.start : each.end], tuple(options))
        for match in self._full_day.finditer(text):
            yield Claim(match[0], ((("weekday", self._days.get(match[1].lower(), -1)),),))
        for match in self._month.finditer(text):
            # Where a month is also a word, as "may" is, only a capital in mid-sentence tells.
            if match[0].istitle() and re.search(r"\w $", text[: match.start()]):
                yield Claim(match[0], ((self._month_key(match[0]),),))

    def grounds(self, text: str) -> frozenset[Key]:
        """All that a text in the model's view allows it to say."""
        text = _ESCAPE.sub(lambda match: chr(int(match[1] or "a", 16)), text)
        text = in_digits(text, self._language, lone_one=True)
        keys: set[Key] = {("weekday", day) for day in self._weekdays(text)}
        keys.update(map(self._month_key, self._month.findall(text)))
        # Most sentences hold no value, and the finder is the costly part.
        text = "\n".join(filter(_MAY_HOLD_VALUE.search, _SENTENCE_END.split(text)))
        found = self._finder.find(text)
        keys.update(key for each in found for key in self._given(each, text))
        keys.update(*self._hours(text, found))
        for run in _DIGIT_RUN.findall(text):
            keys.update(_digit_keys(re.sub(r"\D", "", run)))
        keys.update(("code", _squeezed(run)) for run in _SPELLED.findall(text))
        return frozenset(keys)

    def _options(self, found: Found, text: str) -> list[tuple[Key, ...]]:
        match value := found.value:
            case values.Number():
                return [(self._number(value),)]
            case values.Money():
                amount = self._number(value)[1]
                return [(("money", amount, self._currency(value)),), (("bare", amount),)]
            case values.Year():
                return [(("number", str(value.number)),)]
            case values.Ordinal() if self._counted.match(text, found.end):
                return [(("number", str(value.number)),)]
            case values.House():
                return [(("code", _squeezed(value.number + value.letter)),)]
            case values.Time():
                return [(key,) for key in _times(value)]
            case values.Date():
                year: tuple[Key, ...] = (("number", str(value.year)),) if value.year else ()
                days = [value.day, value.last_day or value.day]
                whole = (("date", value.month, day) for day in days)
                # The caller may have given the month in one turn, and "the ninth" in another.
                apart = (("month", value.month), *(("ordinal", day) for day in days))
                return [(*whole, *year), (*apart, *year)]
            case values.Code():
                code = _squeezed("".join(value.groups))
                if code.isdigit() and len(code) >= PHONE_DIGITS:
                    # The country's code may have been added to a number that was given without.
                    most = 3 if value.groups[0][0] == "+" else code[0] == "1"
                    return [(("phone", code[n:].lstrip("0")),) for n in range(most + 1)]
                return [(("code", code),)]
            case values.Link():
                return [(("link", _link(value.text)),)]
            case values.Other() | values.Fraction():
                numbers = re.findall(r"\d+", value.text)
                return [(("code", _squeezed(value.text)),), tuple(("number", n) for n in numbers)]
        return []

    def _given(self, found: Found, text: str) -> Iterator[Key]:
        value, written = found.value, text[found.start : found.end]
        match value:
            case values.Time():
                yield from _times(value)
                return
            case values.Link():
                yield from _link_keys(value.text, text[max(found.start - 80, 0) : found.start])
                return
            case values.Date():
                for day in range(value.day, (value.last_day or value.day) + 1):
                    yield ("date", value.month, day)
                yield ("month", value.month)
                if value.year:
                    yield from (("number", str(value.year)), ("weekday", value.weekday))
                return
            case values.Money():
                number = self._number(value)
                yield from (number, ("money", number[1], self._currency(value)))
            case values.Number():
                number = self._number(value)
                yield number
                if not value.unit:
                    yield ("bare", number[1])
            case values.Ordinal():
                yield from (("number", str(value.number)), ("ordinal", value.number))
            case _:
                for digits in re.findall(r"\d+", written):
                    yield from (("number", digits.lstrip("0")), ("code", digits))
                if written.isdigit():
                    yield ("bare", written.lstrip("0"))
        yield ("code", _squeezed(written))
        yield from (("code", _squeezed(part)) for part in written.split())

    def _hours(self, text: str, found: list[Found]) -> list[list[Key]]:
        """For each value, the times that it may be though it is only a number: "at 3", "9 to 5"."""
        hours: list[list[Key]] = []
        for index, each in enumerate(found):
            value = each.value
            hours.append([])
            if not isinstance(value, values.Number) or value.unit or value.scale:
                continue
            if not (value.amount.isdigit() and 0 < int(value.amount) <= 24):
                continue
            last = found[index - 1] if index else None
            following = found[index + 1] if index + 1 < len(found) else None
            clock: object
            if following and self._joined(text, each, following):
                clock = isinstance(following.value, values.Time) or (
                    isinstance(following.value, values.Number)
                    and not following.value.unit
                    and self._after_hour.match(text, following.end)
                )
            else:
                clock = self._after_hour.match(text, each.end) and (
                    self._before_hour.search(text, max(each.start - 12, 0), each.start)
                    or (last and self._joined(text, last, each) and _is_clock(last, hours[-2]))
                )
            if clock:
                hours[-1] = _times(values.Time(int(value.amount), 0))
        return hours

    def _joined(self, text: str, first: Found, second: Found) -> bool:
        return bool(self._through.fullmatch(text, first.end, second.start))

    def _weekdays(self, text: str) -> Iterator[int]:
        yield from (self._days.get(name.lower(), -1) for name in self._day.findall(text))
        for names in self._day_range.findall(text):
            first, last = (self._days.get(name.lower(), 0) for name in names)
            yield from ((first + n) % 7 for n in range((last - first) % 7))
        for pattern, days in self._day_sets:
            if pattern.search(text):
                yield from days

    def _month_key(self, name: str) -> Key:
        return ("month", self._language.months.get(name.lower(), 0))

    def _number(self, value: values.Number | values.Money) -> Key:
        amount = Decimal(value.amount).scaleb(self._scales.get(value.scale or "", 0))
        return ("number", f"{amount.normalize():f}")

    def _currency(self, money: values.Money) -> str:
        return self._language.currencies.get(money.currency, money.currency)


figures_for = lru_cache(128)(Figures)


def _is_clock(found: Found, hours: list[Key]) -> bool:
    return bool(hours) or isinstance(found.value, values.Time)


def _times(time: values.Time) -> list[Key]:
    """With neither half of the day named, it may be in either."""
    if time.pm is not None:
        hours = [time.hour % 12 + 12 * time.pm]
    elif time.padded or time.hour > 12:
        hours = [time.hour % 24]
    else:
        hours = [time.hour % 12, time.hour % 12 + 12]
    return [("time", hour, time.minute) for hour in hours]


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text).upper()


def _digit_keys(digits: str) -> Iterator[Key]:
    yield ("code", digits)
    if len(digits) >= PHONE_DIGITS:
        # It may be said without its country or area code, or by its last digits alone.
        yield from (("code", digits[-4:]), ("number", digits[-4:]), ("phone", digits.lstrip("0")))
        sizes = range(PHONE_DIGITS, min(len(digits), 15))
        yield from (("phone", digits[-size:].lstrip("0")) for size in sizes)


def _link(text: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", text.lower()).rstrip("/")


def _link_keys(text: str, before: str) -> Iterator[Key]:
    link = _link(text)
    yield from (("link", link), ("link", link.rpartition("@")[2]))
    yield from (("link", link[: mark.start()]) for mark in re.finditer("[/?#]", link[:200]))
    # A caller's address is transcribed with a word for the "@".
    if name := _SPOKEN_EMAIL.search(before):
        yield ("link", f"{name[1].lower()}@{link}")
