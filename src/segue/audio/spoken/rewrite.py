"""Rewrites a sentence with its values, signs and abbreviations in words."""

import re
from functools import lru_cache

from segue.audio.spoken.finder import any_of, finder_for
from segue.audio.spoken.language import Language
from segue.audio.spoken.values import Code, Found, House, Link, Other
from segue.audio.spoken.wording import Wording
from segue.audio.spoken.words import say

_NEXT_WORD = re.compile(r" \w")
_DASH = re.compile(r" ?[-–] ?")


def in_words(text: str, language: Language) -> str:
    words = language.wording
    found = finder_for(language).find(text)
    marks = _marks_for(language, words) if words else None
    said: list[str] = []
    end, last = 0, None
    for each in [*found, None]:
        start = each.start if each else len(text)
        if words and last and each and _is_range(last, each, text):
            said.append(f" {words.to} ")
        elif marks:
            in_street = bool(last and isinstance(last.value, House))
            said.append(marks.named(text, end, start, in_street=in_street))
        else:
            said.append(text[end:start])
        if each:
            # Two values may touch, as in an ISO timestamp.
            gap = " " if last and end == start else ""
            value = say(each.value, language) or text[start : each.end]
            # A spelled letter needs its hyphen only before another word.
            goes_on = _NEXT_WORD.match(text, each.end)
            said.append(gap + (value if goes_on else value.rstrip("-")).replace("-,", ","))
            end, last = each.end, each
    text = "".join(said)
    for pattern, replacement in language.speech.agreement if language.speech and found else ():
        text = re.sub(pattern, replacement, text)
    return text


def _is_range(first: Found, second: Found, text: str) -> bool:
    named = Code | Link | Other
    if isinstance(first.value, named) or isinstance(second.value, named):
        return False
    between = text[first.end : second.start]
    return between != " -" and bool(_DASH.fullmatch(between))


class _Marks:
    """Holds the patterns for one language's signs and abbreviations."""

    def __init__(self, language: Language, words: Wording) -> None:
        self._language, self._words = language, words
        self._days = language.days | language.short_days
        signs = {**words.signs, **words.regional_signs.get(language.region or "", {})}
        self._names = list(signs.values())
        day = any_of(name.capitalize() for name in self._days)
        short_day = any_of(name.capitalize() for name in language.short_days)
        month = any_of(name.capitalize() for name in language.months | language.short_months)
        self._pattern = re.compile(
            "|".join(f"({sign})" for sign in signs)
            + rf"|\b(?P<first>{day})\.? ?[-–] ?(?P<last>{day})\b"
            + rf"|\b(?P<day>{short_day})\b\.?(?=,? (?:\d|(?:{month})\b))"
            + rf"|(?<=\d )(?P<compass>{any_of(words.compass)})\b\.?(?= \w)"
            + rf"|(?<=\w )(?P<street>{any_of(words.streets)})\b(?:\.(?=,| [^A-Z]))?"
        )

    def named(self, text: str, start: int, end: int, *, in_street: bool) -> str:
        """`text[start:end]` with its signs named. What lies on either side decides some."""
        said = []
        # The search may look a little past the end, but takes nothing from there.
        for match in self._pattern.finditer(text, start, end + 12):
            if match.end() > end:
                break
            if name := self._name(match, in_street):
                said += [text[start : match.start()], name]
                start = match.end()
        return "".join([*said, text[start:end]])

    def _name(self, match: re.Match[str], in_street: bool) -> str | None:
        words = self._words
        if match["first"]:
            return f"{self._day(match['first'])} {words.to} {self._day(match['last'])}"
        if match["day"]:
            return self._day(match["day"])
        if match["compass"]:
            return words.compass[match["compass"]] if in_street else None
        if match["street"]:
            # "St" and "Dr" are titles too, so they need a name before them and none after.
            before = match.string[max(match.start() - 24, 0) : match.start()].split()[-1]
            titled = re.match(r"\.? [A-Z]", match.string[match.end() : match.end() + 3])
            named = before[0].isupper() or before[0].isdigit()
            return words.streets[match["street"]] if named and (in_street or not titled) else None
        return f" {self._names[(match.lastindex or 1) - 1]} "

    def _day(self, name: str) -> str:
        return self._language.day_names[self._days[name.lower()]]


_marks_for = lru_cache(128)(_Marks)
