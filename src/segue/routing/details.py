"""Whether the caller has given the details that a condition lists."""

import re
from functools import lru_cache

from segue.agent.fields import CollectedField, FieldType
from segue.call.ports import FieldQuery, Message
from segue.fields.reader import read
from segue.routing.clauses import END_CHARACTERS
from segue.routing.conditions import split_list
from segue.routing.encoded_turn import EncodedTurn
from segue.routing.words import is_negated, keywords, normalise

RECENT_MESSAGES = 8
MAX_DETAILS = 8

# How an author names a detail of each type, and how an agent may ask for it without that name.
# The first that fits wins, so an email address is no address.
_TYPES: dict[FieldType, tuple[str, str]] = {
    "email": (r"e-?mail", ""),
    "phone": (r"(?:tele)?phone|mobile|cell|(?:contact|callback) number", "number"),
    "postcode": (r"post(?:al)? ?code|zip", "zip|post ?code"),
    "number": (r"number of|how many|party size|quantity|age", "how many|how old"),
    "digits": (r"number|digits|pin", "number"),
    "date": (r"date|day|birthday", "when|born|date|day"),
    "time": (r"time", "when"),
    "money": (r"amount|budget|price", "how much"),
    "address": (r"address", "where"),
    "name": (r"(?:^|their |full |first |last |a |'s )name$|surname", "who"),
}


def gives(about: str, encoded: EncodedTurn) -> bool:
    """Whether the caller has now given every item, at least one of them in this turn."""
    fields = _fields(about)
    history = [*encoded.history[-RECENT_MESSAGES:], Message("user", encoded.said)]
    turns = [
        (before.text if before and before.role == "assistant" else "", message.text)
        for before, message in zip([None, *history], history, strict=False)
        if message.role == "user"
    ]
    missing = set(fields)
    for prompt, text in reversed(turns):
        missing -= _given(fields, prompt[-END_CHARACTERS:], text[-END_CHARACTERS:], encoded)
        if len(missing) in (0, len(fields)):
            break
    return bool(fields) and not missing


@lru_cache(maxsize=256)
def _fields(about: str) -> dict[str, CollectedField]:
    def type_of(item: str) -> FieldType:
        return next((kind for kind, (named, _) in _TYPES.items() if _has(named, item)), "text")

    return {
        "_".join(keywords(item)): CollectedField(type=type_of(item), description=item)
        for item in split_list(about)[:MAX_DETAILS]
    }


def _given(
    fields: dict[str, CollectedField], prompt: str, text: str, encoded: EncodedTurn
) -> set[str]:
    question, said = normalise(prompt), normalise(text)
    asked = [name for name, field in fields.items() if _names(field, question)]
    typed = {name: field for name, field in fields.items() if field.type != "text"}
    wanted = tuple(name for name in asked if name in typed)
    reading = read(FieldQuery(typed, text, encoded.language, encoded.timezone, wanted, prompt))
    given = {name for name in reading.values if name in typed}
    # Any words could be the rest, so they count only where nothing suggests a refusal.
    if not said or reading.act not in (None, "greeting") or is_negated(said) or "?" in said:
        return given
    others = (name for name in fields if name not in typed)
    return given | {name for name in others if asked == [name] or _names(fields[name], said)}


def _names(field: CollectedField, text: str) -> bool:
    # The last word of "full name" or "date of birth" is the one that any question for it uses.
    last = re.escape(keywords(field.description)[-1])
    return _has("|".join(filter(None, (last, *_TYPES.get(field.type, ())))), text)


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})s?\b", text))
