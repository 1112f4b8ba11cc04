"""One run of one scenario, on the same engine as a real call."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from segue.agent import templates
from segue.agent.model import TurnDetection, Voice
from segue.agent.tools import DELEGATE_TOOL
from segue.audio.codec import Encoder, encode
from segue.call import events, inputs, log
from segue.call.events import SessionUpdated
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import ToolUse
from segue.call.ports import ToolCall
from segue.call.prompt.open_routes import arguments_of
from segue.call.runner.client import Client
from segue.call.runner.runner import Runner
from segue.call.runner.start import start_call, system_vars
from segue.call.services import AgentVersion, Services
from segue.errors import SegueError
from segue.languages.tags import code_of
from segue.scenarios import collected
from segue.scenarios.expectations import Happened, language_misses, misses, phone_misses
from segue.scenarios.files import Scenario
from segue.testing.stubs import ReaderOnDay, Stubs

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


class ScenarioRun(Client):
    """The call's client. It says each of the caller's lines, and holds what happened since."""

    runs_tools = True
    _runner: Runner

    def __init__(self, scenario: Scenario, services: Services, *, audio: bool) -> None:
        self._scenario, self._audio = scenario, audio and scenario.agents[0].channel != "text"
        self._stubs = stubs = Stubs(scenario.script, services.tools)
        self._clock = system_vars(scenario.agents[0], scenario.script.now)
        fields = ReaderOnDay(services.fields, self._clock["now"][:10])
        self._services = replace(
            services, tools=stubs, fields=fields, predict=False, early_start=False
        )
        self.carrier, stubs.on_line = stubs, self._on_line
        self._picking_up = scenario.script.direction == "outbound"
        """The agent has yet to speak to its callee, whose words get an answer unasked."""
        self._result, self._happened = Result(scenario), Happened()
        self._unanswered: list[ToolUse] = []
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
        version = AgentVersion(agent.model_copy(update=changes), 1)
        self._arrive(log.Position(agent.name, 1, stage))
        values: dict[str, Mapping[str, Any]] = {
            "vars": script.vars,
            "userdata": script.userdata,
            "remembered": script.remembered.model_dump() if script.remembered else {},
            "system_vars": self._clock | self._line(),
        }
        self._runner = runner = await start_call(
            "sess_scenario", version, self._services, self, values, stage=stage
        )
        async with aclosing(runner):
            await self._settle(runner)
            for turn, line in zip(script.turns, self._scenario.lines, strict=True):
                if turn.caller is not None:
                    self._happened = Happened(turn.caller, errors=self._happened.errors)
                    await self._say(runner, turn.caller, turn.language)
                self._happened.errors += self._stubs.missing
                status = runner.status()
                userdata, ended = status.userdata, bool(status.end_reason)
                found = list(misses(turn, self._happened, self._at, userdata, ended))
                found += phone_misses(turn, self._happened, status.end_reason)
                found += collected.misses(turn.collected, status.collected)
                found += language_misses(turn.language, runner.session().language)
                if found:
                    self._result.failures = [
                        f"{self._scenario.path}:{line}: {each}" for each in found
                    ]
                    return

    def _line(self) -> dict[str, str]:
        """What a carrier would say of the call."""
        script = self._scenario.script
        verdict = "machine_end_beep" if script.answered_by == "machine" else script.answered_by
        facts = {
            "direction": script.direction,
            "human_phone_number": script.caller_number,
            "answered_by": verdict,
        }
        return {name: value for name, value in facts.items() if value}

    def _on_line(self, done: log.TransferBegan | str) -> None:
        happened, lines = self._happened, self._result.transcript
        if isinstance(done, str):
            happened.keys += done
            lines.append(f"  keys: {done}")
        else:
            happened.rung.append(done.to)
            happened.briefs.append(done.text)
            lines.append(f"  transfer: {done.to}" + (f" ({done.text})" if done.text else ""))

    async def _say(self, runner: Runner, words: str, language: str | None) -> None:
        if runner.status().end_reason:
            self._happened.errors.append("the call had already ended")
            return
        self._result.transcript.append(f"caller: {words}")
        if self._audio:
            await self._speak(runner, words, language or runner.session().language)
        else:
            unasked = self._picking_up
            runner.send(inputs.AddMessage("user", words))
            if not unasked:
                runner.send(inputs.CreateResponse())
        await self._settle(runner)

    async def _speak(self, runner: Runner, words: str, language: str | None) -> None:
        form = runner.session().audio.input
        encoder = Encoder(form.encoding, form.rate)
        voice, agent = CALLER, self._scenario.agents[0]
        if code_of(language) == "en":
            language = None
        elif agent.voice and agent.voice.suits(language):
            voice = agent.voice.speaking(language)  # The usual caller's voice knows only English.
        async with aclosing(self._services.providers.speak(words, voice, language)) as pieces:
            speech = b"".join([encoder.push(piece) async for piece in pieces]) + encoder.flush()
        self._heard = False
        await runner.send_audio(speech + encode(np.zeros(form.rate, np.int16), form.encoding))
        if not self._heard:
            self._happened.errors.append("no speech was detected in the caller's line")

    async def _settle(self, runner: Runner) -> None:
        try:
            async with asyncio.timeout(TURN_TIMEOUT_S):
                await runner.wait_idle()
        except TimeoutError:
            self._happened.errors.append(f"the turn was not over after {TURN_TIMEOUT_S} s")

    def _answer_tools(self) -> None:
        """As a real client does, it sends all of a response's results and asks for one reply."""
        uses, self._unanswered = self._unanswered, []
        for use in uses:
            self._runner.send(inputs.AddToolResult(use.call_id, self._stub_result(use)))
        if uses:
            self._runner.send(inputs.CreateResponse())

    def _stub_result(self, use: ToolUse) -> str:
        try:
            return templates.as_text(self._stubs.answer(use.name).value)
        except SegueError as error:
            return f"Error: {error}"

    def _arrive(self, position: log.Position) -> None:
        self._before, self._at = self._at, position
        self._result.stages.add((position.agent, position.stage))

    def on_event(self, event: events.Event) -> None:
        happened, lines = self._happened, self._result.transcript
        match event:
            case events.SpeechStarted():
                self._heard = True
            case events.TranscriptReady():
                lines.append(f"  heard as: {event.text}")
                happened.errors += [event.error] if event.error else []
            case events.MessageEnded(turn) if turn.text:
                self._picking_up = False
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
            case events.ClientCalled(use) | events.ServerToolStarted(use):
                happened.tools.append(
                    (use.name, arguments_of(ToolCall("", use.name, use.arguments)) or {})
                )
                lines.append(f"  tool: {use.name}({use.arguments})")
            case events.DelegateStarted(job):
                happened.tools.append((DELEGATE_TOOL, {"subagent_name": job.name}))
            case events.Ended(reason=EndReason.SERVER_ERROR):
                happened.errors.append("the call ended on an internal error")
            case events.ResponseEnded() if event.error:
                happened.errors.append(f"a response failed: {event.error}")
        if isinstance(event, events.ClientCalled):
            self._unanswered.append(event.use)
        elif isinstance(event, events.ResponseEnded):
            self._answer_tools()
