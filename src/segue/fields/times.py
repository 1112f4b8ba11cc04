"""Finds times of day: "half past two", "2.30", "230", "evening 6:15"."""

import re
from collections.abc import Iterator
from functools import partial

from segue.agent.fields import CollectedField, Value
from segue.fields import english
from segue.fields.mention import Mention, Outcome, Refused, Setting
from segue.fields.turn import Found, Turn, is_word

_PART = "morning|afternoon|evening|night"
_NAMED = "|".join(english.NAMED_TIMES)
_BEFORE = rf"(?:(?:in the )?(?P<before>{_PART})(?: at| around)? )?"
_AFTER = (
    r"(?P<clock> oclock| hours| hrs| uhr| h)?"
    rf"(?: (?P<half>am|pm|a m|p m|noon))?(?: (?:in the|at|in|of the) (?P<after>{_PART}))?"
)
_HOUR = rf"(?P<hour>\d\d?|{_NAMED})"
_PAST = "past|passed|pass"
_GAP = "(?: -)? "
_CLEAR = (
    rf"(?:a )?(?P<step>half|have|quarter|\d\d?)(?: minutes?)?"
    rf"{_GAP}(?P<way>{_PAST}|after){_GAP}{_HOUR}",
    rf"(?:a )?(?P<step>quarter|(?<!from )(?:5|10|20|25)|\d\d? minutes?)"
    rf"{_GAP}(?P<way>to|till|before){_GAP}{_HOUR}",
    rf"(?P<step>half){_GAP}{_HOUR}",
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d)?",
    rf"(?:12 )?(?P<hour>{_NAMED})",
)
_UNCLEAR = (
    r"(?P<hour>\d\d?)(?:\.| [,.-] | h | )(?P<minute>[0-5]\d|(?:oh|o|0) \d)",
    r"(?P<hour>\d\d?)(?P<minute>\d\d)",
    r"(?P<hour>\d\d?)",
)
_JOINED = r"(?P<hour>[01]?\d|2[0-3]) and (?P<minute>5|[1-5]\d)(?! people)"
"""As in "ocho y veinte"."""
_CUE = r"at|around|by|(?:at|for) about|time (?:is|to|should be)"


def find_times(turn: Turn, setting: Setting) -> list[Mention]:
    parts = {english.DAY_PARTS[word] for word in turn.words if word in english.DAY_PARTS}
    hint = parts.pop() if len(parts) == 1 and "good" not in turn.words[:1] else ""
    mentions = []
    for found in _spans(turn, setting):
        turn.claim(found.start, found.end)
        mentions.append(
            Mention("time", found.start, found.end, partial(_settle, *_read(found), hint))
        )
    if mentions:
        turn.take(rf"(?:in the )?(?:{_PART})|ish|sharp")
    elif setting.query.confirming and setting.held("time"):
        for found in turn.take(rf"(?<!i )(am|pm)|in the ({_PART})"):
            half = found[1] or english.DAY_PARTS[found[2]]
            mentions.append(Mention("time", found.start, found.end, partial(_other_half, half)))
    return mentions


def _spans(turn: Turn, setting: Setting) -> Iterator[Found]:
    ends: list[int] = []
    joined = (_JOINED,) if turn.glossed and setting.awaited("time") else ()
    for pattern in _CLEAR + joined + _UNCLEAR:
        for found in turn.find(_BEFORE + pattern + _AFTER):
            if turn.follows(found.start, f"(?:{_PAST})(?: -)?"):  # Its minutes were not heard.
                continue
            marked = any(found[key] for key in ("before", "half", "after"))
            marked = marked or found["clock"] not in ("", " hours", " hrs")
            vague = pattern in _UNCLEAR or re.fullmatch(r"(?:\d+[ -]+to|half)[ -]+\d+", found[0])
            if marked or not vague or _is_time(turn, found, setting, ends):
                ends.append(found.end)
                yield found


