"""Starts a stage's hooks at their moments."""

from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any

from segue.agent.steps import Steps
from segue.call import events, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import Call
from segue.call.engine.steps.interpreter import Run, Runs
from segue.call.log.state import Turn
from segue.call.stage import Placement

TIMEOUT_MS = 120_000


class Hooks:
    def __init__(self, call: Call, agenda: Agenda, runs: Runs) -> None:
        self._call, self._agenda, self._runs = call, agenda, runs
        self._failed_on_turn = -1
        self._stage_left = self._agent_left = 0
        """The generation in which each `on_exit` last ran."""

    def enter(self, *, with_agent: bool) -> None:
        here = self._call.here
        first, own = here.agent.hooks.on_enter if with_agent else (), here.stage.hooks.on_enter
        if first and here.privacy:
            self.start("on_enter", first, here=here.for_agent, then=own)
        else:
            self.start("on_enter", first, own)

    def exit(self, *, with_agent: bool) -> None:
        """Each runs once, even if the call ends while a handoff is leaving."""
        here, generation = self._call.here, self._call.state.generation
        # Apart, so that one that fails does not stop the other's tidying.
        if self._stage_left != generation:
            self._stage_left = generation
            self.start("on_exit", here.stage.hooks.on_exit)
        if with_agent and self._agent_left != generation:
            self._agent_left = generation
            self.start("on_exit", here.agent.hooks.on_exit, here=here.for_agent)

    def before_reply(self) -> bool:
        """Run the turn hook on what the caller has newly said. Says whether it started."""
        call, agenda = self._call, self._agenda
        turns = [call.state.history.get(item_id) for item_id in agenda.unhooked]
        agenda.unhooked.clear()
        words = " ".join(
            turn.text
            for turn in turns
            if isinstance(turn, Turn) and turn.text and turn.private in (None, call.here.privacy)
        )
        lists = call.here.turn_hooks
        if words:
            self.start("on_user_turn_completed", *lists, args={"user_message": words})
        return bool(words) and bool(lists)

    def advance(self) -> bool:
        """Apologize for a failure, and run `on_failure` if it is due."""
        agenda, here = self._agenda, self._call.here
        if not agenda.failed:
            return False
        agenda.failed, agenda.failures = False, agenda.failures + 1
        hook = here.stage.hooks.on_failure or here.agent.hooks.on_failure
        # Once a turn at most, since the hook's own lines can fail too.
        if hook and agenda.failures >= hook.after and self._failed_on_turn != agenda.turns:
            self._failed_on_turn = agenda.turns
            agenda.say(hook.say or here.agent.apology, aside=True)
            self.start(
                "on_failure",
                hook.steps,
                here=here if here.stage.hooks.on_failure else here.for_agent,
            )
        elif not (agenda.lines or agenda.ending or self._runs.blocking):
            agenda.say(here.agent.apology, aside=True)
        return True

    def start(
        self,
        name: str,
        *lists: Steps,
        args: Mapping[str, Any] | None = None,
        here: Placement | None = None,
        then: Steps = (),
    ) -> None:
        """`then` follows as the stage's own run, where the lists would have gone on."""
        call = self._call
        if steps := [step for each in lists for step in each]:
            deadline, ran = call.now + TIMEOUT_MS, partial(self._ran, then)
            run = Run(
                call.new_id("hook"),
                here or call.here,
                deque(steps),
                deadline,
                ran,
                args or {},
                name,
            )
            self._runs.active.append(run)

    def _ran(self, then: Steps, run: Run) -> None:
        debt = self._agenda.debt
        self._call.record_as(run.here.privacy, log.HookRan(run.hook or "", run.error))
        if run.error:
            self._call.emit(events.Notice("hook_failed", f"{run.hook}: {run.error}"))
        if run.answered and run.hook != "on_exit" and debt and not debt.greeting:
            self._agenda.debt = None
        if not (run.error or self._call.state.handoff or self._agenda.ending):
            self.start(run.hook or "", then)
