"""A caller turn for recognisers that take whole recordings."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

import numpy as np

from segue.agent.fields import FieldType
from segue.audio.pcm import SPEECH_RATE, Samples
from segue.call.ports import Hints
from segue.errors import ProviderError
from segue.providers.selection.openai_models import takes_lists

MAX_TURN_S = 600

# None holds a value, not even a choice's options: an echo of one would pass for the answer.
_CUES: dict[FieldType, str] = {
    "digits": "Read out the digits, please.",
    "phone": "Read out the digits of your phone number, please.",
    "number": "What is the number?",
    "money": "What is the amount of money?",
    "date": "What is the date?",
    "time": "At what time?",
    "postcode": "Read out the letters and digits of your postcode, please.",
    "email": "Spell out your email address, please.",
    "name": "Say or spell your name, please.",
    "address": "What is your street address?",
    "choice": "Which would you like?",
    "yes_no": "What is your answer?",
}


class BufferedTurn:
    """A `Transcription` that keeps the audio, and gives all of it to `recognise` when asked."""

    def __init__(self, recognise: Callable[[Samples], Awaitable[str]]) -> None:
        self._recognise = recognise
        self._pieces: list[Samples] = []
        self._length = 0
        self._known = (0, "")
        self.sent_samples = 0
        """Each request holds all the audio so far, and is charged for even if it is cancelled."""

    def push(self, samples: Samples) -> None:
        self._length += len(samples)
        if len(samples) and self._length <= MAX_TURN_S * SPEECH_RATE:
            self._pieces.append(samples)

    async def transcript(self) -> str:
        length = self._length
        if length > MAX_TURN_S * SPEECH_RATE:
            raise ProviderError(f"the turn is longer than the limit of {MAX_TURN_S} seconds")
        if length != self._known[0]:
            self.sent_samples += length
            try:
                text = await self._recognise(np.concatenate(self._pieces))
            except Exception:
                self.sent_samples -= length
                raise
            self._known = (length, text)
        return self._known[1]

    async def aclose(self) -> None:
        self._pieces, self._length, self._known = [], 0, (0, "")


class UnheardTurn:
    """A `Transcription` that sends nothing, and has no words."""

    def push(self, samples: Samples) -> None:
        """The audio is dropped."""

    async def transcript(self) -> str:
        return ""

    async def aclose(self) -> None:
        """Nothing is open."""


def primary_language(tag: str | None) -> str | None:
    """`en` for `en-US` or `en_GB`."""
    return tag.replace("_", "-").partition("-")[0].lower() if tag else None


def recogniser_prompt(hints: Hints) -> str:
    """Whisper-style models favour the words of the text given as preceding context."""
    keywords = ", ".join(hints.keywords) + "." if hints.keywords else ""
    return " ".join(filter(None, (hints.prompt, keywords, cue_for(hints)))).strip()


def hint_fields(hints: Hints, model: str) -> dict[str, Any]:
    """The hints as the fields of OpenAI's transcription requests and Realtime sessions."""
    language = primary_language(hints.language)
    language = None if language == "auto" else language
    fields: dict[str, Any] = {"language": language, "prompt": recogniser_prompt(hints)}
    if takes_lists(model):
        # An angle bracket or a line break in a keyword gets the whole request refused.
        keywords = (" ".join(re.sub("[<>]", " ", word).split()) for word in hints.keywords)
        fields = {
            "languages": [*map(primary_language, hints.languages)] or (language and [language]),
            "keywords": list(filter(None, keywords)),
            "prompt": recogniser_prompt(replace(hints, keywords=())),
        }
    return {name: value for name, value in fields.items() if value}


def cue_for(hints: Hints) -> str:
    # A prompt in another language than the audio's makes a recogniser translate.
    english = primary_language(hints.language) in (None, "en")
    return _CUES.get(hints.expected.type, "") if hints.expected and english else ""
