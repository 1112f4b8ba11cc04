"""Stand-ins for a scenario's tools, its date, and the agents around it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from segue.agent.model import Agent
from segue.agent.steps import Python
from segue.agent.tools import Source, Tool
from segue.call.log import TransferBegan
from segue.call.ports import FieldQuery, FieldReader, FieldReading
from segue.call.services import AgentVersion, Invocation, Outcome, Toolbox
from segue.errors import SegueError
from segue.scenarios.schema import Script


class Stubs:
    """A toolbox that runs nothing for real unless the scenario allows it."""

    def __init__(self, script: Script, real: Toolbox) -> None:
        self.missing: list[str] = []
        self.on_line: Callable[[TransferBegan | str], None] = lambda _: None
        """Is told of each number that is rung, and of the keys that are pressed."""
        self._script, self._real = script, real
        self._uses: Counter[str] = Counter()

    async def expand(self, tools: Mapping[str, Tool]) -> dict[str, Tool]:
        return await self._real.expand(tools)

    async def search(self, sources: Sequence[Source], text: str) -> tuple[str, ...]:
        return await self._real.search(sources, text)

    async def run(self, invocation: Invocation) -> Outcome:
        action, name = invocation.action, invocation.name
        if isinstance(action, Python) and action.name in self._script.stubs:
            name = action.name
        if self._script.live_tools and name not in self._script.stubs:
            return await self._real.run(invocation)
        return self.answer(name)

    async def transfer(self, transfer: TransferBegan) -> None:
        self.on_line(transfer)
        if "transfer" in self._script.stubs:
            self.answer("transfer")

    async def press_keys(self, keys: str) -> None:
        self.on_line(keys)

    def answer(self, name: str) -> Outcome:
        """The name's next stub. The last one is used again and again."""
        if not (stubs := self._script.stubs.get(name)):
            advice = "add one under stubs or, if the server runs it, set live_tools: true"
            self.missing.append(f"'{name}' was called, and has no stub; {advice}")
            raise SegueError("it is not available.")
        stub = stubs[min(self._uses[name], len(stubs) - 1)]
        self._uses[name] += 1
        if stub.error:
            raise SegueError(stub.error)
        return Outcome(stub.returns, stub.userdata)


class ReaderOnDay:
    """Reads "tomorrow" from the scenario's date, where a real call's reader asks the clock."""

    def __init__(self, real: FieldReader, today: str) -> None:
        self._real, self._today = real, today

    async def read(self, query: FieldQuery) -> FieldReading:
        return await self._real.read(replace(query, today=self._today))


class Files:
    """A directory of the agents that a scenario names, whether as stored ones or as a team."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self._agents = {agent.name: agent for agent in agents}

    async def resolve(self, to: str, version: int | None = None) -> AgentVersion:
        name = to.partition(":")[2]
        if name not in self._agents:
            raise SegueError(f"None of the scenario's agent files defines '{name}'.")
        return AgentVersion(self._agents[name], 1)
