"""Server-run tools: each is a step list, which no barge-in stops."""

from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any

from segue.agent.steps import Mcp, Step
from segue.agent.tools import Tool
from segue.call import events, log
from segue.call.engine.agenda import Agenda, ToolBatch
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.interpreter import StepInterpreter, StepRun
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import Turn

MAX_RUNNING = 32
GOODBYE = "The call is about to end. Say a short goodbye."


class ServerTools:
    """Starts a tool's step list, and logs its result. The interpreter holds the runs."""

    def __init__(self, call: EngineContext, agenda: Agenda, interpreter: StepInterpreter) -> None:
        self._call, self._agenda, self._interpreter = call, agenda, interpreter

    @property
    def full(self) -> bool:
        return len(self._interpreter.running) >= MAX_RUNNING

    def start(
        self, call_id: str, tool: Tool, arguments: Mapping[str, Any], batch: ToolBatch
    ) -> None:
        call, use = self._call, self._call.state.tool_use(call_id)
        todo: deque[Step | Mcp] = deque(tool.steps or ())
        if tool.steps is None:
            todo.append(tool.mcp or Step(http=tool.http, python=tool.python))
        finished = partial(self._finished, call_id, tool)
        deadline = call.now + tool.timeout_s * 1000
        self._interpreter.running.append(
            StepRun(
                use.id, call.active, todo, deadline, finished, arguments, tool=use.name, batch=batch
            )
        )
        call.emit(events.ServerToolStarted(use))

    def _finished(self, call_id: str, tool: Tool, run: StepRun) -> None:
        call, agenda = self._call, self._agenda
        call.record(log.ToolReturned(call.new_id("item"), call_id, run.output, run.status))
        call.emit(events.ServerToolFinished(call.state.tool_use(call_id)))
        if (
            agenda.end_reason == EndReason.ENDED
            and run.answered
            and not (agenda.lines or self._has_spoken())
        ):
            agenda.say(GOODBYE, generated=True)
        elif run.error or not (run.answered or tool.silent):
            agenda.tool_returned(call_id, run.batch, ok=run.status == "ok")

    def _has_spoken(self) -> bool:
        turns = (
            item for item in reversed(self._call.state.history.values()) if isinstance(item, Turn)
        )
        last = next((turn for turn in turns if not turn.aside and turn.role != "system"), None)
        return last is not None and last.role == "assistant"
