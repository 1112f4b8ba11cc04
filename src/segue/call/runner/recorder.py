"""Records both sides of a call, except where the agent or a private stage forbids it."""

from collections.abc import Callable

from segue.audio.codec import decode
from segue.audio.pcm import SPEECH_RATE, Pcm, Samples
from segue.call import events
from segue.call.engine.context import EngineContext
from segue.call.events import SessionUpdated
from segue.call.services import RecordingSink


class Recorder:
    """Holds whether the stage may be recorded, and the audio format of the current response."""

    def __init__(
        self, call: EngineContext, recording_sink: RecordingSink | None, clock: Callable[[], float]
    ) -> None:
        self._call, self._sink, self._clock = call, recording_sink, clock
        self._response: events.ResponseStarted | None = None
        self._on = _recordable(call)

    def caller(self, samples: Samples) -> None:
        if self._sink and _recordable(self._call):
            audio = Pcm(samples, SPEECH_RATE)
            self._sink.write("caller", audio, max(0, round(self._clock() - audio.seconds * 1000)))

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
