"""A caller turn for recognisers that take whole recordings."""

from collections.abc import Awaitable, Callable

import numpy as np

from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.ports import Hints
from segue.errors import ProviderError

MAX_TURN_S = 600


class BufferedTurn:
    """A `Transcription` that keeps the audio, and gives all of it to `recognise` when asked."""

    def __init__(self, recognise: Callable[[Samples], Awaitable[str]]) -> None:
        self._recognise = recognise
        self._pieces: list[Samples] = []
        self._length = 0
        self._known = (0, "")

    def push(self, samples: Samples) -> None:
        self._length += len(samples)
        if len(samples) and self._length <= MAX_TURN_S * SPEECH_RATE:
            self._pieces.append(samples)

    async def transcript(self) -> str:
        length = self._length
        if length > MAX_TURN_S * SPEECH_RATE:
            raise ProviderError(f"the turn is longer than the limit of {MAX_TURN_S} seconds")
        if length != self._known[0]:
            text = await self._recognise(np.concatenate(self._pieces))
            self._known = (length, text)
        return self._known[1]

    async def aclose(self) -> None:
        self._pieces, self._length, self._known = [], 0, (0, "")


def primary_language(tag: str | None) -> str | None:
    """`en` for `en-US` or `en_GB`."""
    return tag.replace("_", "-").partition("-")[0].lower() if tag else None


def recogniser_prompt(hints: Hints) -> str:
    """Whisper-style models favour the words of the text given as preceding context."""
    keywords = ", ".join(hints.keywords) + "." if hints.keywords else ""
    return f"{hints.prompt} {keywords}".strip()
