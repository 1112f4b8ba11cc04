"""Splits streamed text into sentences, the same way however the stream is chunked."""

import re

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
_CLAUSE = re.compile(r"\s*(?:\S+\s+){2,}?\S*[^\W\d][,;:]\s+(?=[^\W\d])")
_LAST_WORD = re.compile(r"[\w.]*$")
_LIST_NUMBER = re.compile(r"\s*[*_#]*\s*\d{1,2}")


class Splitter:
    """Holds the unfinished sentence: `push` adds text and returns any whole sentences.

    The sentences, joined with what `flush` returns, are exactly the text that was pushed.
    """

    def __init__(self, *, first_clause: bool = False) -> None:
        """With `first_clause`, the first piece may be less than a sentence, so it comes sooner."""
        self._text = ""
        self._eager = first_clause

    def push(self, text: str) -> list[str]:
        text, start, sentences = self._text + text, 0, []
        while end := self._next_end(text[start : start + MAX_CHARS + 1]):
            sentences.append(text[start : start + end])
            start += end
        self._text = text[start:]
        return sentences

    def _next_end(self, text: str) -> int:
        end = _first_end(text)
        if self._eager and (clause := _CLAUSE.match(text, 0, end or MAX_CHARS)):
            end = clause.end()
        self._eager = self._eager and not end
        return end

    def flush(self) -> list[str]:
        rest, self._text = self._text, ""
        return [rest] if rest else []


def _first_end(text: str) -> int:
    for match in _BOUNDARY.finditer(text):
        if _ends_sentence(text[: match.start()], match[0], text[match.end()]):
            return match.end()
    if len(text) <= MAX_CHARS:
        return 0
    # A run-on is cut at its last pause, so speech can start and no request is too long.
    clause = max(text.rfind(mark, MAX_CHARS // 3, MAX_CHARS) for mark in (", ", "; ", ": "))
    return clause + 2 if clause > 0 else text.rfind(" ", 0, MAX_CHARS) + 1 or MAX_CHARS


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
