"""Piper voices."""

import copy
import json
import re
from collections.abc import AsyncGenerator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import onnxruntime
from piper import PiperConfig, PiperVoice, SynthesisConfig

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.providers.buffered_turn import primary_language
from segue.providers.local.priority import Priority
from segue.providers.local.worker import Worker, thread_budget

MAX_LOADED = 12
_BABBLE = ("en_US-norman-medium",)
"""These turn a sentence of one word into seconds of nonsense, unless a space comes before it."""
# Memory grows with the square of a sentence's length, so an endless one is spoken in parts.
_PART = re.compile(r"\S.{0,399}(?=\s|$)|\S{400}", re.DOTALL)


@lru_cache(MAX_LOADED)
def _load(path: Path, threads: int) -> PiperVoice:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # Each voice would keep its longest sentence's memory.
    options.log_severity_level = 3
    # A thread that spins while idle takes a core from the chat model.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    onnxruntime.disable_telemetry_events()
    config = PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_bytes()))
    onnxruntime.set_seed(0)  # A voice has random noise, and a spoken scenario should repeat.
    session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    return PiperVoice(session, config)


class _Stoppable:
    """Stands in for a voice's session, which Piper itself runs with no way to stop it."""

    def __init__(self, session: onnxruntime.InferenceSession, run: onnxruntime.RunOptions) -> None:
        self._session, self._run = session, run

    def run(self, outputs: list[str] | None, inputs: dict[str, Any]) -> Any:
        return self._session.run(outputs, inputs, self._run)


class Piper:
    """One voice. Creating it blocks. Voices share a worker, since espeak has global state."""

    def __init__(self, path: Path, worker: Worker, threads: int | None, priority: Priority) -> None:
        self._voice = partial(_load, path, threads or thread_budget(4))
        self._worker, self._priority = worker, priority
        self._babbles = path.stem in _BABBLE
        self.language = primary_language(self._voice().config.espeak_voice)

    async def try_out(self) -> None:
        """Run once, since the first sentence is slower than the rest."""
        await self._synthesize("Hello.", 1)

    async def speak(
        self, text: str, voice: Voice, language: str | None
    ) -> AsyncGenerator[Pcm, None]:
        # Piper reads [[this]] as raw phonemes, and espeak obeys commands after a control code.
        plain = re.sub(r"\[(?=\[)|[\x00-\x1f\ud800-\udfff]", " ", text)
        for part in _PART.findall(plain):
            with self._priority.speech():
                pieces = await self._synthesize(part, voice.speed)
            for audio in pieces:
                yield audio

    async def _synthesize(self, text: str, speed: float) -> list[Pcm]:
        run = onnxruntime.RunOptions()
        run.log_severity_level = 4  # It would log being stopped as an error.
        try:
            return await self._worker.run(partial(self._say, text, speed, run))
        finally:
            run.terminate = True  # If this was cancelled, the next sentence need not wait for it.

    def _say(self, text: str, speed: float, run: onnxruntime.RunOptions) -> list[Pcm]:
        voice = copy.copy(self._voice())
        voice.session = _Stoppable(voice.session, run)
        if self._babbles:
            sentences = [each if " " in each else [" ", *each] for each in voice.phonemize(text)]
            voice.phonemize = lambda text: sentences  # type: ignore[method-assign]
        config = SynthesisConfig(length_scale=voice.config.length_scale / speed, volume=0.9)
        return [Pcm(c.audio_int16_array, c.sample_rate) for c in voice.synthesize(text, config)]
