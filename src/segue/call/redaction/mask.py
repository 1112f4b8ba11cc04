"""Replaces card numbers and known values in a text or in JSON."""

import json
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from segue.call.redaction import cards
from segue.call.redaction.digit_runs import Group, number_words, runs

REDACTED = "[redacted]"
MAX_KNOWN = 200
MAX_GROUPS = 64
"""A longer run is masked unread, which bounds the work for a text of nothing but digits."""
MAX_PIECES = 8
TELLING_DIGITS = 5
"""This much of a known number is masked by itself, as in a line that was cut off."""

Span = tuple[int, int]


class Mask:
    """Holds what to look for. It remembers each card that it finds, to know parts of it later."""

    def __init__(self) -> None:
        self.card_numbers = False
        self.names: set[str] = set()
        """The redacted fields. In JSON, whatever is under one of these names is masked."""
        self.languages: frozenset[str] = frozenset()
        self._numbers: deque[str] = deque(maxlen=MAX_KNOWN)
        self._phrases: deque[str] = deque(maxlen=MAX_KNOWN)

    def learn(self, form: str) -> None:
        """Mask this form of a value from now on, in any case and with any spacing."""
        parts = re.findall(r"[^\W_]+", form.lower())
        if "".join(parts).isdecimal():
            known, pattern = self._numbers, "".join(parts)
        else:
            known, pattern = self._phrases, r"[\W_]{0,3}".join(parts)
        if pattern and pattern not in known:
            known.append(pattern)

    def text(self, text: str) -> str:
        return _replaced(text, list(self._spans(text)))

    def spoken(self, text: str, before: Sequence[str]) -> tuple[str, list[str]]:
        """Mask a caller's turn, which may go on with a number from the pieces `before`.

        Also gives the pieces for the next turn: each run's digits, or "" for a turn with none.
        """
        spans, pieces = list(self._spans(text)), list(before)
        found = runs(text, number_words(self.languages)) if self.card_numbers else ()
        # A lone digit is more often a word, as in "oh" or "one moment", than a piece.
        numbers = [run for run in found if len(run) > 1 or len(run[0].digits) > 1]
        for run in numbers:
            own = [group.digits for group in run[:MAX_GROUPS]]
            if card := cards.find_continued(pieces, own):
                self.learn(card)
            # The checksum comes too late for a number that is said in pieces.
            starts = ([*pieces[first:], *own] for first in range(len(pieces) + 1))
            if card or any(map(cards.is_most_of_a_card, starts)):
                spans.append((run[0].start, run[-1].end))
            piece = "".join(own)[: cards.LENGTHS.stop]
            pieces = [] if card else [*pieces, piece][-MAX_PIECES:]
        return _replaced(text, spans), pieces if numbers else [*pieces, ""][-MAX_PIECES:]

    def json_text(self, text: str) -> str:
        """JSON stays valid. Any other text is masked as it is."""
        try:
            value = json.loads(text)
            masked = self.value(value)
        except (ValueError, RecursionError):
            return self.text(text)
        return text if masked == value else json.dumps(masked, ensure_ascii=False)

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {
                self.text(key): REDACTED if self._named(key, each) else self.value(each)
                for key, each in value.items()
            }
        if isinstance(value, list | tuple):
            return type(value)(map(self.value, value))
        if isinstance(value, int | float) and not isinstance(value, bool):
            return REDACTED if self.text(str(value)) != str(value) else value
        return value

    def _named(self, key: str, value: Any) -> bool:
        return key in self.names and value is not None

    def _spans(self, text: str) -> Iterator[Span]:
        if self._phrases:
            phrases = "|".join(self._phrases)
            found = re.finditer(rf"(?<![^\W_])(?:{phrases})(?![^\W_])", text, re.IGNORECASE)
            yield from (match.span() for match in found)
        if self.card_numbers or self._numbers:
            for run in runs(text, number_words(self.languages)):
                yield from self._number_spans(run)

    def _number_spans(self, run: list[Group]) -> Iterator[Span]:
        if len(run) > MAX_GROUPS:
            yield run[0].start, run[-1].end
            return
        groups = [group.digits for group in run]
        if self.card_numbers and (card := cards.find_card(groups)):
            self.learn(card[1])
            yield run[card[0]].start, run[-1].end  # The expiry date and the code often follow.
        for first, group in enumerate(run):
            number = ""
            for last in run[first:]:
                number += last.digits
                if not any(number in known for known in self._numbers):
                    break
                if len(number) >= TELLING_DIGITS or number in self._numbers:
                    yield group.start, last.end


def _replaced(text: str, spans: list[Span]) -> str:
    pieces, at = [], 0
    for start, end in sorted(spans):
        if start >= at:
            pieces += [text[at:start], REDACTED]
        at = max(at, end)
    return "".join([*pieces, text[at:]])
