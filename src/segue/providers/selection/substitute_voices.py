"""Chooses substitutes for one call's unknown voices, so that different names sound different."""

from collections import Counter, defaultdict
from dataclasses import replace

from segue.agent.model import Agent
from segue.providers.local import sources
from segue.providers.selection.targets import Target, TargetResolver
from segue.providers.selection.vendor_names import offered_voices

MAX_NAMES = 1024


class VoiceSubstitutes:
    """Holds the voice assigned to each name. A name's first use assigns one for the whole call."""

    def __init__(self, resolver: TargetResolver) -> None:
        self._resolver = resolver
        self._voices: dict[str | None, Target] = {}
        self._uses: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        self._previous: str | None = None

    def __contains__(self, asked: str | None) -> bool:
        return asked in self._voices

    def copy(self) -> "VoiceSubstitutes":
        other = VoiceSubstitutes(self._resolver)
        other._voices, other._previous = dict(self._voices), self._previous
        other._uses.update({provider: uses.copy() for provider, uses in self._uses.items()})
        return other

    def admit(self, agent: Agent) -> None:
        """Assign all of an agent's voices at once, so the order of handoffs does not matter."""
        asked = dict.fromkeys(
            agent.voice_in(stage, language).name
            for stage in agent.stage_names
            for language in agent.languages_of(stage)
        )
        new = [name for name in asked if name not in self._voices]
        previous = self._previous
        for name in new:
            if not self._resolver.resolve("tts", name).substituted:
                self.voice(name)
        self._previous = previous
        for name in new:
            self._previous = self.voice(name).name

    def voice(self, asked: str | None) -> Target:
        if asked in self._voices:
            return self._voices[asked]
        target = self._resolver.resolve("tts", asked)
        if len(self._voices) >= MAX_NAMES:
            return target
        if target.substituted:
            target = replace(target, name=self._least_used(target))
        self._voices[asked] = target
        self._uses[target.provider][target.name] += 1
        self._previous = target.name
        return target

    def is_shared(self, target: Target) -> bool:
        return self._uses[target.provider][target.name] > 1

    def _least_used(self, default: Target) -> str | None:
        offered = offered_voices(default.service) or (sources.VOICES if default.local else ())
        pool = list(dict.fromkeys((default.name, *offered)))
        # Adjacent voices in the list sound different, so start after the last one assigned.
        start = pool.index(self._previous) + 1 if self._previous and self._previous in pool else 0
        return min(pool[start:] + pool[:start], key=self._uses[default.provider].__getitem__)
