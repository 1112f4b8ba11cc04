"""Starts the agent's and the stage's hooks when they are due."""

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from segue.agent.lines import in_language
from segue.agent.steps import Steps
from segue.call import events, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.interpreter import StepInterpreter, StepRun
from segue.call.log import transfers
from segue.call.log.state import Turn
from segue.call.stage import ActiveStage

TIMEOUT_MS = 120_000


def report_not_put_through(call: EngineContext, agenda: Agenda, hook: str | None) -> None:
    """A tool's failure is left to the model, which has its result."""
    if hook:
        agenda.say(call.lines.not_put_through)
    if hook != "on_failure":  # There, the model may be what has failed.
        agenda.request_reply(news=bool(hook))


class Hooks:
    """Holds which hooks have run for this stage visit and this turn, so that none runs twice."""

    def __init__(self, call: EngineContext, agenda: Agenda, interpreter: StepInterpreter) -> None:
        self._call, self._agenda, self._interpreter = call, agenda, interpreter
        self._failed_on_turn = -1
        self._stage_left = self._agent_left = 0
        """The stage visit in which each `on_exit` last ran."""

    def enter(self, *, with_agent: bool) -> None:
        active = self._call.active
        first, own = active.agent.hooks.on_enter if with_agent else (), active.stage.hooks.on_enter
        if first and active.privacy:
            self.start("on_enter", first, active=active.for_agent, then=own)
        else:
            self.start("on_enter", first, own)

    def exit(self, *, with_agent: bool) -> None:
        """Each runs once, even if the call ends while a handoff is leaving."""
        active, stage_visit = self._call.active, self._call.state.stage_visit
        # They are separate runs, so that a failure in one does not stop the other. A resumed call
        # may run one again, and its id gives that the same idempotency keys.
        if self._stage_left != stage_visit:
            self._stage_left = stage_visit
            self.start("on_exit", active.stage.hooks.on_exit, id=f"stage_exit{stage_visit}")
        if with_agent and self._agent_left != stage_visit:
            self._agent_left = stage_visit
            id = f"agent_exit{self._call.state.agent_visit}"
            self.start("on_exit", active.agent.hooks.on_exit, active=active.for_agent, id=id)

    def before_reply(self) -> bool:
        """Run the turn hook on what the caller has newly said. Says whether it started."""
        call, agenda = self._call, self._agenda
        turns = [call.state.history.get(item_id) for item_id in agenda.take_for_turn_hook()]
        words = " ".join(
            turn.text
            for turn in turns
            if isinstance(turn, Turn) and turn.text and call.active.can_see(turn.private)
        )
        lists = call.active.turn_hooks
        if words:
            self.start("on_user_turn_completed", *lists, args={"user_message": words})
        return bool(words) and bool(lists)

    def advance(self) -> bool:
        """Apologize for a failure, and run `on_failure` if it is due."""
        agenda, active = self._agenda, self._call.active
        if not agenda.take_failure():
            return False
        hook = active.stage.hooks.on_failure or active.agent.hooks.on_failure
        language = self._call.language
        apology = active.agent.apology_in(language)
        # Once a turn at most, since the hook's own lines can fail too.
        if hook and agenda.failures >= hook.after and self._failed_on_turn != agenda.turns:
            self._failed_on_turn = agenda.turns
            agenda.apologize(in_language(hook.say, language) if hook.say else apology)
            self.start(
                "on_failure",
                hook.steps,
                active=active if active.stage.hooks.on_failure else active.for_agent,
            )
        elif not (agenda.lines or agenda.end_reason or self._interpreter.blocking):
            agenda.apologize(apology)
        return True

    def start(
        self,
        name: str,
        *lists: Steps,
        args: Mapping[str, Any] | None = None,
        active: ActiveStage | None = None,
        then: Steps = (),
        finished: Callable[[StepRun], None] = lambda _: None,
        id: str | None = None,
    ) -> None:
        """`then` is started afterwards as the stage's own run, unless this one fails or leaves."""
        call = self._call
        if steps := [step for each in lists for step in each]:
            deadline, ran = call.now + TIMEOUT_MS, partial(self._ran, then, finished)
            run = StepRun(
                id or call.new_id("hook"),
                active or call.active,
                deque(steps),
                deadline,
                ran,
                args or {},
                name,
            )
            self._interpreter.running.append(run)

    def _ran(self, then: Steps, finished: Callable[[StepRun], None], run: StepRun) -> None:
        self._call.record_as(run.active.privacy, log.HookRan(run.hook or "", run.error))
        if run.error:
            self._call.emit(events.Notice("hook_failed", f"{run.hook}: {run.error}"))
        if run.not_put_through and not self._agenda.end_reason:
            call = self._call
            call.record_as(None, transfers.note(call.new_id("item"), run.not_put_through))
            report_not_put_through(call, self._agenda, run.hook)
        if run.answered and run.hook != "on_exit":
            self._agenda.hook_answered()
        finished(run)
        if not (run.error or self._call.state.handoff or self._agenda.end_reason):
            self.start(run.hook or "", then)
