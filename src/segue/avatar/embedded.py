"""The embedded avatar: a drawn character whose mouth follows the sound."""

import asyncio
import math
import random
from collections.abc import AsyncGenerator
from dataclasses import replace

import numpy as np

from segue.audio.pcm import Pcm, Samples
from segue.avatar.drawing import MOUTH_STEPS, Pose, draw
from segue.avatar.protocol import AvatarFrame

FRAME_S = 0.05
SILENT_LEVEL = 200
"""Speech with a lower RMS leaves the mouth closed."""
QUIET_VOICE = 2500
"""The least RMS at which the mouth is wide open. A louder voice raises it."""
ROUND_BELOW_HZ, WIDE_ABOVE_HZ = 550, 1500
BLINK = (2, 3, 1)
"""The lids in each frame of a blink."""


class EmbeddedFace:
    """Holds the speech that it has yet to say, and the state of its movements."""

    def __init__(self) -> None:
        self._unsaid = Pcm(np.empty(0, np.int16), 24_000)
        self._listening = self._cleared = False
        self._random = random.Random()
        self._frame, self._blink_at, self._glance_at = 0, 30, 150
        self._gaze = 0
        self._loudest, self._opening = float(QUIET_VOICE), 0.0
        self._attention = self._emphasis = 0.0

    def speak(self, speech: Pcm) -> None:
        self._unsaid = Pcm(np.concatenate([self._unsaid.samples, speech.samples]), speech.rate)

    def clear(self) -> None:
        self._unsaid = replace(self._unsaid, samples=self._unsaid.samples[:0])
        self._cleared, self._opening = True, 0

    def set_listening(self, listening: bool) -> None:
        self._listening = listening

    async def frames(self) -> AsyncGenerator[AvatarFrame, None]:
        while True:
            unsaid, rate = self._unsaid.samples, self._unsaid.rate
            count, self._cleared = round(rate * FRAME_S), False
            speech, self._unsaid = Pcm(unsaid[:count], rate), Pcm(unsaid[count:], rate)
            pixels = await asyncio.to_thread(draw, self._next_pose(speech))
            if not self._cleared:
                yield AvatarFrame(pixels, speech, FRAME_S)

    def _next_pose(self, speech: Pcm) -> Pose:
        self._frame += 1
        mouth, spread = self._mouth(speech.samples, speech.rate)
        # Each eases toward its target, so that nothing but the mouth jumps.
        self._attention += 0.15 * (self._listening - self._attention)
        self._emphasis += 0.12 * (self._opening - self._emphasis)
        now = self._frame * FRAME_S
        sway = math.sin(0.7 * now) + 0.5 * math.sin(1.7 * now) * (1 + 2 * self._emphasis)
        nodding = 3 * self._attention * max(0.0, math.sin(4 * now)) ** 2
        return Pose(
            mouth,
            spread,
            self._lids(),
            self._glance(busy=self._listening or mouth > 0),
            brows=2 * round(2 * max(self._attention, self._emphasis)),
            tilt=0.8 * sway + 3 * self._attention,
            nod=round(nodding),
        )

    def _mouth(self, samples: Samples, rate: int) -> tuple[int, int]:
        """Loudness opens it. Dark sounds such as "oo" round it, and bright ones spread it."""
        sound = samples.astype(np.float32)
        level = float(sound.std()) if len(sound) > 1 else 0.0
        if level < SILENT_LEVEL:
            self._opening = 0
            return 0, 0
        self._loudest = max(level, self._loudest * 0.995, QUIET_VOICE)
        self._opening = 0.75 * (level / self._loudest) ** 0.8 + 0.25 * self._opening
        pitch = float(np.diff(sound).std()) / level * rate / (2 * math.pi)
        spread = (pitch > WIDE_ABOVE_HZ) - (pitch < ROUND_BELOW_HZ)
        return math.ceil(self._opening * MOUTH_STEPS), spread

    def _lids(self) -> int:
        step = self._frame - self._blink_at
        if step == len(BLINK):
            self._blink_at = self._frame + self._frames_in(2, 5)
        return BLINK[step] if 0 <= step < len(BLINK) else 0

    def _glance(self, *, busy: bool) -> int:
        if busy:
            self._gaze, self._glance_at = 0, self._frame + self._frames_in(3, 7)
        elif self._frame >= self._glance_at:
            self._gaze = 0 if self._gaze else self._random.choice((-3, 3))
            wait = self._frames_in(0.5, 1) if self._gaze else self._frames_in(3, 7)
            self._glance_at = self._frame + wait
        return self._gaze

    def _frames_in(self, least_s: float, most_s: float) -> int:
        return round(self._random.uniform(least_s, most_s) / FRAME_S)
