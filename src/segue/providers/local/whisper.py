"""Transcribes caller turns with the embedded Whisper."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.ports import Hints, Transcription
from segue.providers.buffered_turn import BufferedTurn, recogniser_prompt
from segue.providers.local.priority import Priority
from segue.providers.local.second_reading import SecondReader
from segue.providers.local.whisper_steps import (
    FULL_WINDOW_S,
    SHORT_WINDOW_S,
    Guess,
    Wave,
    WhisperSteps,
)
from segue.providers.local.worker import Worker, thread_budget
from segue.providers.prompt_echo import is_echo

JOINED_S = 15
MIN_CONFIDENCE = -0.7
ONE_WORD_S = 1.5
"""With the padding on each side."""
MIN_ONE_WORD_CONFIDENCE = -2.0
"""A lone word has no context to make it likely, and the full window reads it no better."""
MIN_CHARACTERS_PER_S = 7
"""About half the pace of ordinary speech."""
_SPEECH = VadOptions(
    threshold=0.35, min_silence_duration_ms=300, speech_pad_ms=300, max_speech_duration_s=27
)


class _Turn(BufferedTurn):
    """A turn that holds warming back for as long as its audio keeps coming."""

    def __init__(self, recognise: Callable[[Samples], Awaitable[str]], priority: Priority) -> None:
        super().__init__(recognise)
        self._priority = priority

    def push(self, samples: Samples) -> None:
        self._priority.hearing()
        super().push(samples)


class Whisper:
    """Holds the loaded model and the thread that runs it. Creating it blocks."""

    def __init__(
        self, path: Path, threads: int | None, priority: Priority, *, short_window: bool
    ) -> None:
        self._model = WhisperSteps(path, threads or thread_budget(4), short_window=short_window)
        self._priority = priority
        self._worker = Worker("whisper")
        self._second = SecondReader(self._model, self._worker)

    def warm(self) -> None:
        silence = np.zeros(SPEECH_RATE, np.int16)
        _windows(silence)
        self._model.decode(self._model.encode(silence.astype(np.float32), SHORT_WINDOW_S, None), "")

    def listen(self, hints: Hints) -> Transcription:
        self._priority.interrupt()  # Stop reading ahead now, since its batch takes time to end.
        self._priority.hearing()
        return _Turn(partial(self._recognise, hints, {}), self._priority)

    async def _recognise(self, hints: Hints, known: dict[int, str], samples: Samples) -> str:
        """`known` has the windows that were read at the turn's earlier pauses."""
        texts = []
        # Each step is a job of its own, so a cancelled turn stops at the next one.
        with self._priority.urgent(), self._priority.speech():
            waves = await self._worker.run(partial(_windows, samples))
            if hints.expected:
                if len(waves) != 1:  # More speech than one window holds is no bare answer.
                    return ""
                return await self._second.read(
                    waves[0],
                    hints.expected,
                    hints.languages[0] if hints.languages else hints.language,
                )
            for wave in waves:
                if (key := hash(wave.tobytes())) not in known:
                    known[key] = await self._read(wave, hints)
                texts.append(known[key])
        text = " ".join(filter(None, texts))
        return "" if is_echo(text, hints) else text

    async def _read(self, wave: Wave, hints: Hints) -> str:
        short: Guess | None = None
        if (window := self._model.first_window(wave, hints.language)) < FULL_WINDOW_S:
            short = await self._guess(wave, hints, window)
            seconds = len(wave) / SPEECH_RATE
            least = MIN_ONE_WORD_CONFIDENCE if seconds <= ONE_WORD_S else MIN_CONFIDENCE
            sure = short.confidence > least and short.no_speech < 0.5
            # It can stop after the first of several sentences, and be sure of what it has.
            whole = len(short.text) >= MIN_CHARACTERS_PER_S * (seconds - 2)
            if sure and whole and not short.loops:
                return short.text
        guess = await self._guess(wave, hints, FULL_WINDOW_S)
        if guess.endless and short and not short.loops:
            guess = short  # A model in a loop is very sure of itself.
        unsure = guess.confidence < -1
        return "" if unsure and (guess.no_speech > 0.6 or guess.loops) else guess.text

    async def _guess(self, wave: Wave, hints: Hints, window_s: int) -> Guess:
        encode = partial(self._model.encode, wave, window_s, hints.language, hints.languages)
        audio = await self._worker.run(encode)
        return await self._worker.run(partial(self._model.decode, audio, recogniser_prompt(hints)))

    async def aclose(self) -> None:
        self._worker.close()


def _windows(samples: Samples) -> list[Wave]:
    """The speech, cut at pauses into pieces that fit the model. Given noise, it invents words."""
    wave = (samples / 32768).astype(np.float32)
    windows: list[Wave] = []
    # Long pauses are left out, since the model may take one for the end.
    for speech in get_speech_timestamps(wave, _SPEECH):
        piece = wave[speech["start"] : speech["end"]]
        if windows and len(windows[-1]) + len(piece) <= JOINED_S * SPEECH_RATE:
            windows[-1] = np.concatenate([windows[-1], piece])
        else:
            windows.append(piece)
    return windows
