"""A WAV file for each recorded call: the caller on the left, the agent on the right."""

import asyncio
import logging
import os
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np

from segue.audio.pcm import Pcm, Resampler, Samples
from segue.errors import SegueError

logger = logging.getLogger(__name__)

RATE = 24_000
HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
FRAME_BYTES = 4
MAX_FRAMES = 12 * 3600 * RATE
"""Just under what the format's 32-bit sizes can count."""
MAX_WAITING_BYTES = 16 << 20
WRITE_EVERY_S = 0.5
JITTER_S = 0.04
"""Audio that is late by no more than this is joined to the last piece, as a gap would click."""

Side = Literal["caller", "agent"]


class Recordings:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, call_id: str) -> Path:
        return self._folder / f"{call_id}.wav"

    async def seconds(self, call_id: str) -> float | None:
        """How long the recording is, if there is one."""
        try:
            size = (await asyncio.to_thread(self.path(call_id).stat)).st_size
        except OSError:
            return None
        return max(size - HEADER.size, 0) / FRAME_BYTES / RATE

    async def delete(self, call_id: str) -> None:
        try:
            await asyncio.to_thread(self.path(call_id).unlink, missing_ok=True)
        except OSError as error:
            raise SegueError(f"The recording cannot be deleted: {error.strerror}") from None


@dataclass
class _Track:
    channel: int
    frame: int
    """Where its next samples go."""
    end_s: float
    """Where the audio that it has been given ends. The resampler may still hold some."""
    rate: int = 0
    resampler: Resampler = field(default_factory=lambda: Resampler(RATE))


class WavRecording:
    """Buffers the audio given to `write`, which a task adds to the file at intervals.

    The file is written in place, so that it is valid after a crash and a resumed call can extend
    it.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._waiting: list[tuple[Side, Pcm, int]] = []
        self._bytes = 0
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._record(), name=f"recording:{path.stem}")

    def write(self, side: Side, audio: Pcm, at_ms: int) -> None:
        if self._bytes < MAX_WAITING_BYTES and not self._task.done():
            self._waiting.append((side, audio, at_ms))
            self._bytes += audio.samples.nbytes + 200
            if self._bytes >= MAX_WAITING_BYTES:
                logger.warning(
                    "%s: audio comes faster than it is written; some is lost", self._path
                )

    async def aclose(self) -> None:
        self._closing.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._task, 30)

    async def _record(self) -> None:
        try:
            wav = await asyncio.to_thread(_Wav, self._path)
            try:
                while self._waiting or not self._closing.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._closing.wait(), WRITE_EVERY_S)
                    pieces, self._waiting, self._bytes = self._waiting, [], 0
                    if pieces:
                        await asyncio.to_thread(wav.add, pieces)
            finally:
                await asyncio.to_thread(wav.close)
        except OSError as error:
            logger.error("%s: the recording has stopped: %s", self._path, error.strerror)


class _Wav:
    """An open stereo file, with each channel's write position. Its methods block."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)
        self._file: BinaryIO = path.open("r+b")
        frames = self._update_header()
        self._tracks = {
            side: _Track(channel, frames, frames / RATE)
            for channel, side in enumerate(("caller", "agent"))
        }

    def add(self, pieces: list[tuple[Side, Pcm, int]]) -> None:
        for side, audio, at_ms in pieces:
            track, at_s = self._tracks[side], at_ms / 1000
            if audio.rate != track.rate or at_s > track.end_s + JITTER_S:
                self._put(track, track.resampler.flush())
                track.rate, track.end_s = audio.rate, max(at_s, track.end_s)
                track.frame = round(track.end_s * RATE)
            track.end_s += audio.seconds
            self._put(track, track.resampler.push(audio))
        self._update_header()

    def close(self) -> None:
        with self._file:
            for track in self._tracks.values():
                self._put(track, track.resampler.flush())
            self._update_header()

    def _put(self, track: _Track, samples: Samples) -> None:
        if not 0 < len(samples) <= MAX_FRAMES - track.frame:
            return
        offset, frames = (
            HEADER.size + track.frame * FRAME_BYTES,
            bytearray(len(samples) * FRAME_BYTES),
        )
        self._file.seek(offset)
        there = self._file.read(len(frames))
        frames[: len(there)] = there
        np.frombuffer(frames, "<i2")[track.channel :: 2] = samples
        self._file.seek(offset)
        self._file.write(frames)
        track.frame += len(samples)

    def _update_header(self) -> int:
        """Bring the header up to date, and give the number of frames."""
        frames = max(self._file.seek(0, os.SEEK_END) - HEADER.size, 0) // FRAME_BYTES
        size, layout = frames * FRAME_BYTES, (16, 1, 2, RATE, RATE * FRAME_BYTES, FRAME_BYTES, 16)
        self._file.seek(0)
        self._file.write(HEADER.pack(b"RIFF", size + 36, b"WAVEfmt ", *layout, b"data", size))
        self._file.flush()
        return frames
