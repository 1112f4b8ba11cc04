"""Mono 16-bit audio, as it moves inside Segue."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.int16]

SPEECH_RATE = 16_000
"""The rate at which voice detection and transcription get their audio."""
FRAME = 512
"""The samples that voice activity detection scores at a time."""
FRAME_MS = FRAME * 1000 // SPEECH_RATE


@dataclass(frozen=True, slots=True, eq=False)
class Pcm:
    """A piece of mono audio."""

    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at(self, rate: int) -> "Pcm":
        if rate == self.rate:
            return self
        return Pcm(soxr.resample(self.samples, self.rate, rate), rate)


class Resampler:
    """Converts a stream to one rate, without clicks between its pieces.

    It holds the filter's state and a few delayed samples, which `flush` returns and clears.
    """

    def __init__(self, rate: int) -> None:
        self._rate = self._source_rate = rate
        self._stream: soxr.ResampleStream | None = None

    def push(self, audio: Pcm) -> Samples:
        if audio.rate != self._source_rate:  # A fallback voice has taken over.
            self._source_rate, rest = audio.rate, self.flush()
            return np.concatenate([rest, self.push(audio)])
        if audio.rate == self._rate:
            return audio.samples
        if self._stream is None:
            # The higher qualities hold back up to 100 ms of a phone-rate stream.
            self._stream = soxr.ResampleStream(audio.rate, self._rate, 1, "int16", quality="LQ")
        converted: Samples = self._stream.resample_chunk(audio.samples)
        return converted

    def flush(self) -> Samples:
        rest = np.empty(0, np.int16)
        if self._stream is not None:
            rest, self._stream = self._stream.resample_chunk(rest, last=True), None
        return rest
