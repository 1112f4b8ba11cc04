"""Whisper on CTranslate2: the blocking steps of reading one window of audio."""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray

from segue.audio.pcm import SPEECH_RATE
from segue.errors import ProviderError, SegueError
from segue.languages.tags import code_of
from segue.providers.buffered_turn import primary_language
from segue.providers.control_tokens import ControlTokenEscaper
from segue.providers.local.mel import HOP, log_mel

Wave = NDArray[np.float32]

FULL_WINDOW_S = 30
SHORT_WINDOW_S = 10
"""A shorter one saves no time, since more turns then have to be read again in the full window."""
MARGIN_S = 3
MAX_PROMPT_TOKENS = 200
CHANGE_AFTER_S = 2
CHANGE_CONFIDENCE = 0.9
"""Only so much speech, so plainly in another listed language, is not read in the call's own."""
PRESENT_ODDS = 2
"""While the call's language is unknown, the one that the agent speaks is this much likelier."""


@dataclass(frozen=True)
class Encoded:
    features: Any
    length: int
    """The samples of audio, without the window's padding."""
    tokenizer: Tokenizer


@dataclass(frozen=True)
class Guess:
    text: str
    tokens: list[int]
    confidence: float
    """The mean log probability of its tokens, among those that were allowed."""
    no_speech: float
    endless: bool
    """It has more tokens than anyone can say in the time."""

    @property
    def loops(self) -> bool:
        return self.endless or _repeats(self.text)


class WhisperSteps:
    """Holds the loaded model, and the tokens that each vocabulary rules out. Every step blocks."""

    def __init__(self, path: Path, threads: int, *, short_window: bool) -> None:
        if not (path / "tokenizer.json").is_file():  # faster-whisper would go online for one.
            raise SegueError(f"{path} is not a faster-whisper model: it has no tokenizer.json")
        self._model = WhisperModel(
            str(path), device="cpu", compute_type="int8", cpu_threads=threads
        )
        self._short_window = short_window
        self._escaper = ControlTokenEscaper()
        self._ruled_out: dict[frozenset[str], list[int]] = {}
        self.can_score = bool(
            json.loads((path / "config.json").read_bytes()).get("alignment_heads")
        )
        """CTranslate2 scores a given text only while aligning it, which needs those heads."""

    def first_window(self, wave: Wave, language: str | None) -> int:
        # The encoder's cost follows its window, but the model was trained on full ones only.
        if not self._short_window or language == "auto":
            return FULL_WINDOW_S
        return min(FULL_WINDOW_S, max(SHORT_WINDOW_S, len(wave) // SPEECH_RATE + MARGIN_S))

    def encode(
        self, wave: Wave, window_s: int, language: str | None, among: Sequence[str] = ()
    ) -> Encoded:
        """`among` has the languages that the caller may change to, after the present one."""
        model, code = self._model, primary_language(language) or "en"
        multilingual = model.model.is_multilingual
        if code != "auto" and code not in model.supported_languages:
            raise ProviderError(f"it does not know the language '{language}'")
        filters = model.feature_extractor.mel_filters
        features = model.encode(log_mel(wave, window_s * SPEECH_RATE, filters))
        if not multilingual:
            code = "en"
        elif code == "auto" or (among and len(wave) >= CHANGE_AFTER_S * SPEECH_RATE):
            heard = {token[2:-2]: p for token, p in model.model.detect_language(features)[0]}
            code = _likeliest(heard, code, among)
        tokenizer = Tokenizer(model.hf_tokenizer, multilingual, "transcribe", code)
        return Encoded(features, len(wave), tokenizer)

    def decode(self, audio: Encoded, context: str, only: frozenset[str] | None = None) -> Guess:
        """Read the audio as if it followed `context`; with `only`, as numerals and those words."""
        prompt = self._prompt(audio.tokenizer, context)
        # More tokens than anyone can say in the time: reaching it means that the model loops.
        most = min(220, 16 + 12 * audio.length // SPEECH_RATE)
        result = self._model.model.generate(
            audio.features,
            [prompt],
            beam_size=1,
            max_length=min(self._model.max_length, 2 * max(most, len(prompt))),
            return_scores=True,
            return_no_speech_prob=True,
            suppress_tokens=[-1] if only is None else self._all_but(only, audio.tokenizer),
        )[0]
        tokens = result.sequences_ids[0]
        text: str = audio.tokenizer.decode(tokens).strip()
        words = text if any(map(str.isalnum, text)) else ""
        return Guess(words, tokens, result.scores[0], result.no_speech_prob, len(tokens) >= most)

    def likelihood(self, audio: Encoded, tokens: Sequence[int]) -> float:
        """The log probability of these words, with no context and no token ruled out."""
        tokenizer = audio.tokenizer
        tokens = [token for token in tokens if token < tokenizer.eot]
        frames = max(audio.length, SPEECH_RATE) // HOP
        aligned = self._model.model.align(audio.features, tokenizer.sot_sequence, [tokens], frames)
        return sum(
            math.log(max(probability, 1e-12))
            for token, probability in zip(tokens, aligned[0].text_token_probs, strict=True)
            # Punctuation is a matter of style, and says little of what was heard.
            if any(map(str.isalnum, tokenizer.decode([token])))
        )

    def _prompt(self, tokenizer: Tokenizer, context: str) -> list[int]:
        context = self._escaper.text(context)
        before = tokenizer.encode(f" {context}")[-MAX_PROMPT_TOKENS:] if context else []
        prompt: list[int] = self._model.get_prompt(tokenizer, before, without_timestamps=True)
        return prompt

    def _all_but(self, words: frozenset[str], tokenizer: Tokenizer) -> list[int]:
        if words not in self._ruled_out:
            vocabulary = self._model.hf_tokenizer.get_vocab()
            kept = {tokenizer.eot, *(vocabulary[mark] for mark in ",.-")}
            for piece, token in vocabulary.items():
                if piece.removeprefix("Ġ").isdecimal():  # The mark stands for a space.
                    kept.add(token)
            for word in words:
                kept.update(tokenizer.encode(f" {word} {word.title()}"))
            self._ruled_out[words] = sorted(set(vocabulary.values()) - kept)
        return self._ruled_out[words]


def _likeliest(heard: Mapping[str, float], code: str, among: Sequence[str]) -> str:
    odds = {each: heard[each] for each in map(code_of, among) if each in heard}
    if code != "auto":
        return next((each for each, p in odds.items() if p >= CHANGE_CONFIDENCE), code)
    if among and code_of(among[0]) in odds:
        odds[code_of(among[0])] *= PRESENT_ODDS
    return max(odds or heard, key=(odds or heard).__getitem__)


def _repeats(text: str) -> bool:
    """Whether it says the same thing again, as Whisper does when a short window confuses it."""
    words = "".join(c for c in text.lower() if c.isalnum() or c == " ").split()
    for size in range(1, len(words) // 2 + 1):
        if words[-size:] == words[-2 * size : -size]:
            return True
    return len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))
