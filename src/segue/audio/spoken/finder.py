"""Finds the values in a text. Every pattern takes time in proportion to the text's length."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache

from segue.audio.spoken import values
from segue.audio.spoken.language import Language
from segue.audio.spoken.values import Found, Value
from segue.audio.spoken.wording import CURRENCIES, UNITS

Match = re.Match[str]

MAX_DIGITS = 15
"""A longer number is no quantity."""
NEVER = "(?!)"

# Only ASCII counts as the inside of a word, since some scripts put no space around a number.
_START = r"(?<![0-9A-Za-z])(?<![0-9][.,])"
_END = r"(?![0-9A-Za-z]|[.,][0-9])"
_DIGIT = re.compile("[0-9]")
_HAS_LINK = re.compile(r"\w\.\w|://")
_PATH = r"""(?:[^\s<>"\\]*[^\s<>"\\.,;:!?)'\]*])?"""
_LINK = re.compile(
    r"(?<![\w.+-])(?:\w[\w.+-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    rf"|(?:https?://|www\.)\w{_PATH}"
    r"|(?:[A-Za-z0-9-]{1,63}\.){1,8}(?:com|org|net|edu|gov|info|biz|io|co|ai|app|dev|example|"
    rf"uk|us|ca|au|nz|ie|eu|de|fr|es|it|nl|br|mx|jp)\b(?:/{_PATH})?)"
)
_CURRENCY_CODES = "USD|GBP|EUR|INR|JPY|CAD|AUD|NZD|CHF|MXN|BRL|CNY|SEK|NOK|DKK|PLN|ZAR"


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or NEVER


class Finder:
    """Holds one language's patterns, in order: what an earlier one takes, no later one sees."""

    def __init__(self, language: Language) -> None:
        self._language, words = language, language.wording
        self._months = language.months | language.short_months
        self._units = UNITS | dict(words.units if words else {})
        self._short_scales = words.short_scales if words else {}
        group = (
            r"[ \xa0\u202f]" if language.group_mark.isspace() else re.escape(language.group_mark)
        )
        self._grouped = re.compile(rf"[1-9]\d{{0,2}}(?:(?:{group}\d\d)?{group}\d{{3}}){{1,4}}")
        # A tool writes a decimal point whatever the language.
        point = rf"[.{language.decimal_mark}]"
        amount = (
            rf"(?:(?P<whole>{self._grouped.pattern}(?!\d)|\d{{1,{MAX_DIGITS}}})|(?<!\S)(?=\.\d)"
            rf"|(?<=\$)(?=\.\d))(?:{point}(?P<part>\d{{1,20}}))?"
        )
        scale = rf"(?: ?(?P<scale>{any_of(words.scales if words else ())}))?"
        short = rf"(?P<short>{any_of(self._short_scales)})?"
        currency = rf"(?P<currency>[{''.join(CURRENCIES)}]|{_CURRENCY_CODES})"
        suffix = words.ordinal_suffix if words else "er|º" if not language.dotted_days else r"\."
        the = rf"(?:(?i:{words.before_day}) )?" if words else ""
        links = re.findall(r"'(\w+)'", language.long_date)
        of = rf"(?:(?:{words.before_month if words else any_of(links)}) )?"
        month = (
            rf"(?P<month>(?i:{any_of(language.months)})\b"
            rf"|(?i:{any_of(language.short_months)})\b(?:\.(?= \d))?)"
        )
        day = rf"(?P<day>\d\d?)(?:{suffix})?(?:[-–](?P<last>\d\d?)(?:{suffix})?)?"
        year = rf"(?:,? {of}(?P<year>[12]\d{{3}}))?"
        half = r"[ \xa0\u202f]?(?P<half>[AaPp])(?:[Mm]|\. ?[Mm](?:\.(?=\s*[^\sA-Z])|\b))"
        hour_word = any_of(filter(None, [language.hour_word]))
        prices = [
            rf"{currency} ?{amount}{short}{scale}{_END}",
            rf"{amount}{scale}[ \xa0]?{currency}{_END}",
        ]
        first = language.currency_first
        cue = r"(?: number| code)?(?: is| are|:)? #?"
        rules: list[tuple[str, Callable[[Match], Value | None]]] = [
            (r"(?P<year>\d{4})([-/])(?P<m>\d\d)\2(?P<day>\d\d)(?:T|(?![0-9A-Za-z-]))", self._iso),
            (rf"(\d\d?)([/.-])(\d\d?)\2(\d{{4}}|(?<=/)\d\d){_END}(?![/-]\d)", self._slashed),
            *((price, self._money) for price in (prices if first else reversed(prices))),
            (rf"(?P<hour>\d\d?)(?:[:.](?P<minute>[0-5]\d)(?::00)?)?{half}(?![A-Za-z])", _time),
            (
                rf"(?<!\d:)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?"
                rf"(?:Z|\+\d\d:\d\d| ?(?:{hour_word})\b)?{_END}",
                _time,
            ),
            (rf"(?P<hour>\d\d?) ?(?:{hour_word})(?: ?(?P<minute>[0-5]\d))?\b", _time),
            (rf"{the}{day} {of}{month}(?! \d\d?\b(?!:)){year}{_END}", self._named),
            (rf"{month} {the}{day}{year}{_END}", self._named),
        ]
        if words:
            streets = any_of([*words.streets, *words.streets.values()])
            name = r"(?:(?:[A-Z][\w']{0,20}\.?|\d{1,3}[a-z]{2}) ){1,3}"
            rules += [
                (rf"(\d{{1,5}})([A-Za-z]?)(?= {name}(?:{streets})\b)", _house),
                (rf"([1-9]\d{{0,2}})([A-H]){_END}(?![ -]\d)", _house),
            ]
        rules += [
            (r"[A-Z\d](?:,? [A-Z\d](?![\w'’%]|[.:,/-]\d)){2,}", _spelled),
            (
                r"(?<![A-Z]-)\+?(?:\(\d{1,5}\) ?)?\d{1,20}"
                rf"(?:(?:[ .-]| ?\(\d{{1,5}}\) ?)\d{{1,20}}){{0,9}}{_END}",
                self._phone,
            ),
            (rf"[A-Z]{{1,2}}\d[A-Z\d]? \d[A-Z][A-Z\d]{_END}", _code),
            (rf"(?P<day>\d{{1,6}})(?:{suffix if words else NEVER}){_END}", _ordinal),
            (rf"{amount}[ \xa0\u202f]?(?P<unit>{any_of(self._units)}){_END}", self._number),
        ]
        if words:
            digits = rf"{_END}(?! ?(?:{any_of(words.scales)}))"
            rules += [
                (rf"(?i:{words.before_code}){cue}(?P<only>\d{{3,20}}){digits}", _code),
                (rf"(?i:{words.before_long_code}){cue}(?P<only>\d{{4,20}}){digits}", _code),
                (rf"[A-Z]{{2}},? (?P<only>\d{{5}}){_END}", _code),
                (rf"(?i:{words.before_year}) (?P<only>1\d{{3}}){_END}", _year),
                (rf"(?<!/)(?:{any_of(words.fractions)}){_END}(?!/)", _fraction),
                (rf"(?P<only>(?:19|20)\d0)s{_END}", _year),
            ]
        rules += [
            (rf"(?<![A-Z]-)(?:19|20)\d\d{_END}", _year),
            (rf"(?<!-)[A-Z\d]{{1,40}}(?:-[A-Z\d]{{1,40}}){{0,8}}{_END}", _reference),
            (rf"{amount}{scale}{_END}", self._number),
            (r"[0-9A-Za-z]+(?:\.[0-9]+)*", _leftover),
        ]
        self._rules = [(re.compile(_START + rule), read) for rule, read in rules]

    def find(self, text: str) -> list[Found]:
        """The values in the order in which they are written."""
        found: list[Found] = []
        if _HAS_LINK.search(text):
            text = _take(_LINK, lambda match: values.Link(match[0]), text, found)
        for pattern, read in self._rules:
            if not _DIGIT.search(text):
                break
            text = _take(pattern, read, text, found)
        return sorted(found, key=lambda each: each.start)

    def _iso(self, match: Match) -> Value | None:
        return _date(match["year"], int(match["m"]), match["day"], self._language.month_first)

    def _slashed(self, match: Match) -> Value | None:
        first, _, second, year = match.groups()
        if len(year) == 2:
            year = ("19" if year >= "50" else "20") + year
        order = self._language.month_first
        month, day = (first, second) if order else (second, first)
        return _date(year, int(month), day, order) or _date(year, int(day), month, order)

    def _named(self, match: Match) -> Value | None:
        name = match["month"].rstrip(".")
        # In lower case, a short name is likelier to be a word: "those 2 may be late".
        bare = match[0].replace(name, "").strip().isdigit()
        if self._language.wording and len(name) < 4 and name.islower() and bare:
            return None
        month_first = match.start("month") < match.start("day")
        month = self._months.get(name.lower(), 0)
        return _date(match["year"], month, match["day"], month_first, match["last"])

    def _money(self, match: Match) -> Value:
        scale = match["scale"] or self._short_scales.get(match.groupdict().get("short") or "")
        return values.Money(_amount(match), match["currency"], scale)

    def _number(self, match: Match) -> Value:
        parts, text = match.groupdict(), match[0]
        # A quantity of this size is either round or written with separators.
        if text.isdigit() and (
            (len(text) > 1 and text[0] == "0") or (len(text) > 4 and not text.endswith("00"))
        ):
            return values.Code((text,))
        unit = self._units.get(parts.get("unit") or "")
        return values.Number(_amount(match), unit, parts.get("scale"))

    def _phone(self, match: Match) -> Value | None:
        text = match[0]
        groups = re.findall(r"\+?\d+", text)
        if sum(map(len, groups)) < 7 or self._grouped.fullmatch(text):
            return None
        if re.fullmatch(r"[1-9]\d*000|[\d -]+\.\d+|\d+\.\d+[ -][\d.]+", text):
            return None
        span = re.fullmatch(r"([1-9]\d*0)[- ]([1-9]\d*0)|((?:19|20)\d\d)[- ]((?:19|20)\d\d)", text)
        if span and int(groups[0]) < int(groups[1]):
            return None
        return values.Code(tuple(groups))


@lru_cache(128)
def finder_for(language: Language) -> Finder:
    return Finder(language)


def _take(
    pattern: re.Pattern[str], read: Callable[[Match], Value | None], text: str, found: list[Found]
) -> str:
    """Add what `pattern` finds, and blank it out. A group named `only` leaves out a cue."""

    def blank(match: Match) -> str:
        if (value := read(match)) is None:
            return match[0]
        start = match.start("only" if "only" in pattern.groupindex else 0)
        found.append(Found(start, match.end(), value))
        return match[0][: start - match.start()] + "\0" * (match.end() - start)

    return pattern.sub(blank, text)


def _amount(match: Match) -> str:
    whole = str(int(re.sub(r"\D", "", match["whole"] or "0")))
    return f"{whole}.{match['part']}" if match["part"] else whole


def _date(
    year: str | None, month: int, day: str, month_first: bool, last: str | None = None
) -> Value | None:
    try:
        date(int(year or 2000), month, int(day))
    except ValueError:
        return None
    return values.Date(
        int(year) if year else None, month, int(day), month_first, int(last) if last else None
    )


def _time(match: Match) -> Value | None:
    hour, half = int(match["hour"]), match.groupdict().get("half")
    if hour > 24:
        return None
    pm = half in "Pp" if half and 0 < hour <= 12 else None
    return values.Time(hour, int(match["minute"] or 0), pm, match["hour"][0] == "0")


def _house(match: Match) -> Value:
    return values.House(match[1], match[2].upper())


def _ordinal(match: Match) -> Value:
    return values.Ordinal(int(match["day"]))


def _year(match: Match) -> Value:
    if match[0].endswith("s"):
        return values.Year(int(match["only"]), decade=True)
    return values.Year(int(match[0][-4:]))


def _fraction(match: Match) -> Value:
    return values.Fraction(match[0])


def _code(match: Match) -> Value:
    return values.Code(tuple(re.split("[ -]", match.groupdict().get("only") or match[0])))


def _spelled(match: Match) -> Value | None:
    groups = tuple(group.replace(" ", "") for group in match[0].split(","))
    listed = all(len(group) == 1 for group in groups)
    return values.Code(groups) if _DIGIT.search(match[0]) and not listed else None


def _reference(match: Match) -> Value | None:
    text = match[0]
    # A word with a small number, such as "COVID-19", is said as it stands.
    if re.fullmatch(r"[\d-]+|[A-Z-]+|[A-Z]{4,}-\d\d?|\d{1,3}[A-Z]", text):
        return None
    return _code(match)


def _leftover(match: Match) -> Value | None:
    text = match[0]
    if not _DIGIT.search(text):
        return None
    if text.isdigit() or (text.isalnum() and len(re.findall(r"\d+|\D+", text)) > 2):
        return values.Code((text.upper(),))
    return values.Other(text)
