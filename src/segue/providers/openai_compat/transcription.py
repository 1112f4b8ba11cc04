"""Transcription of whole turns."""

from functools import partial

import numpy as np
from openai import omit

from segue.audio.pcm import SPEECH_RATE, Pcm, Samples
from segue.audio.wav import wav_bytes
from segue.call.ports import Hints, Transcription
from segue.errors import ProviderError
from segue.providers.buffered_turn import BufferedTurn, is_echo, primary_language, recogniser_prompt
from segue.providers.openai_compat.endpoint import Endpoint
from segue.settings import Service

DEFAULT_MODEL = "whisper-1"
MIN_SAMPLES = SPEECH_RATE // 5
"""OpenAI refuses a recording of under a tenth of a second."""


class Transcriber(Endpoint):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._api = self.client.audio.transcriptions  # Imported on first use, which is slow.

    def listen(self, hints: Hints) -> Transcription:
        return BufferedTurn(partial(self._recognise, hints))

    async def _recognise(self, hints: Hints, samples: Samples) -> str:
        padded = np.pad(samples, (0, max(0, MIN_SAMPLES - len(samples))))
        wav = wav_bytes(Pcm(padded, SPEECH_RATE))
        language = primary_language(hints.language)
        with self.errors():
            result = await self._api.create(
                file=("turn.wav", wav, "audio/wav"),
                model=hints.model or DEFAULT_MODEL,
                language=language if language and language != "auto" else omit,
                prompt=recogniser_prompt(hints) or omit,
                response_format="json",
                extra_headers=self.headers,
                extra_body=self.service.options or None,
            )
        text = getattr(result, "text", None)
        if not isinstance(text, str):
            raise ProviderError("its answer holds no transcript")
        return "" if is_echo(text, hints) else text.strip()
