"""Gives the tape both sides of a call, except where an agent or a private stage forbids it."""

from collections.abc import Callable

from segue.audio.codec import decode
from segue.audio.pcm import SPEECH_RATE, Pcm, Samples
from segue.call import events
from segue.call.engine.context import Call
from segue.call.events import Session
from segue.call.services import Tape


class Recorder:
    def __init__(self, call: Call, tape: Tape | None, clock: Callable[[], float]) -> None:
        self._call, self._tape, self._clock = call, tape, clock
        self._response: events.ResponseStarted | None = None
        self._on = _recordable(call)

    def caller(self, samples: Samples) -> None:
        if self._tape and _recordable(self._call):
            audio = Pcm(samples, SPEECH_RATE)
            self._tape.write("caller", audio, max(0, round(self._clock() - audio.seconds * 1000)))

    def note(self, event: events.Event) -> None:
        """Events come in batches, so the stage is followed through them."""
        if self._tape is None:
            return
        if isinstance(event, Session):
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
            self._tape.write("agent", audio, round(self._clock()))


def _recordable(now: Call | Session) -> bool:
    return now.here.agent.recording and not now.here.privacy
