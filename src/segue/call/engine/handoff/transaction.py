"""A handoff as a transaction: once started, it ends completed or aborted, exactly once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from segue.agent import expressions, templates
from segue.agent.handoff_options import HandoffOptions
from segue.agent.model import Agent, Route
from segue.agent.steps import Handoff
from segue.call import events, log
from segue.call.effects import Prepare
from segue.call.engine.agenda import Agenda, ToolBatch
from segue.call.engine.context import EngineContext
from segue.call.engine.handoff.pending import PendingHandoff, Transition
from segue.call.engine.handoff.summary import Summarizer
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import StepInterpreter
from segue.call.inputs import AgentFound, Failed, Prepared
from segue.call.ports import ToolCall
from segue.call.prompt import open_routes
from segue.call.prompt.variables import worded
from segue.call.stage import privacy_label

CLOSED = "that route is not open."
BUSY = "another handoff was already under way."


class Handoffs:
    """Holds the one pending handoff.

    The model, the router or a step starts it. `advance` commits it; a barge-in, a failed
    preparation, a closed guard or the end of the call aborts it.
    """

    def __init__(self, call: EngineContext, agenda: Agenda) -> None:
        self.pending: PendingHandoff | None = None
        self._call, self._agenda = call, agenda

    def requested(self, calls: Sequence[ToolCall], batch: ToolBatch) -> bool:
        """Act on one reply's handoff calls. The first good one wins; says whether one did."""
        call = self._call
        offered = open_routes.offered(call.state, call.active, call.limits)
        for wanted in calls:
            route = open_routes.chosen(call.active, offered, wanted)
            if route is None:
                names = ", ".join(each.id for each in offered) or "none"
                self._answer(wanted.id, f"Error: {CLOSED} Open routes: {names}.")
            elif self.pending and route is self.pending.options:
                self.pending.call_ids.append(wanted.id)
            elif self.pending:
                self._answer(wanted.id, f"Error: {BUSY}")
            elif open_routes.spent(call.state, call.limits):
                self._answer(wanted.id, _relay(call.lines.limit_reached))
            else:
                pending = self._start(route, "model", batch, call.scope(), wanted.id)
                pending.summary, pending.note = (
                    _text_argument(wanted, "summary"),
                    _text_argument(wanted, "note"),
                )
                pending.note = pending.note if route.note else None
                if call.active.agent.handoff_tool == "single":
                    self._summarize(pending, call.scope())
        return self.pending is not None

    def by_router(self, route: Route, scores: Mapping[str, float], to_beat: float) -> None:
        scope = self._call.scope()
        if route.by_language:
            pending = self._start(route, "rule", None, scope)
        else:
            pending = self._start(route, "router", None, scope, scores=scores, to_beat=to_beat)
        self._summarize(pending, scope)

    def by_rule(self, step: Handoff, batch: ToolBatch, scope: Mapping[str, Any]) -> str | None:
        """Start the handoff of a `handoff` step, or say why not."""
        call, agenda = self._call, self._agenda
        if self.pending or agenda.end_reason:
            return BUSY if self.pending else "the call is ending."
        if open_routes.guarded(call.state, call.active, step.to):
            return CLOSED
        if open_routes.spent(call.state, call.limits):
            return _relay(call.lines.limit_reached)
        pending = self._start(step, "rule", batch, scope)
        if step.summary is None:
            self._summarize(pending, scope)
        else:
            pending.summary = templates.render(step.summary, scope)
        return None

    @property
    def interruptible(self) -> bool:
        pending = self.pending
        return bool(pending and pending.options.cancel_on_interruption and not pending.exiting)

    def interrupt(self) -> bool:
        """A barge-in. Says whether it aborted a handoff."""
        if not self.interruptible:
            return False
        self._abort("user_interruption", None, "The caller interrupted, so the handoff is off.")
        return True

    def close(self) -> None:
        if self.pending:
            self._abort("error", "The call ended.", "Error: the call ended.")

    def advance(
        self, interpreter: StepInterpreter, hooks: Hooks, *, speaking: bool, paused: bool
    ) -> bool:
        """Commit once all is ready. `paused`: a sound may yet prove to be a barge-in."""
        call, pending = self._call, self.pending
        if pending and pending.summarizer:
            pending.summarizer.advance()
        if pending is None or (transition := pending.transition) is None:
            return False
        options = pending.options
        if not call.reached(pending.started + options.delay_ms) or speaking or self._agenda.lines:
            return False
        # A running tool may yet close the guard, and a private one must not outlive its stage.
        held = call.active.privacy or (isinstance(options, Route) and options.requires)
        if interpreter.blocking or (held and interpreter.running):
            return False
        if pending.exiting:
            self._commit(pending, transition)
            hooks.enter(with_agent=bool(options.agent))
        elif paused and options.cancel_on_interruption:
            return False
        elif self._closed(options):
            self._fail(pending, "The route's guard no longer holds.")
        else:
            pending.exiting = True
            hooks.exit(with_agent=bool(options.agent))
        return True

    def _closed(self, options: HandoffOptions) -> bool:
        call = self._call
        if isinstance(options, Route):
            return not expressions.holds(options.requires, call.scope())
        return open_routes.guarded(call.state, call.active, options.to)

    def _start(
        self,
        options: HandoffOptions,
        decider: log.Decider,
        batch: ToolBatch | None,
        scope: templates.Scope,
        call_id: str | None = None,
        scores: Mapping[str, float] | None = None,
        to_beat: float | None = None,
    ) -> PendingHandoff:
        call, active = self._call, self._call.active
        info = events.HandoffInfo(
            id=call.new_id("handoff"),
            route=options.id if isinstance(options, Route) else options.agent or options.to,
            call_id=call_id or call.new_id("call"),
            source=active.position.stage,
            target=options.to,
            source_model=active.stage.model,
            target_model=None if options.agent else active.agent.stage(options.to).model,
            stage_visit=call.state.stage_visit,
        )
        self.pending = PendingHandoff(info, options, active, call.now, [call_id] if call_id else [])
        self._agenda.handoff_started(decider, batch)
        call.record(
            log.HandoffStarted(
                info.id, info.route, options.to, info.call_id, decider, scores or {}, to_beat
            )
        )
        if not options.agent:
            self._note_privacy(active.agent, options.to)
        call.emit(events.HandoffStarted(info))
        if options.announce:
            values = worded(scope, call.state, active, aloud=call.audio.speak)
            words = templates.render(options.announce, values)
            self.pending.announcement = self._agenda.say(words, aside=True)
        call.start(Prepare(info.id, active, options.to, call.audio.speak), self._on_prepared)
        return self.pending

    def _summarize(self, pending: PendingHandoff, scope: templates.Scope) -> None:
        call = self._call
        if open_routes.wants_summary(call.active, pending.options):
            pending.summarizer = Summarizer(
                call, open_routes.summary_prompt(pending.options, scope)
            )

    def _note_privacy(self, agent: Agent, stage: str) -> None:
        if label := privacy_label(agent, stage):
            self._call.record(log.TargetIsPrivate(label))

    def _on_prepared(self, answer: AgentFound | Prepared | Failed) -> None:
        pending = self.pending
        assert pending is not None
        if isinstance(answer, Failed):
            self._fail(pending, answer.error)
        elif isinstance(answer, AgentFound):
            self._note_privacy(answer.agent, answer.agent.entry)
        else:
            pending.target = answer.target
            pending.prepare_ms = round(self._call.now - pending.started)

    def _fail(self, pending: PendingHandoff, error: str) -> None:
        self._abort("error", error, _relay(self._call.lines.unavailable))
        if not pending.call_ids:
            # The model did not ask for this handoff, so it has no result to relay.
            self._agenda.say(self._call.lines.unavailable)

    def _commit(self, pending: PendingHandoff, transition: Transition) -> None:
        call, self.pending = self._call, None
        if pending.summarizer:
            pending.summarizer.close()
        for call_id in pending.call_ids:
            call.record(log.ToolReturned(call.new_id("item"), call_id, "Handed over."))
        for fact in transition.facts(call.state, pending.info.id):
            call.record_as(None, fact)
        call.active = target = transition.target
        call.emit(call.session())
        info = replace(
            pending.info, target_model=target.stage.model, stage_visit=call.state.stage_visit
        )
        call.emit(
            events.HandoffCompleted(info, pending.prepare_ms, round(call.now - pending.started))
        )
        if transition.options.agent and target.agent.recording and not call.recorded:
            message = "This agent asks for recording, but the agent that answered has it off."
            call.emit(events.Notice("recording_unavailable", message))
        speaks = transition.options.reply == "auto"
        opening = transition.first_reply(call.state, self._agenda.carried) if speaks else None
        self._agenda.handoff_completed(opening)

    def _abort(self, reason: log.AbortReason, error: str | None, output: str) -> None:
        call, pending, self.pending = self._call, self.pending, None
        assert pending is not None
        call.cancel(pending.info.id)
        self._agenda.handoff_aborted(failed=reason == "error")
        if pending.summarizer:
            pending.summarizer.close()
        self._agenda.withdraw(pending.announcement)
        for call_id in pending.call_ids:
            self._answer(call_id, output)
        call.record(log.HandoffAborted(pending.info.id, reason, error))
        call.emit(events.HandoffAborted(pending.info, reason, error))

    def _answer(self, call_id: str, output: str) -> None:
        self._call.record(log.ToolReturned(self._call.new_id("item"), call_id, output, "error"))


def _text_argument(wanted: ToolCall, key: str) -> str | None:
    value = (open_routes.arguments_of(wanted) or {}).get(key)
    return value.strip() if isinstance(value, str) else None


def _relay(sentence: str) -> str:
    return f"The handoff failed, and you still have the call. Tell the caller: {sentence}"