def _is_time(turn: Turn, found: Found, setting: Setting, ends: list[int]) -> bool:
    """Whether bare numbers are a time, rather than a count, a price or a house number."""
    after, bare = turn.free(found.end), found[0].isdigit() and len(found[0]) <= 2
    # "Quinze heures" is a time as well as a length.
    named = turn.glossed and setting.awaited("time")
    lasts = re.fullmatch(r"\d\d? (?:hours|hrs)", found[0]) and not named
    if lasts or turn.follows(found.start, english.CURRENCIES):
        return False
    known = english.CARRIERS | english.REPAIR | english.DAY_PARTS.keys() | {"ish", "sharp"}
    if (is_word(after) and after not in known and not after[0].isdigit()) or after == "of":
        return False
    if found[0] == "1" and turn.follows(found.start, "that|this|the|which|any|another|no"):
        return False
    if turn.follows(found.start, _CUE):
        cued = turn.word(found.start - 1) == "at" and not setting.asked("digits", "phone", "money")
        if cued or not setting.asked("number", "money", "digits", "phone"):
            return bool(setting.named("time")) and (int(found["hour"]) < 24 or (cued and bare))
    if turn.word(found.start - 1).isalpha() and turn.joined(found.start):
        return False
    near = any(-5 < found.start - end < 6 for end in ends[-3:])
    if near and turn.follows(
        found.start, r"(?:or|to|until|till|sorry|no|mean|not(?: \S+)?|it|wait|actually|so)(?: ,)?"
    ):
        return True
    if setting.asked("time"):
        party = bare and turn.follows(found.start, "for|of") and setting.named("number")
        counted = party and (turn.follows(found.start, "table for|of") or ":" in turn.text)
        return not counted and not ends
    if setting.awaited("time"):
        rivals = setting.named("number", "money") if bare else setting.named("digits", "money")
        return not rivals or _is_held_hour(turn, setting)
    # "Tuesday, 2.30", when nothing else takes a number.
    beside = turn.follows(found.start, r"(?:\w+day|tomorrow|tonight|from|until|till)(?: ,)?")
    beside = beside or (not bare and any(turn.claimed[max(0, found.start - 2) : found.start]))
    return bool(beside and setting.named("time") and not setting.asked("number", "money", "digits"))


def _is_held_hour(turn: Turn, setting: Setting) -> bool:
    """In "four, not three", the number that is ruled out shows which value is meant."""
    hours = {str(int(str(held)[:2]) % 12 or 12) for held in setting.held("time")}
    hours -= {str(held) for held in setting.held("number", "money")}
    return any(turn.word(i - 1) == "not" for i, word in enumerate(turn.words[:40]) if word in hours)


def _read(found: Found) -> tuple[int, int, int, str]:
    """The hour, the minute, minutes to add, and "am", "pm", "night", "exact" or nothing."""
    said = found.match.groupdict()
    minute = int(re.sub(r"oh? |0 ", "0", said.get("minute") or "0"))
    step = said.get("step") or "0"
    # A recogniser often writes "half past" as "have passed".
    shift = {"half": 30, "have": 30, "quarter": 15}.get(step) or int(step.split()[0])
    shift *= -1 if said.get("way") in ("to", "till", "before") else 1
    if found["hour"] in english.NAMED_TIMES:
        return english.NAMED_TIMES[found["hour"]], minute, shift, "exact"
    hour, part = int(found["hour"]), found["before"] or found["after"]
    half = found["half"].replace(" ", "").replace("noon", "pm")
    half = half or ("night" if part == "night" else english.DAY_PARTS.get(part, ""))
    if hour > 12 or hour == 0 or (not half and found["hour"].startswith("0")):
        half = "exact"
    return hour, minute, shift, half


def _settle(
    hour: int,
    minute: int,
    shift: int,
    half: str,
    hint: str,
    field: CollectedField,
    held: Value | None,
) -> Outcome:
    if hour > 24 or minute > 59 or (hour == 24 and minute) or abs(shift) > 59:
        return Refused()
    am, pm = hour % 12, hour % 12 + 12
    if half == "night":
        half = "am" if am < 5 else "pm"
    hours = {"exact": [hour], "am": [am], "pm": [pm]}.get(half or hint)
    if hours is None and held is not None:
        hours = sorted((am, pm), key=lambda each: abs(each * 60 - _minutes(held)))
    # With nothing to go by, people mean the waking day.
    hours = hours or ([pm, am] if am < 8 else [am, pm])
    return _within([(each * 60 + minute + shift) % 1440 for each in hours], field)


def _other_half(half: str, field: CollectedField, held: Value | None) -> Outcome:
    if held is None:
        return Refused()
    return _within([_minutes(held) % 720 + 720 * (half == "pm")], field)


def _within(times: list[int], field: CollectedField) -> Outcome:
    low, high = _minutes(field.min or "0:00"), _minutes(field.max or "23:59")
    for each in times:
        if low <= each <= high:
            return f"{each // 60:02}:{each % 60:02}"
    return Refused("below_min" if times[0] < low else "above_max")


def _minutes(time: object) -> int:
    hours, minutes = str(time).split(":")[:2]
    return int(hours) * 60 + int(minutes)
