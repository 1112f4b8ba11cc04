"""Decides which of one call's requests go to the speech-to-speech model."""

from segue.agent.model import Agent, Voice
from segue.call.ports import Traits, View
from segue.providers.guarded.fallback import Fallback
from segue.providers.pool import Pool
from segue.providers.realtime.model import RealtimeModel
from segue.providers.realtime.reconnect import Reconnector
from segue.providers.selection.call_models import CallModels
from segue.providers.selection.openai_models import MAX_SPEED
from segue.providers.selection.targets import Target
from segue.settings.services import REALTIME_CONTEXT_TOKENS


class SpeechToSpeechChoice:
    """Holds the call's speech-to-speech model, and which model and voice names it serves.

    A request names only a model or a voice, so the first stage that `admit` sees with a name
    decides for that name.
    """

    def __init__(self, pool: Pool, models: CallModels, fallback: Fallback) -> None:
        self.upstream: RealtimeModel | None = None
        self.hears = False
        """Whether that model also transcribes. The opening agent decides for the whole call."""
        self._pool, self._call_models, self._fallback = pool, models, fallback
        self._models: dict[str | None, Target | None] = {}
        self._own_voices: dict[str | None, bool] = {}
        self._speaker: Target | None = None
        # What speculative prepares chose. It applies only to names that no real stage has used.
        self._predicted_models: dict[str | None, Target | None] = {}
        self._predicted_speakers: dict[str | None, Target | None] = {}

    def admit(
        self, agent: Agent, name: str, wanted: Target | None, *, speech: bool, speculative: bool
    ) -> Target | None:
        """The speech-to-speech model that will serve the stage, if any. `wanted` is its agent's."""
        stage, opening = agent.stage(name), not self._models
        target = self._models.get(stage.model, wanted)
        voice = agent.voice_in(name, agent.languages_of(name)[0]).name
        speaks = bool(target and self._call_models.speaks(target, voice))
        if speculative:
            self._predicted_models[stage.model] = target
            self._predicted_speakers[voice] = target if speaks else None
        else:
            self._models[stage.model] = target
            self._own_voices.setdefault(voice, speaks)
            self.hears |= opening and target is not None
            self._speaker = target if speaks else self._speaker
        if target:
            if self.upstream is None:
                reconnector = Reconnector(self._pool, self._fallback)
                self.upstream = RealtimeModel(reconnector, self._call_models.chain(target))
            if speech:
                self.upstream.preconnect()
        return target

    def traits(self, target: Target, voice: Voice | None) -> Traits:
        return Traits(
            context_tokens=target.service.context_tokens or REALTIME_CONTEXT_TOKENS,
            picks_routes=target.service.picks_routes is not False,
            hears=self.hears,
            speaks=self._call_models.speaks(target, voice.name if voice else None),
        )

    def model(self, view: View) -> Target | None:
        if view.model not in self._models:
            return self._predicted_models.get(view.model)
        if (target := self._models[view.model]) and view.temperature is not None:
            self._call_models.warn(
                "ignored_parameter", "A speech-to-speech model takes no temperature."
            )
        return target

    def own_voice(self, voice: Voice) -> Voice | None:
        """The upstream's voice for a fixed line, or None if our text-to-speech is to say it."""
        if self._only_predicted(voice):
            speaker = self._predicted_speakers[voice.name]
            return self.voice(speaker, voice) if speaker else None
        if self._speaker and self._own_voices.get(voice.name, True):
            return self.voice(self._speaker, voice)
        return None

    def voice(self, target: Target, asked: Voice) -> Voice:
        if asked.speed > MAX_SPEED and not self._only_predicted(asked):
            message = f"A speech-to-speech voice has a speed of {MAX_SPEED} at most."
            self._call_models.warn("ignored_parameter", message)
        return asked.model_copy(update={"name": self._call_models.own_voice(target, asked.name)})

    def _only_predicted(self, voice: Voice) -> bool:
        return voice.name in self._predicted_speakers and voice.name not in self._own_voices
