"""A Realtime connection whose audio travels on a peer's tracks, and not in its events."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from segue.agent.model import AudioFormat
from segue.audio.codec import Encoder
from segue.audio.pcm import Pcm
from segue.call import events
from segue.call.inputs import Truncate
from segue.call.runner.runner import Runner
from segue.errors import SegueError
from segue.server.calls.live_call import LiveCall
from segue.server.transports.realtime.connection import POLICY, RealtimeConnection
from segue.server.transports.realtime.inbound import Inbound
from segue.server.transports.realtime.routes import Admitted
from segue.server.transports.webrtc.events import EventSocket
from segue.server.transports.webrtc.peer import Peer
from segue.server.transports.webrtc.playout import RATE, Playout
from segue.server.transports.webrtc.tracks import PACKET, heard_on
from segue.server.transports.webrtc.video import Video

logger = logging.getLogger(__name__)

MAX_UNHEARD_PACKETS = 500
GOODBYE_WAIT_S = 3
JITTER_BUFFER_S = 0.3
"""Closing the connection drops whatever the client has received and not yet played."""


async def carry(
    admitted: Admitted, offer: str, socket: EventSocket, answer: asyncio.Future[str]
) -> None:
    """Give the answer, or the reason for none. Then run the call, if the client connects."""
    runtime, call = admitted.runtime, admitted.call
    with runtime.calls.admission.slot(call.id, call.owner):
        async with aclosing(Peer(runtime.settings, socket)) as peer:
            try:
                answer.set_result(await peer.answer(offer, video=call.channel == "video"))
                connected = await peer.connected()
            except SegueError as error:
                answer.set_exception(error)
                return
            finally:
                runtime.detached.stop_waiting(call.id)
            if connected:
                await PeerConnection(admitted, peer).run()
            else:
                logger.info("Call %s: its offer was answered, but nobody connected", call.id)
                await socket.close(POLICY, "The WebRTC connection was not made in time.")


class PeerConnection(RealtimeConnection):
    """Holds the playout and the caller's unread audio, and the history's pending corrections."""

    def __init__(self, admitted: Admitted, peer: Peer) -> None:
        settings = admitted.runtime.settings
        super().__init__(
            peer.events,
            admitted.call.id,
            settings,
            admitted.dialect,
            trusted=admitted.trusted,
            event_bytes=peer.events.message_bytes,
        )
        self._admitted, self._peer = admitted, peer
        self._playout = Playout(self._announce, with_avatar=peer.video is not None)
        self._video = peer.video and Video(peer.video, self._playout, settings, self._out.warn)
        self._heard: asyncio.Queue[Pcm] = asyncio.Queue(MAX_UNHEARD_PACKETS)
        self._runner: Runner | None = None
        self._truncated: str | None = None
        self._input, self._barge_in = AudioFormat(), False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            media = [self._play(), self._receive(), *([self._video.run()] if self._video else [])]
            tasks = [group.create_task(each) for each in media]
            await self.serve(self._call())
            for task in tasks:
                task.cancel()

    @asynccontextmanager
    async def _call(self) -> AsyncIterator[LiveCall]:
        await self._admitted.store()
        async with self._admitted.run(self) as live_call:
            self._runner = live_call.runner
            yield live_call
        if not self._peer.events.ended.is_set():
            await self._goodbye_played()

    async def _exchange(self, live_call: LiveCall, inbound: Inbound) -> None:
        inbound.drop_unplayed = self._drop_unplayed
        listening = self._listen(live_call.runner)
        await self._socket.serve(live_call, inbound.receive, self._rate_exceeded, listening)

    def on_event(self, event: events.Event) -> None:
        self._playout.on_event(event)
        if self._video:
            self._video.on_event(event)
        match event:
            case events.AudioSent():
                return
            case events.CallOpened(session) | (events.SessionUpdated() as session):
                self._input, detection = session.audio.input, session.audio.turn_detection
                self._barge_in = bool(detection and detection.interrupt_response)
            case events.ItemTruncated():
                self._truncated = event.item_id
            case events.ResponseEnded(status="cancelled"):
                self._interrupt()
            # The engine takes the response to be over, but an avatar can be far behind it.
            case events.SpeechStarted() if self._barge_in and not self._out.response_id:
                if not self._playout.drained:
                    self._interrupt()
        super().on_event(event)

    def _interrupt(self) -> None:
        if cut := self._drop_unplayed():
            self._announce("cleared", cut)

    def _announce(self, what: str, response_id: str) -> None:
        self._out.send(f"output_audio_buffer.{what}", response_id=response_id)

    def _drop_unplayed(self) -> str | None:
        cut, corrections = self._playout.clear()
        if self._video and cut:
            self._video.clear()
        self._truncated = None
        for correction in corrections:
            asyncio.get_running_loop().call_soon(self._correct, correction)
        return cut

    def _correct(self, correction: Truncate) -> None:
        """This comes after the engine's step, in which the client may have given its own figure."""
        if self._runner and correction.id != self._truncated:
            with suppress(events.Refusal):  # The message was deleted, or is too old.
                self._runner.send(correction)

    async def _play(self) -> None:
        """Send a packet every 20 ms, of silence if need be. This is the clock of both tracks."""
        if self._video:
            await self._video.begun.wait()
        loop, playout = asyncio.get_running_loop(), self._playout
        began = loop.time()
        while True:
            at = playout.position
            self._peer.audio.send(playout.read(PACKET), at)
            if self._video:
                self._video.advance()
            await asyncio.sleep(began + playout.position / RATE - loop.time())

    async def _receive(self) -> None:
        """aiortc's own queue has no bound, so it is emptied even while the call takes no audio."""
        if self._peer.microphone:
            async for audio in heard_on(self._peer.microphone):
                if self._admitted.call.channel != "text" and not self._heard.full():
                    self._heard.put_nowait(audio)

    async def _listen(self, runner: Runner) -> None:
        form, encoder = None, Encoder("pcm", RATE)
        while True:
            audio = await self._heard.get()
            if form is not self._input and form != self._input:
                form, encoder = self._input, Encoder(self._input.encoding, self._input.rate)
            try:
                await runner.send_audio(encoder.push(audio))
            except events.Refusal as refusal:  # A microphone cannot stop, as an event's sender can.
                self._out.warn(refusal.code, f"{refusal} It has been cleared.")
                await runner.clear_audio()

    async def _goodbye_played(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(GOODBYE_WAIT_S):
                while not self._playout.drained:  # noqa: ASYNC110 - it changes with each packet
                    await asyncio.sleep(PACKET / RATE)
        await asyncio.sleep(JITTER_BUFFER_S)
