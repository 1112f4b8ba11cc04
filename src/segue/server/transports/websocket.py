"""A bounded queue of frames on their way to one client."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator

LAST_FRAMES_S = 15
COMMIT = ""
"""No frame is empty, so this can mark that what follows must wait until the log is stored."""


class Outbox:
    def __init__(self, max_bytes: int) -> None:
        self.overflowed = asyncio.Event()
        """The client has stopped reading, and its frames have been dropped."""
        self._frames: deque[str] = deque()
        self._bytes, self._max_bytes = 0, max_bytes
        self._closed = asyncio.Event()
        self._changed = asyncio.Event()

    def put(self, frame: str) -> None:
        if self._closed.is_set():
            return
        self._frames.append(frame)
        self._bytes += len(frame)
        self._changed.set()
        if self._bytes > self._max_bytes:
            self._frames.clear()
            self.overflowed.set()
            self.close()

    def close(self) -> None:
        self._closed.set()
        self._changed.set()

    async def abandoned(self) -> None:
        """Returns when the client has let it overflow, or has had long enough since it closed."""
        await self._closed.wait()
        if not self.overflowed.is_set():
            await asyncio.sleep(LAST_FRAMES_S)

    async def __aiter__(self) -> AsyncIterator[str]:
        while self._frames or not self._closed.is_set():
            if self._frames:
                frame = self._frames.popleft()
                self._bytes -= len(frame)
                yield frame
            else:
                self._changed.clear()
                await self._changed.wait()


BURST_S = 20
"""A client may send a recording much faster than it plays."""


class Rate:
    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._allowance = per_second * BURST_S
        self._at = time.monotonic()

    def allows(self) -> bool:
        """Count one event."""
        earlier, self._at = self._at, time.monotonic()
        earned = (self._at - earlier) * self._per_second
        self._allowance = min(self._allowance + earned, self._per_second * BURST_S) - 1
        return self._allowance >= 0
