"""A recogniser revises its words, but a client can only be sent more."""

import re
from itertools import takewhile

_WORD = re.compile(r"\s*(?:[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+)")


class TranscriptDeltas:
    """Holds a turn's latest words, how many of them look settled, and how many were sent."""

    def __init__(self) -> None:
        self._words: list[str] = []
        self._settled = self._sent = 0

    def revise(self, text: str, *, final: bool) -> None:
        """An interim word is settled once two results in a row agree on it."""
        before, self._words = self._words, _WORD.findall(text)
        agreed = takewhile(lambda pair: pair[0] == pair[1], zip(before, self._words, strict=False))
        self._settled = len(self._words if final else list(agreed))

    def take(self) -> str:
        sent, self._sent = self._sent, max(self._sent, self._settled)
        return "".join(self._words[sent : self._settled])
