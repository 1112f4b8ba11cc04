"""Transcription of whole turns."""

import numpy as np

from segue.audio.pcm import SPEECH_RATE, Pcm, Samples
from segue.audio.wav import wav_bytes
from segue.call.ports import Hints, Transcription
from segue.errors import ProviderError
from segue.providers.buffered_turn import BufferedTurn, hint_fields
from segue.providers.openai_compat.endpoint import Endpoint
from segue.providers.prompt_echo import is_echo, may_be_echo
from segue.providers.selection.openai_models import default_model
from segue.providers.word_match import likeness
from segue.settings import Service

SAME_SPEECH = 0.5
_LANGUAGE_FIELDS = {"language", "languages"}
MIN_SAMPLES = SPEECH_RATE // 5
"""OpenAI refuses a recording of under a tenth of a second."""


class Transcriber(Endpoint):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._api = self.client.audio.transcriptions  # Imported on first use, which is slow.

    def listen(self, hints: Hints) -> Transcription:
        turn: BufferedTurn = BufferedTurn(lambda samples: self._recognise(hints, samples, turn))
        return turn

    async def _recognise(self, hints: Hints, samples: Samples, turn: BufferedTurn) -> str:
        padded = np.pad(samples, (0, max(0, MIN_SAMPLES - len(samples))))
        wav = wav_bytes(Pcm(padded, SPEECH_RATE))
        model = hints.model or default_model("stt", self.service)
        text = await self._ask(wav, model, hints)
        if is_echo(text, hints):
            return ""
        if may_be_echo(text, hints):
            # With no prompt it cannot echo one, so the words come back only if they were said.
            turn.sent_samples += len(samples)
            unprompted = await self._ask(wav, model, Hints(language=hints.language))
            return text if likeness(text, unprompted) >= SAME_SPEECH else ""
        return text

    async def _ask(self, wav: bytes, model: str, hints: Hints) -> str:
        fields = hint_fields(hints, model)
        if self.service.options.keys() & _LANGUAGE_FIELDS:  # The two may not be sent together.
            fields = {name: value for name, value in fields.items() if name not in _LANGUAGE_FIELDS}
        with self.errors():
            result = await self._api.create(
                file=("turn.wav", wav, "audio/wav"),
                model=model,
                response_format="json",
                extra_headers=self.headers,
                extra_body=self.service.options or None,
                **fields,
            )
        text = getattr(result, "text", None)
        if not isinstance(text, str):
            raise ProviderError("its answer holds no transcript")
        return text.strip()
