"""The caller's voice, and how the simulator tells which line a clip of it holds."""

import hashlib
import io
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 16000
FRAME = RATE // 50
QUIET = 300
"""A 20 ms frame below this level, about -40 dBFS, is not speech."""
FOLDER = Path(__file__).parents[1] / "results" / "audio"


def model_path(role: str) -> Path:
    """Segue's default model for a role. The simulator's process never imports Segue."""
    from segue.providers.local import sources
    from segue.settings import load_settings

    return sources.pull(load_settings().models_dir, role, sources.DEFAULTS[role])


@cache
def _voice():
    from piper import PiperVoice

    return PiperVoice.load(model_path("tts"))


def _synthesize(text: str) -> np.ndarray:
    from piper import SynthesisConfig

    # Without its noise, Piper says a line the same way in every run.
    config = SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.7)
    chunks = list(_voice().synthesize(text, config))
    audio = np.concatenate([chunk.audio_int16_array for chunk in chunks])
    audio = soxr.resample(audio, chunks[0].sample_rate, RATE)
    loud = np.flatnonzero(_loudness(audio, FRAME) > QUIET)
    return audio[loud[0] * FRAME : (loud[-1] + 1) * FRAME]


@cache
def recording(text: str) -> np.ndarray:
    """Whole frames, from the first with speech to the last."""
    path = FOLDER / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.wav"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, _synthesize(text), RATE)
    return soundfile.read(path, dtype="int16")[0]


def _loudness(audio: np.ndarray, size: int) -> np.ndarray:
    frames = audio[: len(audio) // size * size].reshape(-1, size).astype(np.float32)
    return np.sqrt((frames**2).mean(axis=1))


class Recogniser:
    """Matches the rise and fall of loudness, which survives padding, resampling and gain."""

    def __init__(self, texts: list[str]) -> None:
        self._shapes = {text: _loudness(recording(text), RATE // 100) for text in texts}

    def transcribe(self, wav: bytes) -> str:
        audio, rate = soundfile.read(io.BytesIO(wav), dtype="int16")
        return self.words(audio, rate)

    def words(self, audio: np.ndarray, rate: int) -> str:
        heard = _loudness(audio, rate // 100)
        if not len(heard) or heard.max() < QUIET:
            return ""

        def fit(text: str) -> np.ndarray:
            shape = self._shapes[text]
            # Only the part that overlaps counts, so a line is known before it has been finished.
            energy = np.correlate(np.ones_like(heard), shape**2, "full")
            return np.correlate(heard, shape, "full") / np.sqrt(energy + 1)

        text = max(self._shapes, key=lambda each: fit(each).max())
        length, words = len(self._shapes[text]), text.split()
        start = int(fit(text).argmax()) - length + 1
        # A system that cuts a line short gets only the words that it sent.
        middles = (start + (n + 0.5) * length / len(words) for n in range(len(words)))
        return " ".join(w for w, at in zip(words, middles, strict=True) if 0 <= at < len(heard))
