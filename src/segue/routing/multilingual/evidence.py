"""Whether a text is English, by its words. It loads no model, so an English agent pays nothing."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from segue.routing.multilingual.phrases import COMMON
from segue.routing.words import GENERIC

MAX_CHARACTERS = 600

# An ideograph says as much as a short word, and its script has no spaces.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[\p{L}\p{M}]+")
_FOREIGN = frozenset().union(*COMMON.values())
_SHARED = frozenset(
    "a an i me my no in so was will am to do on is we of for at he as her also still fine per "  # noqa: SIM905
    "over under ok okay oh hi hey pm april august september november december".split()
)
_ENGLISH = GENERIC - _SHARED


class Evidence(NamedTuple):
    """How many words speak for each."""

    foreign: int
    english: int

    @property
    def plainly_foreign(self) -> bool:
        """One word, such as "café", is not enough."""
        return self.foreign > max(self.english, 1)


def weigh(text: str, in_vocabulary: Callable[[str], bool] | None = None) -> Evidence:
    """With a vocabulary of English, every word counts, and not only the commonest."""
    foreign = english = 0
    for index, written in enumerate(_WORD.findall(text[:MAX_CHARACTERS])):
        word = written.lower()
        if word in _ENGLISH:
            english += 1
        elif index and written[0].isupper():
            continue  # A name belongs to no language.
        elif word in _FOREIGN or not word.isascii():
            foreign += 1
        elif in_vocabulary and len(word) > 2 and word not in _SHARED:
            known = in_vocabulary(word)
            foreign += not known
            english += known and len(word) > 3
    return Evidence(foreign, english)


def likely_language(text: str) -> str | None:
    """The language in `COMMON` that a foreign text is in, if one stands out."""
    words = _WORD.findall(text[:MAX_CHARACTERS].lower())
    counts = {code: sum(word in common for word in words) for code, common in COMMON.items()}
    best, second, *_ = sorted(counts, key=counts.__getitem__, reverse=True)
    return best if counts[best] > counts[second] and weigh(text).plainly_foreign else None
