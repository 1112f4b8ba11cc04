"""Tells a line's echo of the agent's voice from the caller's own, by their levels.

The echo's delay is not estimated, so jitter and codecs do not matter. Only the line's loss is: of
all recent stretches of the agent's speech, the one that came back quietest shows the most echo
that there can be. On a line with no echo that is the noise, so a quiet caller is still heard.
"""

from collections import deque
from collections.abc import Iterable

import numpy as np

from segue.audio.pcm import FRAME_MS, Pcm, Samples

MAX_DELAY_MS = 800
STRETCH_MS = 700
"""How much of the agent's speech one measurement of the line covers."""
MEASURE_EVERY_MS = 250
MEASUREMENTS = 24
FIRST_GAIN, MAX_GAIN = 10**-2.4, 10**-1.2
"""As ratios of power: the echo that is assumed until the line is measured, and the most allowed."""
MARGIN = 4.0
"""A caller must be 6 dB louder than the echo."""
AUDIBLE = 300.0**2
_CHUNK_MS = 100
"""Played audio is timed by the start of its chunk."""

Levels = deque[tuple[float, float]]
"""Times in milliseconds, each with a frame's mean square."""


class EchoDetector:
    """Holds the recent levels of both sides, and the line's last few measured gains."""

    def __init__(self) -> None:
        self._played: Levels = deque(maxlen=256)
        self._heard: Levels = deque(maxlen=(MAX_DELAY_MS + STRETCH_MS) // FRAME_MS + 16)
        self._gains = deque([FIRST_GAIN], MEASUREMENTS)
        self._plays_until = self._measured_at = -np.inf

    def is_playing(self, now: float) -> bool:
        return now < self._plays_until

    def played(self, audio: Pcm, now: float) -> None:
        """Note audio that the client will play after all that it already has."""
        start, size = max(now, self._plays_until), audio.rate * FRAME_MS // 1000
        self._plays_until = start + audio.seconds * 1000
        if frames := len(audio.samples) // size:
            loudest = max(_powers(audio.samples[: frames * size].reshape(frames, size)))
            self._played.append((start, loudest))

    def echoes(self, frames: Samples, now: float) -> list[bool]:
        """For each frame that has just come from the line, whether echo could account for it."""
        if now > self._plays_until + MAX_DELAY_MS + STRETCH_MS:
            return [False] * len(frames)
        powers = _powers(frames)
        self._heard.extend((now, power) for power in powers)
        if now >= self._measured_at + MEASURE_EVERY_MS:
            self._measure(now)
        source = max(_between(self._played, now - MAX_DELAY_MS - _CHUNK_MS, now), default=0)
        limit = source * min(*self._gains, MAX_GAIN) * MARGIN
        return [power < limit for power in powers]

    def _measure(self, now: float) -> None:
        self._measured_at, start = now, now - MAX_DELAY_MS - STRETCH_MS
        source = max(_between(self._played, start, start + STRETCH_MS - _CHUNK_MS), default=0)
        heard = list(_between(self._heard, start, now))
        # If audio has been late, the loudest echo may be yet to come.
        if source > AUDIBLE and len(heard) * FRAME_MS > 0.8 * (now - start):
            self._gains.append(max(heard) / source)


def _between(levels: Levels, start: float, end: float) -> Iterable[float]:
    for at, power in reversed(levels):
        if at < start:
            break
        if at <= end:
            yield power


def _powers(frames: Samples) -> list[float]:
    wide = frames.astype(np.float32)
    powers: list[float] = (np.vecdot(wide, wide) / frames.shape[1]).tolist()
    return powers
