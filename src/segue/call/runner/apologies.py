"""Apologies rendered in advance, so that they can be heard while speech synthesis is down."""

from contextlib import aclosing, suppress
from itertools import product

from segue.agent.model import Agent, Voice
from segue.audio.pcm import Pcm
from segue.audio.sentences import Splitter
from segue.audio.speakable import speakable
from segue.call.ports import TextToSpeech
from segue.errors import ProviderError

MAX_SENTENCES = 256
MAX_VOICES = 4


class ApologyCache:
    def __init__(self) -> None:
        self._audio: dict[str, dict[Voice, list[Pcm]]] = {}

    def get(self, sentence: str, voice: Voice) -> list[Pcm] | None:
        """The sentence in this voice if there is one, or else in another."""
        voices = self._audio.get(sentence, {})
        return voices.get(voice) or next(iter(voices.values()), None)

    async def render(self, agent: Agent, speaker: TextToSpeech) -> None:
        """Render what is missing. If synthesis is down already, a later call tries again."""
        stages = map(agent.stage, agent.stage_names)
        languages = {stage.voice or Voice(): stage.language for stage in stages}
        with suppress(ProviderError):
            for voice, sentence in product(list(languages)[:MAX_VOICES], _apologies(agent)):
                if voice not in self._audio.get(sentence, ()):
                    async with aclosing(speaker.speak(sentence, voice, languages[voice])) as pieces:
                        audio = [piece async for piece in pieces]
                    self._audio.setdefault(sentence, {})[voice] = audio
                if len(self._audio) > MAX_SENTENCES:
                    del self._audio[next(iter(self._audio))]


def _apologies(agent: Agent) -> list[str]:
    hooks = [owner.hooks.on_failure for _, owner in agent.owners() if owner.hooks.on_failure]
    if (
        agent.channel == "text"
        or not agent.audio.speak
        or (agent.pipeline == "realtime" and not hooks)
    ):
        return []
    sentences: list[str] = []
    for line in (agent.apology, *(hook.say for hook in hooks if hook.say)):
        splitter = Splitter()
        sentences += [*splitter.push(line), *splitter.flush()]
    return list(filter(None, map(speakable, sentences)))
