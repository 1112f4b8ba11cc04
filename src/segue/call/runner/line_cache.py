"""Audio rendered in advance: fields' questions for speed, and apologies for failures."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing, suppress
from itertools import islice

from cachetools import LRUCache

from segue.agent.lines import in_language
from segue.agent.model import Agent, Voice
from segue.audio.pcm import Pcm
from segue.audio.sentences import sentences
from segue.audio.speakable import speakable
from segue.audio.spoken.language import tag_for
from segue.call.ports import Providers
from segue.call.prompt.field_lines import fixed_lines
from segue.errors import SegueError

MAX_BYTES = 128 << 20
MAX_VOICES = 4
MAX_SENTENCES = 100
"""For one agent. Its other lines are synthesized when they are said."""


class LineCache:
    """Holds audio by agent, sentence and voice, for all calls. `render` adds to it.

    The agent is part of the key, since each has its own substitutes for unknown voices.
    """

    def __init__(self) -> None:
        self._audio = LRUCache[tuple[str, str, Voice], list[Pcm]](MAX_BYTES, _size)

    def get(self, agent: str, sentence: str, voice: Voice) -> list[Pcm] | None:
        return self._audio.get((agent, sentence, voice))

    def in_any_voice(self, sentence: str) -> list[Pcm] | None:
        return next((self._audio[key] for key in list(self._audio) if key[1] == sentence), None)

    async def render(self, agent: Agent, providers: Providers) -> None:
        """Render what is missing. If synthesis is down already, a later call tries again."""
        # On a thread, since this may be the first use of a language's data.
        wanted = await asyncio.to_thread(lambda: list(islice(_sentences(agent), MAX_SENTENCES)))
        missing = [each for each in wanted if self.get(agent.name, *each[:2]) is None]
        with suppress(SegueError):
            if missing:  # This settles the substitute voices, as the start of a call does.
                await providers.prepare(agent, agent.entry, speech=False)
            for sentence, voice, language in missing:
                async with aclosing(providers.speak(sentence, voice, language)) as pieces:
                    self._audio[agent.name, sentence, voice] = [piece async for piece in pieces]


def _size(audio: list[Pcm]) -> int:
    return min(sum(piece.samples.nbytes for piece in audio) + 1, MAX_BYTES)


def _sentences(agent: Agent) -> Iterator[tuple[str, Voice, str | None]]:
    """Each sentence as synthesis is given it, with its voice and language. Apologies come first."""
    hooks = [owner.hooks.on_failure for _, owner in agent.owners() if owner.hooks.on_failure]
    cascade = agent.pipeline == "cascade"
    if agent.channel == "text" or not agent.audio.speak or not (cascade or hooks):
        return
    places = [
        (name, agent.voice_in(name, language), language)
        for name in agent.stage_names
        for language in agent.languages_of(name)
    ]
    most = MAX_VOICES * max(len(agent.languages), 1)
    voices = list(dict.fromkeys((voice, language) for _, voice, language in places))[:most]
    lines = [
        (in_language(line, language), voice, language)
        for voice, language in voices
        for line in (agent.apology_in(language), *(hook.say for hook in hooks if hook.say))
    ]
    if cascade:
        lines += [(agent.holding_line_in(language), voice, language) for voice, language in voices]
        lines += [
            (line, voice, language)
            for name, voice, language in places
            for line in fixed_lines(agent.stage(name), language)
        ]
    for line, voice, language in lines:
        tag = tag_for(language, voice.name)
        for sentence in sentences(line, tag):
            if "{{" not in sentence and (words := speakable(sentence, tag)):
                yield words, voice, language
