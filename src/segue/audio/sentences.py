"""Splits streamed text into sentences, the same way however the stream is chunked."""

import re

from segue.audio.spoken.language import language_of
from segue.audio.spoken.wording import WORDINGS

MAX_CHARS = 300

_TITLES = frozenset(
    [
        "mr",
        "mrs",
        "ms",
        "dr",
        "prof",
        "st",
        "mt",
        "sr",
        "jr",
        "rev",
        "sgt",
        "capt",
        "vs",
        "e.g",
        "i.e",
    ]
)
# These may also end a sentence, so the next word decides.
_SHORT_FORMS = frozenset(
    "no etc inc ltd co corp ave rd blvd dept approx ext apt tel min max "  # noqa: SIM905
    "jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri".split()
)
_BOUNDARY = re.compile(
    r"""[.!?…]+["'”’)\]*_]*\s+(?=\S)|[。！？]+[」』”）]*(?=[^。！？」』”）])|\n\s*(?=\S)"""
)
# A first clause needs three words, so that the next audio is ready before it has been spoken.
# There is no split next to a digit, which keeps dates and amounts whole.
# Nor is there one after a spelled letter, or a word that a value may go on from.
_IN_VALUE = "|".join([r"[^\W\d]", *(words.inside_value for words in WORDINGS.values())])
_CLAUSE = re.compile(rf"\s*(?:\S+\s+){{2,}}?(?!(?i:{_IN_VALUE}),)\S*[^\W\d][,;:]\s+(?=[^\W\d])")
_NUMERAL = "|".join([_IN_VALUE, *(words.numeral for words in WORDINGS.values())])
_NO_VALUE = rf"(?!(?i:{_NUMERAL})\b)[^\W\d]+(?:['’][^\W\d]+)?"
_PHRASE_START = "|".join(words.phrase_start for words in WORDINGS.values())
# The last comma or joining word after three words or more, with no part of a value beside it.
_PHRASE = re.compile(
    rf"\s*(?:\S+\s+){{2,}}{_NO_VALUE}"
    rf"(?:[,;:] (?=[^\W\d])| (?=(?:{_PHRASE_START}) (?:a|{_NO_VALUE})[\s,]))"
)
_PAUSE = re.compile(r"(?<!\d)[,;:] (?!\d)")
_GAP = re.compile(r"(?<![\d,)]) (?![\d(])")
_ENDED = re.compile(r"""(?:[.!?…。！？]["'”’)\]*_」』）]*|\n)\s*$""")
_DAY = re.compile(r"(?<!\S)[0-3]?\d$")
_LAST_WORD = re.compile(r"[\w.]*$")
_LIST_NUMBER = re.compile(r"\s*[*_#]*\s*\d{1,2}")


class Splitter:
    """Holds the unfinished sentence: `push` adds text and returns any whole sentences.

    The sentences, joined with what `flush` returns, are exactly the text that was pushed.
    """

    def __init__(self, *, first_clause: bool = False, dotted_days: bool = False) -> None:
        """With `first_clause`, the first piece may be less than a sentence, so it comes sooner.

        `dotted_days` is for a language that writes "9. März".
        """
        self._text = ""
        self._eager, self._dotted_days = first_clause, dotted_days

    def push(self, text: str) -> list[str]:
        text, start, sentences = self._text + text, 0, []
        while end := self._next_end(text[start : start + MAX_CHARS + 1]):
            sentences.append(text[start : start + end])
            start += end
        self._text = text[start:]
        return sentences

    def _next_end(self, text: str) -> int:
        end = _first_end(text, self._dotted_days)
        if self._eager and (clause := _CLAUSE.match(text, 0, end or MAX_CHARS)):
            end = clause.end()
        self._eager = self._eager and not end
        return end

    def take_phrase(self) -> list[str]:
        """As much of the unfinished sentence as can be spoken by itself, if any can."""
        if not (phrase := _PHRASE.match(self._text)):
            return []
        self._text, self._eager = self._text[phrase.end() :], False
        return [phrase[0]]

    def flush(self) -> list[str]:
        rest, self._text = self._text, ""
        return [rest] if rest else []


def splitter_for(language: str | None, *, first_clause: bool = False) -> Splitter:
    known = language_of(language)
    return Splitter(first_clause=first_clause, dotted_days=bool(known and known.dotted_days))


def ends_sentence(piece: str) -> bool:
    """Whether a piece from a `Splitter` finishes its sentence, and is not a clause of it."""
    return bool(_ENDED.search(piece))


def _first_end(text: str, dotted_days: bool) -> int:
    for match in _BOUNDARY.finditer(text):
        if dotted_days and match[0] == ". " and _DAY.search(text, 0, match.start()):
            continue
        if _ends_sentence(text[: match.start()], match[0], text[match.end()]):
            return match.end()
    if len(text) <= MAX_CHARS:
        return 0
    # A run-on is cut at its last pause, so speech can start and no request is too long.
    for gap in (_PAUSE, _GAP):
        if cuts := [m.end() for m in gap.finditer(text, MAX_CHARS // 3) if m.end() <= MAX_CHARS]:
            return cuts[-1]
    return text.rfind(" ", 0, MAX_CHARS) + 1 or MAX_CHARS


def _ends_sentence(before: str, mark: str, following: str) -> bool:
    if "\n" in mark or mark.rstrip() != ".":
        return True
    if following.islower() or _LIST_NUMBER.fullmatch(before):
        return False
    word = next(_LAST_WORD.finditer(before[-20:]))[0]
    if word.lower() in _TITLES or (len(word) == 1 and word.isupper()):
        return False
    if re.fullmatch(r"([^\W\d]\.)+[^\W\d]", word):
        return False
    return not (word.lower() in _SHORT_FORMS and following.isdigit())
