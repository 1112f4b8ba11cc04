"""Chooses the model and voice for each request of one call, and warns of substitutes."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from segue.agent.model import Agent
from segue.agent.provider_choice import ProviderChoice
from segue.providers.local.sources import Role
from segue.providers.selection.openai_models import MAX_SPEED, speaks_over_realtime
from segue.providers.selection.substitute_voices import VoiceSubstitutes
from segue.providers.selection.targets import ROLES, Target, TargetResolver

Warn = Callable[[str, str], None]
SpokenAs = Callable[[Target], str | None]
"""The voice that stands in for one which the service has been found to refuse."""

MAX_WARNINGS = 1024


def once(warn: Warn) -> Warn:
    """Wrap `warn` so that each message is sent only once."""
    said: set[str] = set()

    def warn_once(code: str, message: str) -> None:
        if message not in said and len(said) < MAX_WARNINGS:
            said.add(message)
            warn(code, message)

    return warn_once


@dataclass
class _Prediction:
    """A stage that was prepared speculatively, and has not been prepared for a handoff since."""

    agent: Agent
    voice: str | None
    held: set[str] = field(default_factory=set)
    """The warnings that preparing it would have sent."""


class CallModels:
    """Resolves one call's model and voice names, and warns once of each substitution.

    It holds the voices assigned so far and the predicted stages. Preparing a stage changes them.
    """

    def __init__(
        self, resolver: TargetResolver, warn: Warn, spoken_as: SpokenAs = lambda _: None
    ) -> None:
        self._spoken_as = spoken_as
        self.warn: Warn = self._warn_unless_held
        self._send = once(warn)
        self._resolver = resolver
        self._voices = VoiceSubstitutes(resolver)
        self._predictions: dict[tuple[str, str], _Prediction] = {}

    def preparing(self, agent: Agent, stage: str, *, speculative: bool) -> "CallModels":
        """The resolver to prepare a stage with.

        An ordinary one sends every warning, held or not. A speculative one holds its warnings
        back, and assigns voices in a copy, so that a wrong prediction uses none up.
        """
        models, key = copy.copy(self), (agent.name, stage)
        self._predictions.pop(key, None)
        if speculative:
            voice = agent.voice_in(stage, agent.languages_of(stage)[0])
            prediction = self._predictions[key] = _Prediction(agent, voice.name)
            models.warn = lambda _, message: prediction.held.add(message)
            models._voices = self._voices.copy()
        else:
            models.warn = self._send
        return models

    def _warn_unless_held(self, code: str, message: str) -> None:
        if not any(message in prediction.held for prediction in self._predictions.values()):
            self._send(code, message)

    def admit(self, agent: Agent) -> None:
        self._voices.admit(agent)

    def model(self, role: Role, asked: str | None) -> Target:
        target = self._resolver.resolve(role, asked)
        self._warn_of_provider(target, asked)
        if target.substituted:
            subject = f"The {ROLES[role]} model {_quoted(asked)}"
            if target.name == ProviderChoice.read(asked).name:
                advice = f"Set SEGUE_{role.upper()}_MODEL or an alias."
                self.warn("model_unknown", f"{subject} is a voice platform's own name. {advice}")
            else:
                self.warn("model_substituted", f"{subject} is not available; {target.in_use}.")
        return target

    def voice(self, asked: str | None) -> Target:
        if asked not in self._voices and (predicted := self._predicted_voice(asked)):
            return predicted
        target = self._voices.voice(asked)
        self._warn_of_provider(target, asked)
        stand_in = self._spoken_as(target)
        if target.substituted or stand_in:
            used = replace(target, name=stand_in or target.name)
            message = f"The voice {_quoted(asked)} is not available; {used.in_use}."
            self.warn("voice_substituted", message)
            if self._voices.is_shared(target):
                self.warn("voice_shared", f"Several voice names share {target.short_name}.")
        return target

    def _warn_of_provider(self, target: Target, asked: str | None) -> None:
        if self._resolver.lacks_provider(target.role, asked):
            provider = ProviderChoice.read(asked).provider[:100]
            message = f"The settings have no {ROLES[target.role]} provider {provider!r}"
            self.warn("provider_unknown", f"{message}; {target.in_use}.")

    def _predicted_voice(self, asked: str | None) -> Target | None:
        """The voice that a handoff would assign now, since its draft may be played after one."""
        for prediction in reversed(self._predictions.values()):
            if prediction.voice == asked:
                voices = self._voices.copy()
                voices.admit(prediction.agent)
                return voices.voice(asked)
        return None

    def chain(self, target: Target) -> list[Target]:
        return self._resolver.chain(target)

    def realtime(self, agent: Agent) -> Target | None:
        target = self._resolver.realtime(agent.model) if agent.pipeline == "realtime" else None
        if target and target.substituted:
            subject = f"The {ROLES['realtime']} model {_quoted(agent.model)}"
            self.warn("model_substituted", f"{subject} is not available; {target.in_use}.")
        return target

    def speaks(self, target: Target, voice: str | None) -> bool:
        """Whether a speech-to-speech model has the voice itself."""
        return self._resolver.own_voice(voice) in (None, *target.own_voices)

    def own_voice(self, target: Target, asked: str | None) -> str:
        default = target.own_voices[0]
        if self.speaks(target, asked):
            return self._resolver.own_voice(asked) or default
        self.warn(
            "voice_substituted", f"The voice {_quoted(asked)} is not available; using {default}."
        )
        return default

    def stage(
        self,
        agent: Agent,
        name: str,
        realtime: Target | None = None,
        *,
        speech: bool,
        hears: bool = False,
    ) -> dict[Role, Target]:
        """The models and voice that a stage needs. With `hears`, it needs no transcriber."""
        self.admit(agent)
        stage = agent.stage(name)
        voice = agent.voice_in(name, agent.languages_of(name)[0]).name
        model = realtime or self.model("llm", stage.model)
        targets: dict[Role, Target] = {model.role: model}
        if speech and not hears:
            targets["stt"] = self.model("stt", agent.audio.transcriber)
        if speech and not (realtime and self.speaks(realtime, voice)):
            targets["tts"] = speaker = self.voice(voice)
            fast = stage.voice and stage.voice.speed > MAX_SPEED
            if fast and speaks_over_realtime(speaker.service):
                message = f"{speaker.label} has a speed of {MAX_SPEED} at most."
                self.warn("ignored_parameter", message)
        return targets


def _quoted(name: str | None) -> str:
    return repr((ProviderChoice.read(name).name or "")[:100])
