"""The one place where a draft becomes a response, and where a response ends."""

import re
from dataclasses import replace
from itertools import takewhile

from cachetools import FIFOCache

from segue.call import events, log
from segue.call.effects import FixedLine
from segue.call.engine.agenda import Agenda, PendingReply, QueuedLine
from segue.call.engine.context import EngineContext
from segue.call.engine.output.drafts import Draft, Drafts, Plan
from segue.call.engine.output.planner import Planner
from segue.call.engine.output.response import Response
from segue.call.engine.output.segments import Segment, heard_text
from segue.call.engine.tools.dispatch import ToolCalls
from segue.call.inputs import CreateResponse
from segue.call.log.state import Turn

FINISHING_MS = 1500
"""With this little left to hear, the agent has as good as finished."""

HOLD_AFTER_MS = 4000
"""A transcript or a spoken reply that takes this long gets the holding line, once in a turn."""

EARLY_ANSWER_MS = 1000
"""A caller may answer this long before the end of a question."""
_QUESTION = re.compile("[?？؟]")
_TRUNCATABLE = 32


class Responder:
    """Holds the one response in progress, and the timing of recent ones for `truncate`."""

    def __init__(
        self,
        call: EngineContext,
        agenda: Agenda,
        drafts: Drafts,
        planner: Planner,
        tools: ToolCalls,
    ) -> None:
        self.response: Response | None = None
        self._call, self._agenda, self._drafts, self._tools = call, agenda, drafts, tools
        self._planner, self._protected = planner, False
        self._held_turn: int | None = None
        self._timings = FIFOCache[str, tuple[list[Segment], float]](_TRUNCATABLE)

    @property
    def protected(self) -> bool:
        """The response is a line that the caller cannot interrupt."""
        return self.response is not None and self._protected

    def heard_so_far(self, *, ahead_ms: float = 0) -> str:
        """The words of the response in progress that have been heard, or soon will have."""
        response = self.response
        if not (response and response.playback and response.draft.speech):
            return ""
        return heard_text(response.draft.speech.segments, response.playback.heard_ms + ahead_ms)

    def ignores_backchannel(self) -> bool:
        """Whether a "yes" now only means "go on": the agent is audible, and has asked nothing."""
        response = self.response
        if not (response and response.playback and response.draft.speech):
            return False
        playback, made = response.playback, response.draft.generated and response.draft.speech.made
        if not playback.sent_ms or (made and playback.unheard_ms < FINISHING_MS):
            return False
        turns = (
            item for item in reversed(self._call.state.history.values()) if isinstance(item, Turn)
        )
        earlier = (
            turn.text or ""
            for turn in takewhile(lambda turn: turn.role != "user", turns)
            if turn.role == "assistant"
        )
        return not any(
            map(_QUESTION.search, (self.heard_so_far(ahead_ms=EARLY_ANSWER_MS), *earlier))
        )

    @property
    def answering(self) -> bool:
        """A generated reply is under way, and it is not just waiting to hear back from tools."""
        response = self.response
        return bool(response and response.draft.view and not (response.dispatched or response.line))

    def say(self, line: QueuedLine) -> None:
        self._protected = line.protected
        self._promote(Draft(self._call, self._planner.line(line)), line.request, line)

    def respond(self, reply: PendingReply) -> Response | None:
        """Start the reply, unless its plan is still waiting for a knowledge search."""
        call = self._call
        if plan := self._planner.reply(call.state, call.active, reply, self._agenda.tool_rounds):
            self._agenda.reply_started(reply)
            self._protected = reply.protected
            self._promote(self._drafts.take(plan), reply.request, None)
        return self.response

    def _promote(
        self, draft: Draft, request: CreateResponse | None, line: QueuedLine | None
    ) -> None:
        assert self.response is None
        self.response = Response(self._call, draft, request, line)

    def advance(self, *, paused: bool) -> bool:
        if (response := self.response) is None:
            return False
        draft = response.draft
        response.deliver(paused=paused)
        if response.holding:
            return False
        # A reply that was cut short may hold half a call, so only a finished one runs tools.
        whole = draft.finish is not None and draft.finish.reason == "stop"
        if draft.calls and draft.view and whole and not response.line:
            if not response.dispatched and paused:
                return False
            if not response.dispatched:
                response.dispatched = True
                spoke = response.item_id is not None
                if not self._agenda.end_reason:
                    self._tools.dispatch(
                        draft.calls, draft.view, response.id, response.request, spoke
                    )
                return True
        if not response.message.over():
            return not paused and self._hold(response)
        silent = bool(draft.view) and not (response.item_id or response.dispatched)
        if failure := draft.failure or ("The model gave an empty reply." if silent else None):
            self._end("failed", error=failure)
            if not (response.dispatched or response.aside):
                self._agenda.failed()
        elif draft.finish and draft.finish.reason != "stop":
            self._end("incomplete", draft.finish.reason)
        else:
            self._end("completed")
            if draft.view and not response.line:
                self._agenda.succeeded()
        return True

    def _hold(self, response: Response) -> bool:
        call, settings = self._call, response.draft.plan.speech_settings
        if response.item_id or not (settings and response.draft.view):
            return False
        if text := self._take_holding_line(self._agenda.turns, response.started):
            fixed = FixedLine(call.active.agent.name, apology=False)
            response.hold(Draft(call, Plan(text, replace(settings, fixed=fixed))))
        return bool(text)

    def hold_for_transcript(self, since: float) -> bool:
        """Say the holding line if a turn that ended then has waited long enough for its words."""
        if self.response or self._agenda.listening or not self._call.audio.speak:
            return False
        # The agenda counts a turn only once it has its words.
        if text := self._take_holding_line(self._agenda.turns + 1, since):
            self.say(QueuedLine(text, aside=True))
        return bool(text)

    def _take_holding_line(self, turn: int, since: float) -> str:
        """The line if it is due, which it then is no more in that turn."""
        call, traits = self._call, self._call.active.traits
        text = call.active.agent.holding_line_in(call.language)
        # An embedded model needs the CPU, and a speech-to-speech one would have to say the line.
        if traits.shares_cpu or traits.speaks or self._held_turn == turn or not text.strip():
            return ""
        if not call.reached(since + HOLD_AFTER_MS):
            return ""
        self._held_turn = turn
        return call.render(text).strip()

    def cancel(self, reason: str, heard_ms: float | None = None) -> None:
        if self.response:
            self._end("cancelled", reason, heard_ms=heard_ms)

    def truncate(self, item_id: str, heard_ms: int) -> None:
        """Correct the history by the client's report of how much was heard."""
        call = self._call
        response = self.response
        if response and response.playing.item_id == item_id and response.playback:
            self.cancel("client_cancelled", heard_ms)
        elif response and response.holding_line and response.holding_line.item_id == item_id:
            self.cancel("client_cancelled", 0)  # The client has not reached the reply itself.
        elif not isinstance(call.state.history.get(item_id), Turn):
            raise events.Refusal("item_not_found", f"There is no message '{item_id}'.", "item_id")
        elif item_id not in self._timings:
            message = f"Only the agent's last {_TRUNCATABLE} spoken messages can be truncated."
            raise events.Refusal("invalid_value", message, "item_id")
        else:
            segments, sent_ms = self._timings[item_id]
            text = heard_text(segments, min(heard_ms, sent_ms))
            if text != call.turn(item_id).text:
                call.record(log.TurnRevised(item_id, text, cut=True))
        call.emit(events.ItemTruncated(item_id, heard_ms))

    def _end(
        self,
        status: log.ResponseStatus,
        reason: str | None = None,
        error: str | None = None,
        heard_ms: float | None = None,
    ) -> None:
        response, self.response = self.response, None
        assert response is not None
        response.end(status, reason, error, heard_ms)
        for message in filter(None, (response.holding_line, response.message)):
            if message.item_id and message.playback and message.draft.speech:
                timing = (message.draft.speech.segments, message.playback.sent_ms)
                self._timings[message.item_id] = timing
