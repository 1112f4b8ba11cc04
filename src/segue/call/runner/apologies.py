"""Apologies rendered in advance, so that they can be heard while speech synthesis is down."""

import asyncio
from contextlib import aclosing, suppress

from cachetools import LRUCache

from segue.agent.model import Agent, Voice
from segue.audio.pcm import Pcm
from segue.audio.sentences import splitter_for
from segue.audio.speakable import speakable
from segue.audio.spoken.language import tag_for
from segue.call.ports import TextToSpeech
from segue.errors import ProviderError

MAX_CLIPS = 512
MAX_VOICES = 4


class ApologyCache:
    """Holds audio for each sentence and voice, shared by all calls. `render` adds to it."""

    def __init__(self) -> None:
        self._audio = LRUCache[tuple[str, Voice], list[Pcm]](MAX_CLIPS)

    def get(self, sentence: str, voice: Voice) -> list[Pcm] | None:
        return self._audio.get((sentence, voice))

    def in_any_voice(self, sentence: str) -> list[Pcm] | None:
        return next((self._audio[key] for key in list(self._audio) if key[0] == sentence), None)

    async def render(self, agent: Agent, speaker: TextToSpeech) -> None:
        """Render what is missing. If synthesis is down already, a later call tries again."""
        stages = map(agent.stage, agent.stage_names)
        languages = {stage.voice or Voice(): stage.language for stage in stages}
        with suppress(ProviderError):
            for voice, language in list(languages.items())[:MAX_VOICES]:
                # On a thread, since this may be the first use of the language's data.
                said = await asyncio.to_thread(_apologies, agent, tag_for(language, voice.name))
                for sentence in said:
                    if self.get(sentence, voice) is None:
                        async with aclosing(speaker.speak(sentence, voice, language)) as pieces:
                            self._audio[sentence, voice] = [piece async for piece in pieces]


def _apologies(agent: Agent, language: str | None) -> list[str]:
    hooks = [owner.hooks.on_failure for _, owner in agent.owners() if owner.hooks.on_failure]
    if (
        agent.channel == "text"
        or not agent.audio.speak
        or (agent.pipeline == "realtime" and not hooks)
    ):
        return []
    sentences: list[str] = []
    for line in (agent.apology, *(hook.say for hook in hooks if hook.say)):
        splitter = splitter_for(language)
        sentences += [*splitter.push(line), *splitter.flush()]
    return list(filter(None, (speakable(sentence, language) for sentence in sentences)))
