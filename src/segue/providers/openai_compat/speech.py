"""Streamed speech."""

import zlib
from collections.abc import AsyncGenerator
from contextlib import aclosing

import openai
from cachetools import LRUCache

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.errors import ProviderError
from segue.providers.local.sources import VOICES
from segue.providers.openai_compat.endpoint import Endpoint
from segue.providers.openai_compat.pcm_stream import PcmStream
from segue.providers.selection.openai_models import DEFAULT_VOICE, speech_model
from segue.providers.selection.vendor_names import voice_vendor
from segue.settings import Service

MAX_SECONDS = 600
MAX_VOICES = 1024
_REFUSALS = (400, 404, 422)
# OpenAI's first six, which compatible servers copy. Women and men in turn, as in `VOICES`.
_STAND_INS = ("nova", "onyx", "shimmer", "echo", "alloy", "fable")


class Speaker(Endpoint):
    """Holds what it has learned of the service's voices.

    A server may be built on Piper or on Azure's voices, and only asking it shows whether it is.
    """

    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._api = self.client.audio.speech.with_streaming_response  # A slow first import.
        self._sent_as: LRUCache[str, str] = LRUCache(MAX_VOICES)

    def stand_in_for(self, voice: str) -> str | None:
        sent = self._sent_as.get(voice, voice)
        return None if sent == voice else sent

    async def speak(
        self, text: str, voice: Voice, language: str | None
    ) -> AsyncGenerator[Pcm, None]:
        name = voice.name or DEFAULT_VOICE
        foreign = voice_vendor(name) in ("piper", "azure") and not self.service.voices
        untried = foreign and name not in self._sent_as
        sent = self._sent_as.get(name, name)
        refusal: openai.APIStatusError | None = None
        with self.errors():
            while True:
                try:
                    async with aclosing(self._stream(text, sent, voice.speed)) as pieces:
                        async for piece in pieces:
                            if untried:
                                self._sent_as.setdefault(name, sent)
                            yield piece
                    return
                except openai.APIStatusError as error:
                    if not (untried and error.status_code in _REFUSALS):
                        raise
                    if refusal:  # The first one is about the voice that was asked for.
                        raise refusal from None
                    refusal, sent = error, self._choose_stand_in(name)

    def _choose_stand_in(self, name: str) -> str:
        """The search starts from the name, so that every worker makes the same choice."""
        if chosen := self.stand_in_for(name):
            return chosen
        start = VOICES.index(name) if name in VOICES else zlib.crc32(name.encode())
        order = [_STAND_INS[(start + n) % len(_STAND_INS)] for n in range(len(_STAND_INS))]
        return min(order, key=[DEFAULT_VOICE, *self._sent_as.values()].count)

    async def _stream(self, text: str, voice: str, speed: float) -> AsyncGenerator[Pcm, None]:
        seconds = 0.0
        async with self._api.create(
            model=speech_model(self.service),
            voice=voice,
            input=text.encode(errors="replace").decode(),
            speed=openai.omit if speed == 1 else speed,
            response_format="pcm",
            extra_headers=self.headers,
            extra_body=self.service.options or None,
        ) as response:
            stream = PcmStream(response.headers.get("content-type", ""), self.service.sample_rate)
            async for data in response.iter_bytes():
                if audio := stream.push(data):
                    seconds += audio.seconds
                    if seconds > MAX_SECONDS:
                        raise ProviderError("its audio does not end")
                    yield audio
        if not seconds and any(map(str.isalnum, text)):
            raise ProviderError("it sent no audio")
