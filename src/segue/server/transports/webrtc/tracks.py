"""Between Segue's samples and pictures, and what aiortc sends and receives."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
import numpy as np
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from segue.audio.pcm import Pcm, Samples
from segue.server.transports.webrtc.playout import RATE

PACKET = RATE // 50
AUDIO_BIT_RATE = 32_000
BITS_PER_PIXEL_S, MAX_VIDEO_BIT_RATE = 2, 2_000_000
SETTLED_PACKETS = 10
"""After this much silence the encoder's state has settled, and its packet can be sent again."""
MAX_GAP_S = 1

_TIME_BASE = Fraction(1, RATE)


class AudioTrack(MediaStreamTrack):
    """Encodes mono speech as Opus itself, which costs less than handing it to aiortc's thread."""

    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self._packets: asyncio.Queue[av.Packet[Any]] = asyncio.Queue(50)
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.sample_rate, self._codec.bit_rate = RATE, AUDIO_BIT_RATE
        self._codec.format, self._codec.layout = "s16", "mono"
        self._codec.options = {"application": "voip", "compression_level": "4"}
        self._silent, self._encoded = 0, b""

    def send(self, samples: Samples, at: int) -> None:
        self._silent = 0 if samples.any() else self._silent + 1
        if self._silent <= SETTLED_PACKETS:
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate, frame.pts = RATE, at
            self._encoded = b"".join(map(bytes, self._codec.encode(frame)))
        with suppress(asyncio.QueueFull):
            self._packets.put_nowait(_packet(self._encoded, at))

    async def recv(self) -> "av.Packet[Any]":
        return await self._packets.get()


class VideoTrack(MediaStreamTrack):
    """Encodes VP8 on a thread, at half the cost of aiortc's settings for a camera.

    If the encoder lags, pictures are dropped.
    """

    kind = "video"

    def __init__(self) -> None:
        super().__init__()
        self._pictures: asyncio.Queue[tuple[NDArray[np.uint8], int]] = asyncio.Queue(3)
        self._converter = VideoReformatter()
        self._codec: av.VideoCodecContext | None = None
        self._keyframe = False

    def send(self, pixels: NDArray[np.uint8], at: int) -> None:
        with suppress(asyncio.QueueFull):
            self._pictures.put_nowait((pixels, at))

    def request_keyframe(self) -> None:
        self._keyframe = True

    async def recv(self) -> "av.Packet[Any]":
        while True:
            pixels, at = await self._pictures.get()
            keyframe, self._keyframe = self._keyframe, False
            if encoded := await asyncio.to_thread(self._encode, pixels, at, keyframe):
                return _packet(encoded, at)

    def _encode(self, pixels: NDArray[np.uint8], at: int, keyframe: bool) -> bytes:
        picture = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgb24")
        frame = self._converter.reformat(picture, format="yuv420p", threads=1)
        frame.pts, frame.time_base = at, _TIME_BASE
        frame.pict_type = PictureType.I if keyframe else PictureType.NONE
        if not self._codec or (self._codec.height, self._codec.width) != pixels.shape[:2]:
            self._codec = _vp8(frame.width, frame.height)
        return b"".join(map(bytes, self._codec.encode(frame)))


def _vp8(width: int, height: int) -> av.VideoCodecContext:
    codec = av.CodecContext.create("libvpx", "w")
    codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
    codec.time_base, codec.framerate = _TIME_BASE, Fraction(20)
    codec.bit_rate = min(BITS_PER_PIXEL_S * width * height, MAX_VIDEO_BIT_RATE)
    codec.gop_size, codec.thread_count = 200, 1
    codec.options = {
        "deadline": "realtime",
        "cpu-used": "-12",
        "lag-in-frames": "0",
        "static-thresh": "1",
    }
    return codec


def _packet(encoded: bytes, at: int) -> "av.Packet[Any]":
    packet = av.Packet(encoded)
    packet.pts, packet.time_base = at, _TIME_BASE
    return packet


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
            both = frame.to_ndarray()[0].astype(np.int16) >> 1  # aiortc decodes to stereo.
            yield Pcm(both[::2] + both[1::2], rate)
