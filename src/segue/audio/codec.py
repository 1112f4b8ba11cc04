"""The wire encodings: 16-bit PCM, and G.711 µ-law and A-law."""

import numpy as np
from numpy.typing import NDArray

from segue.audio.pcm import Pcm, Resampler, Samples


def _ulaw() -> tuple[Samples, NDArray[np.uint8]]:
    code = ~np.arange(256) & 0xFF
    size = ((((code & 15) << 3) + 132) << (code >> 4 & 7)) - 132
    sample = np.arange(65536).astype(np.uint16).view(np.int16).astype(np.int32) >> 2
    biased = np.minimum(np.abs(sample) + 33, 8191)
    segment = np.frexp(biased)[1] - 6
    packed = (segment << 4 | biased >> (segment + 1) & 15) ^ np.where(sample < 0, 0x7F, 0xFF)
    return np.where(code & 128, -size, size).astype(np.int16), packed.astype(np.uint8)


def _alaw() -> tuple[Samples, NDArray[np.uint8]]:
    code = np.arange(256) ^ 0x55
    shift, step = code >> 4 & 7, (code & 15) << 4
    size = np.where(shift, (step + 264) << np.maximum(shift - 1, 0), step + 8)
    sample = np.arange(65536).astype(np.uint16).view(np.int16).astype(np.int32) >> 3
    level = np.where(sample < 0, ~sample, sample)
    segment = np.maximum(np.frexp(level)[1] - 5, 0)
    packed = (segment << 4 | level >> np.maximum(segment, 1) & 15) ^ np.where(sample < 0, 85, 213)
    return np.where(code & 128, size, -size).astype(np.int16), packed.astype(np.uint8)


_TABLES = {"pcmu": _ulaw(), "pcma": _alaw()}


def sample_width(encoding: str) -> int:
    return 2 if encoding == "pcm" else 1


def decode(data: bytes, encoding: str) -> Samples:
    if encoding == "pcm":
        return np.frombuffer(data, "<i2")
    return _TABLES[encoding][0][np.frombuffer(data, np.uint8)]


def encode(samples: Samples, encoding: str) -> bytes:
    if encoding == "pcm":
        return samples.astype("<i2", copy=False).tobytes()
    return _TABLES[encoding][1][samples.view(np.uint16)].tobytes()


class Encoder:
    """Turns a stream at any rate into wire bytes. Its resampler holds samples until `flush`."""

    def __init__(self, encoding: str, rate: int) -> None:
        self._encoding = encoding
        self._resampler = Resampler(rate)

    def push(self, audio: Pcm) -> bytes:
        return encode(self._resampler.push(audio), self._encoding)

    def flush(self) -> bytes:
        return encode(self._resampler.flush(), self._encoding)


class Decoder:
    """Turns wire bytes, split anywhere, into samples at `target_rate`.

    It holds half a sample, if a `push` ends with one, and the resampler's tail until `flush`.
    """

    def __init__(self, encoding: str, rate: int, target_rate: int) -> None:
        self._encoding, self._rate = encoding, rate
        self._resampler = Resampler(target_rate)
        self._odd = b""

    def push(self, data: bytes) -> Samples:
        data = self._odd + data
        whole = len(data) - len(data) % sample_width(self._encoding)
        self._odd = data[whole:]
        return self._resampler.push(Pcm(decode(data[:whole], self._encoding), self._rate))

    def flush(self) -> Samples:
        self._odd = b""
        return self._resampler.flush()
