"""Finds dates: "next Tuesday", "the 6th", "March 9th", "3105 1942"."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache, partial

from babel import Locale, UnknownLocaleError

from segue.agent.fields import TODAY
from segue.fields import calendar_days, english, vocabulary
from segue.fields.calendar_days import Parts
from segue.fields.glossary import glossary_for
from segue.fields.mention import Mention, Setting
from segue.fields.turn import Found, Turn, is_word, singular

_TH = r"(?:st|nd|rd|th)"
_NOT_TIME = r"(?! (?:am|pm|oclock|people|days|nights))"
_YEAR = r"(?:(?:19|20)\d\d(?: and \d\d?(?!\S))?|(?:19|20) (?:\d\d|(?:oh|o|0) \d))"
_ANY_YEAR = rf"(?: ,| of| in)? (?:' )?(?P<year>{_YEAR}|\d\d(?! \d)|(?:oh|o) \d){_NOT_TIME}"
_Span = tuple[int, int, Parts]


def find_dates(turn: Turn, setting: Setting) -> list[Mention]:
    spans: list[_Span] = []
    finders = [_written, _nth, _named, _relative, _in_digits, _days_alone, _amendments]
    finders.append(_cardinal_days if turn.glossed else _foreign)
    for finder in finders:
        for start, end, parts in finder(turn, setting):
            turn.claim(start, end)
            spans.append((start, end, parts))
    spans = _merged(turn, sorted(spans, key=lambda span: span[0]))
    mentions = []
    births = [n for n in setting.named("date") if "birth" in vocabulary.of_field(n, setting)]
    past = bool(births) and set(setting.asked("date") or setting.named("date")) <= set(births)
    past = past or (bool(births) and "born" in turn.words)
    for start, end, parts in (_widened(turn, span, setting, past) for span in spans):
        turn.claim(start, end)
        value = partial(calendar_days.settle, parts, setting.today, past)
        mentions.append(Mention("date", start, end, value, partial=past and parts.year is None))
    return mentions


@lru_cache(maxsize=64)
def _calendar(language: str, country: str) -> tuple[dict[str, int], dict[str, int], bool]:
    """The names of months and weekdays, and whether the month is written before the day."""
    try:
        locale = Locale(language, country)
    except (UnknownLocaleError, ValueError):
        locale = Locale("en", "001")
    months, days = dict(english.MONTH_FORMS), dict(english.WEEKDAY_FORMS)
    names = Locale("en") if glossary_for(language) else locale
    for width in ("abbreviated", "wide") if language == "en" else ("wide",):
        months |= {name.lower(): n for n, name in names.months["format"][width].items()}
    days |= {name.lower(): n for n, name in names.days["format"]["wide"].items()}
    order = locale.date_formats["short"].pattern
    return months, days, order.find("M") < order.find("d")


def _either(names: dict[str, int]) -> str:
    return "|".join(map(re.escape, names))


def _number(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def _year(said: str) -> int | None:
    if " and " in said:
        return sum(map(int, said.split(" and ")))
    return _number(re.sub(r"oh?\b", "0", said)) if said else None


def _ordered(first: int, second: int, year: int | None, setting: Setting) -> Parts:
    month_first = _calendar(setting.language, setting.country)[2]
    if (month_first and first <= 12) or second > 12:
        return Parts(second, first, year)
    return Parts(first, second, year)


def _written(turn: Turn, setting: Setting) -> Iterator[_Span]:
    for found in turn.find(r"(\d{4}) [-/] (\d\d?) [-/] (\d\d?)"):
        yield found.start, found.end, Parts(int(found[3]), int(found[2]), int(found[1]))
    full = r"(?<!- )(\d\d?)(?: [-/] |\.)(\d\d?)(?: [-/] |\.)(\d{4}|\d\d)(?! -)"
    for pattern in (full, rf"(\d\d?) / (\d\d?)(?: ({_YEAR}))?"):
        for found in turn.find(pattern):
            parts = _ordered(int(found[1]), int(found[2]), _year(found[3]), setting)
            yield found.start, found.end, parts


def _nth(turn: Turn, setting: Setting) -> Iterator[_Span]:
    """Reads "the first Monday in April" and "the last Friday of next month"."""
    months, weekdays, _ = _calendar(setting.language, setting.country)
    this = setting.today.month
    months = {**months, "this month": this, "the month": this, "next month": this % 12 + 1}
    for found in turn.find(
        rf"(?:the )?(?:([1-4]){_TH}|last) ({_either(weekdays)}) (?:in|of) ({_either(months)})"
    ):
        n, weekday, month = int(found[1] or -1), weekdays[found[2]], months[found[3]]
        yield found.start, found.end, calendar_days.nth_weekday(n, weekday, month, setting.today)


def _named(turn: Turn, setting: Setting) -> Iterator[_Span]:
    months = _calendar(setting.language, setting.country)[0]
    month, day = rf"(?P<month>{_either(months)})", rf"(?P<day>\d\d?{_TH}?)"
    year = f"(?:{_ANY_YEAR}| (?P<which>this|next|last) year)?"
    for pattern in (
        rf"(?:the )?(?P<day>\d\d?{_TH})(?: day)?(?: of| in| ,)? {month}(?! \d\d?{_TH}){year}",
        rf"{month}(?: \.| ,)?(?: on)?(?: the)? (?P<day>\d\d?{_TH}){year}",
        rf"(?<!at )(?<!for )(?:the )?{day}(?: of| de| \.| -)? {month}(?! i| we)(?: de| -)?{year}",
        rf"{month}(?: \.)?(?: the)? {day}{_NOT_TIME}{year}",
        rf"(?:the )?{day} (?:of the|of|the) (?P<month>\d\d?{_TH}){year}",
    ):
        for found in turn.find(pattern):
            number = months.get(found["month"]) or _number(found["month"])
            said = _year(found["year"])
            if found["which"]:
                said = setting.today.year + ("last", "this", "next").index(found["which"]) - 1
            yield found.start, found.end, Parts(_number(found["day"]), number, said)
    for pattern in (
        rf"(?:the )?{day}(?: day)?(?: of| in)? (?P<which>this|the|next) month",
        rf"(?P<which>this|next) month(?: ,)?(?: on)? the {day}",
    ):
        for found in turn.find(pattern):
            step = setting.today.month - 1 + (found["which"] == "next")
            parts = Parts(_number(found["day"]), step % 12 + 1, setting.today.year + step // 12)
            yield found.start, found.end, parts


def _relative(turn: Turn, setting: Setting) -> Iterator[_Span]:
    today, weekdays = setting.today, _calendar(setting.language, setting.country)[1]
    weekday, near = f"(?P<weekday>{_either(weekdays)})", _either(english.DAYS_AWAY)
    count = r"(?P<count>a|\d{1,3}) (?P<unit>day|week|fortnight)s?"

    def at(found: Found, days: int) -> _Span:
        return found.start, found.end, Parts.of(today + timedelta(days))

    def ahead(name: str) -> int:
        return (weekdays[name] - today.weekday()) % 7

    def length(found: Found) -> int:
        return english.DAYS_IN[found["unit"]] * int(found["count"].replace("a", "1"))

    for found in turn.find(
        rf"(?:in )?{count} (?:from|on|after) (?:now|(?P<near>{near})|{weekday})"
    ):
        if turn.word(found.start - 1) == "for" and _counts_days(setting):
            continue  # "For three days from Monday" starts on Monday.
        base = ahead(found["weekday"]) if found["weekday"] else 0
        yield at(found, length(found) + base + english.DAYS_AWAY.get(found["near"], 0))
    for found in turn.find(rf"(?<!check )(?<!checking )in {count}(?: ' time| time)?"):
        yield at(found, length(found))
    for found in turn.find(rf"{count} ago"):
        yield at(found, -length(found))
    for found in turn.find(rf"(?:the )?({near})"):
        yield at(found, english.DAYS_AWAY[found[1]])
    for pattern in (
        rf"{weekday}(?: ,| of| in)? (?P<which>this|next|last) week",
        rf"{weekday} (?P<which>after next)",
        rf"(?P<which>this|next|last) (?:week(?:'s| on| ,)? |coming )?{weekday}",
    ):
        for found in turn.find(pattern):
            days, coming = weekdays[found["weekday"]] - today.weekday(), ahead(found["weekday"])
            last = days - 7 if "week" in found[0].split() else coming - 7
            choices = {"this": coming, "next": days + 7, "after next": days + 14, "last": last}
            yield at(found, choices[found["which"]])
    for found in turn.find(rf"(?:coming )?{weekday}"):
        yield found.start, found.end, Parts(weekday=weekdays[found["weekday"]])


def _counts_days(setting: Setting) -> bool:
    return any("day" in vocabulary.of_field(name, setting) for name in setting.named("number"))


def _in_digits(turn: Turn, setting: Setting) -> Iterator[_Span]:
    """A date given as numbers only, however the recogniser grouped them."""
    if not setting.asked("date") and (
        setting.named("digits", "phone") or not setting.awaited("date")
    ):
        return
    group = rf"(?:\d{{1,8}}{_TH}?|oh|o)"
    for found in turn.find(rf"{group}(?:(?: [-,/.]| of| the| to(?= \d+$)){{0,2}} {group}){{0,7}}"):
        if turn.leads(found.end, r"am|pm|oclock") or turn.follows(found.start, "at|for"):
            continue
        groups = re.findall(r"\d+", re.sub(r"\boh?\b ?", "0", found[0]))
        digits = "".join(groups)
        if (
            len(groups) == 3
            and len(groups[0]) <= 2
            and len(groups[1]) <= 2
            and len(groups[2]) in (2, 4)
        ):
            first, second, year = groups
        elif len(groups) == 4 and groups[2] in ("19", "20") and len(groups[3]) == 2:
            first, second, year = groups[0], groups[1], groups[2] + groups[3]
        elif len(digits) == 8 and digits[4:6] not in ("19", "20") and digits[:2] in ("19", "20"):
            yield found.start, found.end, Parts(int(digits[6:]), int(digits[4:6]), int(digits[:4]))
            continue
        elif len(digits) in (6, 8):
            first, second, year = digits[:2], digits[2:4], digits[4:]
        elif len(digits) == 7 and digits[3:5] in ("19", "20"):
            cut = 2 if int(digits[1:3]) > 12 or digits[2] != "0" != digits[1] else 1
            first, second, year = digits[:cut], digits[cut:3], digits[3:]
        else:
            continue
        yield found.start, found.end, _ordered(int(first), int(second), int(year), setting)


def _days_alone(turn: Turn, setting: Setting) -> Iterator[_Span]:
    for found in turn.find(rf"(the )?(\d\d?){_TH}"):
        after = turn.free(found.end)
        noun = (is_word(after) and after not in english.CARRIERS) or after in (
            "1",
            "time",
            "available",
        )
        # "The second floor" and "first, I need..." are not days; a written "12th" nearly always is.
        spelt = not turn.said(found.end - 1, found.end)[0].isdigit() and int(found[2]) < 4
        cued = found[1] or turn.follows(found.start, "on|from|until|till|to|for|not")
        cued = cued or turn.follows(found.start, r"\w+day(?: ,)?")
        alone = setting.awaited("date") and not (spelt and len(turn.left_over()) > 2)
        if (cued or alone) and not (
            noun and (spelt or singular(after) in english.STREETS | {"floor"})
        ):
            yield found.start, found.end, Parts(int(found[2]))
    others = setting.awaited("number", "time", "money", "digits")
    if setting.asked("date") and not others and not (turn.glossed and "the" in turn.words):
        for found in turn.find(r"(?:^|(?<=the )|(?<=on ))(\d\d?)(?: \.)?$"):
            yield found.start, found.end, Parts(int(found[1]))


def _amendments(turn: Turn, setting: Setting) -> Iterator[_Span]:
    """A month or a year alone, which can only correct a date of this turn or an earlier one."""
    if not setting.awaited("date"):
        return
    held = [date.fromisoformat(str(each)) for each in setting.held("date")]

    def repairs(found: Found) -> bool:
        cue = turn.follows(found.start, rf"(?:no|{english.SECOND_THOUGHT})(?: ,)?")
        return bool(cue and setting.asked("date") and any(turn.claimed[: found.start]))

    months = _calendar(setting.language, setting.country)[0]
    for found in turn.find(rf"({_either(months)})(?: ({_YEAR}))?(?= [.,!]| not| please|$)"):
        if held or repairs(found):
            yield found.start, found.end, Parts(month=months[found[1]], year=_year(found[2]))
    rivals = setting.named("digits", "number", "money", "time")
    for found in turn.find(_YEAR):
        year = _year(found[0]) or 0
        near = any(day < setting.today and abs(day.year - year) <= 10 for day in held)
        if (held and not rivals) or near or repairs(found):
            yield found.start, found.end, Parts(year=year)


def _cardinal_days(turn: Turn, setting: Setting) -> Iterator[_Span]:
    """Other languages give a day with no ordinal: "el 12", "mardi 9", "am 3.10."."""
    if not setting.named("date") or setting.asked("number", "money", "digits", "phone"):
        return
    for found in turn.find(r"(?:the )?(\d\d?)\.(0?\d|1[0-2]) \.(?! oclock)"):
        if turn.word(found.start) == "the" or setting.asked("date"):
            yield found.start, found.end, Parts(int(found[1]), int(found[2]))
    ends = r"[.,!?§]|at|please|in|to|until|not|no|or|and|for|is|rather|i|it"
    for found in turn.find(rf"(the )?([12]?\d|3[01])(?= (?:{ends})(?!\S)|$)"):
        if found[1] or turn.follows(found.start, r"(?!today|yesterday)\w+day"):
            yield found.start, found.end, Parts(int(found[2]))


def _foreign(turn: Turn, setting: Setting) -> Iterator[_Span]:
    """For a language with no file, dateparser knows words such as "overmorgen"."""
    if setting.language == "en" or not setting.asked("date") or any(turn.claimed):
        return
    if 0 < len(turn) <= 8 and len(turn.text) <= 80 and any(map(str.isalpha, turn.words)):
        import dateparser

        base = datetime.combine(setting.today, datetime.min.time())
        try:
            read = dateparser.parse(
                turn.text.strip(" .!?"),
                languages=[setting.language],
                settings={"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future"},
            )
        except (ValueError, OverflowError):
            return
        if read:
            yield 0, len(turn), Parts.of(date(read.year, read.month, read.day))


def _widened(turn: Turn, span: _Span, setting: Setting, past: bool) -> _Span:
    """Takes in the words around a date that move it, or that give its year."""
    start, end, parts = span

    def words_before(pattern: str) -> list[str]:
        first = start - turn.follows(start, pattern)
        return [] if any(turn.claimed[first:start]) else turn.words[first:start]

    if words := words_before(r"(?:the|a|\d{1,2}) (?:day|week|fortnight)s? (?:after|before)"):
        count = int(words[0]) if words[0].isdecimal() else 1
        days = count * english.DAYS_IN[singular(words[1])] * (-1 if words[2] == "before" else 1)
        return start - len(words), end, replace(parts, shift=days)
    # "A week tomorrow", unlike "for a week tomorrow".
    if words := words_before("(?<!for )a (?:week|fortnight)"):
        return start - len(words), end, replace(parts, shift=english.DAYS_IN[words[1]])
    if parts == Parts(weekday=parts.weekday):
        if turn.leads(end, "week(?= [.,!]| please| at|$)"):
            return start, end + 1, replace(parts, shift=7)
        if setting.held("date") and turn.leads(end, "after(?= [.,!]| that| please|$)"):
            return start, end + 1, replace(parts, shift=7)
        if setting.held("date") and words_before("following"):
            return start - 1, end, replace(parts, shift=7)
    # Elsewhere, "1930" beside a day is likelier to be a time.
    past = past or any(setting.query.fields[name].max == TODAY for name in setting.asked("date"))
    if past and parts.day and parts.year is None:
        if words := words_before(r"(?:19|20)\d\d(?: ,)?"):
            return start - len(words), end, replace(parts, year=int(words[0]))
        if not parts.month and (length := turn.leads(end, r"(?:, )?(?:19|20)\d\d")):
            return start, end + length, replace(parts, year=int(turn.word(end + length - 1)))
    return span


def _merged(turn: Turn, spans: list[_Span]) -> list[_Span]:
    """Joins "Tuesday" to "the 9th", and lends a month across "the 9th to the 12th of May"."""
    result: list[_Span] = []
    for start, end, parts in spans:
        if result:
            first, last, old = result[-1]
            between = " ".join(turn.words[last:start]) if start - last < 4 else "..."
            if between in ("", ",") and old.day is None and parts.day is not None:
                result[-1] = (first, end, replace(parts, weekday=old.weekday))
                continue
            listed = "or" in turn.words or turn.follows(first, english.RULES_OUT)
            weekday_only = parts == Parts(weekday=parts.weekday)
            if between in ("", ",") and old.day and weekday_only and not listed:
                result[-1] = (first, end, replace(old, weekday=parts.weekday))
                continue
            # "Tomorrow, the 4th" is one day.
            if between in ("", ",") and old.day is not None and old.day == parts.day:
                result[-1] = (first, end, parts if parts.month else old)
                continue
            if (
                between in ("to", "until", "till", "through", "-", "and", "or")
                and old.day
                and parts.day
            ):
                if old.month is None and old.day < parts.day:
                    result[-1] = (first, last, replace(old, month=parts.month, year=parts.year))
                elif parts.month is None and old.day < parts.day:
                    parts = replace(parts, month=old.month, year=old.year)
        result.append((start, end, parts))
    return result
