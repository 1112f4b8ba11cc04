"""Says one value in words."""

import re
from contextlib import suppress
from typing import assert_never

from segue.audio.spoken import values
from segue.audio.spoken.language import Language
from segue.audio.spoken.wording import Wording

_LONGEST_GROUP = 6


def say(value: values.Value, language: Language) -> str | None:
    """None where the language lacks the words, so that the value stays as it was written."""
    words = language.wording
    match value:
        case values.Number():
            said = _amount(value.amount, value.scale, language)
            return language.unit(value.unit, value.amount, said) if value.unit else said
        case values.Money():
            return _money(value, language)
        case values.Ordinal():
            return language.number(value.number, "ordinal")
        case values.Year():
            said = language.number(value.number, "year")
            return words.plural(said) if words and value.decade else said
        case values.Time():
            return _time(value, language, words) if words else _plain_time(value, language)
        case values.Date():
            return _date(value, language, words) if words else _plain_date(value, language)
        case values.Code():
            return ", ".join(_spell(group, language) for group in _groups(value, language))
        case values.Fraction():
            return words.fractions[value.text] if words else None
        case values.Link():
            return _link(value.text, language) if words or language.speech else None
        case values.House():
            return _house(value, language, words) if words else None
        case values.Other():
            return None
        case _:
            assert_never(value)


def _amount(amount: str, scale: str | None, language: Language) -> str:
    whole, _, part = amount.partition(".")
    said = language.number(int(whole))
    if part and language.wording:
        said += f" {language.wording.point} {_spell(part, language)}"
    elif part and language.speech:
        # Two places are said as a number: "dos coma veinticinco".
        short = len(part) <= 2 and part[0] != "0"
        places = language.number(int(part)) if short else _spell(part, language)
        said += f" {language.speech.point} {places}"
    elif part:
        said = language.number(amount)
    return f"{said} {scale}" if scale else said


def _money(money: values.Money, language: Language) -> str:
    whole, _, part = money.amount.partition(".")
    words = language.wording
    names = words.currencies.get(money.currency) if words else None
    if money.scale or len(part) > 2:
        name = names[1] if names else language.currency(money.currency, 5)
        return f"{_amount(money.amount, money.scale, language)} {name}"
    count, cents = int(whole), int(part.ljust(2, "0"))
    if not (words and names):
        # Before a noun, "one" agrees with it in many languages, which a voice may know how to do.
        number = whole if count == 1 and not words else language.number(count)
        said = f"{number} {language.currency(money.currency, count)}"
        form = language.speech.money if language.speech else "{whole} {cents}"
        return form.format(whole=said, cents=language.number(cents)) if cents else said
    large = f"{language.number(count)} {names[count != 1]}"
    small = f"{language.number(cents)} {names[2 + (cents != 1)]}"
    if count and cents:
        return words.money.format(whole=large, cents=small)
    return small if cents else large


def _pair(number: int, language: Language, words: Wording) -> str:
    """The last two digits of a time or a house number."""
    return f"{words.oh} {language.number(number)}" if number < 10 else language.number(number)


def _time(time: values.Time, language: Language, words: Wording) -> str:
    hour, pm = time.hour, time.pm
    if pm is None and (time.padded or hour > 12):
        hour, pm = hour % 12 or 12, 12 <= hour < 24
    said = [language.number(hour)]
    if time.minute:
        said.append(_pair(time.minute, language, words))
    if pm is not None:
        said.append(words.half_days[pm])
    elif not time.minute:
        said.append(words.whole_hour)
    return " ".join(said)


def _plain_time(time: values.Time, language: Language) -> str:
    hour = time.hour if time.pm is None else time.hour % 12 + 12 * time.pm
    said = language.number(hour)
    if speech := language.speech:
        form = speech.time if time.minute else speech.whole_hour
        return form.format(hour=said, minute=language.number(time.minute))
    if language.hour_word == "h":
        said = language.unit("duration-hour", str(hour), said)
    elif language.hour_word:
        said += f" {language.hour_word}"
    return f"{said} {language.number(time.minute)}" if time.minute else said


def _date(date: values.Date, language: Language, words: Wording) -> str:
    day = language.number(date.day, "ordinal")
    if date.last_day:
        day += f" {words.to} {language.number(date.last_day, 'ordinal')}"
    form = words.month_first if date.month_first else words.day_first
    said = form.format(day=day, month=language.month_names[date.month])
    return f"{said}, {language.number(date.year, 'year')}" if date.year else said


def _plain_date(date: values.Date, language: Language) -> str | None:
    first = language.speech is not None and language.speech.ordinal_first_day

    def number(match: re.Match[str]) -> str:
        if len(match[1]) == 4:
            return language.number(int(match[1]), "year") + match[2]
        ordinal = match[2] or (match[1] == "1" and first)
        return language.number(int(match[1]), "ordinal" if ordinal else "cardinal")

    written = language.date(date.year, date.month, date.day)
    return None if date.last_day else re.sub(r"(\d+)(\.?)", number, written)


def _house(house: values.House, language: Language, words: Wording) -> str:
    hundreds, rest = divmod(int(house.number), 100)
    if hundreds >= 100:
        said = _spell(house.number, language)
    elif not hundreds or not (rest or hundreds % 10):
        said = language.number(int(house.number))
    else:
        end = _pair(rest, language, words) if rest else words.hundred
        said = f"{language.number(hundreds)} {end}"
    return f"{said} {_spell(house.letter, language)}".rstrip()


def _groups(code: values.Code, language: Language) -> list[str]:
    """The groups as written, with a pause added wherever one is too long to take in."""
    groups = code.groups
    if len(groups) == 1 and re.fullmatch(r"\+\d{8,15}|\d{10,11}", groups[0]):
        groups = _phone_groups(groups[0], language.region) or groups
    parts: list[str] = []
    for group in groups:
        start = 0
        while (left := len(group) - start) > (4 if start else _LONGEST_GROUP):
            size = 4 if left % 4 == 0 else 3
            parts.append(group[start : start + size])
            start += size
        parts.append(group[start:])
    return parts


def _phone_groups(number: str, region: str | None) -> tuple[str, ...]:
    import phonenumbers

    forms = phonenumbers.PhoneNumberFormat
    with suppress(phonenumbers.NumberParseException):
        form = forms.INTERNATIONAL if number[0] == "+" else forms.NATIONAL
        written = phonenumbers.format_number(phonenumbers.parse(number, region), form)
        # Formatting may add or drop a prefix, and this may be no phone number at all.
        if "".join(groups := re.findall(r"\+?\d+", written)) == number:
            return tuple(groups)
    return ()


def _spell(characters: str, language: Language) -> str:
    words = language.wording
    names = {**words.marks, **words.letters} if words else {}
    names = language.speech.marks if language.speech else names
    said = (language.digits[int(c)] if c.isdecimal() else names.get(c, c) for c in characters)
    return " ".join(said).replace("- ", "-")


def _link(text: str, language: Language) -> str:
    said = []
    for part in re.findall(r"[^\W\d_]+|\d+|.", re.sub("^https?://", "", text).rstrip("/")):
        # A short run with no vowel, or a country's ending, is no word.
        letters = len(part) == 1 or re.fullmatch(r"(?i)[^aeiouy]{2,4}|uk|us|io|ai|eu|au", part)
        said.append(_spell(part.upper(), language) if letters or part.isdecimal() else part)
    return " ".join(said)
