"""Finds strings of digits and phone numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import phonenumbers
from phonenumbers import ValidationResult

from segue.fields import english, spelling, vocabulary
from segue.fields.mention import Mention, Outcome, Refused, Setting
from segue.fields.spelling import Sound
from segue.fields.turn import Turn, is_word

_SHORTEST_PHONE = 7
_USUAL_PHONE = 11
_LONGEST_DATE = 8


@dataclass(frozen=True, slots=True)
class _Run:
    start: int
    end: int
    digits: str


def find_digits(turn: Turn, setting: Setting) -> list[Mention]:
    names = setting.named("digits", "phone")
    if not names:
        return []
    mentions = []
    runs = list(_runs(turn, guess=bool(setting.asked("digits", "phone"))))
    lengths = {setting.query.fields[name].length for name in setting.asked("digits")}
    runs = [_completed(turn, run) if len(run.digits) + 1 in lengths else run for run in runs]
    runs = _combined(turn, runs, setting)
    longest = max((len(run.digits) for run in runs), default=0)
    for run in runs:
        if turn.follows(run.start, "last|first") or turn.leads(run.end, "digits?"):
            continue
        if turn.follows(run.start, english.CURRENCIES) or turn.leads(run.end, english.CURRENCIES):
            continue
        outcomes = {name: _outcome(turn, run, name, setting) for name in names}
        fitting = [name for name in names if _fits(turn, run, name, outcomes[name], setting)]
        # Beside the real answer, a stray "2" is a count or a time.
        if not fitting and (len(run.digits) == longest or len(run.digits) > 2):
            fitting = [name for name in names if _is_attempt(turn, run, name, setting)]
        if fitting:
            name = next((each for each in fitting if each in setting.query.asked), fitting[0])
            field = setting.query.fields[name]
            same = tuple(each for each in fitting if outcomes[each] == outcomes[name])
            refused = field.type == "phone" and isinstance(outcomes[name], Refused)
            short = len(run.digits) < (_USUAL_PHONE if refused else field.length or 0)
            start = run.start - turn.follows(run.start, r"\+|plus")
            mentions.append(
                Mention(field.type, start, run.end, outcomes[name], same, partial=short)
            )
            turn.claim(start, run.end)
    return mentions


def _completed(turn: Turn, run: _Run) -> _Run:
    """The "for" that opens "For 417" is the digit that is missing."""
    digit = english.DIGIT_SOUNDS.get(turn.free(0))
    opens = run.start == 1 + (turn.word(1) == ",")
    return _Run(0, run.end, digit + run.digits) if digit and opens else run


def _combined(turn: Turn, runs: list[_Run], setting: Setting) -> list[_Run]:
    """Joins "44 and then 17", and replaces the last digits in "4418, sorry, 7"."""
    result, awaited = runs[:1], setting.awaited("digits", "phone")
    for run in runs[1:]:
        old = result[-1]
        between = {word for word in turn.words[old.end : run.start] if is_word(word)}
        fitting = [
            setting.query.fields[name]
            for name in awaited or setting.named("phone")
            if not isinstance(_outcome(turn, old, name, setting), Refused)
        ]
        whole = any(field.length or field.type == "phone" for field in fitting)
        repairs = between and between <= {"no", "sorry", "i", "mean", "meant", "oops", "wait"}
        restarts = 2 * len(run.digits) > len(old.digits) or old.digits.startswith(run.digits)
        if not _stands_alone(turn, run) or any(turn.claimed[old.end : run.start]):
            result.append(run)
        elif awaited and between and between <= english.DIGIT_LINKS and not whole:
            result[-1] = _Run(old.start, run.end, old.digits + run.digits)
        elif repairs and fitting and not restarts:
            result[-1] = _Run(old.start, run.end, old.digits[: -len(run.digits)] + run.digits)
        else:
            result.append(run)
    return result


def phone_number(digits: str, country: str) -> Outcome:
    try:
        number = phonenumbers.parse(digits, country)
    except phonenumbers.NumberParseException:
        return Refused()
    # A number that works only within its own area has no international form.
    if phonenumbers.is_possible_number_with_reason(number) != ValidationResult.IS_POSSIBLE:
        return Refused()
    # Some countries have a few short numbers, which most of their long ones begin like.
    region = phonenumbers.region_code_for_country_code(number.country_code or 0)
    usual = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    shorter = usual and len(str(number.national_number)) < len(str(usual.national_number))
    if shorter and not phonenumbers.is_valid_number(number):
        return Refused()
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


def _outcome(turn: Turn, run: _Run, name: str, setting: Setting) -> Outcome:
    field = setting.query.fields[name]
    if field.type == "phone":
        plus = "+" if turn.follows(run.start, r"\+|plus") else ""
        return phone_number(plus + run.digits, setting.country)
    if field.length is None:
        return run.digits if len(run.digits) <= 64 else Refused("length")
    return run.digits if len(run.digits) == field.length else Refused("length")


def _is_cued(turn: Turn, run: _Run, name: str, setting: Setting) -> bool:
    before = {vocabulary.concept(word) for word in turn.words[max(0, run.start - 6) : run.start]}
    words = vocabulary.distinctive(name, list(setting.query.fields), setting) - english.CARRIERS
    return bool(before & words)


def _fits(turn: Turn, run: _Run, name: str, outcome: Outcome, setting: Setting) -> bool:
    field = setting.query.fields[name]
    if isinstance(outcome, Refused):
        return False
    if name in setting.query.asked:
        return field.length is not None or _stands_alone(turn, run)
    if field.type == "phone":
        shortest = _LONGEST_DATE + 1 if setting.asked("date") else _SHORTEST_PHONE
        return len(run.digits) >= shortest and not setting.asked("digits")
    if _is_cued(turn, run, name, setting):
        return len(run.digits) > 2 or field.length is not None
    if setting.query.confirming:
        return len(run.digits) > 2 and _stands_alone(turn, run)
    return not setting.query.asked and (field.length or 0) > 3 and _stands_alone(turn, run)


def _is_attempt(turn: Turn, run: _Run, name: str, setting: Setting) -> bool:
    if name in setting.query.asked:
        return _stands_alone(turn, run)
    cued = _is_cued(turn, run, name, setting)
    rivals = setting.named("time", "number", "money", "date", "postcode", "address")
    return len(run.digits) > 2 and (cued or (setting.query.confirming and not rivals))


def _stands_alone(turn: Turn, run: _Run) -> bool:
    """False for "2 cards", "that one" or "at 3 pm"."""
    if len(run.digits) > 4:
        return True
    after = turn.free(run.end)
    noun = after.isalpha() and after not in english.CARRIERS | english.REPAIR
    pronoun = run.digits == "1" and turn.follows(run.start, r"that|this|the|which|no|(?:a|the) \w+")
    pronoun = pronoun or (run.digits == "1" and after == "of")
    return not (pronoun or after in ("am", "pm", "oclock") or (noun and len(run.digits) < 3))


def _runs(turn: Turn, guess: bool) -> Iterator[_Run]:
    for sounds in spelling.runs(turn):
        run: list[tuple[Sound, str]] = []
        for i, sound in enumerate(sounds):
            if (digits := _digits(turn, sounds, i, guess)) is not None:
                run.append((sound, digits))
            # In "not 4418, 4417" the comma ends the number that is ruled out.
            parted = (
                digits is not None
                and len(digits) > 2
                and turn.word(sound.end) == ","
                and turn.word(run[0][0].start - 1) == "not"
            )
            if run and (digits is None or parted or i == len(sounds) - 1):
                yield _Run(run[0][0].start, run[-1][0].end, "".join(each for _, each in run))
                run = []


def _digits(turn: Turn, sounds: list[Sound], i: int, guess: bool) -> str | None:
    sound = sounds[i]
    digits = next((text for text, _ in sound.readings if text.isdecimal()), None)
    if digits is None or (sound.best.isdecimal() and sound.readings[0][1] == 0):
        return digits
    if turn.word(sound.start) in english.REPEATS:
        return digits
    before, after = (
        0 <= at < len(sounds) and any(text.isdecimal() for text, _ in sounds[at].readings)
        for at in (i - 1, i + 1)
    )
    if turn.word(sound.start) in english.ZEROS:
        # "Oh, 4417" starts with a sigh; "oh, seven, seven" with a zero.
        sigh = not before and turn.word(sound.end) == "," and after and len(sounds[i + 1].best) > 1
        return digits if (before or after) and not sigh else None
    return digits if guess and before and (after or sound.end >= len(turn) - 1) else None
