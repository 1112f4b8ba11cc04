"""One run of a stored tool with no caller, reported in the shape of Talqing's API."""

import asyncio
import time
from typing import Any

from pydantic import Field

from segue.agent import rules
from segue.agent.json_schema import value_fault
from segue.agent.model import Agent
from segue.agent.problems import errors_in
from segue.agent.schema import Schema
from segue.call import log
from segue.call.engine.steps.trial import StepResult, run_trial
from segue.call.runner.start import system_vars
from segue.call.services import Toolbox
from segue.registry.definition import Invalid
from segue.store.columns import new_id

Report = dict[str, Any]


class TrialRequest(Schema):
    arguments: dict[str, Any] = Field(default_factory=dict)
    userdata: dict[str, Any] = Field(default_factory=dict)
    vars: dict[str, Any] = Field(default_factory=dict)
    timezone: str | None = None
    secrets: dict[str, str] | None = None


async def try_tool(agent: Agent, request: TrialRequest, toolbox: Toolbox) -> Report:
    """`agent` has one tool, a step list."""
    if request.secrets:
        raise Invalid("secrets: a run cannot bring its own; use the server's settings.")
    began, [tool] = time.monotonic(), agent.tools.values()
    agent = agent.model_copy(update={"timezone": request.timezone})
    if problems := errors_in(await asyncio.to_thread(rules.check, agent)):
        raise Invalid("The tool cannot run", problems)
    if fault := await asyncio.to_thread(value_fault, tool.parameters, request.arguments):
        raise Invalid(f"arguments: {fault}")
    position = log.Position("", 0, agent.entry)
    started = log.CallStarted(position, request.vars, request.userdata, system_vars(agent))
    trial = await run_trial(new_id(), agent, started, request.arguments, toolbox, time.monotonic)
    return {
        "ok": trial.error is None,
        "error": trial.error,
        "error_type": trial.error and "operation_failed",
        "llm_response": trial.output if trial.error or not tool.silent else None,
        "responses": [{"response": value} for value in trial.responses],
        "steps": list(map(_step, trial.steps)),
        "tooldata": trial.tooldata,
        "userdata": trial.userdata,
        "handed_off": trial.handed_off,
        "ended_call": trial.ended_call,
        "duration_ms": round((time.monotonic() - began) * 1000),
    }


def _step(step: StepResult) -> Report:
    written = ((*name.split(".", 1), value) for name, value in step.written.items())
    return {
        "path": ".".join(map(str, step.place)),
        "kind": step.kind,
        "status": "error" if step.error else "ok",
        "error": step.error,
        "detail": step.detail,
        "published": [dict(zip(("store", "key", "value"), each, strict=True)) for each in written],
        "duration_ms": round(step.seconds * 1000),
    }
