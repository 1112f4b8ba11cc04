"""A real aiortc peer on loopback, with a microphone to speak into and a record of what it gets."""

import asyncio
import ipaddress
import json
import time
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError

from segue.server.transports.webrtc.peer import gather_only_on
from tests.server.client import SPEECH, Client

RATE, PACKET = 48000, 960
PATH = "/v1/realtime/calls"
SDP = {"Content-Type": "application/sdp"}


class Microphone(MediaStreamTrack):
    kind = "audio"

    def __init__(self):
        super().__init__()
        self.unsaid, self._at, self._began = np.empty(0, np.int16), 0, None

    async def recv(self):
        self._began = self._began or time.monotonic()
        await asyncio.sleep(self._began + self._at / RATE - time.monotonic())
        samples = np.zeros((1, PACKET), np.int16)
        said, self.unsaid = self.unsaid[:PACKET], self.unsaid[PACKET:]
        samples[0, : len(said)] = said
        frame = av.AudioFrame.from_ndarray(samples, "s16", "mono")
        frame.sample_rate, frame.pts, frame.time_base = RATE, self._at, Fraction(1, RATE)
        self._at += PACKET
        return frame


class Channel:
    """A data channel with the methods of the `openai` client's connection that `Client` uses."""

    def __init__(self, channel):
        self.channel, self.messages = channel, asyncio.Queue()
        channel.on("message", self.messages.put_nowait)
        self.recv_bytes = self.messages.get

    async def send(self, event):
        self.channel.send(json.dumps(event))


class Caller(Client):
    """`levels` and `pictures` pair each packet's loudness and each picture with its media time."""

    def __init__(
        self, video=False, channel="oai-events", look=lambda frame: frame, microphone=None
    ):
        self.peer = RTCPeerConnection(RTCConfiguration([]))
        self.microphone, self.levels, self.pictures = microphone or Microphone(), [], []
        self.tracks, self._readers, self._look = [], [], look
        self.peer.addTrack(self.microphone)
        if video:
            self.peer.addTransceiver("video", "recvonly")
        super().__init__(Channel(self.peer.createDataChannel(channel)) if channel else None)
        self.peer.on("track", self._on_track)

    async def offer(self):
        gather_only_on(self.peer, ipaddress.ip_address("127.0.0.1"))
        await self.peer.setLocalDescription(await self.peer.createOffer())
        return self.peer.localDescription.sdp

    async def accept(self, answer):
        await self.peer.setRemoteDescription(RTCSessionDescription(answer, "answer"))

    async def dial(self, server, query, **options):
        offer = await self.offer()
        reply = await server.http("POST", f"{PATH}?{query}", headers=SDP, content=offer, **options)
        assert reply.status_code == 201, reply.text
        self.reply, self.id = reply, reply.headers["location"].rpartition("/")[2]
        await self.accept(reply.text)
        await self.until("session.created")

    def say(self, audio=SPEECH):
        self.microphone.unsaid = audio.at(RATE).samples

    def hear(self, frame):
        self.levels.append((frame.time, float(frame.to_ndarray().std())))

    def loud(self):
        """The media time of each packet that holds sound."""
        return [at for at, level in self.levels if level > 1000]

    async def hears(self, seconds):
        """Wait until this much more of the track has arrived, sound or not."""
        count = len(self.levels) + seconds * RATE / PACKET
        await eventually(lambda: len(self.levels) >= count)

    async def aclose(self):
        await self.peer.close()
        for reader in self._readers:
            reader.cancel()

    def _on_track(self, track):
        self.tracks.append(track.kind)
        self._readers.append(asyncio.create_task(self._read(track)))

    async def _read(self, track):
        with suppress(MediaStreamError):
            while frame := await track.recv():
                if track.kind == "audio":
                    self.hear(frame)
                else:
                    self.pictures.append((frame.time, self._look(frame)))


async def eventually(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
