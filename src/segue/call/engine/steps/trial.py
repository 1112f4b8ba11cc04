"""Runs one tool's step list with no caller, and reports what each step did."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from segue.agent import templates
from segue.agent.model import Agent
from segue.agent.problems import Place
from segue.agent.steps import Handoff, Step, walk
from segue.call import effects, inputs, log
from segue.call.engine.agenda import Agenda, ToolBatch
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.interpreter import StepInterpreter, StepRun
from segue.call.ports import Traits
from segue.call.services import Toolbox
from segue.call.stage import ActiveStage
from segue.errors import SegueError


@dataclass
class StepResult:
    place: Place
    kind: str
    error: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)
    written: dict[str, Any] = field(default_factory=dict)
    """The value of each `userdata.` or `tooldata.` name that it set."""
    seconds: float = 0.0


@dataclass(frozen=True)
class TrialResult:
    steps: list[StepResult]
    error: str | None
    output: str
    """What the model would be told."""
    responses: list[Any]
    tooldata: dict[str, Any]
    userdata: dict[str, Any]
    handed_off: bool
    ended_call: bool


async def run_trial(
    call_id: str,
    agent: Agent,
    started: log.CallStarted,
    arguments: Mapping[str, Any],
    toolbox: Toolbox,
    clock: Callable[[], float],
) -> TrialResult:
    """`agent` has one tool. `toolbox` really runs its actions; the rest is only reported."""
    [(name, tool)] = agent.tools.items()
    trial = _Trial(EngineContext(call_id, ActiveStage(started.position, agent, Traits())))
    call, steps = trial.call, tool.steps or ()
    call.record(started)
    run = StepRun("trial", call.active, deque(steps), 1, lambda _: None, arguments, tool=name)
    trial.interpreter.running.append(run)
    places = {id(step): place for place, step in walk(steps)}
    results = []
    while run.todo and isinstance(step := run.todo[0], Step):
        began, result = clock(), StepResult(places[id(step)], step.kinds[0])
        await trial.run_step(run, step, result, toolbox)
        result.seconds = clock() - began
        results.append(result)
    return TrialResult(
        results,
        run.error,
        run.output,
        run.shown,
        run.tooldata,
        dict(call.state.userdata),
        handed_off=bool(trial.handoff),
        ended_call=trial.agenda.end_reason is not None,
    )


class _Trial:
    """The interpreter with just enough of an engine around it. Its clock stands still."""

    def __init__(self, call: EngineContext) -> None:
        self.call, self.agenda = call, Agenda()
        self.interpreter = StepInterpreter(call, self.agenda, self._note_handoff)
        self.handoff: dict[str, Any] = {}

    async def run_step(self, run: StepRun, step: Step, result: StepResult, tools: Toolbox) -> None:
        call, detail = self.call, result.detail
        call.effects.clear()
        self.interpreter.advance(speaking=False)
        if self.agenda.lines:
            detail["text"] = self.agenda.next_line().text
        for effect in call.effects:  # One job's answer may add another.
            if isinstance(effect, effects.Invoke):
                try:
                    outcome = await tools.run(effect.invocation)
                except SegueError as failure:
                    result.error = str(failure)
                    call.deliver(inputs.Failed(effect.id, result.error))
                else:
                    detail["response"] = outcome.value
                    call.deliver(inputs.JobDone(effect.id, outcome))
            elif isinstance(effect, effects.CheckNumbers):
                call.deliver(inputs.JobDone(effect.id))
            elif isinstance(effect, effects.PressKeys):
                detail["digits"] = effect.keys
                call.deliver(inputs.JobDone(effect.id))
            elif isinstance(effect, effects.Dial):
                detail["destination"] = effect.transfer.to
                call.deliver(inputs.JobDone(effect.id))
            elif isinstance(effect, log.Entry) and isinstance(effect.fact, log.TurnAdded):
                detail["text"] = effect.fact.text
        if step.check and (step.then or step.otherwise):
            following = run.todo[0] if run.todo else None
            took_then = following is step.then[0] if step.then else not run.todo
            detail["branch"] = "then" if took_then else "else"
        if step.handoff:
            result.detail = self.handoff
        result.error = result.error or run.error
        names = () if result.error else step.http.save if step.http else step.set_variable or ()
        stores = {"tooldata": run.tooldata, "userdata": call.state.userdata}
        result.written = {name: templates.lookup(stores, name) for name in names}

    def _note_handoff(self, handoff: Handoff, batch: ToolBatch, scope: Mapping[str, Any]) -> None:
        worded = {"message": handoff.announce, "summary": handoff.summary}
        self.handoff = {"to": handoff.agent, "context": handoff.context} | {
            key: templates.render(text, scope) for key, text in worded.items() if text
        }
