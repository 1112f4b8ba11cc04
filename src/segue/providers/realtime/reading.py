"""Has a Realtime model read a text aloud, and checks by its transcript that it did."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from rapidfuzz import fuzz, process

from segue.audio.pcm import Pcm
from segue.providers.guarded.errors import RequestRefused
from segue.providers.realtime import config
from segue.providers.realtime.session import Session
from segue.providers.word_match import words_of

ATTEMPTS = 2
OPENING_WORDS = 3
MAX_HELD_S = 1.0
"""With no transcript to check by then, the audio is played unchecked."""
SAME_WORD = 66
WORDS_PER_DIGIT = 2
"""The most that a digit takes in words, as in "7000" and "seven thousand dollars"."""


class Misread(RequestRefused):
    """The model said something else, or nothing. The message quotes neither text."""


class ReadingCheck:
    """Compares a growing transcript with the text.

    It finds an answer, a refusal or a preamble. It lets a changed word or two pass, and any
    figure, since a transcript may spell those in its own way.
    """

    def __init__(self, text: str) -> None:
        self.transcript = ""
        self._words = words_of(text)
        self._asks = "?" in text

    @property
    def begun(self) -> bool:
        """The transcript opens as the text does."""
        said = words_of(self.transcript)
        known = _found(said, self._words)
        needed = min(OPENING_WORDS, len(self._words))
        if not _found(said[:1], self._words):
            needed = 2 * OPENING_WORDS
        return known >= needed and len(said) - known <= 1

    @property
    def strayed(self) -> bool:
        said = words_of(self.transcript)[:-1]  # The last may be only part of a word.
        return self._too_many_added(said)

    @property
    def faithful(self) -> bool:
        """The whole transcript is the text. With none, there is nothing to hold against it."""
        if not (said := words_of(self.transcript)):
            return True
        # An answer can reuse its question's words: "Yes, that's right."
        if self._asks and "?" not in self.transcript and not _found(said[:1], self._words):
            return False
        read = _found(self._words, said) + _digits(said) * WORDS_PER_DIGIT
        return read * 3 >= len(self._words) * 2 and not self._too_many_added(said)

    def _too_many_added(self, said: list[str]) -> bool:
        added = len(said) - _found(said, self._words) - _digits(self._words) * WORDS_PER_DIGIT
        return added > max(1, min(len(said), len(self._words)) // 4)


def _found(words: list[str], among: list[str]) -> int:
    """How many of the words are there. One with a digit always counts."""
    letters = "".join(among)  # "E-mail" and "email" are the same.
    return sum(
        bool(_digits([word]))
        or (len(word) != 2 and word in letters)
        or process.extractOne(word, among, scorer=fuzz.ratio, score_cutoff=SAME_WORD) is not None
        for word in words
    )


def _digits(words: list[str]) -> int:
    return sum(character.isdigit() for word in words for character in word)


async def read_aloud(session: Session, text: str, style: str = "") -> AsyncGenerator[Pcm, None]:
    """The text in the session's voice. A wrong reading that was not yet played is tried again."""
    for attempt in range(1, ATTEMPTS + 1):
        played = False
        await session.idle()
        try:
            async with aclosing(_read_once(session, text, style)) as pieces:
                async for piece in pieces:
                    played = True
                    yield piece
            return
        except Misread:
            if played or attempt == ATTEMPTS:
                raise


async def _read_once(session: Session, text: str, style: str) -> AsyncGenerator[Pcm, None]:
    """Audio is held back until the transcript, which usually runs ahead of it, has begun well."""
    check, held, seconds, released = ReadingCheck(text), list[Pcm](), 0.0, False
    misread = Misread("it said other words than the text that it was given to read")
    async with aclosing(session.respond(config.fixed_text(text, style))) as chunks:
        async for chunk in chunks:
            if isinstance(chunk, Pcm):
                held.append(chunk)
                seconds += chunk.seconds
            elif isinstance(chunk, str):
                check.transcript += chunk
                if check.strayed or len(check.transcript) > 20 * len(text) + 100:
                    raise misread
            released = released or check.begun or (seconds > MAX_HELD_S and not check.transcript)
            while released and held:
                yield held.pop(0)
    if not seconds:
        raise Misread("it sent no audio")
    if not check.faithful:
        raise misread
    for piece in held:
        yield piece
