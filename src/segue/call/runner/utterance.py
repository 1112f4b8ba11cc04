"""One sound in progress, and how much silence it takes to end it."""

import asyncio
from collections import deque
from dataclasses import dataclass

import numpy as np

from segue.agent.model import TurnDetection
from segue.audio.pcm import FRAME_MS, Samples
from segue.audio.turn_endings import ending_of
from segue.call.ports import Transcription

NUMBER_PAUSE_MS = 1500

_SEMANTIC_MS = {"high": (300, 2000), "medium": (500, 4000), "auto": (500, 4000), "low": (800, 8000)}


@dataclass
class Utterance:
    id: str
    stream: Transcription
    detected: bool
    private: str | None = None
    samples: int = 0
    voiced_ms: int = 0
    quiet_ms: int = 0
    early: asyncio.Task[str | None] | None = None
    """The transcript begun in the current pause. It gives None if that failed."""
    words: str | None = None
    tries: int = 0

    def silence_needed(self, detection: TurnDetection) -> int:
        if detection.type != "semantic_vad":
            return max(detection.silence_duration_ms, 1)
        least, most = _SEMANTIC_MS[detection.eagerness]
        if "silence_duration_ms" in detection.model_fields_set:
            least = detection.silence_duration_ms
        if self.words is None:
            return max(least, most if self.early else 1)
        waits = {"finished": 1, "number": NUMBER_PAUSE_MS, "unfinished": most}
        return max(least, waits[ending_of(self.words)])


MAX_FRAMES_AWAY = 4


class SpeechStartDetector:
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
