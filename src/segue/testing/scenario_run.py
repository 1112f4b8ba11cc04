"""One run of one scenario, on the same engine as a real call."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import dataclass, field, replace

import numpy as np

from segue.agent import templates
from segue.agent.model import TurnDetection, Voice
from segue.agent.tools import DELEGATE_TOOL
from segue.audio.codec import Encoder, encode
from segue.call import events, inputs, log
from segue.call.events import SessionUpdated
from segue.call.log.state import ToolUse
from segue.call.ports import ToolCall
from segue.call.prompt.open_routes import arguments_of
from segue.call.prompt.variables import system_vars
from segue.call.runner import jobs
from segue.call.runner.delegate_call import StandIn
from segue.call.runner.runner import Runner
from segue.call.services import AgentVersion, Services
from segue.errors import SegueError
from segue.scenarios.expectations import Happened, misses
from segue.scenarios.files import Scenario
from segue.testing.stubs import Stubs

CALLER = Voice(name="en_US-norman-medium")
TURN_TIMEOUT_S = 300


@dataclass
class Result:
    scenario: Scenario
    failures: list[str] = field(default_factory=list)
    transcript: list[str] = field(default_factory=list)
    stages: set[tuple[str, str]] = field(default_factory=set)
    routes: set[tuple[str, str, str]] = field(default_factory=set)
    """The agent, source stage and name of each route that was taken."""
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return not self.failures

    def assert_passed(self) -> None:
        if self.failures:
            raise AssertionError("\n".join([*self.failures, "", *self.transcript]))


class ScenarioRun:
    def __init__(self, scenario: Scenario, services: Services, *, audio: bool) -> None:
        self._scenario, self._audio = scenario, audio and scenario.agents[0].channel != "text"
        self._stubs = stubs = Stubs(scenario.script, services.tools)
        self._services = replace(
            services, tools=stubs, carrier=stubs, predict=False, early_start=False
        )
        self._result, self._happened = Result(scenario), Happened()
        self._client = StandIn(self._client_result)
        self._heard = False
        self._at = self._before = log.Position("", 0, "")

    async def run(self) -> Result:
        result, began = self._result, time.monotonic()
        try:
            await self._call()
        except SegueError as error:
            result.failures.append(f"{self._scenario.path}:{self._scenario.lines[0]}: {error}")
        result.seconds = time.monotonic() - began
        return result

    async def _call(self) -> None:
        script, agent = self._scenario.script, self._scenario.agents[0]
        detection: dict[str, object] = {"turn_detection": None, "speak": self._audio}
        if self._audio:
            detection["turn_detection"] = agent.audio.turn_detection or TurnDetection()
        changes: dict[str, object] = {"audio": agent.audio.model_copy(update=detection)}
        stage = script.stage or agent.entry
        if stage != agent.entry:
            changes["greeting"] = None
        release = AgentVersion(agent.model_copy(update=changes), 1)
        active = await jobs.place(self._services, release, stage, speech=self._audio)
        self._arrive(active.position)
        async with aclosing(Runner("sess_scenario", active, self._services, self._note)) as runner:
            runner.begin(
                log.CallStarted(active.position, script.vars, script.userdata, system_vars(agent))
            )
            await self._settle(runner)
            for turn, line in zip(script.turns, self._scenario.lines, strict=True):
                if turn.caller is not None:
                    self._happened = Happened(turn.caller, errors=self._happened.errors)
                    await self._say(runner, turn.caller)
                self._happened.errors += self._stubs.missing
                userdata, ended = runner.call.scope()["userdata"], bool(runner.call.state.ended)
                if found := list(misses(turn, self._happened, self._at, userdata, ended)):
                    self._result.failures = [
                        f"{self._scenario.path}:{line}: {each}" for each in found
                    ]
                    return

    async def _say(self, runner: Runner, words: str) -> None:
        if runner.call.state.ended:
            self._happened.errors.append("the call had already ended")
            return
        self._result.transcript.append(f"caller: {words}")
        if self._audio:
            await self._speak(runner, words)
        else:
            runner.feed(inputs.AddMessage("user", words))
            runner.feed(inputs.CreateResponse())
        await self._settle(runner)

    async def _speak(self, runner: Runner, words: str) -> None:
        form = runner.call.audio.input
        encoder = Encoder(form.encoding, form.rate)
        async with aclosing(self._services.providers.speak(words, CALLER, None)) as pieces:
            speech = b"".join([encoder.push(piece) async for piece in pieces]) + encoder.flush()
        self._heard = False
        await runner.listener.hear(speech + encode(np.zeros(form.rate, np.int16), form.encoding))
        if not self._heard:
            self._happened.errors.append("no speech was detected in the caller's line")

    async def _settle(self, runner: Runner) -> None:
        try:
            async with asyncio.timeout(TURN_TIMEOUT_S):
                await self._client.settle(runner)
        except TimeoutError:
            self._happened.errors.append(f"the turn was not over after {TURN_TIMEOUT_S} s")

    def _client_result(self, use: ToolUse) -> str:
        try:
            return templates.as_text(self._stubs.answer(use.name).value)
        except SegueError as error:
            return f"Error: {error}"

    def _arrive(self, position: log.Position) -> None:
        self._before, self._at = self._at, position
        self._result.stages.add((position.agent, position.stage))

    def _note(self, event: events.Event) -> None:
        happened, lines = self._happened, self._result.transcript
        match event:
            case events.SpeechStarted():
                self._heard = True
            case events.TranscriptReady():
                lines.append(f"  heard as: {event.text}")
                happened.errors += [event.error] if event.error else []
            case events.MessageEnded(turn) if turn.text:
                happened.said.append(turn.text)
                lines.append(f"{self._at.stage}: {turn.text}")
            case SessionUpdated():
                self._arrive(event.active.position)
            case events.HandoffCompleted(info):
                happened.handoffs.append(self._at)
                self._result.routes.add((self._before.agent, info.source, info.route))
                lines.append(f"  handoff: {info.source} -> {info.target}")
            case events.HandoffAborted(info):
                lines.append(f"  handoff to {info.target} aborted: {event.error or event.reason}")
            case events.ClientCalled(use) | events.ServerToolMoved(use) if use.result is None:
                happened.tools.append(
                    (use.name, arguments_of(ToolCall("", use.name, use.arguments)) or {})
                )
                lines.append(f"  tool: {use.name}({use.arguments})")
            case events.DelegateMoved(end=None):
                happened.tools.append((DELEGATE_TOOL, {"subagent_name": event.name}))
            case events.Ended(reason="server_error"):
                happened.errors.append("the call ended on an internal error")
            case events.ResponseEnded() if event.error:
                happened.errors.append(f"a response failed: {event.error}")
        self._client.note(event)
