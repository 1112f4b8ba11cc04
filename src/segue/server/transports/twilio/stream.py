"""One media stream, for as long as it carries a call."""

import asyncio
import logging
from contextlib import suppress

from fastapi import WebSocket

from segue.agent.model import Audio, AudioFormat, TurnDetection
from segue.agent.steps import Transfer
from segue.call import events
from segue.call.log.end_reasons import EndReason, is_suspended
from segue.call.runner.client import Client
from segue.errors import SegueError
from segue.server.calls.live_call import LiveCall
from segue.server.runtime import Runtime
from segue.server.transports.twilio import frames
from segue.server.transports.twilio.between_streams import check_open
from segue.server.transports.twilio.playout import Playout
from segue.server.transports.twilio.signing import TwilioRequest
from segue.server.transports.websocket import CallSocket
from segue.store.calls import CallRow

logger = logging.getLogger(__name__)

START_TIMEOUT_S = 10
MULAW = AudioFormat(encoding="pcmu", rate=8000)


async def serve(socket: WebSocket, runtime: Runtime, twilio: TwilioRequest, call_id: str) -> None:
    """However the stream closes, the carrier's next request finds out why from the stored call."""
    await socket.accept()
    call_socket, code = CallSocket(socket, runtime.settings), 1000
    try:
        if start := await _start(socket):
            stream = MediaStream(call_socket, start.stream)

            def check(call: CallRow) -> None:
                twilio.check_ticket(call, start.parameters.get("ticket", ""))
                if call.metadata.get("call_sid") != start.call:
                    raise SegueError("The stream is another call's.")
                check_open(call)

            # Resuming stops the call if it runs here, so a bad ticket must not get that far.
            check(call := await runtime.store.calls.get(call_id))
            resuming = runtime.calls.resume(call_id, stream, check=check, system_vars=call.metadata)
            async with resuming as live_call:
                await stream.serve(live_call)
    except SegueError as error:
        logger.warning("Call %s: the phone stream is closed. %s", call_id[:80], error)
        code = 1008
    await call_socket.close(code)


async def _start(socket: WebSocket) -> frames.Start | None:
    try:
        async with asyncio.timeout(START_TIMEOUT_S):
            while (message := await socket.receive())["type"] == "websocket.receive":
                if start := frames.parse(message.get("text")).start:
                    return start
    except TimeoutError:
        raise SegueError(f"No start message came in {START_TIMEOUT_S} s.") from None
    return None


class MediaStream(Client):
    """Turns the carrier's frames into inputs, and the call's audio into frames and marks.

    It holds whether the caller has hung up, since a stream that just closes may come back.
    """

    _live_call: LiveCall

    def __init__(self, socket: CallSocket, stream_id: str) -> None:
        # A phone cannot commit a turn or ask for a response, whatever the agent leaves to clients.
        detection = TurnDetection(create_response=True)
        self.audio, self.carrier = Audio(input=MULAW, output=MULAW, turn_detection=detection), self
        self._socket, self._playout = socket, Playout(stream_id, socket.put)
        self._ended, self._stopped = asyncio.Event(), asyncio.Event()
        self._suspended = self._transferring = self._hung_up = self._barge_in = False

    async def serve(self, live_call: LiveCall) -> None:
        self._live_call = live_call
        try:
            until = (self._stopped.wait(), self._goodbye_played())
            await self._socket.serve(live_call, self._on_frame, self._rate_exceeded, *until)
        finally:
            self._socket.finish()
            self._clear_playout()
            # Without a `stop`, only the stream has gone, and the carrier will open another.
            if not (self._hung_up or self._ended.is_set()):
                live_call.reason = EndReason.MOVED

    async def transfer(self, transfer: Transfer) -> None:
        """Dialling ends the stream, so this only suspends the call, which then cancels it."""
        self._transferring = True
        try:
            await self._playout.played()
            await self._live_call.flush()
            if self._hung_up:
                raise SegueError("The caller has hung up.")
            self._live_call.move()
            await asyncio.Future()
        finally:
            self._transferring = False

    def on_event(self, event: events.Event) -> None:
        match event:
            case events.CallOpened(session):
                detection = session.audio.turn_detection
                self._barge_in = bool(detection and detection.interrupt_response)
            case events.MessageStarted():
                self._playout.begin(event.turn.id)
                self._socket.wait_for_log()
            case events.AudioSent():
                self._playout.play(event.audio)
            case events.SpeechStarted() if self._barge_in:
                self._clear_playout()
            case events.Ended():
                self._suspended = is_suspended(event.reason)
                self._ended.set()

    async def _on_frame(self, text: str | None) -> None:
        runner, listening = self._live_call.runner, not (self._transferring or self._ended.is_set())
        try:
            frame = frames.parse(text)
            if frame.event == "stop":
                self._hung_up = True
                self._stop()
            elif frame.mark:
                self._playout.reached(frame.mark.name)
            elif frame.media and listening:
                await runner.send_audio(frame.media.payload)
            elif frame.dtmf and listening:
                runner.press_key(frame.dtmf.digit)
        except SegueError as error:
            self._stop(str(error))

    def _rate_exceeded(self) -> None:
        self._stop("Its messages are over the limit, limits.events_per_s.")

    def _stop(self, error: str | None = None) -> None:
        if error:
            call_id = self._live_call.call.id
            logger.warning("Call %s: the phone stream is closed. %s", call_id, error)
        self._socket.finish()
        self._stopped.set()

    async def _goodbye_played(self) -> None:
        await self._ended.wait()
        if not self._suspended:
            await self._playout.played()

    def _clear_playout(self) -> None:
        for correction in self._playout.clear():
            with suppress(events.Refusal):  # The message is too old to be truncated.
                self._live_call.runner.send(correction)
