"""One media stream, for as long as it carries a call."""

import asyncio
import logging
from contextlib import suppress

from fastapi import WebSocket

from segue.agent.model import Audio, AudioFormat, TurnDetection
from segue.audio import codec, tones
from segue.call import events, inputs, log
from segue.call.log.end_reasons import EndReason, is_suspended
from segue.call.runner.client import Client
from segue.errors import SegueError
from segue.server.calls.live_call import LiveCall
from segue.server.runtime import Runtime
from segue.server.transports.phone import frames
from segue.server.transports.phone.between_streams import check_open
from segue.server.transports.phone.carrier import Carrier
from segue.server.transports.phone.playout import Playout
from segue.server.transports.websocket import CallSocket
from segue.store.calls import CallRow

logger = logging.getLogger(__name__)

START_TIMEOUT_S = 10
BEEP_WITHIN_S = 120
MULAW = AudioFormat(encoding="pcmu", rate=8000)


async def serve(socket: WebSocket, runtime: Runtime, carrier: Carrier, call_id: str) -> None:
    """However the stream closes, the carrier's next request finds out why from the stored call."""
    await socket.accept()
    call_socket, code = CallSocket(socket, runtime.settings), 1000
    try:
        if start := await _start(socket, carrier):
            stream = MediaStream(call_socket, carrier, start.stream)

            def check(call: CallRow) -> None:
                carrier.check_ticket(call, start.parameters.get("ticket", ""))
                if start.call not in (None, call.metadata.get("call_sid")):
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


async def _start(socket: WebSocket, carrier: Carrier) -> frames.Start | None:
    try:
        async with asyncio.timeout(START_TIMEOUT_S):
            while (message := await socket.receive())["type"] == "websocket.receive":
                if start := carrier.parse(message.get("text")).start:
                    return start
    except TimeoutError:
        raise SegueError(f"No start message came in {START_TIMEOUT_S} s.") from None
    return None


class MediaStream(Client):
    """Turns the carrier's frames into inputs, and the call's audio into frames and marks.

    It holds whether the caller has hung up, since a stream that just closes may come back.
    """

    _live_call: LiveCall

    def __init__(self, socket: CallSocket, carrier: Carrier, stream_id: str) -> None:
        # A phone cannot commit a turn or ask for a response, whatever the agent leaves to clients.
        detection = TurnDetection(create_response=True)
        self.audio, self.carrier = Audio(input=MULAW, output=MULAW, turn_detection=detection), self
        self._socket, self._parse = socket, carrier.parse
        self._playout = Playout(
            lambda event, **fields: socket.put(carrier.serialize(stream_id, event, **fields))
        )
        self._beeps, self._beep_bytes_left = tones.BeepDetector(), 0
        self._pressing = False
        self._ended, self._stopped = asyncio.Event(), asyncio.Event()
        self._suspended = self._transferring = self._hung_up = self._barge_in = False

    async def serve(self, live_call: LiveCall) -> None:
        self._live_call = live_call
        if live_call.call.metadata.get("direction") == "outbound":
            self._beep_bytes_left = BEEP_WITHIN_S * MULAW.rate
        try:
            until = (self._stopped.wait(), self._goodbye_played())
            await self._socket.serve(live_call, self._on_frame, self._rate_exceeded, *until)
        finally:
            self._socket.finish()
            self._clear_playout()
            # Without a `stop`, only the stream has gone, and the carrier will open another.
            if not (self._hung_up or self._ended.is_set()):
                live_call.reason = EndReason.MOVED

    async def transfer(self, transfer: log.TransferBegan) -> None:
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

    async def press_keys(self, keys: str) -> None:
        """A stream has no message for a key, so its tones go out as audio."""
        audio = codec.encode(tones.dtmf(keys), MULAW.encoding)
        self._pressing = True
        try:
            self._playout.begin("")
            for start in range(0, len(audio), MULAW.rate):
                self._playout.play(audio[start : start + MULAW.rate])
            await self._playout.played(len(audio) / MULAW.rate)
        finally:
            self._pressing = False
        if self._stopped.is_set():
            raise SegueError("The line dropped before the keys were heard.")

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
            case events.SpeechStarted() if self._barge_in and not self._pressing:
                self._clear_playout()
            case events.Ended():
                self._suspended = is_suspended(event.reason)
                self._ended.set()

    async def _on_frame(self, text: str | None) -> None:
        runner, listening = self._live_call.runner, not (self._transferring or self._ended.is_set())
        try:
            frame = self._parse(text)
            if frame.event == "stop":
                self._hung_up = True
                self._stop()
            elif frame.mark:
                self._playout.reached(frame.mark.name)
            elif frame.media and listening:
                await runner.send_audio(frame.media.payload)
                self._listen_for_beep(frame.media.payload)
            elif frame.dtmf and listening:
                runner.press_key(frame.dtmf.digit)
        except SegueError as error:
            self._stop(str(error))

    def _listen_for_beep(self, audio: bytes) -> None:
        if self._beep_bytes_left > 0:
            self._beep_bytes_left -= len(audio)
            if self._beeps.push(codec.decode(audio, MULAW.encoding)):
                self._live_call.runner.send(inputs.Beeped())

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
