"""Chooses stand-ins for one call's unknown voices, keeping different names different."""

from collections import Counter, defaultdict
from dataclasses import replace

from segue.agent.model import Agent
from segue.providers.local import sources
from segue.providers.selection.targets import Target, TargetResolver

MAX_NAMES = 1024


class VoiceSubstitutes:
    def __init__(self, names: TargetResolver) -> None:
        self._names = names
        self._voices: dict[str | None, Target] = {}
        self._uses: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        self._previous: str | None = None

    def __contains__(self, asked: str | None) -> bool:
        return asked in self._voices

    def copy(self) -> "VoiceSubstitutes":
        other = VoiceSubstitutes(self._names)
        other._voices, other._previous = dict(self._voices), self._previous
        other._uses.update({provider: uses.copy() for provider, uses in self._uses.items()})
        return other

    def admit(self, agent: Agent) -> None:
        """Cast all of an agent at once, so that the path a call takes makes no difference."""
        voices = [stage.voice or agent.voice for stage in agent.stages.values()] or [agent.voice]
        asked = dict.fromkeys(voice.name if voice else None for voice in voices)
        new = [name for name in asked if name not in self._voices]
        previous = self._previous
        for name in new:
            if not self._names.resolve("tts", name).stand_in:
                self.voice(name)
        self._previous = previous
        for name in new:
            self._previous = self.voice(name).name

    def voice(self, asked: str | None) -> Target:
        if asked in self._voices:
            return self._voices[asked]
        target = self._names.resolve("tts", asked)
        if len(self._voices) >= MAX_NAMES:
            return target
        if target.stand_in:
            target = replace(target, name=self._least_used(target))
        self._voices[asked] = target
        self._uses[target.provider][target.name] += 1
        self._previous = target.name
        return target

    def is_shared(self, target: Target) -> bool:
        return self._uses[target.provider][target.name] > 1

    def _least_used(self, default: Target) -> str | None:
        offered = default.service.voices or sources.VOICES
        pool = list(dict.fromkeys((default.name, *offered)))
        # A pool's neighbours sound unlike each other, so go on from the voice before.
        start = pool.index(self._previous) + 1 if self._previous in pool else 0
        return min(pool[start:] + pool[:start], key=self._uses[default.provider].__getitem__)
