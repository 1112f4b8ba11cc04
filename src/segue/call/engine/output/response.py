"""A draft that has been promoted to a response."""

from segue.call import events, log
from segue.call.engine.agenda import QueuedLine
from segue.call.engine.context import EngineContext
from segue.call.engine.output.drafts import Draft
from segue.call.engine.output.message import Message
from segue.call.inputs import CreateResponse
from segue.call.ports import Usage


class Response:
    """Holds one draft from `response.created` to its end, and any holding line said before it."""

    def __init__(
        self,
        call: EngineContext,
        draft: Draft,
        request: CreateResponse | None,
        line: QueuedLine | None,
    ) -> None:
        self.id = call.new_id("resp")
        self.draft, self.request = draft, request
        self.dispatched = False
        """Its tool calls have been dispatched."""
        self.line = line
        self.aside = bool(line and line.aside)
        self.message = Message(call, draft, aside=self.aside)
        self.playback = self.message.playback
        self.holding_line: Message | None = None
        self.holding = False
        """The holding line is not over, so the draft's own words and tool calls wait."""
        self.started = call.now
        ask = draft.plan.ask
        self._call = call
        self._sent = log.Sent(call.state.seq, ask, call.active.traits) if ask else None
        self._first_output: int | None = None
        settings = draft.plan.speech_settings
        metadata = request.metadata if request else None
        form, voice = (settings.format, settings.voice.name) if settings else (None, None)
        call.emit(events.ResponseStarted(self.id, form, voice, metadata))

    @property
    def item_id(self) -> str | None:
        return self.message.item_id

    @property
    def playing(self) -> Message:
        return self.holding_line if self.holding and self.holding_line else self.message

    def hold(self, line: Draft) -> None:
        self.holding_line, self.holding = Message(self._call, line, aside=True), True

    def deliver(self, *, paused: bool) -> None:
        """Send whatever is ready and due."""
        self._log_drops(ended=self.draft.generated)
        if self.holding:
            self.draft.advance()
            line = self.playing
            needless = not line.item_id and (self.message.ready or self.message.over())
            if not needless:
                line.deliver(paused=paused)
            if not (needless or line.over()):
                return
            self._end_holding("completed")
        self.message.deliver(paused=paused)
        if self._first_output is None and self.message.begun:
            self._first_output = round(self._call.now - self.started)

    def _end_holding(self, status: log.ResponseStatus, heard_ms: float | None = None) -> None:
        self.playing.draft.cancel()
        self.playing.end(status, heard_ms)
        self.holding = False

    def _log_drops(self, *, ended: bool) -> None:
        if screen := self.draft.screen:
            for text, figure in screen.take_dropped(ended=ended):
                self._call.record(log.TextDropped(self.id, text.strip(), figure))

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
        if self.holding:
            self._end_holding(status, heard_ms)
        self.message.end(status, heard_ms)
        usage = draft.finish.usage if draft.finish else Usage()
        held = self.holding_line.draft.take_used() if self.holding_line else ()
        logged = log.ResponseLogged(
            self.id,
            status,
            draft.usage,
            error,
            self._first_output,
            self.item_id,
            round(self.started),
            round(draft.made_at) if draft.view else None,
            None if draft.first_token_at is None else round(draft.first_token_at),
            self._sent,
            draft.estimated,
            draft.take_used() + held,
        )
        call.record_transcribed()
        call.record(logged)
        call.emit(events.ResponseEnded(status, reason, usage, error))
