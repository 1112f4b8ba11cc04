"""Corrects one part of a name: "the last name is Reyes, spelled R-E-Y-E-S"."""

import re

from rapidfuzz import fuzz

from segue.fields import english
from segue.fields.turn import Turn

_PARTS = {0: rf"\b{english.FIRST_NAME}\b", -1: rf"\b(?:{english.LAST_NAME})\b"}
_RHYMING_LETTERS = ("bcdegptvz", "mn", "fs", "ajk")
_ALIKE = 60


def part_named(turn: Turn) -> int | None:
    """The index of the one part that the turn is about, if it names just one."""
    text = " ".join(turn.words)
    named = [at for at, pattern in _PARTS.items() if re.search(pattern, text)]
    return named[0] if len(named) == 1 else None


def in_place(said: str, held: str) -> str:
    """One word that resembles a part of the name held corrects only that part."""
    words = held.split()
    score, at = max((fuzz.ratio(said, word), i) for i, word in enumerate(words or [""]))
    if " " in said or score < _ALIKE:
        return said
    return " ".join([*words[:at], said, *words[at + 1 :]])


def with_first_letter(turn: Turn, said: list[str], letters: str) -> str:
    """A recogniser may run the first letter into the word before: "Brooks Selby R-O-O-K-S"."""
    word = said[0].lower() if said else ""
    if len(word) < 2 or not letters or {"spelled", "spelt"} & set(turn.words):
        return letters
    lost = word[0] != letters[0] and _alike(word[1], letters[0])
    return word[0] + letters if lost else letters


def corrected(held: list[str], at: int, said: list[str], letters: str) -> str:
    """The name held, with its first or last part as it was said or spelled."""
    new = _agreed(said, letters, held) if letters else said
    if len(held) == 1 and fuzz.ratio(held[0], "".join(new)) < _ALIKE:
        return " ".join([*held, *new] if at else [*new, *held])
    kept = held[:-1] if at else held[1:]
    while at and kept and kept[-1] in english.NAME_PARTICLES:
        kept = kept[:-1]
    kept = [word for word in kept if word not in new]
    return " ".join([*kept, *new] if at else [*new, *kept])


def _agreed(said: list[str], letters: str, held: list[str]) -> list[str]:
    """The spelling wins, unless it is a new word that was said, with letters misheard."""
    for count in range(len(said), 0, -1):
        if "".join(filter(str.isalpha, "".join(said[:count]).lower())) == letters:
            return said[:count]
    new = said and said[0] not in held and letters.title() not in held
    if new and _misheard(said[0].lower(), letters):
        return said[:1]
    return [letters.title()]


def _misheard(word: str, letters: str) -> bool:
    if letters == word[1:]:
        return True
    return len(word) == len(letters) and all(map(_alike, word, letters))


def _alike(one: str, other: str) -> bool:
    return one == other or any(one in each and other in each for each in _RHYMING_LETTERS)
