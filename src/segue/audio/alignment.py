"""Finds the place in a written text of each word that a synthesizer says it has spoken."""

import re
from difflib import SequenceMatcher

MAX_SKIPPED = 60
"""Letters. A service may report a figure in words of its own, which are then not found."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}][^\w\s]*|[^\s{_UNSPACED}]+")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


class Alignment:
    """Holds the spoken text's letters, how much has been written at each, and the last match."""

    def __init__(self) -> None:
        self._letters = ""
        self._written_at: list[int] = []
        self._word_starts: set[int] = set()
        self._length = self._matched = self._word_end = 0

    def add(self, written: str, spoken: str) -> None:
        """Add a piece of text, and the form in which it was sent: "$5" and "five dollars"."""
        words = list(_WORD.finditer(written))
        said = [letters for word in _WORD.findall(spoken) if (letters := _letters(word))]
        matcher = SequenceMatcher(None, [_letters(word[0]) for word in words], said, autojunk=False)
        ends: dict[int, int] = {}
        for kind, start, stop, said_start, said_stop in matcher.get_opcodes():
            if kind == "equal":
                ends |= {said_start + n: word.end() for n, word in enumerate(words[start:stop])}
            elif kind == "replace":  # A value counts only once all its words have been said.
                ends[said_stop - 1] = words[stop - 1].end()
        for index, letters in enumerate(said):
            self._word_starts.add(len(self._letters))
            self._letters += letters
            self._written_at += [self._word_end] * (len(letters) - 1)
            self._word_end = self._length + ends[index] if index in ends else self._word_end
            self._written_at.append(self._word_end)
        self._length += len(written)

    @property
    def unmatched(self) -> int:
        """How many letters follow the last word that was found."""
        return len(self._letters) - self._matched

    def locate(self, spoken: str) -> int | None:
        """How much of the written text is over once these next words have been said."""
        if letters := _letters(spoken):
            for start in range(self._matched, self._matched + MAX_SKIPPED):
                may_start = start == self._matched or start in self._word_starts
                if may_start and self._letters.startswith(letters, start):
                    self._matched = start + len(letters)
                    return self._written_at[self._matched - 1]
        return None
