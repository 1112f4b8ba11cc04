"""Audio files."""

import io
import wave
from pathlib import Path

import numpy as np
import soundfile

from segue.audio.pcm import Pcm
from segue.errors import SegueError

MAX_SECONDS = 3600


def read_wav(path: Path) -> Pcm:
    """Read a file of any rate, depth and channel count as mono."""
    try:
        with path.open("rb") as raw, soundfile.SoundFile(raw) as file:
            if file.frames > MAX_SECONDS * file.samplerate:
                raise SegueError(f"{path}: longer than the limit of {MAX_SECONDS} seconds")
            mono = file.read(dtype="float32", always_2d=True).mean(axis=1)
            rate = file.samplerate
    except OSError as error:
        raise SegueError(f"{path}: {error.strerror}") from None
    except soundfile.LibsndfileError as error:
        raise SegueError(f"{path}: not a readable audio file: {error.error_string}") from None
    if not len(mono):
        raise SegueError(f"{path}: the file holds no audio")
    return Pcm(np.clip(np.rint(mono * 32768), -32768, 32767).astype(np.int16), rate)


def wav_bytes(audio: Pcm) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, audio.rate, len(audio.samples), "NONE", ""))
        file.writeframes(audio.samples.tobytes())
    return buffer.getvalue()
