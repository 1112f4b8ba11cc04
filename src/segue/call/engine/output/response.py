"""A draft that has been promoted to a response, and the pacing of its audio."""

from segue.call import events, log
from segue.call.engine.agenda import QueuedLine
from segue.call.engine.context import EngineContext
from segue.call.engine.output.drafts import Draft
from segue.call.engine.output.synthesis import Synthesis, heard_text
from segue.call.events import AudioSent, TextSent
from segue.call.inputs import CreateResponse
from segue.call.ports import Usage

CHUNK_MS = 100
LEAD_MS = 150
"""The client's buffer is topped up when it holds this much. A pause takes as long to be heard."""


class Playback:
    """Sends audio at the pace at which it is heard. It holds how much has been sent and played."""

    def __init__(self, call: EngineContext, speech: Synthesis) -> None:
        self.sent_ms = 0.0
        self._call, self._speech = call, speech
        self._plays_until = 0.0
        self._segment = self._shown = 0
        self._segment_start = 0.0

    @property
    def heard_ms(self) -> float:
        return self.sent_ms - max(0.0, self._plays_until - self._call.now)

    @property
    def unheard_ms(self) -> float:
        return self.sent_ms - self.heard_ms + len(self._speech.unsent) / self._speech.bytes_per_ms

    def drained(self) -> bool:
        return not self._speech.unsent and self._call.reached(self._plays_until)

    def pump(self) -> None:
        call, speech = self._call, self._speech
        size = int(CHUNK_MS * speech.bytes_per_ms) // speech.width * speech.width
        while speech.unsent and call.reached(self._plays_until - LEAD_MS):
            audio = bytes(speech.unsent[:size])
            del speech.unsent[:size]
            duration = len(audio) / speech.bytes_per_ms
            self._plays_until = max(self._plays_until, call.now) + duration
            self.sent_ms += duration
            self._show_text()
            call.emit(AudioSent(audio))
        self._show_text()

    def _show_text(self) -> None:
        """Send each sentence's words along with the start of its audio."""
        segments = self._speech.segments
        while self._segment < len(segments):
            segment = segments[self._segment]
            sent = self.sent_ms - self._segment_start
            over = segment.done and sent + 0.01 >= segment.duration_ms
            if (over or sent > 0.01) and (text := segment.text[self._shown :]):
                self._call.emit(TextSent(text))
                self._shown = len(segment.text)
            if not over:
                return
            self._segment, self._shown = self._segment + 1, 0
            self._segment_start += segment.duration_ms


class Response:
    """Holds what the client has been sent of one draft, from `response.created` to its end."""

    def __init__(
        self,
        call: EngineContext,
        draft: Draft,
        request: CreateResponse | None,
        line: QueuedLine | None,
    ) -> None:
        self.id = call.new_id("resp")
        self.draft, self.request = draft, request
        self.item_id: str | None = None
        self.dispatched = False
        """Its tool calls have been dispatched."""
        self.playback = Playback(call, draft.speech) if draft.speech else None
        self.line = line
        self.aside = bool(line and line.aside)
        ask = draft.plan.ask
        self._call = call
        self._sent = log.Sent(call.state.seq, ask, call.active.traits) if ask else None
        self._shown = 0
        self._started = call.now
        self._first_output: int | None = None
        settings = draft.plan.speech_settings
        metadata = request.metadata if request else None
        form, voice = (settings.format, settings.voice.name) if settings else (None, None)
        call.emit(events.ResponseStarted(self.id, form, voice, metadata))

    def deliver(self, *, paused: bool) -> None:
        """Send whatever is ready and due."""
        call, draft = self._call, self.draft
        self._log_drops(ended=draft.generated)
        if self.item_id is None and (draft.text.strip() or (draft.speech and draft.speech.unsent)):
            self.item_id, previous = call.new_id("item"), call.last_item_id()
            spoken = self.playback is not None
            call.record(log.TurnAdded(self.item_id, "assistant", None, spoken, self.aside))
            call.emit(events.MessageStarted(call.turn(self.item_id), previous))
        if self.item_id and not self.playback and self._shown < len(draft.text):
            call.emit(events.TextSent(draft.text[self._shown :]))
            self._shown = len(draft.text)
        draft.advance()
        if self.item_id and self.playback and not paused:
            self.playback.pump()
            draft.advance()
        if self._first_output is None and (self.playback.sent_ms if self.playback else self._shown):
            self._first_output = round(call.now - self._started)

    def _log_drops(self, *, ended: bool) -> None:
        if screen := self.draft.screen:
            for text, figure in screen.take_dropped(ended=ended):
                self._call.record(log.TextDropped(self.id, text.strip(), figure))

    def over(self) -> bool:
        """Whether all of it that will ever be heard has been."""
        draft, speech = self.draft, self.draft.speech
        if not (speech and self.playback):
            return draft.generated
        return bool(speech.error or (draft.generated and speech.made)) and self.playback.drained()

    def end(
        self,
        status: log.ResponseStatus,
        reason: str | None = None,
        error: str | None = None,
        heard_ms: float | None = None,
    ) -> None:
        call, draft = self._call, self.draft
        draft.cancel()
        self._log_drops(ended=True)
        if self.item_id:
            text = draft.text[: self._shown]
            if draft.speech and self.playback:
                if status in ("completed", "incomplete"):
                    self.playback.pump()
                heard = self.playback.heard_ms if heard_ms is None else heard_ms
                text = heard_text(draft.speech.segments, min(heard, self.playback.sent_ms))
            attachment = draft.finish.attachment if draft.finish else None
            call.record(log.TurnRevised(self.item_id, text, status != "completed", attachment))
            call.emit(events.MessageEnded(call.turn(self.item_id)))
        usage = draft.finish.usage if draft.finish else Usage()
        logged = log.ResponseLogged(
            self.id,
            status,
            usage,
            error,
            self._first_output,
            self.item_id,
            round(self._started),
            round(draft.made_at) if draft.view else None,
            None if draft.first_token_at is None else round(draft.first_token_at),
            self._sent,
        )
        call.record(logged)
        call.emit(events.ResponseEnded(status, reason, usage, error))
