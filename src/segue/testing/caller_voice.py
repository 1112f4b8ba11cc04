"""A caller's line as audio."""

from contextlib import aclosing

import numpy as np

from segue.agent.model import Agent, AudioFormat, Voice
from segue.audio.codec import Encoder, encode
from segue.call.ports import Providers
from segue.languages.tags import code_of

CALLER = Voice(name="en_US-norman-medium")


async def spoken(
    words: str, language: str | None, form: AudioFormat, agent: Agent, providers: Providers
) -> bytes:
    """With a second of silence after it, which ends the turn."""
    encoder, voice = Encoder(form.encoding, form.rate), CALLER
    if code_of(language) == "en":
        language = None
    elif agent.voice and agent.voice.suits(language):
        voice = agent.voice.speaking(language)  # The usual caller's voice knows only English.
    async with aclosing(providers.speak(words, voice, language)) as pieces:
        speech = b"".join([encoder.push(piece) async for piece in pieces]) + encoder.flush()
    return speech + encode(np.zeros(form.rate, np.int16), form.encoding)
