"""One client of the Realtime protocol, for the length of one call."""

from contextlib import AbstractAsyncContextManager

from segue.call import events
from segue.call.log.end_reasons import EndReason
from segue.call.runner.client import Client
from segue.errors import SegueError
from segue.server.calls.live_call import LiveCall
from segue.server.transports.realtime.dialects import Dialect
from segue.server.transports.realtime.inbound import Inbound
from segue.server.transports.realtime.outbound import Outbound
from segue.server.transports.realtime.response_requests import ResponseRequests
from segue.server.transports.websocket import CallSocket, Socket
from segue.settings import Settings

NORMAL, POLICY, SERVER_ERROR, SERVER_RESTART = 1000, 1008, 1011, 1012

_DURABLE = (
    events.SessionUpdated,
    events.ItemAdded,
    events.ItemRemoved,
    events.ItemTruncated,
    events.TranscriptReady,
    events.MessageEnded,
    events.ClientCalled,
    events.ResultAdded,
    events.ServerToolStarted,
    events.ServerToolFinished,
)
"""These report what a resumed call must remember, so they wait for the log. So does a handoff."""


class RealtimeConnection(Client):
    """Holds the socket and, once the call or a limit has ended it, the code to close it with."""

    runs_tools = True

    def __init__(
        self,
        socket: Socket,
        call_id: str,
        settings: Settings,
        dialect: Dialect,
        *,
        trusted: bool,
        event_bytes: int | None = None,
    ) -> None:
        """`event_bytes` is the size that an event should keep to, if the socket has one."""
        self._trusted, self._settings = trusted, settings
        self._socket = CallSocket(socket, settings)
        unread = settings.limits.unread_bytes
        room = min(unread, event_bytes or unread)
        self._out = Outbound(call_id, self._socket.put, trusted, dialect, room)
        self._requests: ResponseRequests | None = None
        self._closing: tuple[int, str] | None = None

    async def serve(self, call: AbstractAsyncContextManager[LiveCall]) -> None:
        socket = self._socket
        try:
            async with call as live_call:
                self._out.audio_clock = lambda: live_call.runner.status().audio_ms
                inbound = Inbound(live_call.runner, self._out, self._settings, self._trusted)
                self._requests = inbound.requests
                await self._exchange(live_call, inbound)
                if socket.peer_code == SERVER_RESTART:
                    live_call.reason = EndReason.MOVED
            if live_call.handed_back and self._closing == (NORMAL, EndReason.MOVED):
                self._closing = (SERVER_RESTART, EndReason.MOVED)
        except SegueError as error:
            self._refuse(SERVER_ERROR, "server_error", str(error))
            await socket.send_queued()
        if socket.overflowed:
            self._closing = (POLICY, "The client is not reading its events.")
        await socket.close(*self._closing or ())

    async def _exchange(self, live_call: LiveCall, inbound: Inbound) -> None:
        await self._socket.serve(live_call, inbound.receive, self._rate_exceeded)

    def on_event(self, event: events.Event) -> None:
        limits = self._settings.limits
        if not isinstance(event, events.Ended):
            if isinstance(event, _DURABLE):
                self._socket.wait_for_log()
            self._out.on_event(self._requests.note(event) if self._requests else event)
        elif event.reason == EndReason.SERVER_ERROR:
            text = "The call met an internal error and has ended."
            self._refuse(SERVER_ERROR, "server_error", text)
        elif event.reason == EndReason.TIME_LIMIT:
            text = f"The call has reached the limit of {limits.call_s:g} s."
            self._refuse(NORMAL, "session_expired", text)
        elif event.reason == EndReason.IDLE:
            text = f"The caller has taken no turn within the limit of {limits.idle_s:g} s."
            self._refuse(NORMAL, "session_idle", text)
        else:
            self._close(NORMAL, event.reason)

    def _rate_exceeded(self) -> None:
        cause = f"The limit is {self._settings.limits.events_per_s:g} events a second."
        self._refuse(POLICY, "rate_limit_exceeded", cause)

    def _refuse(self, status: int, code: str, message: str) -> None:
        self._out.refuse(events.Refusal(code, message))
        self._close(status, code)

    def _close(self, status: int, reason: str) -> None:
        """The first cause stands, since the hang-up that follows sends `Ended` again."""
        self._closing = self._closing or (status, reason)
        self._socket.finish()
