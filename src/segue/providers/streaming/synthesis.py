"""Speech from a streaming synthesizer, which goes on from the last word if its stream drops."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable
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
FASTEST_LETTER_S = 0.01
MIN_MISSING_LETTERS = 12
"""Speech was cut short if this many letters have no timing, and too little audio to be in."""


class Progress:
    """Holds how much of one text has been spoken, over all the streams that have tried it."""

    def __init__(self, text: TextStream, on_read: Callable[[int], None]) -> None:
        """`on_read` is given the length of each piece that a voice takes."""
        self._text, self._on_read = text, on_read
        self._spoken = 0
        self._seconds = 0.0

    async def rest(self) -> AsyncGenerator[str, None]:
        async with aclosing(self._text.read(self._spoken)) as pieces:
            async for piece in pieces:
                self._on_read(len(piece))
                yield piece

    async def speak_rest(self, synthesizer: Synthesizer) -> AsyncGenerator[Pcm | Word, None]:
        """Each word follows its audio, and is timed from the start of the whole text."""
        offset_s, last_s = self._seconds, 0.0
        place = _Place(self._text, self._spoken)
        timed: deque[Word] = deque()
        async with aclosing(self.rest()) as text, aclosing(synthesizer.speak(text)) as outputs:
            async for output in outputs:
                if not isinstance(output, Pcm | Word):
                    raise ProviderError(f"it yielded a {type(output).__name__}")
                if isinstance(output, Pcm):
                    yield output
                    self._seconds += output.seconds
                elif output.end_s >= last_s:
                    last_s = output.end_s
                    timed.append(replace(output, end_s=offset_s + output.end_s))
                else:  # The times have started again, so the later ones mean nothing.
                    last_s = float("inf")
                while timed and timed[0].end_s <= self._seconds + 0.001:
                    self._spoken = place.advance(timed[0])
                    yield timed.popleft()
        # A plugin may take a service's error frame for the end of the speech.
        if place.cut_short(timed, self._seconds):
            raise ProviderError("its speech ended before the text did")
        for word in timed:
            yield word


class _Place:
    """Holds how far one stream's timed words have got in a text that may still be growing."""

    def __init__(self, text: TextStream, start: int) -> None:
        self._text, self._alignment = text, Alignment()
        self._characters = self._to_skip = start
        self._pieces = 0
        self._end_s: float | None = None

    def advance(self, word: Word) -> int:
        """How many characters of the whole text are over, with this word."""
        self._add_new_pieces()
        if (end := self._alignment.locate(word.text)) is not None:
            self._characters, self._end_s = max(self._characters, end), word.end_s
        return self._characters

    def cut_short(self, last_words: Iterable[Word], audio_s: float) -> bool:
        """`last_words` are those whose times lie past the end of the audio."""
        for word in last_words:
            self.advance(word)
        if self._end_s is None:
            return False
        self._add_new_pieces()
        missing = self._alignment.unmatched
        return missing >= MIN_MISSING_LETTERS and audio_s - self._end_s < missing * FASTEST_LETTER_S

    def _add_new_pieces(self) -> None:
        for piece in self._text.pieces[self._pieces :]:
            cut = min(self._to_skip, len(piece))
            self._alignment.add(piece[:cut], "")
            self._alignment.add(piece[cut:], piece[cut:])
            self._pieces, self._to_skip = self._pieces + 1, self._to_skip - cut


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
        opened, self._open = self._open, {}
        await asyncio.gather(*(close_quietly(key[0], each) for key, each in opened.items()))
