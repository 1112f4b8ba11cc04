"""Speech that no caller is waiting for."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.providers.local.priority import Priority
from segue.providers.per_call import CallProviders


class SpareSpeech:
    """Holds one call's providers, and has their embedded voices speak only as warming."""

    def __init__(self, providers: CallProviders, priority: Priority) -> None:
        self._providers, self._priority = providers, priority

    async def speak(
        self, text: str, voice: Voice, language: str | None
    ) -> AsyncGenerator[Pcm, None]:
        async def render() -> list[Pcm]:
            async with aclosing(self._providers.speak(text, voice, language)) as pieces:
                return [piece async for piece in pieces]

        embedded = self._providers.is_embedded(voice)
        for piece in await (self._priority.warm(render) if embedded else render()):
            yield piece

    async def aclose(self) -> None:
        await self._providers.aclose()
