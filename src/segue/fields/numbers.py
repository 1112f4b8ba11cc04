"""Finds counts and amounts of money."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol

from segue.agent.fields import CollectedField, Value
from segue.fields import english, vocabulary
from segue.fields.mention import Mention, Outcome, Refused, Setting
from segue.fields.turn import Found, Turn, is_word, singular

_FIGURE = r"\d[\d,]*(?:\.\d+)*"
_MOST_DIGITS = 15
"""JSON numbers are exact only this far."""


def find_money(turn: Turn, setting: Setting) -> list[Mention]:
    unit, cents = f"(?:{english.CURRENCIES})", english.CENTS
    small = rf"(?:(?: and)? (?P<cents>\d\d?) (?:{cents})| (?P<bare>\d\d)(?= [.,!?]| please|$))?"
    mentions = []
    for pattern in (
        rf"{_number(setting)} {unit}(?! \d{{3}}){small}",
        rf"{unit} {_number(setting)}(?: {unit})?{small}",
    ):
        for found in turn.take(pattern):
            amount = _amount(found, setting)
            if amount is not None:
                amount += Decimal(found["cents"] or found["bare"] or 0) / 100
            mentions.append(Mention("money", found.start, found.end, partial(_check, amount)))
    if setting.named("money"):
        for found in turn.take(rf"(\d\d?) (?:{cents})|(half )?a (grand|{unit})"):
            whole = Decimal(english.SCALES.get(found[3], 1)) / (2 if found[2] else 1)
            amount = Decimal(found[1]) / 100 if found[1] else whole
            mentions.append(Mention("money", found.start, found.end, partial(_check, amount)))
    rivals = setting.awaited("number") or (setting.query.confirming and setting.named("time"))
    if setting.awaited("money") and not rivals:
        for found in turn.take(r"(?<!\d )(\d\d?) (\d\d)(?! \d)"):
            amount = Decimal(f"{found[1]}.{found[2]}")
            mentions.append(Mention("money", found.start, found.end, partial(_check, amount)))
    return mentions


def find_numbers(turn: Turn, setting: Setting) -> list[Mention]:
    mentions = list(_in_words(turn, setting))
    for found in turn.find(_number(setting)):
        if mention := _place(turn, found.start, found.end, _amount(found, setting), setting):
            turn.claim(mention.start, mention.end)
            mentions.append(mention)
    if not mentions:
        for found in turn.find(r"(?:for |^)an?(?= (?:night|day|week|fortnight)(?!\S))"):
            if mention := _place(turn, found.start, found.end, Decimal(1), setting):
                turn.claim(mention.start, mention.end)
                mentions.append(mention)
    return mentions


def _number(setting: Setting) -> str:
    fraction = r" , \d\d?(?!\S)" if _has_decimal_comma(setting) else "(?!)"
    return (
        rf"(?:(?P<sign>minus|negative|^-) )?(?:a (?=100))?(?P<figure>{_FIGURE})"
        rf"(?P<comma>{fraction})?(?P<half> and a half)?"
        rf"(?: (?P<scale>{'|'.join(english.SCALES)}|100|1000|1000000))?"
        r"(?:(?:(?<=000)|(?<=grand))(?: ,)? (?P<hundreds>[1-9]\d\d)"
        rf"(?= [.,!]| please| (?:{english.CURRENCIES})|$))?"
    )


def _has_decimal_comma(setting: Setting) -> bool:
    try:
        return get_decimal_symbol(Locale(setting.language)) == ","
    except (UnknownLocaleError, ValueError):
        return False


def _amount(found: Found, setting: Setting) -> Decimal | None:
    figure = found["figure"]
    if _has_decimal_comma(setting):
        figure = re.sub(r"\.(?=\d{3}(?!\d))", "", figure) + found["comma"].replace(" ", "")
        figure = figure.replace(",", ".")
    figure = figure.replace(",", "")
    if figure.count(".") > 1 or len(figure) > _MOST_DIGITS:
        return None
    amount = Decimal(figure) + Decimal("0.5") * bool(found["half"])
    amount *= english.SCALES.get(found["scale"]) or int(found["scale"] or 1)
    amount += int(found["hundreds"] or 0)
    return -amount if found["sign"] else amount


def _check(amount: Decimal | None, field: CollectedField, held: Value | None) -> Outcome:
    if amount is None:
        return Refused()
    if field.min is not None and amount < Decimal(str(field.min)):
        return Refused("below_min")
    if field.max is not None and amount > Decimal(str(field.max)):
        return Refused("above_max")
    return int(amount) if amount == int(amount) else float(amount)


def _counting(unit: str, setting: Setting) -> list[str]:
    names = setting.named("number")
    own = [name for name in names if unit in vocabulary.distinctive(name, names, setting)]
    return own or [name for name in names if unit in vocabulary.of_field(name, setting)]


def _in_words(turn: Turn, setting: Setting) -> Iterator[Mention]:
    people = _counting("people", setting)
    if people and not any(word[0].isdigit() for word in turn.left_over()):
        for pattern, count in english.COUNTS.items():
            for found in turn.find(rf"(?:{pattern})(?! and| , my)"):
                if set(people) & set(setting.awaited("number")):
                    turn.claim(found.start, found.end)
                    value = partial(_check, Decimal(count))
                    yield Mention("number", found.start, found.end, value, tuple(people))
    if setting.awaited("number"):
        for found in turn.find("|".join(english.AMOUNTS)):
            amount = Decimal(english.AMOUNTS[found[0]])
            if mention := _place(turn, found.start, found.end, amount, setting):
                turn.claim(mention.start, mention.end)
                yield mention


def _place(
    turn: Turn, start: int, end: int, amount: Decimal | None, setting: Setting
) -> Mention | None:
    """Decides what a number counts, from the noun after it or else the words before."""

    def mention(names: list[str], stop: int = end, times: int = 1) -> Mention | None:
        if not names:
            return None
        value = partial(_check, amount and amount * times)
        return Mention(setting.query.fields[names[0]].type, start, stop, value, tuple(names))

    nouns = _nouns(turn, end)
    for i in nouns:
        word = singular(turn.word(i).removesuffix("'s"))
        exact = [n for n in setting.named("number") if word in map(singular, n.lower().split("_"))]
        if names := exact or _counting(vocabulary.concept(word), setting):
            return mention(names, i + 1)
        if word in english.DAYS_IN and (names := _counting("day", setting)):
            return mention(names, i + 1, english.DAYS_IN[word])
        if word in english.MEASURES:
            break
    if _is_pronoun(turn, start, end) or turn.word(start - 1) == "#":
        return None
    awaited = setting.asked("number") or setting.asked("money")
    if nouns:
        unit = vocabulary.concept(turn.word(nouns[0]))
        known = unit in english.MEASURES or unit in english.SYNONYMS.values()
        about = vocabulary.concepts(setting.query.prompt)
        taken = any(
            _counting(each, setting) for each in {*english.SYNONYMS.values()} - {"start", "end"}
        )
        fits = unit in about or not (
            (known and taken) or turn.said(nouns[0], nouns[0] + 1).istitle()
        )
        return mention(awaited if fits else [], nouns[0] + 1 if known or unit in about else end)
    before = [vocabulary.concept(word) for word in turn.words[max(0, start - 5) : start]]
    names = setting.named("number", "money")
    cued = [
        n
        for n in names
        if (vocabulary.distinctive(n, names, setting) - english.CARRIERS) & set(before)
    ]
    if turn.follows(
        start, r"(?:for|(?:party|group|family) of|we are|there (?:are|will be))(?: just| only)?"
    ):
        people = _counting("people", setting)
        if people and (not awaited or set(people) & set(awaited) or turn.claimed[start - 2]):
            return mention(people)
    if awaited or cued:
        return mention([name for name in cued if name in awaited] or awaited or cued)
    if setting.query.confirming:
        return mention(setting.named("number") or setting.named("money"))
    if setting.query.asked and not turn.follows(start, "for|of"):
        return None
    counts = setting.named("number")
    counts = counts if len(counts) == 1 else _counting("people", setting)
    return mention(counts if amount and amount < 100 and not turn.follows(start, "at") else [])


def _nouns(turn: Turn, i: int) -> list[int]:
    """Where the noun that a number counts may be: "2 more rooms", "4 of us"."""
    if turn.leads(i, "of (?:us|them)"):
        return [i + 1] if turn.word(i + 1) == "us" else []
    i += turn.word(i) == "-"
    found = []
    for at in range(i, i + 3):
        word = turn.free(at)
        if not word[:1].isalpha() or word in english.GRAMMAR | english.COURTESY | english.REPAIR:
            break
        if word not in english.CARRIERS or word in english.MEASURES:
            found.append(at)
    return found


def _is_pronoun(turn: Turn, start: int, end: int) -> bool:
    if turn.said(start, end).lower() != "one":
        return False
    if turn.follows(start, r"(?:search|look)\w* for") or turn.leads(end, r"for \d+"):
        return True
    if turn.follows(start, r"(?:just|only) the|for|of"):
        return False
    pointed = turn.follows(start, r"(?:that|this|the|which|another|any|no|a|an|some)(?: \w+)?|me")
    described = turn.leads(end, "of|that|which|in|with|near|way|- way|more|on|at|from|to|i")
    verb = turn.follows(start, "find|(?:is|be|make|it) (?:it|that|is)")
    making = turn.follows(start, "make (?:it|that)|that is")
    return bool((pointed or described or verb) and not making) and is_word(turn.word(start - 1))
