"""Providers for speech that no caller is waiting for."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.providers.per_call import CallProviders


class WarmingProviders(CallProviders):
    """Like a call's, but an embedded voice speaks only while no call needs the CPU."""

    async def speak(
        self, text: str, voice: Voice, language: str | None
    ) -> AsyncGenerator[Pcm, None]:
        speak = super().speak

        async def render() -> list[Pcm]:
            async with aclosing(speak(text, voice, language)) as pieces:
                return [piece async for piece in pieces]

        embedded = self._call_models.voice(voice.name).local
        for piece in await (self._pool.priority.warm(render) if embedded else render()):
            yield piece
