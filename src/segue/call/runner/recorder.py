"""Records both sides of a call, except where the agent, a private stage or `redact` forbids it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from segue.audio.pcm import SPEECH_RATE, Pcm, Samples
from segue.call import events
from segue.call.engine.context import EngineContext
from segue.call.events import SessionUpdated
from segue.call.redaction.redactor import Redactor
from segue.call.services import RecordingSink

LEAD_SAMPLES = SPEECH_RATE * 3 // 10
"""Under `redact`, this much from before speech was detected is part of the utterance."""

Pieces = list[tuple[Pcm, int]]


@dataclass
class _Held:
    """Some of the caller's audio, which is written once all that came before it has been."""

    pieces: Pieces = field(default_factory=list)
    awaits: str | None = None
    """The utterance whose transcript decides whether it may be written."""


class Recorder:
    """Holds whether the stage may be recorded, and the open utterance.

    Under `redact` it also holds each utterance and each message until its words are known.
    """

    def __init__(
        self,
        call: EngineContext,
        recording_sink: RecordingSink | None,
        redactor: Redactor,
        clock: Callable[[], float],
    ) -> None:
        self._call, self._sink, self._redactor, self._clock = call, recording_sink, redactor, clock
        self._on = _recordable(call)
        self._open: Pieces = []
        self._closed: deque[_Held] = deque()
        self._message: Pieces = []
        self._words = ""

    def caller(self, samples: Samples, *, in_utterance: bool) -> None:
        """An utterance is held until it ends, since it may end in a private stage."""
        if self._sink and _recordable(self._call):
            audio = Pcm(samples, SPEECH_RATE)
            self._open.append((audio, max(0, round(self._clock() - audio.seconds * 1000))))
        if in_utterance:
            return
        if self._redactor.enabled:  # No transcript vouches for an echo, a key's tone or a whisper.
            lead = sum(len(audio.samples) for audio, _ in self._open)
            while len(self._open) > 1 and lead > LEAD_SAMPLES:
                lead -= len(self._open.pop(0)[0].samples)
        else:
            self._close(keep=True)

    def agent(self, audio: Pcm) -> None:
        if self._sink and self._on:
            self._message.append((audio, round(self._clock())))

    def utterance_closed(self, id: str, *, private: bool) -> None:
        self._close(keep=not private, awaits=id if self._redactor.enabled else None)

    def utterance_dropped(self, *, private: bool) -> None:
        """It will have no transcript to show that it is safe."""
        self._close(keep=not (private or self._redactor.enabled))

    def transcribed(self, id: str, text: str | None) -> None:
        """`text` is None if transcription failed."""
        for held in self._closed:
            if held.awaits == id:
                held.awaits = None
                if text is None or self._redactor.hides_callers(text):
                    held.pieces = []
        self._write_caller()

    def on_event(self, event: events.Event) -> None:
        """The engine is already past the batch of events, so the stage is tracked through them."""
        if self._sink is None:
            return
        match event:
            case SessionUpdated():
                self._on = _recordable(event)
            case events.TextSent():
                self._words += event.text
            case events.MessageEnded():
                words, self._words = self._words, ""
                if self._redactor.enabled and self._redactor.hides_agents(words):
                    self._message = []
        if isinstance(event, events.MessageEnded) or not self._redactor.enabled:
            pieces, self._message = self._message, []
            for audio, at_ms in pieces:
                self._sink.write("agent", audio, at_ms)

    def _close(self, *, keep: bool, awaits: str | None = None) -> None:
        pieces, self._open = self._open, []
        if pieces and keep and not (self._call.caller_privacy or self._redactor.withholding):
            self._closed.append(_Held(pieces, awaits))
        self._write_caller()

    def _write_caller(self) -> None:
        while self._sink and self._closed and self._closed[0].awaits is None:
            for audio, at_ms in self._closed.popleft().pieces:
                self._sink.write("caller", audio, at_ms)


def _recordable(now: EngineContext | SessionUpdated) -> bool:
    return now.active.agent.recording and not now.active.privacy
