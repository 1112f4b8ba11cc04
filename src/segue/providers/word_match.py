"""Compares a transcript with a text, whatever their case, punctuation and spacing."""

import re
import unicodedata

from rapidfuzz import fuzz

# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")


def words_of(text: str) -> list[str]:
    # `\w` leaves out combining marks, and would cut a Hindi word at each of its vowels.
    letters = (c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c)[0] != "M")
    return _WORD.findall("".join(letters).casefold())


def likeness(first: str, second: str) -> float:
    """From 0 to 1, by their letters, so that a name which is spelled another way still counts."""
    return fuzz.ratio("".join(words_of(first)), "".join(words_of(second))) / 100
