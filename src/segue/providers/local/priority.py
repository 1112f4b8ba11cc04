"""Who has the CPU among the embedded models: speech first, then chat, then reading ahead."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager


class Priority:
    def __init__(self) -> None:
        self.pauses: set[Callable[[bool], None]] = set()
        """Each is told when its chat model must stand still, and when it may go on."""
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
        """A step of speech is short, and both it and the chat model crawl on shared cores."""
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
        """Work that has given way is not taken up again: what it was for may have changed."""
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
