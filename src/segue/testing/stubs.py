"""Stand-ins for a scenario's tools, its date, its store, and the agents around it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from segue.agent import templates
from segue.agent.handoff_options import AGENT_PREFIX
from segue.agent.model import Agent
from segue.agent.steps import Hooks, Http, Python
from segue.agent.tools import Source, Tool
from segue.call import inputs
from segue.call.log import Entry, FieldAsked, HandoffCompleted, TransferBegan
from segue.call.log.state import ToolUse
from segue.call.ports import FieldQuery, FieldReader, FieldReading, ToolCall
from segue.call.prompt.open_routes import arguments_of
from segue.call.services import AgentVersion, Invocation, Outcome, Toolbox
from segue.errors import SegueError
from segue.scenarios.expectations import fits
from segue.scenarios.moments import is_finished_reply
from segue.scenarios.schema import Request, Script

_SENT = {"method", "url", "query", "body"}


class Stubs:
    """A toolbox that runs nothing for real unless the scenario allows it."""

    def __init__(
        self, script: Script, real: Toolbox, on_line: Callable[[TransferBegan | str], None]
    ) -> None:
        """`on_line` is told of each number that is rung, and of the keys that are pressed."""
        self.missing: list[str] = []
        self.stage = ""
        self.on_hook_request: Callable[[], None] = lambda: None
        self.client_calls: list[ToolUse] = []
        """The calls to client tools that the response in progress has made."""
        self._script, self._real, self._on_line = script, real, on_line
        self._uses: Counter[tuple[str, int]] = Counter()

    async def expand(self, tools: Mapping[str, Tool]) -> dict[str, Tool]:
        return await self._real.expand(tools)

    async def search(self, sources: Sequence[Source], text: str) -> tuple[str, ...]:
        return await self._real.search(sources, text)

    async def run(self, invocation: Invocation) -> Outcome:
        action, name = invocation.action, invocation.name
        if name in Hooks.model_fields:
            self.on_hook_request()
        if isinstance(action, Python) and action.name in self._script.stubs:
            name = action.name
        if self._script.live_tools and name not in self._script.stubs:
            return await self._real.run(invocation)
        made: dict[str, Any] = {"args": invocation.arguments}
        if isinstance(action, Http):
            made |= templates.fill(action.model_dump(include=_SENT), invocation.scope)
        return self.answer(name, made)

    async def transfer(self, transfer: TransferBegan) -> None:
        self._on_line(transfer)
        if "transfer" in self._script.stubs:
            self.answer("transfer", {"args": {"to": transfer.to}})

    async def press_keys(self, keys: str) -> None:
        self._on_line(keys)

    def client_results(self) -> list[inputs.Input]:
        """As a real client does, it sends all of a response's results and asks for one reply."""
        uses, self.client_calls = self.client_calls, []
        results = [inputs.AddToolResult(use.call_id, self._client_result(use)) for use in uses]
        return [*results, inputs.CreateResponse()] if uses else []

    def _client_result(self, use: ToolUse) -> str:
        try:
            return templates.as_text(self.answer(use.name, {"args": arguments_in(use)}).value)
        except SegueError as error:
            return f"Error: {error}"

    def answer(self, name: str, made: Mapping[str, Any]) -> Outcome:
        """The first unused stub that fits the request, or else the last one that does."""
        if not (stubs := self._script.stubs.get(name)):
            advice = "add one under stubs or, if the server runs it, set live_tools: true"
            self.missing.append(f"'{name}' was called, and has no stub; {advice}")
            raise SegueError("it is not available.")
        made = {**made, "stage": self.stage}
        if not (fitting := [n for n, stub in enumerate(stubs) if _answers(stub.request, made)]):
            self.missing.append(f"no stub of '{name}' fits {templates.as_text(made)}")
            raise SegueError("it is not available.")
        index = next((n for n in fitting if not self._uses[name, n]), fitting[-1])
        self._uses[name, index] += 1
        stub = stubs[index]
        if stub.error:
            raise SegueError(stub.error)
        return Outcome(stub.returns, stub.userdata)


def arguments_in(use: ToolUse) -> Mapping[str, Any]:
    return arguments_of(ToolCall("", use.name, use.arguments)) or {}


def _answers(wanted: Request, made: Mapping[str, Any]) -> bool:
    rest = wanted.model_dump(exclude={"url"})
    given = {key: value for key, value in rest.items() if value}
    return (wanted.url or "") in str(made.get("url", "")) and fits(given, made)


class ReaderOnDay:
    """Reads "tomorrow" from the scenario's date, where a real call's reader asks the clock."""

    def __init__(self, real: FieldReader, today: str, on_read: Callable[[], None]) -> None:
        self._real, self._today, self._on_read = real, today, on_read

    async def read(self, query: FieldQuery) -> FieldReading:
        reading = await self._real.read(replace(query, today=self._today))
        self._on_read()
        return reading


class KeptLog:
    """A journal in memory."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.question: str | None = None
        self.replies = 0
        """How many of a model's replies have been finished since it was last reset."""

    def append(self, entry: Entry) -> None:
        self.entries.append(entry)
        if isinstance(entry.fact, FieldAsked):
            self.question = entry.fact.field
        elif isinstance(entry.fact, HandoffCompleted):
            self.question = None
        self.replies += is_finished_reply(entry.fact)

    async def flush(self) -> None:
        """There is nothing to wait for."""

    def take_question(self) -> str | None:
        """The field that the active stage has asked for since the last time, if any."""
        question, self.question = self.question, None
        return question


class Files:
    """A directory of the agents that a scenario names, whether as stored ones or as a team."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self._agents = {agent.name: agent for agent in agents}

    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        name = to.partition(":")[2]
        if name not in self._agents:
            advice = "Add its file under agent, or with another --agent."
            raise SegueError(f"None of the scenario's agent files defines '{name}'. {advice}")
        return AgentVersion(self._agents[name], 1, AGENT_PREFIX + name)
