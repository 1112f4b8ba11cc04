"""Between Segue's samples and pictures, and what aiortc sends and receives."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError
from numpy.typing import NDArray

from segue.audio.pcm import Pcm, Samples
from segue.server.transports.webrtc.playout import RATE

PACKET = RATE // 50
BIT_RATE = 32_000
SETTLED_PACKETS = 10
"""After this much silence the encoder's state has settled, and its packet can be sent again."""
MAX_GAP_S = 1

_TIME_BASE = Fraction(1, RATE)


class AudioTrack(MediaStreamTrack):
    """Encodes mono speech as Opus itself, which costs less than handing it to aiortc's thread."""

    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self._packets: asyncio.Queue[av.Packet] = asyncio.Queue(50)
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.sample_rate, self._codec.bit_rate = RATE, BIT_RATE
        self._codec.format, self._codec.layout = "s16", "mono"
        self._codec.options = {"application": "voip", "compression_level": "4"}
        self._silent, self._encoded = 0, b""

    def send(self, samples: Samples, at: int) -> None:
        self._silent = 0 if samples.any() else self._silent + 1
        if self._silent <= SETTLED_PACKETS:
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate, frame.pts = RATE, at
            self._encoded = b"".join(map(bytes, self._codec.encode(frame)))
        packet = av.Packet(self._encoded)
        packet.pts, packet.time_base = at, _TIME_BASE
        with suppress(asyncio.QueueFull):
            self._packets.put_nowait(packet)

    async def recv(self) -> av.Packet:
        return await self._packets.get()


class VideoTrack(MediaStreamTrack):
    """aiortc converts and encodes each picture on a thread. If that lags, pictures are dropped."""

    kind = "video"

    def __init__(self) -> None:
        super().__init__()
        self._frames: asyncio.Queue[av.VideoFrame] = asyncio.Queue(3)

    def send(self, pixels: NDArray[np.uint8], at: int) -> None:
        frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24")
        frame.pts, frame.time_base = at, _TIME_BASE
        with suppress(asyncio.QueueFull):
            self._frames.put_nowait(frame)

    async def recv(self) -> av.VideoFrame:
        return await self._frames.get()


async def heard_on(track: MediaStreamTrack) -> AsyncIterator[Pcm]:
    """The caller's audio in mono, with silence in place of packets that were lost or not sent."""
    expected: int | None = None
    with suppress(MediaStreamError):
        while True:
            frame = await track.recv()
            assert isinstance(frame, av.AudioFrame)
            rate, at = frame.sample_rate, frame.pts or 0
            if expected is not None and at > expected:
                yield Pcm(np.zeros(min(at - expected, MAX_GAP_S * rate), np.int16), rate)
            expected = at + frame.samples
            both = np.frombuffer(frame.planes[0], np.int16, 2 * frame.samples) >> 1
            yield Pcm(both[::2] + both[1::2], rate)
