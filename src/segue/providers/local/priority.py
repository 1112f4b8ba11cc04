"""Who has the CPU among the embedded models: speech first, then chat, then reading ahead."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager


class Priority:
    """Counts the speech and urgent work in progress, and holds the one background job.

    Speech pauses the chat model. Urgent work cancels the background job.
    """

    def __init__(self) -> None:
        self.pauses: set[Callable[[bool], None]] = set()
        """Callbacks that pause a chat model when given True, and resume it when given False."""
        self._speech = 0
        self._urgent = 0
        self._free = asyncio.Event()
        self._spare: asyncio.Future[None] | None = None

    def interrupt(self) -> None:
        if self._spare:
            self._spare.cancel()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        self.interrupt()
        self._urgent += 1
        try:
            yield
        finally:
            self._urgent -= 1
            self._free.set()

    @contextmanager
    def speech(self) -> Iterator[None]:
        """Pause chat for a short step of speech, since both are slow on shared cores."""
        self._count_speech(1)
        try:
            yield
        finally:
            self._count_speech(-1)

    def _count_speech(self, change: int) -> None:
        self._speech += change
        for pause in self.pauses:
            pause(self._speech > 0)

    async def when_free(self, work: Callable[[], Awaitable[None]]) -> None:
        """Run `work` once idle. If interrupted it is not retried, as it may be out of date."""
        while self._urgent or self._spare:
            self._free.clear()
            await self._free.wait()
        self._spare = task = asyncio.ensure_future(work())
        try:
            await task
        except asyncio.CancelledError:
            if (waiter := asyncio.current_task()) and waiter.cancelling():
                raise
        finally:
            self._spare = None
            self._free.set()
