"""One run of a tool with no caller, on the engine's own step runner."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from segue.agent import rules, templates
from segue.agent.json_schema import value_fault
from segue.agent.model import Agent
from segue.agent.problems import Place, errors_in
from segue.agent.schema import Schema
from segue.agent.steps import Handoff, Step, walk
from segue.call import effects, inputs, log
from segue.call.engine.agenda import Agenda, ToolBatch
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.interpreter import StepInterpreter, StepRun
from segue.call.engine.tools.server import ServerTools
from segue.call.ports import Traits
from segue.call.prompt.variables import system_vars
from segue.call.services import Toolbox
from segue.call.stage import ActiveStage
from segue.errors import SegueError
from segue.registry.definition import Invalid
from segue.store.columns import new_id

Report = dict[str, Any]

_CALL = "trial"


class TrialRequest(Schema):
    arguments: dict[str, Any] = Field(default_factory=dict)
    userdata: dict[str, Any] = Field(default_factory=dict)
    vars: dict[str, Any] = Field(default_factory=dict)
    timezone: str | None = None
    secrets: dict[str, str] | None = None


class Trial:
    def __init__(self, agent: Agent, request: TrialRequest) -> None:
        """`agent` has one tool, a step list."""
        if request.secrets:
            raise Invalid("secrets: a run cannot bring its own; use the server's settings.")
        self._agent = agent.model_copy(update={"timezone": request.timezone})
        [(self._name, self._tool)] = agent.tools.items()
        self._request = request
        self._call = EngineContext(
            new_id(), ActiveStage(log.Position("", 0, agent.entry), agent, Traits())
        )
        self._agenda = Agenda()
        self._interpreter = StepInterpreter(self._call, self._agenda, self._start_handoff)
        self._handoff: Report = {}

    async def run(self, toolbox: Toolbox) -> Report:
        began, call, given, tool = time.monotonic(), self._call, self._request, self._tool
        await asyncio.to_thread(self._check)
        clock = system_vars(self._agent)
        call.record(log.CallStarted(call.active.position, given.vars, given.userdata, clock))
        call.record(log.ToolCalled(_CALL, _CALL, self._name, "", "server", ""))
        ServerTools(call, self._agenda, self._interpreter).start(
            _CALL, tool, given.arguments, ToolBatch()
        )
        [run] = self._interpreter.running
        places = {id(step): place for place, step in walk(tool.steps or ())}
        steps: list[Report] = []
        while run.todo and isinstance(step := run.todo[0], Step):
            steps.append({"path": _path(places[id(step)]), **await self._step(run, step, toolbox)})
        self._interpreter.advance(speaking=False)
        result = call.state.tool_use(_CALL).result
        return {
            "ok": run.error is None,
            "error": run.error,
            "error_type": run.error and "operation_failed",
            "llm_response": result.output if result and (run.error or not tool.silent) else None,
            "responses": [{"response": value} for value in run.shown],
            "steps": steps,
            "tooldata": run.tooldata,
            "userdata": dict(call.state.userdata),
            "handed_off": bool(self._handoff),
            "ended_call": self._agenda.end_reason is not None,
            "duration_ms": _ms_since(began),
        }

    def _check(self) -> None:
        if problems := errors_in(rules.check(self._agent)):
            raise Invalid("The tool cannot run", problems)
        if fault := value_fault(self._tool.parameters, self._request.arguments):
            raise Invalid(f"arguments: {fault}")

    async def _step(self, run: StepRun, step: Step, toolbox: Toolbox) -> Report:
        began, call = time.monotonic(), self._call
        call.effects.clear()
        self._interpreter.advance(speaking=False)
        detail: Report = {"text": self._agenda.next_line().text} if self._agenda.lines else {}
        error = None
        for effect in list(call.effects):
            if isinstance(effect, effects.Invoke):
                try:
                    outcome = await toolbox.run(effect.invocation)
                except SegueError as failure:
                    error = str(failure)
                    call.answer(effect.id, inputs.Failed(effect.id, error), last=True)
                else:
                    detail["response"] = outcome.value
                    call.answer(effect.id, inputs.JobDone(effect.id, outcome), last=True)
            elif isinstance(effect, effects.Dial):
                detail["destination"] = effect.transfer.to
                call.answer(effect.id, inputs.JobDone(effect.id), last=True)
            elif isinstance(effect, log.Entry) and isinstance(effect.fact, log.TurnAdded):
                detail["text"] = effect.fact.text
        if step.check and (step.then or step.otherwise):
            following = run.todo[0] if run.todo else None
            took_then = following is step.then[0] if step.then else not run.todo
            detail["branch"] = "then" if took_then else "else"
        error = error or run.error
        written = () if error else step.http.save if step.http else step.set_variable or ()
        stores = {"tooldata": run.tooldata, "userdata": call.state.userdata}
        return {
            "kind": step.kinds[0],
            "status": "error" if error else "ok",
            "error": error,
            "detail": self._handoff if step.handoff else detail,
            "published": [_published(name, stores) for name in written],
            "duration_ms": _ms_since(began),
        }

    def _start_handoff(self, handoff: Handoff, reply: ToolBatch, scope: Mapping[str, Any]) -> None:
        worded = {"message": handoff.announce, "summary": handoff.summary}
        self._handoff = {"to": handoff.agent, "context": handoff.context} | {
            key: templates.render(text, scope) for key, text in worded.items() if text
        }


def _published(name: str, stores: Mapping[str, Any]) -> Report:
    store, _, key = name.partition(".")
    return {"store": store, "key": key, "value": templates.lookup(stores, name)}


def _path(place: Place) -> str:
    return ".".join(map(str, place))


def _ms_since(began: float) -> int:
    return round((time.monotonic() - began) * 1000)
