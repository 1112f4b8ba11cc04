"""Records both sides of a call, except where the agent or a private stage forbids it."""

from collections.abc import Callable

from segue.audio.codec import decode
from segue.audio.pcm import SPEECH_RATE, Pcm, Samples
from segue.call import events
from segue.call.engine.context import EngineContext
from segue.call.events import SessionUpdated
from segue.call.services import RecordingSink


class Recorder:
    """Holds whether the stage may be recorded, the response's format, and the open utterance."""

    def __init__(
        self, call: EngineContext, recording_sink: RecordingSink | None, clock: Callable[[], float]
    ) -> None:
        self._call, self._sink, self._clock = call, recording_sink, clock
        self._response: events.ResponseStarted | None = None
        self._on = _recordable(call)
        self._held: list[tuple[Pcm, int]] = []

    def caller(self, samples: Samples, *, in_utterance: bool) -> None:
        """An utterance is held until it ends, since it may end in a private stage."""
        if self._sink and _recordable(self._call):
            audio = Pcm(samples, SPEECH_RATE)
            self._held.append((audio, max(0, round(self._clock() - audio.seconds * 1000))))
        if not in_utterance:
            self.release(private=False)

    def release(self, *, private: bool) -> None:
        held, self._held = self._held, []
        if self._sink and not (private or self._call.caller_privacy):
            for audio, at_ms in held:
                self._sink.write("caller", audio, at_ms)

    def on_event(self, event: events.Event) -> None:
        """The engine is already past the batch of events, so the stage is tracked through them."""
        if self._sink is None:
            return
        if isinstance(event, SessionUpdated):
            self._on = _recordable(event)
        elif isinstance(event, events.ResponseStarted):
            self._response = event
        elif (
            isinstance(event, events.AudioSent)
            and self._on
            and self._response
            and (form := self._response.format)
        ):
            audio = Pcm(decode(event.audio, form.encoding), form.rate)
            self._sink.write("agent", audio, round(self._clock()))


def _recordable(now: EngineContext | SessionUpdated) -> bool:
    return now.active.agent.recording and not now.active.privacy
