"""One media stream, for as long as it carries a call."""

import asyncio
import logging
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect

from segue.agent.model import AudioFormat, TurnDetection
from segue.agent.steps import Transfer
from segue.call import events, inputs
from segue.errors import SegueError
from segue.server.calls.live_call import MOVED, LiveCall, Watcher
from segue.server.runtime import Runtime
from segue.server.transports.keypad import Keypad
from segue.server.transports.twilio import frames
from segue.server.transports.twilio.between_streams import check_open
from segue.server.transports.twilio.playout import Playout
from segue.server.transports.twilio.signing import TwilioRequest
from segue.server.transports.websocket import COMMIT, Outbox, Rate
from segue.settings import Settings
from segue.store.calls import CallRow

logger = logging.getLogger(__name__)

START_TIMEOUT_S = 10
CLOSE_TIMEOUT_S = 5
MULAW = AudioFormat(encoding="pcmu", rate=8000)
NO_CLIENT = "Error: this tool cannot be used on a phone call. Go on without it."


async def serve(socket: WebSocket, runtime: Runtime, twilio: TwilioRequest, call_id: str) -> None:
    """However the stream closes, the carrier's next request finds out why from the stored call."""
    await socket.accept()
    code = 1000
    try:
        if start := await _start(socket):
            stream = Stream(socket, start.stream, runtime.settings)

            def check(call: CallRow) -> None:
                twilio.check_ticket(call, start.parameters.get("ticket", ""))
                if call.metadata.get("call_sid") != start.call:
                    raise SegueError("The stream is another call's.")
                check_open(call)

            # Also before resuming, which stops the call if it runs here.
            check(call := await runtime.store.calls.get(call_id))
            watcher, facts = Watcher(stream.tell, carrier=stream), call.metadata
            async with runtime.calls.resume(
                call_id, watcher, check=check, facts=facts
            ) as live_call:
                await stream.carry(live_call)
    except SegueError as error:
        logger.warning("Call %s: the phone stream is closed. %s", call_id[:80], error)
        code = 1008
    with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
        await asyncio.wait_for(socket.close(code), CLOSE_TIMEOUT_S)


async def _start(socket: WebSocket) -> frames.Start | None:
    try:
        async with asyncio.timeout(START_TIMEOUT_S):
            while frame := await _receive(socket):
                if frame.start:
                    return frame.start
    except TimeoutError:
        raise SegueError(f"No start message came in {START_TIMEOUT_S} s.") from None
    return None


async def _receive(socket: WebSocket) -> frames.Frame | None:
    message = await socket.receive()
    return frames.parse(message.get("text")) if message["type"] == "websocket.receive" else None


class Stream:
    _live_call: LiveCall

    def __init__(self, socket: WebSocket, stream: str, settings: Settings) -> None:
        self._socket, self._settings = socket, settings
        self._outbox = Outbox(settings.limits.unread_bytes)
        self._playout = Playout(stream, self._outbox.put)
        self._due: list[inputs.Input] = []
        self._ended = asyncio.Event()
        self._suspended = self._leaving = self._hung_up = False

    async def carry(self, live_call: LiveCall) -> None:
        self._live_call, call = live_call, live_call.runner.call
        keypad = Keypad(live_call.runner, self._settings.phone.keypad_pause_s)
        # A phone cannot commit a turn or ask for a response, whatever the agent leaves to clients.
        detection = call.audio.turn_detection or TurnDetection()
        detection = detection.model_copy(update={"create_response": True})
        audio = {"input": MULAW, "output": MULAW, "turn_detection": detection}
        self._feed(inputs.Configure(call.audio.model_copy(update=audio), call.state.overrides))
        try:
            async with asyncio.TaskGroup() as group:
                work = (self._read(keypad), self._write(), self._outbox.overflowed.wait())
                tasks = [group.create_task(each) for each in (*work, self._last_words())]
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                for task in tasks:
                    task.cancel()
        finally:
            keypad.stop()
            self._outbox.close()
            self._feed(*self._playout.clear())
            # Without a `stop`, only the stream has gone, and the caller is on the way back.
            if not (self._hung_up or self._ended.is_set()):
                live_call.reason = MOVED

    async def transfer(self, transfer: Transfer) -> None:
        """Dialling ends the stream, so this only suspends the call, which then cancels it."""
        self._leaving = True
        try:
            await self._playout.played()
            await self._live_call.flush()
            if self._hung_up:
                raise SegueError("The caller has hung up.")
            self._live_call.move()
            await asyncio.Future()
        finally:
            self._leaving = False

    def tell(self, event: events.Event) -> None:
        match event:
            case events.MessageStarted():
                self._playout.begin(event.turn.id)
                if self._settings.commit_wait_s:
                    self._outbox.put(COMMIT)
            case events.AudioSent():
                self._playout.play(event.audio)
            case events.SpeechStarted():
                detection = self._live_call.runner.call.audio.turn_detection
                if detection and detection.interrupt_response:
                    self._soon(*self._playout.clear())
            case events.ClientCalled():
                self._soon(inputs.AddToolResult(event.use.call_id, NO_CLIENT))
            case events.Ended():
                self._suspended = event.reason == MOVED
                self._ended.set()

    async def _last_words(self) -> None:
        await self._ended.wait()
        if not self._suspended:
            await self._playout.played()

    async def _read(self, keypad: Keypad) -> None:
        runner, rate = self._live_call.runner, Rate(self._settings.limits.events_per_s)
        try:
            while frame := await _receive(self._socket):
                if not rate.allows():
                    raise SegueError("Its messages are over the limit, limits.events_per_s.")
                listening = not (self._leaving or self._ended.is_set())
                if frame.event == "stop":
                    self._hung_up = True
                    return
                if frame.mark:
                    self._playout.reached(frame.mark.name)
                elif frame.media and listening:
                    await runner.listener.hear(frame.media.payload)
                elif frame.dtmf and listening:
                    keypad.press(frame.dtmf.digit)
                # Frames that are already waiting would otherwise keep the loop from other calls.
                await asyncio.sleep(0)
        except SegueError as error:
            logger.warning("Call %s: the phone stream is closed. %s", runner.id, error)

    async def _write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            async for frame in self._outbox:
                if frame != COMMIT:
                    await self._socket.send_text(frame)
                elif not await self._live_call.commit(self._settings.commit_wait_s):
                    return
        # The reader may yet find a `stop` among the frames that came before the close.
        await asyncio.sleep(CLOSE_TIMEOUT_S)

    def _soon(self, *due: inputs.Input) -> None:
        """Events come from inside the engine's step, which must end before it takes more."""
        self._due += due
        asyncio.get_running_loop().call_soon(self._catch_up)

    def _catch_up(self) -> None:
        due, self._due = self._due, []
        self._feed(*due)
        if any(isinstance(each, inputs.AddToolResult) for each in due):
            self._feed(inputs.CreateResponse())

    def _feed(self, *due: inputs.Input) -> None:
        for each in due:
            with suppress(events.Refusal):  # The call has moved on, and no longer needs it.
                self._live_call.runner.feed(each)
