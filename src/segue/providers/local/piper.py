"""Piper voices."""

import json
import re
from collections.abc import AsyncGenerator
from functools import lru_cache, partial
from pathlib import Path

import onnxruntime
from piper import PiperConfig, PiperVoice, SynthesisConfig

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.providers.buffered_turn import primary_language
from segue.providers.local.priority import Priority
from segue.providers.local.worker import Worker, thread_budget

MAX_LOADED = 12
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
    session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    return PiperVoice(session, config)


class Piper:
    """One voice. Creating it blocks. Voices share a worker, since espeak has global state."""

    def __init__(self, path: Path, worker: Worker, threads: int | None, priority: Priority) -> None:
        self._voice = partial(_load, path, threads or thread_budget(4))
        self._worker, self._priority = worker, priority
        self.language = primary_language(self._voice().config.espeak_voice)

    async def speak(
        self, text: str, voice: Voice, language: str | None
    ) -> AsyncGenerator[Pcm, None]:
        # Piper reads [[this]] as raw phonemes, and espeak obeys commands after a control code.
        plain = re.sub(r"\[(?=\[)|[\x00-\x1f\ud800-\udfff]", " ", text)
        for part in _PART.findall(plain):
            with self._priority.speech():
                pieces = await self._worker.run(partial(self._say, part, voice.speed))
            for audio in pieces:
                yield audio

    def _say(self, text: str, speed: float) -> list[Pcm]:
        voice = self._voice()
        config = SynthesisConfig(length_scale=voice.config.length_scale / speed, volume=0.9)
        return [Pcm(c.audio_int16_array, c.sample_rate) for c in voice.synthesize(text, config)]
