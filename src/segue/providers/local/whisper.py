"""Whisper on CTranslate2."""

import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.ports import Hints, Transcription
from segue.errors import ProviderError, SegueError
from segue.providers.buffered_turn import BufferedTurn, primary_language, recogniser_prompt
from segue.providers.control_tokens import ControlTokenEscaper
from segue.providers.local.mel import log_mel
from segue.providers.local.priority import Priority
from segue.providers.local.worker import Worker, thread_budget

Wave = NDArray[np.float32]

FULL_WINDOW_S = 30
SHORT_WINDOW_S = 10
MARGIN_S = 3
JOINED_S = 15
MIN_CONFIDENCE = -0.7
MIN_CHARACTERS_PER_S = 7
"""About half the pace of ordinary speech."""
MAX_PROMPT_TOKENS = 200
_SPEECH = VadOptions(
    threshold=0.35, min_silence_duration_ms=300, speech_pad_ms=300, max_speech_duration_s=27
)


@dataclass(frozen=True)
class _Guess:
    text: str
    confidence: float
    """The mean log probability of its tokens."""
    no_speech: float
    loops: bool


class Whisper:
    """Holds the loaded model and the thread that runs it. Creating it blocks."""

    def __init__(
        self, path: Path, threads: int | None, priority: Priority, *, short_window: bool
    ) -> None:
        if not (path / "tokenizer.json").is_file():  # faster-whisper would go online for one.
            raise SegueError(f"{path} is not a faster-whisper model: it has no tokenizer.json")
        self._model = WhisperModel(
            str(path), device="cpu", compute_type="int8", cpu_threads=threads or thread_budget(4)
        )
        self._short_window, self._priority = short_window, priority
        self._escaper = ControlTokenEscaper()
        self._worker = Worker("whisper")

    def warm(self) -> None:
        silence = np.zeros(SPEECH_RATE, np.int16)
        _windows(silence)
        self._decode(self._encode(silence.astype(np.float32), SHORT_WINDOW_S), 0, Hints())

    def listen(self, hints: Hints) -> Transcription:
        self._priority.interrupt()  # Stop reading ahead now, since its batch takes time to end.
        return BufferedTurn(partial(self._recognise, hints, {}))

    async def _recognise(self, hints: Hints, known: dict[int, str], samples: Samples) -> str:
        """`known` has the windows that were read at the turn's earlier pauses."""
        texts = []
        # Each step is a job of its own, so a cancelled turn stops at the next one.
        with self._priority.urgent(), self._priority.speech():
            for wave in await self._worker.run(partial(_windows, samples)):
                if (key := hash(wave.tobytes())) not in known:
                    known[key] = await self._read(wave, hints)
                texts.append(known[key])
        return " ".join(filter(None, texts))

    async def _read(self, wave: Wave, hints: Hints) -> str:
        # The encoder's cost follows its window, but the model was trained on full ones only.
        window = max(SHORT_WINDOW_S, len(wave) // SPEECH_RATE + MARGIN_S)
        if self._short_window and window < FULL_WINDOW_S and hints.language != "auto":
            guess = await self._guess(wave, hints, window)
            sure = guess.confidence > MIN_CONFIDENCE and guess.no_speech < 0.5
            # It can stop after the first of several sentences, and be sure of what it has.
            whole = len(guess.text) >= MIN_CHARACTERS_PER_S * (len(wave) / SPEECH_RATE - 2)
            if sure and whole and not guess.loops:
                return guess.text
        guess = await self._guess(wave, hints, FULL_WINDOW_S)
        unsure = guess.confidence < -1
        return "" if unsure and (guess.no_speech > 0.6 or guess.loops) else guess.text

    async def _guess(self, wave: Wave, hints: Hints, window_s: int) -> _Guess:
        encoded = await self._worker.run(partial(self._encode, wave, window_s))
        return await self._worker.run(partial(self._decode, encoded, len(wave), hints))

    def _encode(self, wave: Wave, window_s: int) -> Any:
        filters = self._model.feature_extractor.mel_filters
        return self._model.encode(log_mel(wave, window_s * SPEECH_RATE, filters))

    def _decode(self, encoded: Any, length: int, hints: Hints) -> _Guess:
        model = self._model
        language = primary_language(hints.language) or "en"
        if language == "auto":
            multilingual = model.model.is_multilingual
            language = model.model.detect_language(encoded)[0][0][0][2:-2] if multilingual else "en"
        if language not in model.supported_languages:
            raise ProviderError(f"it does not know the language '{hints.language}'")
        tokenizer = Tokenizer(
            model.hf_tokenizer, model.model.is_multilingual, "transcribe", language
        )
        context = self._escaper.text(recogniser_prompt(hints))
        before = tokenizer.encode(f" {context}")[-MAX_PROMPT_TOKENS:] if context else []
        prompt = model.get_prompt(tokenizer, before, without_timestamps=True)
        # More tokens than anyone can say in the time: reaching it means that the model loops.
        most = min(220, 16 + 12 * length // SPEECH_RATE)
        result = model.model.generate(
            encoded,
            [prompt],
            beam_size=1,
            max_length=min(model.max_length, 2 * max(most, len(prompt))),
            return_scores=True,
            return_no_speech_prob=True,
        )[0]
        tokens = result.sequences_ids[0]
        text: str = tokenizer.decode(tokens).strip()
        loops = len(tokens) >= most or _repeats(text)
        words = text if any(map(str.isalnum, text)) else ""
        return _Guess(words, result.scores[0], result.no_speech_prob, loops)

    async def aclose(self) -> None:
        self._worker.close()


def _repeats(text: str) -> bool:
    """Whether it says the same thing again, as Whisper does when a short window confuses it."""
    words = "".join(c for c in text.lower() if c.isalnum() or c == " ").split()
    for size in range(1, len(words) // 2 + 1):
        if words[-size:] == words[-2 * size : -size]:
            return True
    return len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))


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
