"""Splits streamed text into sentences, the same way however the stream is chunked."""

import re

import regex
from sentencex import segment  # type: ignore[import-untyped, unused-ignore]

from segue.audio.spoken.language import DEFAULT, language_of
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
_CLOSER = r"""["'”’“»«)\]*_」』）]"""
# Unicode lists the stops of every script. Only those of ASCII need a space after them.
_OTHER_STOP = r"[^\P{Sentence_Terminal}.!?]"
# A place where a sentence may end. The semicolon is Greek's question mark.
_BOUNDARY = regex.compile(
    rf"(?:[.!?…]+|(?<=\p{{Greek}});)(?:{_CLOSER}|\s»(?=\s))*+\s+(?=[^\s»]|»\S)|\n\s*(?=\S)"
    rf"|{_OTHER_STOP}\p{{Sentence_Terminal}}*+[”’»)\]*_」』）]*+(?:{_CLOSER}+(?=\s))?+\s*+(?=[^\"'])"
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
_ENDED = regex.compile(rf"(?:(?:[\p{{Sentence_Terminal}}…]|\p{{Greek}};)(?:{_CLOSER}|\s»)*|\n)\s*$")
_DAY = re.compile(r"(?<!\S)[0-3]?\d$")
_LAST_WORD = re.compile(r"[\w.]*$")
_NO_WORD = regex.compile(r"[^\w.-]")
_LIST_NUMBER = re.compile(r"\s*[*_#]*\s*\d{1,2}")


class Splitter:
    """Holds the unfinished sentence: `push` adds text and returns any whole sentences.

    The sentences, joined with what `flush` returns, are exactly the text that was pushed.
    """

    def __init__(self, language: str | None = None, *, first_clause: bool = False) -> None:
        """With `first_clause`, the first piece may be less than a sentence, so it comes sooner.

        `language` is a tag such as `de-AT`. It says which full stops are an abbreviation's, or a
        date's as in "9. März".
        """
        known = language_of(language) if language else None
        self._text, self._eager = "", first_clause
        self._language = re.split("[-_]", language or DEFAULT)[0].lower()
        self._dotted_days = bool(known and known.dotted_days)

    def push(self, text: str) -> list[str]:
        text, start, whole = self._text + text, 0, []
        while end := self._next_end(text[start : start + MAX_CHARS + 1]):
            whole.append(text[start : start + end])
            start += end
        self._text = text[start:]
        return whole

    def _next_end(self, text: str) -> int:
        end = _first_end(text, self._language, self._dotted_days)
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
    return Splitter(language, first_clause=first_clause)


def sentences(text: str, language: str | None = None) -> list[str]:
    """The sentences of a whole text, with any run-on cut to `MAX_CHARS`."""
    splitter = Splitter(language)
    return splitter.push(text) + splitter.flush()


def ends_sentence(piece: str) -> bool:
    """Whether a piece from a `Splitter` finishes its sentence, and is not a clause of it."""
    return bool(_ENDED.search(piece))


def _first_end(text: str, language: str, dotted_days: bool) -> int:
    for match in _BOUNDARY.finditer(text):
        if dotted_days and match[0] == ". " and _DAY.search(text, 0, match.start()):
            continue
        if _ends_sentence(text[: match.start()], match[0], text[match.end()], language):
            return match.end()
    if len(text) <= MAX_CHARS:
        return 0
    # A run-on is cut at its last pause, so speech can start and no request is too long.
    for gap in (_PAUSE, _GAP):
        if cuts := [m.end() for m in gap.finditer(text, MAX_CHARS // 3) if m.end() <= MAX_CHARS]:
            return cuts[-1]
    return text.rfind(" ", 0, MAX_CHARS) + 1 or MAX_CHARS


def _ends_sentence(before: str, mark: str, following: str, language: str) -> bool:
    """Decided on one character of what follows, since waiting for a word would delay speech."""
    if "\n" in mark:
        return True
    if mark.rstrip() == ".":
        if following.islower() or _LIST_NUMBER.fullmatch(before):
            return False
        word = next(_LAST_WORD.finditer(before[-20:]))[0]
        if _is_short_form(word, following):
            return False
        # sentencex takes "No." for an abbreviation, and in English many other words that end
        # a spoken sentence.
        if language == DEFAULT or word.lower() == "no":
            return True
    elif mark[0] in ".!?…":
        return True
    # It is shown no quotation marks, as it would hold a whole quotation together.
    words, start = _NO_WORD.sub(" ", before[-40:]), _NO_WORD.sub("A", following)
    return len(segment(language, f"{words}{mark[0]} {start}")[-1].strip()) == 1


def _is_short_form(word: str, following: str) -> bool:
    if word.lower() in _TITLES or (len(word) == 1 and word.isupper()):
        return True
    if re.fullmatch(r"([^\W\d]\.)+[^\W\d]", word):
        return True
    return word.lower() in _SHORT_FORMS and following.isdigit()
