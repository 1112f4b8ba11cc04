"""A handoff as a transaction: once started, it ends completed or aborted, exactly once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from segue.agent import expressions, templates
from segue.agent.handoff_options import Crossing
from segue.agent.model import Greeting, Route
from segue.agent.steps import Handoff
from segue.call import events, log
from segue.call.effects import Prepare
from segue.call.engine.agenda import Agenda, Debt
from segue.call.engine.context import Call
from segue.call.engine.handoff.pending import Pending, Way
from segue.call.engine.handoff.summary import Summarizer
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import Runs
from segue.call.inputs import Failed, Prepared, Request
from segue.call.ports import ToolCall
from segue.call.prompt import open_routes

UNAVAILABLE = "I'm sorry, that team isn't available right now."
LIMIT_REACHED = "I'm sorry, I can't pass you on again in this call, so I'll help you from here."
CLOSED = "that route is not open."
BUSY = "another handoff was already under way."


class Handoffs:
    def __init__(self, call: Call, agenda: Agenda) -> None:
        self.pending: Pending | None = None
        self._call, self._agenda = call, agenda

    def requested(
        self, calls: Sequence[ToolCall], request: Request | None, waits_for: Iterable[str]
    ) -> bool:
        """Act on one reply's handoff calls. The first good one wins; says whether one did."""
        call = self._call
        offered = open_routes.offered(call.state, call.here, call.limits)
        for wanted in calls:
            route = open_routes.chosen(call.here, offered, wanted)
            if route is None:
                names = ", ".join(each.id for each in offered) or "none"
                self._answer(wanted.id, f"Error: {CLOSED} Open routes: {names}.")
            elif self.pending and route is self.pending.crossing:
                self.pending.call_ids.append(wanted.id)
            elif self.pending:
                self._answer(wanted.id, f"Error: {BUSY}")
            elif open_routes.spent(call.state, call.limits):
                self._answer(wanted.id, _relay(LIMIT_REACHED))
            else:
                debt = Debt(request, waits_for=frozenset(waits_for))
                pending = self._start(route, "model", debt, call.scope(), wanted.id)
                pending.summary, pending.note = _word(wanted, "summary"), _word(wanted, "note")
                pending.note = pending.note if route.note else None
                if call.here.agent.handoff_tool == "single":
                    self._summarize(pending, call.scope())
        return self.pending is not None

    def by_router(self, route: Route, scores: Mapping[str, float]) -> None:
        scope = self._call.scope()
        debt = self._agenda.take() or Debt()
        self._summarize(self._start(route, "router", debt, scope, scores=scores), scope)

    def by_rule(self, step: Handoff, debt: Debt, scope: Mapping[str, Any]) -> str | None:
        """Start the handoff of a `handoff` step, or say why not."""
        call, agenda = self._call, self._agenda
        if self.pending or agenda.ending:
            return BUSY if self.pending else "the call is ending."
        if open_routes.guarded(call.state, call.here, step.to):
            return CLOSED
        if open_routes.spent(call.state, call.limits):
            return _relay(LIMIT_REACHED)
        owed = agenda.take() or debt
        agenda.unrouted.clear()
        pending = self._start(step, "rule", replace(owed, waits_for=debt.waits_for), scope)
        if step.summary is None:
            self._summarize(pending, scope)
        else:
            pending.summary = templates.render(step.summary, scope)
        return None

    def interrupt(self) -> bool:
        """The caller has cut in. Says whether that aborted a handoff."""
        pending = self.pending
        if pending is None or pending.exiting or not pending.crossing.cancel_on_interruption:
            return False
        self._abort("user_interruption", None, "The caller interrupted, so the handoff is off.")
        return True

    def close(self) -> None:
        if self.pending:
            self._abort("error", "The call ended.", "Error: the call ended.")

    def advance(self, runs: Runs, hooks: Hooks, *, speaking: bool, unsure: bool) -> bool:
        """Commit once all is ready. `unsure` means a sound that may yet prove an interruption."""
        call, pending = self._call, self.pending
        if pending and pending.summarizer:
            pending.summarizer.advance()
        if pending is None or (way := pending.way) is None:
            return False
        crossing = pending.crossing
        if not call.reached(pending.started + crossing.delay_ms) or speaking or self._agenda.lines:
            return False
        # A running tool may yet close the guard, and a private one must not outlive its stage.
        held = call.here.privacy or (isinstance(crossing, Route) and crossing.requires)
        if runs.blocking or (held and runs.active):
            return False
        if pending.exiting:
            self._commit(pending, way)
            hooks.enter(with_agent=bool(crossing.agent))
        elif unsure and crossing.cancel_on_interruption:
            return False
        elif self._closed(crossing):
            self._fail(pending, "The route's guard no longer holds.")
        else:
            pending.exiting = True
            hooks.exit(with_agent=bool(crossing.agent))
        return True

    def _closed(self, crossing: Crossing) -> bool:
        call = self._call
        if isinstance(crossing, Route):
            return not expressions.holds(crossing.requires, call.scope())
        return open_routes.guarded(call.state, call.here, crossing.to)

    def _start(
        self,
        crossing: Crossing,
        decider: log.Decider,
        debt: Debt,
        scope: templates.Scope,
        call_id: str | None = None,
        scores: Mapping[str, float] | None = None,
    ) -> Pending:
        call, here = self._call, self._call.here
        hop = events.Hop(
            id=call.new_id("handoff"),
            route=crossing.id if isinstance(crossing, Route) else crossing.agent or crossing.to,
            call_id=call_id or call.new_id("call"),
            source=here.position.stage,
            target=crossing.to,
            source_model=here.stage.model,
            target_model=None if crossing.agent else here.agent.stage(crossing.to).model,
            generation=call.state.generation,
        )
        self.pending = Pending(hop, crossing, here, call.now, debt, [call_id] if call_id else [])
        self._agenda.handed = debt.waits_for
        call.record(
            log.HandoffStarted(hop.id, hop.route, crossing.to, hop.call_id, decider, scores or {})
        )
        call.emit(events.HandoffBegan(hop))
        if crossing.announce:
            words = templates.render(crossing.announce, scope)
            self.pending.announcement = self._agenda.say(words, aside=True)
        call.start(Prepare(hop.id, here, crossing.to, call.audio.speak), self._on_prepared)
        return self.pending

    def _summarize(self, pending: Pending, scope: templates.Scope) -> None:
        call = self._call
        if open_routes.wants_summary(call.here, pending.crossing):
            pending.summarizer = Summarizer(
                call, open_routes.summary_prompt(pending.crossing, scope)
            )

    def _on_prepared(self, answer: Prepared | Failed) -> None:
        pending = self.pending
        assert pending is not None
        if isinstance(answer, Failed):
            self._fail(pending, answer.error)
        else:
            pending.target = answer.target
            pending.prepare_ms = round(self._call.now - pending.started)

    def _fail(self, pending: Pending, error: str) -> None:
        self._abort("error", error, _relay(UNAVAILABLE))
        if pending.call_ids:
            self._agenda.owe(pending.debt.request, pending.debt.waits_for)
        else:
            # The model did not ask for this handoff, so it has no result to relay.
            self._agenda.say(UNAVAILABLE)
            if pending.debt.greeting or pending.debt.news:
                self._agenda.debt = self._agenda.debt or pending.debt

    def _commit(self, pending: Pending, way: Way) -> None:
        call, self.pending = self._call, None
        if pending.summarizer:
            pending.summarizer.close()
        for call_id in pending.call_ids:
            call.record(log.ToolReturned(call.new_id("item"), call_id, "Handed over."))
        for fact in way.facts(call.state, pending.hop.id):
            call.record_as(None, fact)
        call.here = target = way.target
        call.emit(call.session())
        hop = replace(
            pending.hop, target_model=target.stage.model, generation=call.state.generation
        )
        call.emit(events.HandoffDone(hop, pending.prepare_ms, round(call.now - pending.started)))
        if way.crossing.agent and target.agent.recording and not call.recorded:
            message = "This agent asks for recording, but the agent that answered has it off."
            call.emit(events.Notice("recording_unavailable", message))
        self._agenda.debt = self._opening(pending, way)

    def _opening(self, pending: Pending, way: Way) -> Debt | None:
        """What the target owes: the handoff's own debt, with whatever has come up since."""
        carried, since = pending.debt, self._agenda.debt or Debt()
        request = carried.request or since.request
        if self._agenda.debt and self._agenda.unhooked:
            # The caller has spoken again, and one reply serves both.
            return replace(since, request=request)
        carried = replace(carried, request=request, news=carried.news or since.news)
        if way.crossing.reply == "auto":
            return way.debt(self._call.state, carried)
        if carried.news:
            return replace(carried, greeting=None, cue=None)
        # A client that asked for a response and has had none gets an empty one.
        return Debt(request, Greeting()) if request and not pending.call_ids else None

    def _abort(self, reason: log.AbortReason, error: str | None, output: str) -> None:
        call, pending, self.pending = self._call, self.pending, None
        assert pending is not None
        call.cancel(pending.hop.id)
        self._agenda.handed = frozenset()
        if pending.summarizer:
            pending.summarizer.close()
        if pending.announcement and pending.announcement in self._agenda.lines:
            self._agenda.lines.remove(pending.announcement)
        for call_id in pending.call_ids:
            self._answer(call_id, output)
        call.record(log.HandoffAborted(pending.hop.id, reason, error))
        call.emit(events.HandoffFailed(pending.hop, reason, error))

    def _answer(self, call_id: str, output: str) -> None:
        self._call.record(log.ToolReturned(self._call.new_id("item"), call_id, output, "error"))


def _word(wanted: ToolCall, key: str) -> str | None:
    value = (open_routes.arguments_of(wanted) or {}).get(key)
    return value.strip() if isinstance(value, str) else None


def _relay(sentence: str) -> str:
    return f"The handoff failed, and you still have the call. Tell the caller: {sentence}"
