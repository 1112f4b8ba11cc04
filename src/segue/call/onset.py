"""The line between turns: waits for a sound, and keeps the audio that leads up to it."""

from collections import deque

import numpy as np

from segue.agent.model import TurnDetection
from segue.audio.pcm import Samples
from segue.audio.vad import FRAME_MS

MAX_FRAMES_AWAY = 4


class Onset:
    def __init__(self) -> None:
        self.voiced_ms = 0
        self._before: deque[Samples] = deque()

    def frames_away(self, detection: TurnDetection) -> int:
        """No sound can be confirmed in fewer frames than this."""
        missing = -((self.voiced_ms - detection.speech_duration_ms) // FRAME_MS)
        return min(max(missing, 1), MAX_FRAMES_AWAY)

    def add(self, frame: Samples, score: float, detection: TurnDetection) -> Samples | None:
        """The sound so far, with its padding, once it has lasted long enough to count."""
        self._before.append(frame)
        self.voiced_ms = self.voiced_ms + FRAME_MS if score >= detection.threshold else 0
        while (len(self._before) - 1) * FRAME_MS >= detection.prefix_padding_ms + self.voiced_ms:
            self._before.popleft()
        if self.voiced_ms and self.voiced_ms >= detection.speech_duration_ms:
            return np.concatenate(self._before)
        return None
