"""Splits a turn into words, and puts its number words into digits."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import regex
from text_to_num import find_numbers

from segue.fields import english

_TOKEN = regex.compile(
    r"(?i)[ap]\. ?m\b\.?|x-ray|o[\x22']? ?clock|[0-9]+(?:st|nd|rd|th)\b"
    r"|[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:[.:][0-9]+)*"
    r"|[\p{L}\p{M}]+(?:'[\p{L}\p{M}]+)*|\S"
)
_INSIDE_WORD = str.maketrans("", "", '-." ')
_NUMBER_LANGUAGES = ("en", "fr", "es", "de", "pt", "it", "nl")


@dataclass(frozen=True, slots=True)
class Token:
    word: str
    start: int
    end: int


def split(text: str, kept: Collection[str] = ()) -> Iterator[Token]:
    """English contractions are opened, unless they are among the `kept`, like the German "im"."""
    for match in _TOKEN.finditer(text):
        word = match[0].lower()
        if word[0].isalpha():
            word = word.translate(_INSIDE_WORD)
        for each in (word if word in kept else _opened(word)).split():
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


def with_numbers(
    tokens: list[Token], language: str, words: Collection[Token] = (), alone: Collection[str] = ()
) -> list[Token]:
    """`words` are no numbers, and nor is any of `alone` unless it is part of a longer one."""
    if language not in _NUMBER_LANGUAGES:
        return tokens
    # The hyphen of "twenty-one" joins; that of "four-four" is harmless to lose.
    kept = [each for i, each in enumerate(tokens) if not _inside_number(tokens, i, language)]
    result, done = [], 0
    for number in find_numbers([_Word("" if t in words else t.word) for t in kept], language, 0):
        if number.end - number.start == 1 and kept[number.start].word in alone:
            continue
        result += kept[done : number.start]
        word = number.text.replace(",", ".").replace(" ", "")
        if number.is_ordinal and language != "en":
            word = f"{int(number.value)}th"
        result.append(Token(word, kept[number.start].start, kept[number.end - 1].end))
        done = number.end
    return result + kept[done:]


def _inside_number(tokens: list[Token], i: int, language: str) -> bool:
    if tokens[i].word != "-" or not 0 < i < len(tokens) - 1:
        return False
    sides = (tokens[i - 1].word, tokens[i + 1].word)
    joining = language == "fr" and "et" in sides  # As in "vingt-et-un".
    return joining or all(find_numbers([_Word(each)], language, 0) for each in sides)
