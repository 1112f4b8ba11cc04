"""The read and write loops of a socket that carries a call, with their limits."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any, Protocol

from fastapi import WebSocketDisconnect

from segue.server.calls.live_call import LiveCall
from segue.settings import Settings

LAST_FRAMES_S = 15
CLOSE_TIMEOUT_S = 5
BURST_S = 20
"""A client may send a recording much faster than it plays."""
FRAMES_IN_A_ROW, SMALL_FRAME = 8, 8192

_COMMIT = ""
"""No frame is empty, so this can mark where the writer must wait for the log."""


class Socket(Protocol):
    """An accepted WebSocket, or a data channel that acts as one."""

    async def receive(self) -> Mapping[str, Any]:
        """The next ASGI message."""

    async def send_text(self, data: str) -> None: ...

    async def close(self, code: int, reason: str) -> None: ...


class CallSocket:
    """Holds a bounded queue of frames for the client. `put` fills it, and `serve` sends it."""

    def __init__(self, socket: Socket, settings: Settings) -> None:
        self.overflowed = False
        """The client stopped reading, and its frames were dropped."""
        self.peer_code: int | None = None
        """The close code, if the client closed first."""
        self._socket, self._limits = socket, settings.limits
        self._commit_wait_s = settings.commit_wait_s
        self._frames: deque[str] = deque()
        self._bytes = 0
        self._changed, self._finished = asyncio.Event(), asyncio.Event()

    def put(self, frame: str) -> None:
        if self._finished.is_set():
            return
        self._frames.append(frame)
        self._bytes += len(frame)
        self._changed.set()
        if self._bytes > self._limits.unread_bytes:
            self._frames.clear()
            self.overflowed = True
            self.finish()

    def wait_for_log(self) -> None:
        """Hold back the frames that follow until the log so far is stored."""
        if self._commit_wait_s:
            self.put(_COMMIT)

    def finish(self) -> None:
        """Take no more frames either way. `serve` returns once those in the queue are sent."""
        self._finished.set()
        self._changed.set()

    async def serve(
        self,
        live_call: LiveCall,
        on_frame: Callable[[str | None], Awaitable[None]],
        on_rate_exceeded: Callable[[], None],
        *until: Coroutine[Any, Any, object],
    ) -> None:
        """Run until either side closes, or one of `until` returns. A binary frame is None."""
        async with asyncio.TaskGroup() as group:
            loops = (self._read(on_frame, on_rate_exceeded), self._write(live_call))
            tasks = [group.create_task(each) for each in (*loops, self._abandoned(), *until)]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                task.cancel()

    async def send_queued(self) -> None:
        """For a call that could not start, after `finish`."""
        with suppress(WebSocketDisconnect, RuntimeError):
            while (frame := await self._next_frame()) is not None:
                if frame != _COMMIT:
                    await self._socket.send_text(frame)

    async def close(self, code: int = 1000, reason: str = "") -> None:
        with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
            await asyncio.wait_for(self._socket.close(code, reason), CLOSE_TIMEOUT_S)

    async def _read(
        self,
        on_frame: Callable[[str | None], Awaitable[None]],
        on_rate_exceeded: Callable[[], None],
    ) -> None:
        rate, frames = _RateLimit(self._limits.events_per_s), 0
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            text = message.get("text")
            if self._finished.is_set():
                pass
            elif rate.allows():
                await on_frame(text)
            else:
                on_rate_exceeded()
            # Frames that are already waiting would otherwise keep the loop from other calls.
            if not (frames := frames + 1) % FRAMES_IN_A_ROW or len(text or "") > SMALL_FRAME:
                await asyncio.sleep(0)
        self.peer_code = message.get("code")

    async def _write(self, live_call: LiveCall) -> None:
        try:
            while (frame := await self._next_frame()) is not None:
                if frame != _COMMIT:
                    await self._socket.send_text(frame)
                elif not await live_call.wait_until_logged(self._commit_wait_s):
                    return
        except (WebSocketDisconnect, RuntimeError):
            # The reader has yet to reach the frames that came before the close.
            await asyncio.sleep(CLOSE_TIMEOUT_S)

    async def _next_frame(self) -> str | None:
        while not self._frames:
            if self._finished.is_set():
                return None
            self._changed.clear()
            await self._changed.wait()
        self._bytes -= len(self._frames[0])
        return self._frames.popleft()

    async def _abandoned(self) -> None:
        """Return once the queue has overflowed, or the client has had long enough to empty it."""
        await self._finished.wait()
        if not self.overflowed:
            await asyncio.sleep(LAST_FRAMES_S)


class _RateLimit:
    """A token bucket that holds `BURST_S` seconds of events."""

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
