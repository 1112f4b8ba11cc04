"""Makes a peer's data channel, and Foundry's control socket if there is one, act as one socket."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fastapi import WebSocket, WebSocketDisconnect

from segue.server.transports.realtime.connection import POLICY, SERVER_RESTART

if TYPE_CHECKING:
    from aiortc import RTCDataChannel

DEFAULT_MESSAGE_BYTES = 65536
"""What a peer takes if its offer does not say."""
BUFFER_BYTES = 65536
QUEUED_EVENT_BYTES = 256
"""What a queued event costs besides its text, so that empty ones are bounded too."""
CLOSE_WAIT_S = 2


class EventSocket:
    """Holds the client's events until the call reads them, and sends the call's to each side."""

    def __init__(self, unread_bytes: int, control: WebSocket | None) -> None:
        self.message_bytes = DEFAULT_MESSAGE_BYTES
        self.expects_channel = True
        self.opened, self.ended = asyncio.Event(), asyncio.Event()
        self._channel: RTCDataChannel | None = None
        self._control, self._room = control, unread_bytes
        self._received: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._writable = asyncio.Event()
        self._overflowed = False

    def attach(self, channel: "RTCDataChannel") -> None:
        """The first channel carries the events, whatever its label."""
        if self._channel:
            channel.close()
            return
        self._channel = channel
        channel.bufferedAmountLowThreshold = BUFFER_BYTES
        channel.on("bufferedamountlow", self._writable.set)
        channel.on("message", lambda data: self.put(data if isinstance(data, str) else None))
        channel.on("close", self.disconnect)
        self.opened.set()

    def put(self, text: str | None) -> None:
        """A data channel cannot be told to wait, so a client that gets too far ahead is dropped."""
        if self._room < 0:
            self._overflowed = True
            self.disconnect()
        elif not self.ended.is_set():
            self._room -= len(text or "") + QUEUED_EVENT_BYTES
            self._received.put_nowait({"type": "websocket.receive", "text": text})

    def disconnect(self, code: int | None = None) -> None:
        if not self.ended.is_set():
            self._received.put_nowait({"type": "websocket.disconnect", "code": code})
        self.ended.set()
        self._writable.set()

    async def read_control(self) -> None:
        """Return when the control socket closes. A call with a data channel goes on without it."""
        assert self._control
        socket = self._control
        while (message := await socket.receive())["type"] == "websocket.receive":
            self.put(message.get("text"))
            await asyncio.sleep(0)
        self._control = None
        if not self.expects_channel or message.get("code") == SERVER_RESTART:
            self.disconnect(message.get("code"))

    async def receive(self) -> dict[str, Any]:
        message = await self._received.get()
        self._room += len(message.get("text") or "") + QUEUED_EVENT_BYTES
        return message

    async def send_text(self, data: str) -> None:
        if self._control:
            with suppress(WebSocketDisconnect, RuntimeError):
                await self._control.send_text(data)
        if channel := self._channel:
            for message in _split(data, self.message_bytes):
                while channel.bufferedAmount > BUFFER_BYTES and not self.ended.is_set():
                    self._writable.clear()
                    await self._writable.wait()
                if self.ended.is_set() or channel.readyState != "open":
                    raise WebSocketDisconnect
                channel.send(message)

    async def close(self, code: int, reason: str) -> None:
        """A data channel has no close code, so an event carries it."""
        if self._overflowed:
            code, reason = POLICY, "The client sends events faster than the call takes them."
        if (channel := self._channel) and channel.readyState == "open":
            last = {"type": "session.closed", "event_id": "event_closed"}
            channel.send(json.dumps(last | {"code": code, "reason": reason}))
            closed = asyncio.Event()
            channel.on("close", closed.set)
            channel.close()
            with suppress(TimeoutError):  # The peer confirms once it has every message.
                await asyncio.wait_for(closed.wait(), CLOSE_WAIT_S)
        if control := self._control:
            self._control = None
            with suppress(WebSocketDisconnect, RuntimeError):
                await control.close(code, reason)


def _split(event: str, limit: int) -> Iterator[str]:
    """An event that is too large for one message goes as `event.part`s, whose `data` join to it."""
    if len(event.encode()) <= limit:
        yield event
        return
    size = (limit - 100) // 4  # No character of JSON takes more than 4 bytes when quoted again.
    for start in range(0, len(event), size):
        part = {"type": "event.part", "data": event[start : start + size]}
        yield json.dumps(part | {"last": start + size >= len(event)}, ensure_ascii=False)
