"""A deadline that is moved many times a second, and seldom reached."""

import asyncio
import math
from collections.abc import Callable


class Alarm:
    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._due = math.inf

    def set(self, seconds: float) -> None:
        self._due = self._loop.time() + seconds
        # One timer serves many moves: it looks at the deadline only when it fires.
        self._timer = self._timer or self._loop.call_at(self._due, self._check)

    def suspend(self) -> None:
        self._due = math.inf

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _check(self) -> None:
        self._timer = None
        if self._loop.time() >= self._due:
            self._ring()
        elif self._due < math.inf:
            self._timer = self._loop.call_at(self._due, self._check)
