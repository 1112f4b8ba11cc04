"""One message of a response: its item in the history, and the pacing of its audio."""

from segue.call import events, log
from segue.call.engine.context import EngineContext
from segue.call.engine.output.drafts import Draft
from segue.call.engine.output.segments import heard_text
from segue.call.engine.output.synthesis import Synthesis
from segue.call.events import AudioSent, TextSent

CHUNK_MS = 100
LEAD_MS = 150
"""The client's buffer is topped up when it holds this much. A pause takes as long to be heard."""
RUNNING_OUT_MS = 450
"""With this little audio left, a slow model's next sentence is begun before it is whole."""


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


class Message:
    """Holds what the client has been sent of one draft's words. It has no item until then."""

    def __init__(self, call: EngineContext, draft: Draft, *, aside: bool) -> None:
        self.draft = draft
        self.item_id: str | None = None
        self.playback = Playback(call, draft.speech) if draft.speech else None
        self._call, self._aside = call, aside
        self._shown = 0

    @property
    def begun(self) -> bool:
        return bool(self.playback.sent_ms if self.playback else self._shown)

    @property
    def ready(self) -> bool:
        """There is something to send, or words that must be in the history before a tool call."""
        draft, speech = self.draft, self.draft.speech
        if speech and speech.unsent:
            return True
        no_audio_due = not speech or speech.error or (draft.generated and speech.made)
        return bool(draft.text.strip() and (no_audio_due or draft.calls))

    def deliver(self, *, paused: bool) -> None:
        """Send whatever is ready and due."""
        call, draft = self._call, self.draft
        draft.advance()
        if self.item_id is None and self.ready:
            self.item_id, previous = call.new_id("item"), call.last_item_id()
            spoken = self.playback is not None
            call.record(log.TurnAdded(self.item_id, "assistant", None, spoken, self._aside))
            call.emit(events.MessageStarted(call.turn(self.item_id), previous))
        if self.item_id and not self.playback and self._shown < len(draft.text):
            call.emit(events.TextSent(draft.text[self._shown :]))
            self._shown = len(draft.text)
        if self.item_id and self.playback and not paused:
            self.playback.pump()
            if self.playback.sent_ms and self.playback.unheard_ms < RUNNING_OUT_MS:
                draft.speak_phrase()
            draft.advance()

    def over(self) -> bool:
        """Whether all of it that will ever be heard has been."""
        draft, speech = self.draft, self.draft.speech
        if not (speech and self.playback):
            return draft.generated
        return bool(speech.error or (draft.generated and speech.made)) and self.playback.drained()

    def end(self, status: log.ResponseStatus, heard_ms: float | None = None) -> None:
        call, draft = self._call, self.draft
        if not self.item_id:
            return
        text = played = draft.text[: self._shown]
        if draft.speech and self.playback:
            if status in ("completed", "incomplete"):
                self.playback.pump()
            text = played = heard_text(draft.speech.segments, self.playback.heard_ms)
            if heard_ms is not None:
                text = heard_text(draft.speech.segments, min(heard_ms, self.playback.sent_ms))
        attachment = draft.finish.attachment if draft.finish else None
        cut, more = status != "completed", played if len(played) > len(text) else None
        call.record(log.TurnRevised(self.item_id, text, cut, attachment, more))
        call.emit(events.MessageEnded(call.turn(self.item_id)))
