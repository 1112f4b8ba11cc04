"""Finds runs of digits, however they are spaced, and whether they are figures or words."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from segue.audio.spoken.language import DEFAULT, language_of

NumberWords = Mapping[tuple[str, ...], str]

_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_ZEROS = {"oh": "0", "o": "0", "nought": "0", "hundred": "00", "thousand": "000"}
_LONGEST_NUMBER = 4
"""In words, as in "quatre-vingt-dix-sept"."""
_GAP = re.compile(r"[\s,.…·_*/–—-]{0,6}(?:[^\W\d_]{1,6}[\s,.…–—-]{1,4}){0,2}")
"""What may part two groups: punctuation, and up to two short words such as "um" or "and then"."""


@dataclass(frozen=True, slots=True)
class Group:
    """Digits that were written or said as one."""

    start: int
    end: int
    digits: str


@lru_cache(64)
def number_words(languages: frozenset[str]) -> NumberWords:
    """The digits for the names of 0 to 99. It loads each language, so it is slow at first."""
    found: dict[tuple[str, ...], str] = {(word,): zeros for word, zeros in _ZEROS.items()}
    for language in filter(None, map(language_of, {DEFAULT, *languages})):
        for number in range(100):
            found[tuple(_TOKEN.findall(language.number(number).lower()))] = str(number)
    return found


def runs(text: str, words: NumberWords) -> Iterator[list[Group]]:
    run: list[Group] = []
    for group in _groups(text, words):
        if run and not _GAP.fullmatch(text, run[-1].end, group.start):
            yield run
            run = []
        run.append(group)
    if run:
        yield run


def _groups(text: str, words: NumberWords) -> Iterator[Group]:
    tokens = list(_TOKEN.finditer(text))
    said = [token[0].lower() for token in tokens]
    openers, taken = {name[0] for name in words if name}, 0
    for at, word in enumerate(said):
        if at < taken or not (word.isdecimal() or word in openers):
            continue
        names = (tuple(said[at : at + size]) for size in range(_LONGEST_NUMBER, 0, -1))
        if word.isdecimal():
            taken, digits = at + 1, word if word.isascii() else "".join(str(int(c)) for c in word)
        elif name := next((name for name in names if name in words), None):
            taken, digits = at + len(name), words[name]
        else:
            continue
        times = _REPEATS.get(said[at - 1], 1) if at and len(digits) == 1 else 1
        yield Group(tokens[at - (times > 1)].start(), tokens[taken - 1].end(), digits * times)
