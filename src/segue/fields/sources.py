"""Reads a query from whichever source it has: words, keys, or a model's proposal."""

import math
import re
import unicodedata
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from babel.core import get_global

from segue.agent.fields import FREE_TEXT
from segue.agent.lines import in_language
from segue.call.ports import FieldQuery, FieldReading, Rejection
from segue.fields import free_text, keypad
from segue.fields.answers import LONGEST, yes_or_no
from segue.fields.glossary import glossary_for
from segue.fields.mention import Outcome, Refused, Setting
from segue.fields.reading import read_words
from segue.fields.turn import Turn


def read_query(query: FieldQuery) -> FieldReading:
    setting = _setting(query)
    asked = [name for name in query.asked if name in query.fields]
    if query.proposed is not None:
        given = {n: v for n, v in query.proposed.items() if n in query.fields and v is not None}
        return _reading({name: _proposed(name, value, setting) for name, value in given.items()})
    if len(query.text) > LONGEST:
        return _reading(dict.fromkeys(asked[:1], Refused()))
    if (keys := keypad.keys_in(query.text)) is not None:
        return _keyed(keys, asked, setting)
    reading = read_words(setting)
    typed = asked and query.fields[asked[0]].type not in FREE_TEXT
    if typed and not reading.values and _in_another_script(query.text, setting):
        return _reading({asked[0]: Refused()})
    return reading


def _setting(query: FieldQuery) -> Setting:
    language, *rest = re.split("[-_]", query.language or "en-US")
    likely = get_global("likely_subtags").get(language.lower(), "US").split("_")[-1]
    country = next((each.upper() for each in rest if len(each) == 2), likely)
    if query.today:
        today = date.fromisoformat(query.today)
    else:
        today = datetime.now(ZoneInfo(query.timezone) if query.timezone else UTC).date()
    return Setting(_glossed(query, language.lower()), today, language.lower(), country)


def _glossed(query: FieldQuery, language: str) -> FieldQuery:
    """The author's words are compared with the caller's, so they are put into English too."""
    if glossary_for(language) is None:
        return query
    fields = {}
    for name, field in query.fields.items():
        own = f"{name.replace('_', ' ')} {in_language(field.description, language)}"
        description = f"{field.description} {_in_english(own, language)}"
        fields[name] = field.model_copy(update={"description": description})
    return replace(query, fields=fields, prompt=_in_english(query.prompt[-LONGEST:], language))


def _in_english(text: str, language: str) -> str:
    return " ".join(Turn(text, language).words)


def _in_another_script(text: str, setting: Setting) -> bool:
    if "_Latn_" not in get_global("likely_subtags").get(setting.language, "_Latn_"):
        return False
    letters = [each for each in text if each.isalpha()]
    return 2 * sum("LATIN" not in unicodedata.name(each, "") for each in letters) > len(letters)


def _reading(outcomes: dict[str, Outcome]) -> FieldReading:
    values = {name: each for name, each in outcomes.items() if not isinstance(each, Refused)}
    rejected: dict[str, Rejection] = {
        name: each.reason for name, each in outcomes.items() if isinstance(each, Refused)
    }
    return FieldReading(values, rejected, plain=True)


def _alone(name: str, text: str, setting: Setting) -> FieldReading:
    """Reads the text as the answer to one field."""
    query = replace(
        setting.query, fields={name: setting.query.fields[name]}, text=text, asked=(name,)
    )
    return read_words(replace(setting, query=replace(query, confirming=False, prompt="")))


def _outcome(name: str, reading: FieldReading) -> Outcome:
    return reading.values.get(name, Refused(reading.rejected.get(name, "invalid")))


def _keyed(keys: str, asked: list[str], setting: Setting) -> FieldReading:
    answer = keypad.as_answer(keys)
    if not asked:
        confirmed = setting.query.confirming and answer is not None
        return FieldReading(answer=answer if confirmed else None, plain=confirmed)
    name, field = asked[0], setting.query.fields[asked[0]]
    if field.type == "yes_no" and answer is not None:
        return FieldReading({name: answer}, answer=answer, plain=True)
    words = keypad.as_words(keys, field)
    reading = _alone(name, words, setting) if words else FieldReading()
    outcome = _outcome(name, reading)
    # A lone 0 or star that answers nothing is how callers ask for a person or a menu.
    plain = not (isinstance(outcome, Refused) and keys in ("0", "*"))
    return replace(_reading({name: outcome}), ending=reading.ending, plain=plain)


def _proposed(name: str, value: Any, setting: Setting) -> Outcome:
    field = setting.query.fields[name]
    if isinstance(value, bool):
        return value if field.type == "yes_no" else Refused()
    if isinstance(value, int | float):
        if not abs(value) < 10**20 or math.isnan(value):
            return Refused()
        value = f"{Decimal(str(value)).normalize():f}"
    if not isinstance(value, str) or not value.strip() or len(value) > LONGEST:
        return Refused()
    text = " ".join(value.split())
    if field.type == "yes_no":
        answer = {"true": True, "false": False}.get(text.lower(), yes_or_no(text, setting.language))
        return Refused() if answer is None else answer
    if field.type == "choice" and text in field.options:
        return text
    if field.type in ("text", "address"):
        forms = free_text.text_forms(text, setting.language)
        return (free_text.matching(field.pattern, forms) or Refused()) if field.pattern else text
    if field.type == "time" and re.fullmatch(r"\d\d:\d\d(?::\d\d)?", text) and text < "13":
        text += " pm" if text.startswith("12") else " am"
    return _outcome(name, _alone(name, text, setting))
