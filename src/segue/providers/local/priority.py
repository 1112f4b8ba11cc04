"""Who has the CPU among the embedded models: speech, chat, reading ahead, and last warming."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

QUIET_S = 0.5
"""Longer than the gaps between a turn's steps, so that warming does not begin in one."""


class Priority:
    """Counts the speech and urgent work in progress, and holds the one background job.

    Speech pauses the chat model. Urgent work cancels the background job. That job either reads
    ahead for a live call, or is warming, which gives way to everything else and then goes on.
    """

    def __init__(self) -> None:
        self.pauses: set[Callable[[bool], None]] = set()
        """Callbacks that pause a chat model when given True, and resume it when given False."""
        self._speech = 0
        self._urgent = 0
        self._free = asyncio.Event()
        self._spare: asyncio.Future[None] | None = None
        self._warming: asyncio.Task[Any] | None = None
        self._warming_is_first = False
        self._firsts = 0
        self._readers = 0
        """Those that wait to read ahead."""
        self._worked_at = self._heard_at = -QUIET_S

    def hearing(self) -> None:
        """A caller is speaking. Warming stops now, since its batch takes time to end."""
        self._heard_at = time.monotonic()
        if not self._warming_is_first:
            self._stop_warming()

    def interrupt(self) -> None:
        if self._spare:
            self._spare.cancel()

    def _stop_warming(self) -> None:
        if self._warming and not self._warming.cancelling():
            self._warming.cancel()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        self.interrupt()
        self._stop_warming()
        self._urgent += 1
        try:
            yield
        finally:
            self._urgent -= 1
            self._worked_at = time.monotonic()
            self._free.set()

    async def given_way(self) -> None:
        """In urgent work, wait until the job that it cancelled has let go of what it held."""
        if job := self._spare or self._warming:
            await asyncio.wait([job])

    @contextmanager
    def speech(self) -> Iterator[None]:
        """Pause chat for a short step of speech, since both are slow on shared cores."""
        if asyncio.current_task() is self._warming:  # No caller is waiting for this speech.
            yield
            return
        self._stop_warming()
        self._count_speech(1)
        try:
            yield
        finally:
            self._count_speech(-1)
            self._worked_at = time.monotonic()
            self._free.set()

    def _count_speech(self, change: int) -> None:
        self._speech += change
        for pause in self.pauses:
            pause(self._speech > 0)

    async def when_free(self, work: Callable[[], Awaitable[None]]) -> None:
        """Run `work` once idle. If interrupted it is not retried, as it may be out of date."""
        self._stop_warming()
        self._readers += 1
        try:
            while self._urgent or self._spare or self._warming:
                await self._changed()
        finally:
            self._readers -= 1
            self._free.set()
        self._spare = task = asyncio.ensure_future(work())
        try:
            await task
        except asyncio.CancelledError:
            if _cancelled():
                raise
        finally:
            self._spare = None
            self._free.set()

    async def warm(self, work: Callable[[], Coroutine[Any, Any, T]], *, first: bool = False) -> T:
        """Run `work` while no call needs the CPU, and again after each interruption.

        `first` is for what a call's first turn needs. It goes before other warming, and goes on
        while a caller speaks, since that caller may be about to wait for it.
        """
        self._firsts += first
        try:
            if first and not self._warming_is_first:
                self._stop_warming()
            while True:
                await self.quiet(first=first)
                self._warming, self._warming_is_first = asyncio.create_task(work()), first
                try:
                    result: T = await self._warming
                    return result
                except asyncio.CancelledError:
                    if _cancelled():
                        raise
                finally:
                    self._warming, self._warming_is_first = None, False
                    self._free.set()
        finally:
            self._firsts -= first
            self._free.set()

    async def quiet(self, *, first: bool = False) -> None:
        """Wait until warming may begin."""
        while True:
            last = self._worked_at if first else max(self._worked_at, self._heard_at)
            busy = self._urgent or self._speech or self._readers or self._spare or self._warming
            if busy or (self._firsts and not first):
                await self._changed()
            elif (left := last + QUIET_S - time.monotonic()) > 0:
                await asyncio.sleep(left)
            else:
                return

    async def _changed(self) -> None:
        self._free.clear()
        await self._free.wait()


def _cancelled() -> bool:
    """Whether the waiter itself was cancelled, and not just the job that it waited for."""
    waiter = asyncio.current_task()
    return bool(waiter and waiter.cancelling())
