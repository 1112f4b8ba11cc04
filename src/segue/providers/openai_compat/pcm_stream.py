"""Audio from a response that arrives in pieces of any size: raw PCM, or WAV."""

import re
import struct

import numpy as np

from segue.audio.pcm import Pcm
from segue.errors import ProviderError

MAX_HEADER = 65_536
_NOT_PCM = re.compile(r"json|html|event-stream")
_COMPRESSED = (b"ID3\x03", b"ID3\x04", b"OggS", b"fLaC")
_TYPES = {(1, 16): "<i2", (3, 32): "<f4"}
_EXTENSIBLE = 0xFFFE


class PcmStream:
    """Decodes pushed bytes to mono PCM. It holds the format and any incomplete header or frame."""

    def __init__(self, content_type: str, rate: int) -> None:
        if _NOT_PCM.search(content_type):
            raise ProviderError("it answered with a document in place of audio")
        # Some servers label everything as MP3, so the label alone proves nothing.
        self._maybe_mp3 = "mpeg" in content_type or "mp3" in content_type
        stated = re.search(r"rate=([1-9]\d{3,5})\b", content_type)
        self._rate = int(stated[1]) if stated else rate
        self._type = np.dtype("<i2")
        self._channels = 1
        self._buffer = b""
        self._started = False
        self._left: int | None = None

    def push(self, data: bytes) -> Pcm | None:
        self._buffer += data
        self._started = self._started or self._read_header()
        if not self._started:
            return None
        if self._left is not None:
            self._buffer = self._buffer[: self._left]  # Tags may follow the audio.
        size = len(self._buffer) - len(self._buffer) % (self._type.itemsize * self._channels)
        if not size:
            return None
        values = np.frombuffer(self._buffer[:size], self._type)
        self._buffer = self._buffer[size:]
        if self._left is not None:
            self._left -= size
        if self._type.kind == "f":
            values = np.nan_to_num(values).clip(-1, 1) * 32767
        if self._channels > 1:
            values = values.reshape(-1, self._channels).mean(axis=1)
        return Pcm(values.astype(np.int16), self._rate)

    def _read_header(self) -> bool:
        """Whether the audio has begun."""
        data = self._buffer
        if len(data) < 4:
            return False
        mp3_frame = self._maybe_mp3 and data[0] == 0xFF and data[1] in (0xFB, 0xF3, 0xF2, 0xE3)
        if data.startswith(_COMPRESSED) or mp3_frame:
            raise ProviderError("it sent compressed audio, though PCM was asked for")
        if not data.startswith(b"RIFF"):
            return True
        at = 12
        while at + 8 <= len(data):
            kind, size = struct.unpack_from("<4sI", data, at)
            at += 8
            if kind == b"data":
                # A server that streams does not know the size, and writes 0 or a huge one.
                self._buffer, self._left = data[at:], size or None
                return True
            if kind == b"fmt " and at + size <= len(data):
                self._read_format(data[at : at + size].ljust(26, b"\0"))
            at += size + size % 2
        if at > MAX_HEADER:
            raise ProviderError("it sent a WAV file that cannot be read")
        return False

    def _read_format(self, chunk: bytes) -> None:
        code, self._channels, self._rate, bits, inner = struct.unpack_from("<HHI6xH8xH", chunk)
        name = _TYPES.get((inner if code == _EXTENSIBLE else code, bits))
        if name is None or not self._channels or not 4000 <= self._rate <= 192_000:
            raise ProviderError("it sent a WAV file that is neither 16-bit nor 32-bit float PCM")
        self._type = np.dtype(name)
