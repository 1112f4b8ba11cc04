"""A session's input buffer. There is only one, though caller turns can overlap."""

import base64
from collections.abc import Callable

import numpy as np

from segue.audio.pcm import SPEECH_RATE, Pcm, Resampler, Samples
from segue.call.ports import Hints
from segue.providers.buffered_turn import MAX_TURN_S
from segue.providers.realtime.response import RATE
from segue.providers.realtime.socket import Json

_FRAME = 512
_QUIET_LEVEL = 500
_QUIET_SHARE = 1 / 16


class TurnAudio:
    """One caller turn's audio and transcript. `add` extends it, until the turn is closed."""

    def __init__(self, hints: Hints) -> None:
        self.id, self.hints = hints.item_id, hints
        self.pieces: list[Samples] = []
        self.length = 0
        self.transcript: str | None = None
        self.closed = False
        self._committed_level: float | None = None
        self._level = 0.0

    @property
    def too_long(self) -> bool:
        return self.length > MAX_TURN_S * SPEECH_RATE

    @property
    def has_uncommitted_audio(self) -> bool:
        """Whether anything but trailing silence has been added since the last commit."""
        if self._committed_level is None:
            return True
        return self._level > min(self._committed_level * _QUIET_SHARE, _QUIET_LEVEL)

    def add(self, samples: Samples) -> None:
        self.length += len(samples)
        if len(samples) and not self.too_long:
            self.pieces.append(samples)
            power = np.add.reduceat(samples.astype(np.float32) ** 2, range(0, len(samples), _FRAME))
            self._level = max(self._level, float(power.max() / _FRAME) ** 0.5)

    def committed(self) -> None:
        self._committed_level, self._level = max(self._committed_level or 0, self._level), 0.0


BATCH = SPEECH_RATE // 10
MIN_SAMPLES = RATE // 5
"""The upstream refuses to commit under a tenth of a second."""


class InputBuffer:
    """Tracks which turn is in the upstream's input buffer, and how much of it has been sent.

    `stream` appends to the buffer. `commit` and `drop` empty it.
    """

    def __init__(self, send: Callable[[Json], None]) -> None:
        self._send = send
        self._owner: TurnAudio | None = None
        self._pieces = self._samples = 0
        self._resampler = Resampler(RATE)

    def stream(self, turn: TurnAudio) -> None:
        """Send audio ahead of its commit, so that little is left to upload when the turn ends."""
        if (
            self._owner in (None, turn)
            and turn.has_uncommitted_audio
            and turn.length - self._samples >= BATCH
        ):
            self._catch_up(turn)

    def commit(self, turn: TurnAudio) -> None:
        if self._owner is not turn:
            self.drop(self._owner)  # That turn starts over when it next has audio.
        self._catch_up(turn)
        missing = max(0, MIN_SAMPLES - turn.length * RATE // SPEECH_RATE)
        self._append(np.pad(self._resampler.flush(), (0, missing)))
        self._send({"type": "input_audio_buffer.commit"})
        self._reset()

    def drop(self, turn: TurnAudio | None) -> None:
        if turn and turn is self._owner:
            self._send({"type": "input_audio_buffer.clear"})
            self._reset()

    def _catch_up(self, turn: TurnAudio) -> None:
        self._owner = turn
        if unsent := turn.pieces[self._pieces :]:
            self._append(self._resampler.push(Pcm(np.concatenate(unsent), SPEECH_RATE)))
        self._pieces, self._samples = len(turn.pieces), turn.length

    def _append(self, samples: Samples) -> None:
        for start in range(0, len(samples), RATE):
            audio = base64.b64encode(samples[start : start + RATE].astype("<i2").tobytes())
            self._send({"type": "input_audio_buffer.append", "audio": audio.decode()})

    def _reset(self) -> None:
        self._owner, self._pieces, self._samples = None, 0, 0
        self._resampler.flush()
