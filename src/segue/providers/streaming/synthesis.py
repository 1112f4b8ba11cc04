"""Speech from a streaming synthesizer, which goes on from the last word if its stream drops."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from segue.agent.model import Voice
from segue.audio.alignment import Alignment
from segue.audio.pcm import Pcm
from segue.audio.text_stream import TextStream
from segue.call.ports import StreamingTextToSpeech, Synthesizer, Word
from segue.errors import ProviderError
from segue.providers.guarded.errors import RequestRefused, close_quietly
from segue.providers.selection.targets import Target

MAX_OPEN = 8


class Progress:
    """Holds how much of one text has been spoken, over all the streams that have tried it."""

    def __init__(self, text: TextStream) -> None:
        self._text = text
        self._spoken = 0
        self._seconds = 0.0

    def rest(self) -> AsyncGenerator[str, None]:
        return self._text.read(self._spoken)

    async def speak_rest(self, synthesizer: Synthesizer) -> AsyncGenerator[Pcm | Word, None]:
        """Each word follows its audio, and is timed from the start of the whole text."""
        skipped, offset_s, last_s = self._spoken, self._seconds, 0.0
        alignment, known = Alignment(), 0
        timed: deque[Word] = deque()
        async with aclosing(self.rest()) as text, aclosing(synthesizer.speak(text)) as outputs:
            async for output in outputs:
                if not isinstance(output, Pcm | Word):
                    raise ProviderError(f"it yielded a {type(output).__name__}")
                if isinstance(output, Pcm):
                    yield output
                    self._seconds += output.seconds
                elif output.end_s >= last_s:  # Some services count anew in each chunk.
                    last_s = output.end_s
                    timed.append(replace(output, end_s=offset_s + output.end_s))
                else:
                    last_s = float("inf")
                while timed and timed[0].end_s <= self._seconds + 0.001:
                    for piece in self._text.pieces[known:]:
                        cut = min(skipped, len(piece))
                        alignment.add(piece[:cut], "")
                        alignment.add(piece[cut:], piece[cut:])
                        known, skipped = known + 1, skipped - cut
                    self._spoken = max(self._spoken, alignment.locate(timed[0].text) or 0)
                    yield timed.popleft()
        for word in timed:
            yield word


class Synthesizers:
    """Holds one call's open synthesizers, by provider, voice and language."""

    def __init__(self) -> None:
        self._open: dict[tuple[Target, Voice, str | None], Synthesizer] = {}
        self._opening = asyncio.Lock()

    async def open(
        self, target: Target, provider: StreamingTextToSpeech, voice: Voice, language: str | None
    ) -> Synthesizer:
        key = target, voice, language
        if key not in self._open:
            async with self._opening:
                if key not in self._open:
                    self._open[key] = await provider.open_synthesis(voice, language)
                if len(self._open) > MAX_OPEN:
                    oldest = next(each for each in self._open if each != key)
                    await close_quietly(oldest[0], self._open.pop(oldest))
        self._open[key] = self._open.pop(key)  # The one used last is closed last.
        return self._open[key]

    async def speak(
        self,
        target: Target,
        provider: StreamingTextToSpeech,
        voice: Voice,
        language: str | None,
        progress: Progress,
    ) -> AsyncGenerator[Pcm | Word, None]:
        """What is left of a text. A stream that fails is tried once more."""
        for last_try in (False, True):
            try:
                synthesizer = await self.open(target, provider, voice, language)
                async with aclosing(progress.speak_rest(synthesizer)) as outputs:
                    async for output in outputs:
                        yield output
                return
            except ProviderError as error:
                if last_try or isinstance(error, RequestRefused):
                    raise

    async def aclose(self) -> None:
        while self._open:
            (target, *_), synthesizer = self._open.popitem()
            await close_quietly(target, synthesizer)
