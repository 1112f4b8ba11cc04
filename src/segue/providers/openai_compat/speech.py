"""Streamed speech."""

from collections.abc import AsyncGenerator

from openai import omit

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.errors import ProviderError
from segue.providers.openai_compat.endpoint import Endpoint
from segue.providers.openai_compat.pcm_stream import PcmStream
from segue.settings import Service

DEFAULT_MODEL = "tts-1"
DEFAULT_VOICE = "alloy"
MAX_SECONDS = 600


class Speaker(Endpoint):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._api = self.client.audio.speech.with_streaming_response  # A slow first import.

    async def speak(
        self, text: str, voice: Voice, language: str | None
    ) -> AsyncGenerator[Pcm, None]:
        seconds = 0.0
        with self.errors():
            async with self._api.create(
                model=self.service.model or DEFAULT_MODEL,
                voice=voice.name or DEFAULT_VOICE,
                input=text.encode(errors="replace").decode(),
                speed=omit if voice.speed == 1 else voice.speed,
                response_format="pcm",
                extra_headers=self.headers,
                extra_body=self.service.options or None,
            ) as response:
                content_type = response.headers.get("content-type", "")
                stream = PcmStream(content_type, self.service.sample_rate)
                async for data in response.iter_bytes():
                    if audio := stream.push(data):
                        seconds += audio.seconds
                        if seconds > MAX_SECONDS:
                            raise ProviderError("its audio does not end")
                        yield audio
        if not seconds and any(map(str.isalnum, text)):
            raise ProviderError("it sent no audio")
