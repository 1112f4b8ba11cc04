"""Speaks a text in any voice, with timeouts and fallback."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from segue.agent.model import Voice
from segue.audio.pcm import Pcm
from segue.audio.text_stream import TextStream
from segue.call.meter import Meter
from segue.call.ports import StreamingTextToSpeech, Word
from segue.errors import ProviderError
from segue.providers.buffered_turn import primary_language
from segue.providers.guarded.errors import provider_timeout, stream_with_timeout
from segue.providers.guarded.fallback import Fallback
from segue.providers.pool import Pool
from segue.providers.selection.call_models import Warn
from segue.providers.selection.targets import Target
from segue.providers.streaming.synthesis import Progress, Synthesizers

OPEN_S = 2.0


class GuardedSpeech:
    """One call's speech. It holds the synthesizers that the call has opened."""

    def __init__(self, pool: Pool, fallback: Fallback, warn: Warn) -> None:
        self._pool, self._fallback, self._warn = pool, fallback, warn
        self._synthesizers = Synthesizers()

    async def connect(
        self, target: Target, speaker: Any, voice: Voice, language: str | None
    ) -> bool:
        """Open a streaming voice before it is needed. Says whether the voice is one."""
        if not isinstance(speaker, StreamingTextToSpeech):
            return False
        with suppress(ProviderError):  # The first sentence tries again, and can fall back.
            async with provider_timeout(target, OPEN_S):
                await self._synthesizers.open(target, speaker, _named(voice, target), language)
        return True

    async def speak(
        self,
        chain: Sequence[Target],
        text: TextStream,
        voice: Voice,
        language: str | None,
        meter: Meter,
    ) -> AsyncGenerator[Pcm | Word, None]:
        sent = _SentCharacters(meter, chain[0])
        progress = Progress(text, sent.add)
        streaming: Target | None = None

        async def start(
            target: Target, timeout_s: float | None
        ) -> AsyncGenerator[Pcm | Word, None]:
            nonlocal streaming
            streaming, speaker = None, await self._pool.get(target)
            check_language(target, speaker, language, self._warn)
            streams = isinstance(speaker, StreamingTextToSpeech)
            speak = partial(self._synthesizers.speak, target) if streams else _by_sentence
            begin = partial(speak, speaker, _named(voice, target), language, progress)
            sent.target, sent.unanswered = target, 0
            try:
                async with aclosing(stream_with_timeout(target, begin, timeout_s)) as outputs:
                    async for output in outputs:
                        streaming, sent.unanswered = target if streams else None, 0
                        yield output
            except ProviderError:
                sent.add(-sent.unanswered)  # A request that failed is not charged for.
                raise

        while True:
            try:
                async with aclosing(self._fallback.stream(chain, start)) as outputs:
                    async for output in outputs:
                        yield output
                return
            except ProviderError as error:
                # Only a stream's timings tell another voice where to take over.
                chain = [target for target in chain if target != streaming]
                if not (streaming and chain):
                    raise
                self._fallback.announce(error, self._fallback.likely(chain))

    async def aclose(self) -> None:
        await self._synthesizers.aclose()


@dataclass
class _SentCharacters:
    """Counts one text's characters for the voice that is being tried."""

    meter: Meter
    target: Target
    unanswered: int = 0
    """Those sent since its last output."""

    def add(self, characters: int) -> None:
        self.unanswered += characters
        self.meter.add(self.target.metered, {"characters": characters})


def _named(voice: Voice, target: Target) -> Voice:
    return voice.model_copy(update={"name": target.name})


async def _by_sentence(
    speaker: Any, voice: Voice, language: str | None, progress: Progress
) -> AsyncGenerator[Pcm | Word, None]:
    async for sentence in progress.rest():
        pieces = speaker.speak(sentence, voice, language)
        try:
            async for piece in pieces:
                if not isinstance(piece, Pcm):
                    raise ProviderError(f"it yielded a {type(piece).__name__}")
                yield piece
        finally:
            if hasattr(pieces, "aclose"):
                await pieces.aclose()


def check_language(target: Target, speaker: Any, language: str | None, warn: Warn) -> None:
    if target.local and primary_language(language) not in (None, "auto", speaker.language):
        warn(
            "language_unsupported",
            f"The voice {target.short_name} speaks '{speaker.language}', not '{language}'. "
            "Name a Piper voice for that language.",
        )
