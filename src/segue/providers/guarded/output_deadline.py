"""Limits how long a model may keep sending things that a caller cannot hear."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TypeVar

from segue.errors import ProviderError
from segue.providers.guarded.errors import timeout_of
from segue.providers.selection.targets import Target

T = TypeVar("T")

LATE_WORK_TIMEOUTS = 4
"""After its first words, a model may reason or write a tool call for this many timeouts."""


class OutputDeadline:
    """Holds the time spent waiting since the last output. A slow reader does not count."""

    def __init__(self, target: Target, first_s: float | None) -> None:
        self._target = target
        self._timeout_s = timeout_of(target)
        self._limit_s = first_s or self._timeout_s
        self._waited_s = 0.0
        self._begun = self._running = False

    async def next(self, chunks: AsyncIterator[T]) -> T | None:
        """The next chunk, or None at the end."""
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            if not self._running:  # The stream's own timeout covers plain silence.
                return await anext(chunks, None)
            if self._waited_s < self._limit_s:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._limit_s - self._waited_s):
                        return await anext(chunks, None)
        finally:
            self._waited_s += clock() - began
        cause = f"it sent nothing to say for {self._limit_s:g} seconds"
        raise ProviderError(f"{self._target.label} failed: {cause}")

    def saw_output(self) -> None:
        self._begun, self._running = True, False
        self._waited_s, self._limit_s = 0.0, self._timeout_s

    def saw_work(self) -> None:
        """Reasoning or part of a tool call, which earns the whole timeout even with a fallback."""
        self._running = True
        self._limit_s = self._timeout_s * (LATE_WORK_TIMEOUTS if self._begun else 1)

    def saw_white_space(self) -> None:
        self._running = True
