"""One WebSocket, for the length of one call."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress

from fastapi import WebSocket, WebSocketDisconnect

from segue.call import events
from segue.call.events import Ended, Event, Refusal, SessionUpdated
from segue.errors import SegueError
from segue.server.calls.live_call import MOVED, LiveCall, Watcher
from segue.server.calls.time_limits import IDLE, TIME_LIMIT
from segue.server.transports.realtime.inbound import Inbound
from segue.server.transports.realtime.outbound import Outbound
from segue.server.transports.websocket import COMMIT, Outbox, Rate
from segue.settings import Settings

SUBPROTOCOL = "realtime"
CLOSE_TIMEOUT_S = 5
FRAMES_IN_A_ROW, SMALL_FRAME = 8, 8192
NORMAL, POLICY, SERVER_ERROR, SERVER_RESTART = 1000, 1008, 1011, 1012

_OF_THE_LOG = (
    SessionUpdated,
    events.ItemAdded,
    events.ItemRemoved,
    events.ItemTruncated,
    events.TranscriptReady,
    events.MessageEnded,
    events.ClientCalled,
    events.ResultAdded,
    events.ServerToolMoved,
)
"""The events that say something has happened for good. A handoff ends with a `SessionUpdated`."""


class RealtimeConnection:
    def __init__(
        self, socket: WebSocket, call_id: str, settings: Settings, *, trusted: bool
    ) -> None:
        self._socket, self._trusted = socket, trusted
        self._limits, self._commit_wait_s = settings.limits, settings.commit_wait_s
        self._outbox = Outbox(self._limits.unread_bytes)
        self._out = Outbound(call_id, self._outbox.put, trusted=trusted)
        self._closing: tuple[int, str] | None = None
        self.watcher = Watcher(self._tell, self._out.opened)

    async def serve(self, call: AbstractAsyncContextManager[LiveCall]) -> None:
        offered = SUBPROTOCOL in self._socket.scope.get("subprotocols", ())
        await self._socket.accept(SUBPROTOCOL if offered else None)
        try:
            async with call as live_call:
                self._out.audio_clock = lambda: live_call.runner.listener.heard_ms
                await self._converse(live_call)
            if live_call.handed_back and self._closing == (NORMAL, MOVED):
                self._closing = (SERVER_RESTART, MOVED)
        except SegueError as error:
            self._refuse(SERVER_ERROR, "server_error", str(error))
            await self._write(None)
        if self._outbox.overflowed.is_set():
            self._closing = (POLICY, "The client is not reading its events.")
        with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
            async with asyncio.timeout(CLOSE_TIMEOUT_S):
                await self._socket.close(*self._closing or ())

    async def _converse(self, live_call: LiveCall) -> None:
        async with asyncio.TaskGroup() as group:
            work = (self._read(live_call), self._write(live_call), self._outbox.abandoned())
            tasks = [group.create_task(each) for each in work]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                task.cancel()

    async def _read(self, live_call: LiveCall) -> None:
        inbound = Inbound(live_call.runner, self._out, trusted=self._trusted)
        rate = Rate(self._limits.events_per_s)
        frames = 0
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            text = message.get("text")
            if self._closing:
                pass
            elif rate.allows():
                await inbound.receive(text)
            else:
                cause = f"The limit is {self._limits.events_per_s:g} events a second."
                self._refuse(POLICY, "rate_limit_exceeded", cause)
            # Frames that are already waiting would otherwise keep the loop from other calls.
            if not (frames := frames + 1) % FRAMES_IN_A_ROW or len(text or "") > SMALL_FRAME:
                await asyncio.sleep(0)
        if message.get("code") == SERVER_RESTART:
            live_call.reason = MOVED

    async def _write(self, live_call: LiveCall | None) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            async for frame in self._outbox:
                if frame != COMMIT:
                    await self._socket.send_text(frame)
                elif live_call and not await live_call.commit(self._commit_wait_s):
                    return

    def _tell(self, event: Event) -> None:
        limits = self._limits
        if not isinstance(event, Ended):
            if self._commit_wait_s and isinstance(event, _OF_THE_LOG):
                self._outbox.put(COMMIT)
            self._out.tell(event)
        elif event.reason == "server_error":
            text = "The call met an internal error and has ended."
            self._refuse(SERVER_ERROR, "server_error", text)
        elif event.reason == TIME_LIMIT:
            text = f"The call has reached the limit of {limits.call_s:g} s."
            self._refuse(NORMAL, "session_expired", text)
        elif event.reason == IDLE:
            text = f"The caller has taken no turn within the limit of {limits.idle_s:g} s."
            self._refuse(NORMAL, "session_idle", text)
        else:
            self._close(NORMAL, event.reason)

    def _refuse(self, status: int, code: str, message: str) -> None:
        self._out.refuse(Refusal(code, message))
        self._close(status, code)

    def _close(self, status: int, reason: str) -> None:
        """The first cause stands: hanging up, which follows, ends the call once more."""
        self._closing = self._closing or (status, reason)
        self._outbox.close()
