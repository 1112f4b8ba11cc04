"""Finds corrections to a part of a value that was read back: "14, not 12", "it ends in 79"."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz

from segue.agent.fields import FieldType
from segue.fields import english, free_text, spelling
from segue.fields.digits import phone_number
from segue.fields.mention import Mention, Setting
from segue.fields.turn import Found, Turn

_DIGITS = r"(?:\d+|oh)(?: (?:\d+|oh))*"
_PART = rf"{_DIGITS}|[^\W\d]{{2,}}"
_END = r"(?= [.,!]| please|$)"
_SWAPS = (
    rf"(?:^|(?<=[,.] )|(?<=is )|(?<=no ))(?P<new>{_PART})(?: ,)? not (?P<old>{_PART}){_END}",
    rf"not (?P<old>{_PART}) [,.](?: it is)? (?P<new>{_PART}){_END}",
)
_ENDS_IN = (
    rf"(?:end(?:s|ing)?(?: in| with)?|last (?:\d )?digits? (?:is|are|should be)) (?P<new>{_DIGITS})"
)
_ALIKE = 60


def find_corrections(turn: Turn, setting: Setting) -> list[Mention]:
    if not setting.query.confirming:
        return []
    mentions = []
    for finder in (_swaps, _endings, _codes):
        for mention in finder(turn, setting):
            turn.claim(mention.start, mention.end)
            mentions.append(mention)
    return mentions


def _swaps(turn: Turn, setting: Setting) -> Iterator[Mention]:
    for found in (each for pattern in _SWAPS for each in turn.find(pattern)):
        old, new = _part(found["old"]), _part(found["new"])
        if old.isdecimal() != new.isdecimal() or new in english.NOT_NAMES:
            continue
        if old.isdecimal() and int(old) in _small_numbers(setting):
            continue
        changed = {}
        for name, held in _held(setting, "digits", "phone", "name", "address").items():
            words = setting.query.fields[name].type in ("name", "address")
            pattern = rf"(?i)\b{old}\b" if words else old
            value, count = re.subn(pattern, new.title(), held)
            if count == 1 and held.lower() != old and (words or len(old) == len(new)):
                changed[name] = value
        yield from _if_only_one(found, changed, setting)


def _endings(turn: Turn, setting: Setting) -> Iterator[Mention]:
    for found in turn.find(_ENDS_IN + _END):
        new, held = _part(found["new"]), _held(setting, "digits", "phone")
        changed = {n: v[: -len(new)] + new for n, v in held.items() if len(v) >= len(new)}
        yield from _if_only_one(found, changed, setting)


def _codes(turn: Turn, setting: Setting) -> Iterator[Mention]:
    """A code with a `pattern` is known by its likeness to the one that it replaces."""
    for name, held in _held(setting, "text").items():
        pattern = setting.query.fields[name].pattern
        for run in list(spelling.runs(turn, longest_fragment=3)) if pattern else ():
            start, end = run[0].start, run[-1].end
            forms = free_text.text_forms(turn.said(start, end), setting.language)
            forms = [form for form in forms if fuzz.ratio(form, held) >= _ALIKE]
            if "not" in turn.words[start:end]:
                continue
            if code := free_text.matching(pattern or "", forms):
                yield Mention("text", start, end, code, (name,))


def _part(words: str) -> str:
    return re.sub(r"\boh\b", "0", words).replace(" ", "")


def _held(setting: Setting, *types: FieldType) -> dict[str, str]:
    values = setting.query.values
    return {name: str(values[name]) for name in setting.named(*types) if name in values}


def _small_numbers(setting: Setting) -> set[object]:
    """The counts, days and hours that were read back, any of which "not 3" may be about."""
    hours = {int(str(time)[:2]) % 12 or 12 for time in setting.held("time")}
    days = {int(str(day)[-2:]) for day in setting.held("date")}
    return {*setting.held("number", "money"), *hours, *days}


def _if_only_one(found: Found, changed: dict[str, str], setting: Setting) -> Iterator[Mention]:
    if len(changed) == 1:
        ((name, value),) = changed.items()
        kind = setting.query.fields[name].type
        outcome = phone_number(value, setting.country) if kind == "phone" else value
        yield Mention(kind, found.start, found.end, outcome, (name,))
