"""Sends the agent's audio, and learns from the carrier's marks how much of it was played."""

import asyncio
import base64
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from segue.call.inputs import Truncate

BYTES_PER_MS = 8
MIN_CHUNK_BYTES = 20 * BYTES_PER_MS
"""Telnyx takes no less, so a shorter chunk is filled out with silence."""
MAX_MARKS = 600
"""About a minute of audio. Older ones are taken as played."""
PLAYED_TIMEOUT_S = 5


class _Mark(NamedTuple):
    name: str
    item_id: str
    start_ms: int
    """Where in the item the audio before this mark begins."""


class Playout:
    """Holds a mark for each chunk that is sent but not yet played. The carrier returns them."""

    def __init__(self, put: Callable[..., None]) -> None:
        """`put` sends an event with its fields."""
        self._put = put
        self._marks: deque[_Mark] = deque(maxlen=MAX_MARKS)
        self._names = count(1)
        self._item, self._bytes = "", 0
        self._played = asyncio.Event()
        self._played.set()

    def begin(self, item_id: str) -> None:
        self._item, self._bytes = item_id, 0

    def play(self, audio: bytes) -> None:
        mark = _Mark(str(next(self._names)), self._item, self._bytes // BYTES_PER_MS)
        self._bytes += len(audio)
        self._marks.append(mark)
        self._played.clear()
        audio = audio.ljust(MIN_CHUNK_BYTES, b"\xff")
        self._put("media", media={"payload": base64.b64encode(audio).decode()})
        self._put("mark", mark={"name": mark.name})

    def reached(self, name: str) -> None:
        """The carrier also returns the marks of cleared audio. By then they are unknown here."""
        while any(mark.name == name for mark in self._marks):
            self._marks.popleft()
        if not self._marks:
            self._played.set()

    def clear(self) -> list[Truncate]:
        """Drop what is unplayed. Gives the corrections that the history needs."""
        heard = {mark.item_id: mark.start_ms for mark in reversed(self._marks)}
        self._marks.clear()
        self._played.set()
        self._put("clear")
        return [Truncate(item_id, ms) for item_id, ms in heard.items()]

    async def played(self, length_s: float = 0) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._played.wait(), length_s + PLAYED_TIMEOUT_S)
