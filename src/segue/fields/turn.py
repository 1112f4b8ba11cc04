"""A caller's words as tokens, which the readers search and claim."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import regex
from text_to_num import find_numbers

from segue.fields import english

CLAIMED = "§"
_TOKEN = regex.compile(
    r"(?i)[ap]\. ?m\b\.?|x-ray|o[\x22']? ?clock|[0-9]+(?:st|nd|rd|th)\b"
    r"|[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:[.:][0-9]+)*"
    r"|[\p{L}\p{M}]+(?:'[\p{L}\p{M}]+)*|\S"
)
_SAME = str.maketrans("’‘‐‑–—…，。？！", "''----.,.?!")
_NUMBER_LANGUAGES = ("en", "fr", "es", "de", "pt", "it", "nl")


@dataclass(frozen=True, slots=True)
class Token:
    word: str
    start: int
    end: int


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
        self.tokens = _with_numbers(list(_split(self.text)), language)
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


def _split(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        word = match[0].lower()
        if word[0].isalpha():
            word = re.sub(r'[-." ]', "", word)
        for each in _opened(word).split():
            yield Token(each, *match.span())


def _opened(word: str) -> str:
    if word in english.OPENED:
        return english.OPENED[word]
    if word.endswith("'s") and word[:-2] in english.HAS_IS:
        return f"{word[:-2]} is"
    for ending, full in english.ENDINGS.items():
        if word.endswith(ending):
            return f"{word.removesuffix(ending)} {full}"
    return word


class _Word:
    """A token as text2num wants it."""

    def __init__(self, word: str) -> None:
        self.word = word

    def text(self) -> str:
        return "," if self.word in english.NOT_NUMBERS or not self.word.isalpha() else self.word

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self.text() == ","


def _with_numbers(tokens: list[Token], language: str) -> list[Token]:
    if language not in _NUMBER_LANGUAGES:
        return tokens
    # The hyphen of "twenty-one" joins; that of "four-four" is harmless to lose.
    kept = [each for i, each in enumerate(tokens) if not _inside_number(tokens, i, language)]
    result, done = [], 0
    for number in find_numbers([_Word(each.word) for each in kept], language, 0):
        result += kept[done : number.start]
        word = number.text.replace(",", ".").replace(" ", "")
        result.append(Token(word, kept[number.start].start, kept[number.end - 1].end))
        done = number.end
    return result + kept[done:]


def _inside_number(tokens: list[Token], i: int, language: str) -> bool:
    if tokens[i].word != "-" or not 0 < i < len(tokens) - 1:
        return False
    sides = (tokens[i - 1].word, tokens[i + 1].word)
    return all(find_numbers([_Word(each)], language, 0) for each in sides)
