"""Folds a log into stage visits and events, for timelines, summaries, metrics and spans."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeVar

from segue.analytics import timeline_events
from segue.analytics.collected import progress_after
from segue.analytics.hidden_handoffs import HiddenHandoffs
from segue.analytics.results import USES, StoredResult, latest
from segue.analytics.usage import CallUsage
from segue.call import log
from segue.call.log.collection import FieldFact
from segue.store.analyses import AnalysisRow

E = TypeVar("E", bound=timeline_events.TimelineEvent)

RECENT_TURNS = 16
_WRITE = ("llm", "realtime")

_FIELD_EVENTS: dict[type[FieldFact], tuple[type[timeline_events.FieldEvent], str]] = {
    log.FieldAsked: (timeline_events.FieldAskedEvent, "field"),
    log.FieldsSet: (timeline_events.FieldsSetEvent, "values"),
    log.FieldMissed: (timeline_events.FieldMissedEvent, "field reason"),
    log.CollectionEnded: (timeline_events.CollectionEndEvent, "status field"),
}


class TimelineBuilder:
    """Holds the stage visits and events so far, and those still open. `add` takes each entry.

    It may start at `CallResumed`, and then ignores the end of anything whose start it did not see.
    """

    def __init__(self, entries: Iterable[log.Entry] = ()) -> None:
        self.stays: list[timeline_events.Stay] = []
        self.events: list[timeline_events.Event] = []
        self.turns: dict[str, timeline_events.TurnEvent] = {}
        self.usage = CallUsage()
        self.result: StoredResult | None = None
        self._hidden = HiddenHandoffs()
        self._tools: dict[str, timeline_events.ToolEvent] = {}
        self._handoffs: dict[str, timeline_events.HandoffEvent] = {}
        self._delegates: dict[str, timeline_events.DelegateEvent] = {}
        self._waiting: deque[timeline_events.TurnEvent] = deque(maxlen=RECENT_TURNS)
        for entry in entries:
            self.add(entry)

    def add_analyses(self, rows: Sequence[AnalysisRow]) -> None:
        """The last is the call's result, and all of them are on its bill."""
        self.result = latest(rows)
        for row in rows:
            self.usage.add_uses(USES.validate_python(row.used))

    def add(self, entry: log.Entry) -> timeline_events.Event | None:
        """Take the next entry, and give the event that it has finished, if any."""
        fact, at = entry.fact, entry.at_ms
        if self.stays:
            self.stays[-1].ended_ms = at
        self.usage.add(fact)
        self._hidden.add(fact)
        match fact:
            case log.CallStarted():
                self._enter(fact.position, "start", at)
            case log.CallResumed():
                if fact.afresh or not self.stays:
                    self._enter(fact.position, "afresh" if fact.afresh else "start", at)
                # Time spent disconnected does not count as waiting for an answer.
                self._waiting.clear()
                return self._new(timeline_events.ResumeEvent, entry, afresh=fact.afresh)
            case log.TurnAdded():
                self._turn(entry, fact)
            case log.TurnRevised() if turn := self.turns.get(fact.id):
                if turn.timing and turn.text is None:
                    turn.timing.transcribed_ms = at
                played = max(fact.played or "", (turn.text or "") + (turn.unheard or ""), key=len)
                if turn.role == "assistant" and played.startswith(fact.text):
                    turn.unheard = played.removeprefix(fact.text) or None
                turn.text, turn.cut = fact.text, fact.cut
            case log.ItemDeleted() if turn := self.turns.get(fact.id):
                turn.deleted = True
            case log.ResponseLogged():
                return self._response(entry, fact)
            case log.TokensSpent():
                self.stays[-1].tokens.add(fact.usage)
            case log.DraftWasted():
                tokens = fact.usage.input_tokens + fact.usage.output_tokens
                self.stays[-1].tokens.wasted += tokens
                return self._new(
                    timeline_events.WasteEvent, entry, tokens=tokens, estimated=fact.estimated
                )
            case log.TextDropped():
                fields = _of(fact, "response_id text figure")
                return self._new(timeline_events.DroppedTextEvent, entry, **fields)
            case log.ToolCalled() if fact.runner != "handoff":
                self._tools[fact.call_id] = self._new(
                    timeline_events.ToolEvent,
                    entry,
                    id=fact.call_id,
                    **_of(fact, "name arguments runner"),
                )
            case log.ToolReturned() if tool := self._tools.pop(fact.call_id, None):
                tool.status, tool.output, tool.ended_ms = fact.status, fact.output, at
                if tool.runner != "client":
                    self._name_rule(tool.name, at)
                return tool
            case log.HandoffStarted():
                fields = _of(fact, "id route to decider scores to_beat")
                self._handoffs[fact.id] = self._new(timeline_events.HandoffEvent, entry, **fields)
            case log.HandoffCompleted():
                self._enter(fact.position, "handoff", at)
                if handoff := self._handoffs.pop(fact.id, None):
                    handoff.status, handoff.ended_ms = "completed", at
                    handoff.context, handoff.summary = fact.briefing.context, fact.briefing.summary
                    self._hidden.completed(handoff)
                return handoff
            case log.HandoffAborted() if handoff := self._handoffs.pop(fact.id, None):
                handoff.status, handoff.ended_ms = "aborted", at
                handoff.reason, handoff.error = fact.reason, fact.error
                return handoff
            case log.LanguageSet() if fact.by != "agent":  # An agent only hands its own on.
                return self._new(timeline_events.LanguageEvent, entry, **_of(fact, "language by"))
            case log.DelegateStarted():
                fields = _of(fact, "id name")
                self._delegates[fact.id] = self._new(timeline_events.DelegateEvent, entry, **fields)
            case log.DelegateEnded() if delegate := self._delegates.pop(fact.id, None):
                delegate.status, delegate.ended_ms = fact.status, at
                return delegate
            case log.FieldAsked() | log.FieldsSet() | log.FieldMissed() | log.CollectionEnded():
                return self._field(entry, fact)
            case log.HookRan():
                self._name_rule(fact.name, at)
                return self._new(timeline_events.HookEvent, entry, name=fact.name, error=fact.error)
            case log.TransferTried():
                return self._new(timeline_events.TransferEvent, entry, to=fact.to, error=fact.error)
            case log.CallEnded():
                return self._new(timeline_events.EndEvent, entry, reason=fact.reason)
        return None

    def _name_rule(self, name: str, at_ms: int) -> None:
        """A `handoff` step ends its tool or hook at once, so that is the next to be logged."""
        for handoff in self._handoffs.values():
            if handoff.decider == "rule" and handoff.at_ms == at_ms:
                handoff.rule = handoff.rule or name

    def _enter(
        self, at: log.Position, came_by: Literal["start", "handoff", "afresh"], ms: int
    ) -> None:
        fields = _of(at, "agent version stage origin")
        self.stays.append(
            timeline_events.Stay(**fields, came_by=came_by, started_ms=ms, ended_ms=ms)
        )

    def _new(self, kind: type[E], entry: log.Entry, **fields: Any) -> E:
        stay = self.stays[-1]
        stay.private = stay.private or entry.private == f"{stay.agent}/{stay.stage}"
        place = {"seq": entry.seq, "at_ms": entry.at_ms, "stay": len(self.stays) - 1}
        event: Any = kind(**place | fields, private=entry.private is not None)
        self.events.append(event)
        return event  # type: ignore[no-any-return]

    def _turn(self, entry: log.Entry, fact: log.TurnAdded) -> None:
        turn = self._new(timeline_events.TurnEvent, entry, **_of(fact, "id role text spoken aside"))
        self.turns[fact.id] = turn
        if fact.role == "user":
            turn.timing = timeline_events.Timing(speech_ended_ms=entry.at_ms)
            if fact.spoken and entry.private:
                turn.text = None  # Release 0.1.0 stored empty text, with a transcript to come.
            self._waiting.append(turn)

    def _field(self, entry: log.Entry, fact: FieldFact) -> timeline_events.FieldEvent:
        kind, names = _FIELD_EVENTS[type(fact)]
        event: timeline_events.FieldEvent = self._new(kind, entry, **_of(fact, names))
        self.stays[-1].collection = progress_after(self.stays[-1].collection, event)
        return event

    def _response(
        self, entry: log.Entry, fact: log.ResponseLogged
    ) -> timeline_events.ResponseEvent:
        output = None if fact.first_output_ms is None else fact.started_ms + fact.first_output_ms
        response = self._new(
            timeline_events.ResponseEvent,
            entry,
            **_of(fact, "id status error drafted_ms first_token_ms"),
            at_ms=fact.started_ms,
            turn_id=fact.item_id,
            first_output_ms=output,
            ended_ms=entry.at_ms,
            tokens=timeline_events.Tokens.of(fact.usage),
            model=next(
                (u.of.model for u in reversed(fact.used or ()) if u.of.role in _WRITE), None
            ),
            has_view=fact.sent is not None,
        )
        self.stays[-1].tokens.add(fact.usage)
        if said := self.turns.get(fact.item_id or ""):
            said.response_id = fact.id
        if output is not None:
            self._answer(response, output, said.seq if said else entry.seq)
        return response

    def _answer(self, response: timeline_events.ResponseEvent, output_ms: int, seq: int) -> None:
        """Record the wait on the last caller turn before the response, ignoring noise."""
        asked = None
        while (
            self._waiting
            and self._waiting[0].at_ms <= response.at_ms
            and self._waiting[0].seq < seq
        ):
            turn = self._waiting.popleft()
            noise = turn.text == "" and not turn.private
            asked = asked if noise else turn
        if asked and (timing := asked.timing):
            timing.drafted_ms, timing.first_token_ms = response.drafted_ms, response.first_token_ms
            timing.first_output_ms, timing.wait_ms = output_ms, output_ms - asked.at_ms
            timing.response_id, response.answers = response.id, asked.id


def _of(fact: object, names: str) -> dict[str, Any]:
    return {name: getattr(fact, name) for name in names.split()}
