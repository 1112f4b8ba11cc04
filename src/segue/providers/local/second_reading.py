"""Reads audio again for an expected kind of answer, and refuses what the audio does not support.

Steered hard enough, Whisper finds the answer in anything. So a steered reading counts only if
the unsteered model finds it nearly as likely as its own, and it covers as much speech.
"""

import re
from functools import partial

import numpy as np

from segue.call.ports import Expected
from segue.providers.buffered_turn import primary_language
from segue.providers.local.steering import (
    DIGIT_NAMES,
    JOINING_WORDS,
    YES_OR_NO,
    Steering,
    steering_for,
)
from segue.providers.local.whisper_steps import FULL_WINDOW_S, Encoded, Guess, Wave, WhisperSteps
from segue.providers.local.worker import Worker

PEAK = 0.5
MAX_NO_SPEECH = 0.6
MIN_YES_OR_NO = -1.0
"""The lowest log probability, unsteered, that a yes or a no may have."""
MIN_SHARE_OF_WORDS = 2 / 3
_WORD = re.compile(r"\d|[^\W\d]+")


class SecondReader:
    """Holds a model and its thread. Each step is a job, so that a reading can be cut short."""

    def __init__(self, model: WhisperSteps, worker: Worker) -> None:
        self._model, self._worker = model, worker

    async def read(self, wave: Wave, expected: Expected, language: str | None) -> str:
        steering = steering_for(expected, english=primary_language(language) in (None, "en"))
        if steering is None or not self._model.can_score:
            return ""
        wave = wave * np.float32(PEAK / max(float(np.abs(wave).max()), 1e-4))
        window = self._model.first_window(wave, language)
        audio = await self._encode(wave, window, language)
        steered = await self._decode(audio, steering.context)
        # Led towards such an answer, but free to write any word, it must still choose one.
        if not _is_answer(steered, expected, steering):
            return ""
        plain = await self._decode(audio, "")
        if not plain.text or plain.no_speech > MAX_NO_SPEECH:
            return ""
        answer = steered
        if steering.words is not None:
            # Context full of digits makes it add some, so the digits are read without it.
            answer = await self._decode(audio, "", steering.words)
            if window < FULL_WINDOW_S and _in_doubt(answer, steered, expected):
                full = await self._encode(wave, FULL_WINDOW_S, language)
                answer = await self._decode(full, "", steering.words)
        elif answer.loops:
            return ""
        if not (_is_answer(answer, expected, steering) and _covers(answer, plain, steering)):
            return ""
        likelihood = await self._likelihood(audio, answer)
        if expected.type == "yes_no" and likelihood < MIN_YES_OR_NO:
            return ""
        shortfall = await self._likelihood(audio, plain) - likelihood
        return answer.text if shortfall <= steering.margin else ""

    async def _encode(self, wave: Wave, window_s: int, language: str | None) -> Encoded:
        return await self._worker.run(partial(self._model.encode, wave, window_s, language))

    async def _decode(
        self, audio: Encoded, context: str, only: frozenset[str] | None = None
    ) -> Guess:
        return await self._worker.run(partial(self._model.decode, audio, context, only))

    async def _likelihood(self, audio: Encoded, guess: Guess) -> float:
        return await self._worker.run(partial(self._model.likelihood, audio, guess.tokens))


def _words(guess: Guess) -> list[str]:
    """Its words, with each digit as a word and written as a numeral."""
    words = _WORD.findall(guess.text.lower())
    return [str(DIGIT_NAMES.index(word)) if word in DIGIT_NAMES else word for word in words]


def _is_answer(guess: Guess, expected: Expected, steering: Steering) -> bool:
    words = set(_words(guess))
    if expected.type == "yes_no":
        return len(words) == 1 and words <= YES_OR_NO
    if steering.words is None:
        return bool(words)
    return _is_number(guess, steering.words) and not words <= JOINING_WORDS


def _is_number(guess: Guess, vocabulary: frozenset[str]) -> bool:
    return all(word.isdecimal() or word in vocabulary for word in _words(guess))


def _in_doubt(answer: Guess, steered: Guess, expected: Expected) -> bool:
    """Whether the short window may have misled it."""
    words = _words(answer)
    counted = expected.length in (None, len(words))
    return answer.loops or not counted or _words(steered)[: len(words)] != words


def _covers(answer: Guess, plain: Guess, steering: Steering) -> bool:
    """A short reading is likely just for being short, though it leaves speech unexplained."""
    if steering.words is not None and _is_number(plain, steering.words):
        return True
    return len(_words(answer)) >= MIN_SHARE_OF_WORDS * len(_words(plain))
