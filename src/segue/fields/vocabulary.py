"""The words that point to a field, from its name and description."""

import re
from functools import lru_cache

from segue.fields import english
from segue.fields.mention import Setting
from segue.fields.turn import singular

_CHECK = re.compile(r"\bcheck(?:s|ed|ing)?(?: - | |-|_)?(in|out)\b")


def concept(word: str) -> str:
    word = singular(word)
    return english.SYNONYMS.get(word, word)


@lru_cache(maxsize=1024)
def concepts(text: str) -> frozenset[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text).lower()
    words = re.findall(r"[^\W\d]+", _CHECK.sub(r"check\1", spaced))
    dull = english.GRAMMAR - {"from", "us"}
    return frozenset(concept(word) for word in words if word not in dull and word != "s")


def of_field(name: str, setting: Setting) -> frozenset[str]:
    return concepts(name) | concepts(setting.query.fields[name].description)


def of_stage(setting: Setting) -> frozenset[str]:
    return frozenset().union(*(of_field(name, setting) for name in setting.query.fields))


def distinctive(name: str, rivals: list[str], setting: Setting) -> frozenset[str]:
    others = (of_field(each, setting) for each in rivals if each != name)
    own = of_field(name, setting)
    shared = own & frozenset().union(*others)
    named_by_others = frozenset().union(*(concepts(each) for each in rivals if each != name))
    # A word in one field's name counts for it, even if another's description has it too.
    return (own - shared) | (concepts(name) - named_by_others)
