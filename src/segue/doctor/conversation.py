"""Tries a language model in short typed calls, which run on the real engine."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

from segue.agent.model import Agent
from segue.call import events, inputs
from segue.call.runner.client import Client
from segue.call.runner.runner import Runner
from segue.call.runner.start import start_call
from segue.call.services import AgentVersion
from segue.doctor.advice import advice_for, failure, setting
from segue.doctor.findings import Finding, Subject
from segue.errors import SegueError
from segue.providers.local.sources import STARTERS
from segue.server.calls.shared_services import SharedServices

MAX_TOOL_ROUNDS = 3

_TOOL = {
    "description": "Look an order up by its number.",
    "parameters": {
        "type": "object",
        "properties": {"number": {"type": "string"}},
        "required": ["number"],
    },
}
_STAGES = {
    "orders": {
        "instructions": "Always use find_order for an order. Hand any question about a bill over.",
        "tools": ["find_order"],
        "routes": [{"to": "billing", "when": "The caller asks about a bill.", "decide": "model"}],
    },
    "billing": {"instructions": "You answer questions about bills. Ask which bill they mean."},
}
_GREETING = {"prompt": "Greet the caller in a few words."}
_STAGE_KEYS = ("temperature", "max_output_tokens", "reasoning_effort")


class _Caller(Client):
    """Holds the events since its last input."""

    runs_tools = True
    runner: Runner

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._events: list[tuple[events.Event, float]] = []
        self._its_turn = asyncio.Event()

    def on_event(self, event: events.Event) -> None:
        self._events.append((event, time.monotonic() - self._since))
        # The call is not idle while it waits for a tool's result.
        asked = isinstance(event, events.ResponseEnded) and self.tool_calls
        if asked or isinstance(event, events.Idle | events.Ended):
            self._its_turn.set()

    async def send(self, happened: inputs.Input) -> None:
        self._since, self._events = time.monotonic(), []
        self.runner.send(happened)
        self.runner.send(inputs.CreateResponse())
        self._its_turn.clear()
        await self.listen()

    async def answer_tools(self, result: str) -> None:
        """A model may make several calls, or call again before it answers."""
        for _ in range(MAX_TOOL_ROUNDS):
            if calls := self.tool_calls:
                for call_id in calls[:-1]:
                    self.runner.send(inputs.AddToolResult(call_id, result))
                await self.send(inputs.AddToolResult(calls[-1], result))

    async def listen(self) -> None:
        await self._its_turn.wait()
        for event, _ in self._events:
            if isinstance(event, events.ResponseEnded | events.HandoffAborted) and event.error:
                raise SegueError(event.error)

    @property
    def tool_calls(self) -> list[str]:
        return [e.use.call_id for e, _ in self._events if isinstance(e, events.ClientCalled)]

    def wait_for(self, *kinds: type[events.Event]) -> float | None:
        """How long it took for an event of each kind to come, in this order."""
        rest, seconds = iter(self._events), None
        for kind in kinds:
            if (seconds := next((at for e, at in rest if isinstance(e, kind)), None)) is None:
                break
        return seconds


class _NoAgents:
    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        raise SegueError("There is no other agent.")


class ConversationCheck:
    """Greets in one call. In another, it calls a tool, reads the result and hands off."""

    def __init__(self, shared: SharedServices, subject: Subject) -> None:
        self._shared, self._subject, self._target = shared, subject, subject.target
        self._picks_routes = self._target.service.picks_routes is not False

    async def run(self) -> None:
        findings = self._subject.findings
        if self._target.local and self._target.name in STARTERS:
            why = "The starter model is not trusted with tools, and the router decides handoffs."
            findings += [await self._reply(), Finding("tool call", "skipped", why)]
            return
        if self._target.local:  # The two calls would only slow each other.
            reply, rest = await self._reply(), await self._tool_and_handoff()
        else:
            reply, rest = await asyncio.gather(self._reply(), self._tool_and_handoff())
        if reply.status == "failed" and rest[0].detail == reply.detail:
            rest = []  # One cause, said once.
        findings += [reply, *rest]

    async def _reply(self) -> Finding:
        try:
            async with self._call({"greeting": _GREETING}) as caller:
                await caller.listen()
                return self._spoke("reply", caller.wait_for(events.TextSent))
        except SegueError as error:
            return failure(self._target, "reply", error)

    async def _tool_and_handoff(self) -> list[Finding]:
        found: list[Finding] = []
        step = "tool call"
        try:
            async with self._call({"tools": {"find_order": _TOOL}, "stages": _STAGES}) as caller:
                await caller.send(inputs.AddMessage("user", "Where is my order, number 4711?"))
                if not caller.tool_calls:
                    return [
                        self._no_call(step, "It did not call the tool that it was told to use.")
                    ]
                found.append(Finding(step, "ok", seconds=caller.wait_for(events.ClientCalled)))
                step = "tool result"
                await caller.answer_tools(json.dumps({"status": "shipped", "arrives": "Friday"}))
                found.append(self._spoke(step, caller.wait_for(events.TextSent)))
                step = "handoff"
                if found[-1].status == "ok":
                    found.append(await self._handoff(caller))
        except SegueError as error:
            finding = failure(self._target, step, error)
            if finding.advice == advice_for(self._target, "tools"):
                finding = self._no_call(step, finding.detail)
            found.append(finding)
        return found

    async def _handoff(self, caller: _Caller) -> Finding:
        if not self._picks_routes:
            return Finding("handoff", "skipped", "picks_routes is false, so the router decides.")
        await caller.send(inputs.AddMessage("user", "Thanks. Now I have a question about my bill."))
        if caller.wait_for(events.HandoffCompleted) is None:
            advice = (
                f"Put a more capable model in {setting(self._target, 'model')}, or leave handoffs "
                f"to the router by setting {setting(self._target, 'picks_routes')} to false."
            )
            return Finding("handoff", "failed", "It did not take a route that applied.", advice)
        return self._spoke("handoff", caller.wait_for(events.HandoffCompleted, events.TextSent))

    def _no_call(self, step: str, detail: str) -> Finding:
        if self._picks_routes:
            return Finding(step, "failed", detail, advice_for(self._target, "tools"))
        return Finding(step, "warning", detail, "It suits only stages that have no tools.")

    def _spoke(self, step: str, seconds: float | None) -> Finding:
        if seconds is not None:
            return Finding(step, "ok", seconds=seconds)
        return failure(self._target, step, "Its reply had no words.")

    @asynccontextmanager
    async def _call(self, document: dict[str, object]) -> AsyncIterator[_Caller]:
        own = {key: getattr(self._subject.stage, key) for key in _STAGE_KEYS}
        agent = Agent.model_validate(
            {
                "name": "doctor",
                "pipeline": "realtime" if self._target.role == "realtime" else "cascade",
                "audio": {"speak": False},
                "instructions": "You answer a shop's phone. Reply in one short sentence.",
                **own,
                **document,
            }
        )
        providers = self._shared.catalog.for_target(self._target, self._subject.warn)
        services = self._shared.services(providers, _NoAgents())
        services = replace(services, predict=False, early_start=False)
        caller = _Caller()
        caller.runner = await start_call("doctor", AgentVersion(agent, 1), services, caller, {})
        async with aclosing(caller.runner):
            yield caller
