"""A caller's words as tokens, which the readers search and claim."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from segue.fields import english
from segue.fields.glossary import glossary_for
from segue.fields.tokens import split, with_numbers

CLAIMED = "§"
_SAME = str.maketrans("’‘‐‑–—…，。？！", "''----.,.?!")


@dataclass(frozen=True, slots=True)
class Found:
    start: int
    end: int
    match: re.Match[str]

    def __getitem__(self, group: str | int) -> str:
        return self.match[group] or ""


class Turn:
    """The tokens of one turn, and which of them a reader has accounted for."""

    def __init__(self, text: str, language: str = "en") -> None:
        text = unicodedata.normalize("NFC", text).translate(_SAME)
        self.text = "".join(map(_plain_character, text))
        glossary = glossary_for(language)
        self.glossed = glossary is not None
        """The words are English ones that stand for the caller's."""
        self.tokens = (
            glossary.tokens(self.text)
            if glossary
            else with_numbers(list(split(self.text)), language)
        )
        self.words = [each.word for each in self.tokens]
        self.claimed = [False] * len(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def find(self, pattern: str, *, claimed_too: bool = False) -> Iterator[Found]:
        """Matches of whole tokens, which the pattern sees with one space between each."""
        words = self.words if claimed_too else [self.free(i) for i in range(len(self))]
        index, offset = {}, 0
        for i, word in enumerate(words):
            index[offset] = i
            offset += len(word) + 1
        index[offset] = len(words)
        for match in _compiled(rf"(?<!\S)(?:{pattern})(?!\S)").finditer(" ".join(words)):
            if match[0]:
                yield Found(index[match.start()], index[match.end() + 1], match)

    def take(self, pattern: str) -> list[Found]:
        found = list(self.find(pattern))
        for each in found:
            self.claim(each.start, each.end)
        return found

    def claim(self, start: int, end: int, claimed: bool = True) -> None:
        self.claimed[start:end] = [claimed] * len(self.claimed[start:end])

    def word(self, i: int) -> str:
        return self.words[i] if 0 <= i < len(self) else ""

    def free(self, i: int) -> str:
        return CLAIMED if 0 <= i < len(self) and self.claimed[i] else self.word(i)

    def follows(self, i: int, pattern: str) -> int:
        """How many tokens just before `i` match the pattern."""
        line = " ".join(self.words[max(0, i - 8) : i])
        match = _compiled(rf"(?<!\S)(?:{pattern})$").search(line)
        return len(match[0].split()) if match else 0

    def leads(self, i: int, pattern: str) -> int:
        """How many tokens from `i` on match the pattern."""
        match = _compiled(rf"(?:{pattern})(?!\S)").match(" ".join(self.words[i : i + 10]))
        return len(match[0].split()) if match else 0

    def said(self, start: int, end: int) -> str:
        return self.text[self.tokens[start].start : self.tokens[end - 1].end]

    def is_everyday(self, i: int) -> bool:
        """Whether token `i` stands for another language's word, as "exactly" does for "genau"."""
        return self.glossed and self.word(i) not in self.said(i, i + 1).lower()

    def joined(self, i: int) -> bool:
        """Whether token `i` was written with no space before it."""
        return 0 < i < len(self) and self.tokens[i - 1].end == self.tokens[i].start

    def left_over(self, start: int = 0, end: int | None = None) -> list[str]:
        """The words, without punctuation, that nothing has claimed."""
        span = range(start, len(self) if end is None else end)
        return [self.words[i] for i in span if not self.claimed[i] and is_word(self.words[i])]

    def unexplained(self, start: int = 0, end: int | None = None) -> list[str]:
        """Those of them that may say something of their own."""
        return [word for word in self.left_over(start, end) if word not in english.CARRIERS]

    def parts(self, marks: str) -> Iterator[tuple[int, int]]:
        """The stretches that end with one of the marks."""
        start = 0
        for i, word in enumerate(self.words):
            inside = word == "." and (self.joined(i + 1) or self.word(i - 1) in english.TITLES)
            if (word in marks and not inside) or i == len(self) - 1:
                yield start, i + 1
                start = i + 1


def is_word(token: str) -> bool:
    return token[:1].isalnum()


def singular(word: str) -> str:
    if word.endswith(("sses", "uses", "xes", "ches")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] not in "su" else word


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _plain_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    return character if character.isprintable() and not character.isdigit() else " "
