"""One run of one scenario, on the same engine as a real call."""

import asyncio
import time
from collections.abc import Awaitable, Iterable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from segue.agent import templates
from segue.agent.handoff_options import AGENT_PREFIX
from segue.agent.model import TurnDetection, Voice
from segue.agent.tools import DELEGATE_TOOL
from segue.audio.codec import Encoder, encode
from segue.call import events, inputs, log
from segue.call.events import SessionUpdated
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import ToolUse
from segue.call.log.state import Turn as Message
from segue.call.ports import ToolCall
from segue.call.prompt.open_routes import arguments_of
from segue.call.runner.client import Client
from segue.call.runner.runner import Runner
from segue.call.runner.start import resume_call, start_call, system_vars
from segue.call.services import AgentVersion, Services
from segue.errors import SegueError
from segue.languages.tags import code_of
from segue.scenarios import collected
from segue.scenarios.expectations import Happened, language_misses, misses, phone_misses
from segue.scenarios.files import Scenario
from segue.scenarios.schema import Moment, Simulated, Turn
from segue.testing.asker import Asker, Line
from segue.testing.judge import judge
from segue.testing.simulated_caller import SimulatedCaller
from segue.testing.stubs import KeptLog, ReaderOnDay, Stubs

CALLER = Voice(name="en_US-norman-medium")
CALL_ID = "sess_scenario"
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
    """The call's client. It takes each of the caller's turns, and holds what happened since."""

    runs_tools = True
    _runner: Runner
    _opening: AgentVersion

    def __init__(
        self, scenario: Scenario, services: Services, asker: Asker, *, audio: bool
    ) -> None:
        self._scenario, self._audio = scenario, audio and scenario.agents[0].channel != "text"
        self._stubs = stubs = Stubs(scenario.script, services.tools)
        self._clock = system_vars(scenario.agents[0], scenario.script.now)
        fields = ReaderOnDay(services.fields, self._clock["now"][:10])
        self._asker, self._journal = asker, KeptLog()
        self._services = replace(
            services,
            tools=stubs,
            fields=fields,
            journal=self._journal,
            predict=False,
            early_start=False,
        )
        self._turns = list(zip(scenario.script.turns, scenario.lines, strict=True))
        if scenario.script.turns[0].actions:
            self._turns.insert(0, (Turn(), scenario.lines[0]))  # The opening.
        self._index = 0
        self._running: set[str] = set()
        self._connected = self._cutting_in = False
        self._record: list[Line] = []
        self._claims: list[tuple[int, str, list[Line]]] = []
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
        detection = agent.audio.turn_detection
        if self._audio:
            detection = detection or TurnDetection()
        elif not any(turn.silence for turn in script.turns):  # It holds the idle timeout.
            detection = None
        audio = agent.audio.model_copy(update={"turn_detection": detection, "speak": self._audio})
        changes: dict[str, object] = {"audio": audio}
        stage = script.stage or agent.entry
        if stage != agent.entry:
            changes["greeting"] = None
        self._opening = AgentVersion(agent.model_copy(update=changes), 1, AGENT_PREFIX + agent.name)
        self._arrive(log.Position(agent.name, 1, stage))
        values: dict[str, Mapping[str, Any]] = {
            "vars": script.vars,
            "userdata": script.userdata,
            "remembered": script.remembered.model_dump() if script.remembered else {},
            "system_vars": self._clock | self._line(),
        }
        self.speaks_first = bool(self._next and self._next.interrupts == "reply")
        await self._connect(
            start_call(CALL_ID, self._opening, self._services, self, values, stage=stage)
        )
        try:
            while True:
                await self._settle()
                self._check()
                if self._result.failures or not self._next:
                    break
                await self._act(self._begin_turn())
        finally:
            self._index = len(self._turns)  # Nothing is left to interrupt.
            await self._runner.aclose()
        for line, claim, lines in () if self._result.failures else self._claims:
            if doubt := await judge(self._asker, claim, lines):
                self._fail(line, [doubt])

    async def _connect(self, opening: Awaitable[Runner]) -> None:
        """The first events come before there is a runner to interrupt."""
        self._connected = False
        self._runner = await opening
        self._connected = True
        if self._cutting_in:
            self._cut_in()

    @property
    def _next(self) -> Turn | None:
        return self._turns[self._index + 1][0] if self._index + 1 < len(self._turns) else None

    def _begin_turn(self) -> Turn:
        self._index, self._happened, self._cutting_in = self._index + 1, Happened(), False
        return self._turns[self._index][0]

    def _check(self) -> None:
        if self._result.failures:
            return
        (turn, line), happened = self._turns[self._index], self._happened
        happened.errors += self._stubs.missing
        status = self._runner.status()
        ended = status.end_reason not in (None, EndReason.HUNG_UP)
        self._fail(line, misses(turn, happened, self._at, status.userdata, ended))
        self._fail(line, phone_misses(turn, happened, status.end_reason))
        self._fail(line, collected.misses(turn.collected, status.collected))
        self._fail(line, language_misses(turn.language, self._runner.session().language))
        self._claims += [(line, claim, list(self._record)) for claim in turn.judge]

    def _fail(self, line: int, found: Iterable[str]) -> None:
        self._result.failures += [f"{self._scenario.path}:{line}: {each}" for each in found]

    async def _act(self, turn: Turn) -> None:
        if self._runner.status().end_reason:
            self._happened.errors += [] if turn.hangs_up else ["the call had already ended"]
        elif turn.caller:
            await self._say(turn.caller, turn.language)
        elif turn.simulate:
            await self._simulate(turn.simulate, turn.language)
        elif turn.silence:
            await self._stay_silent(turn.silence)
        elif turn.goes_idle:
            await self._go_idle()
        else:
            self._result.transcript.append("  the caller hangs up")
            await self._runner.aclose()

    async def _simulate(self, wanted: Simulated, language: str | None) -> None:
        runner, caller = self._runner, SimulatedCaller(wanted, self._asker, self._clock["now"][:10])
        for said in count():
            status, arrived = runner.status(), wanted.until in (self._at.stage, self._at.agent)
            if status.end_reason or arrived or self._happened.errors or self._stubs.missing:
                break
            with runner.clock_stopped():
                asked = self._journal.take_question()
                words = await caller.answer(asked, runner.session(), status.collected, self._record)
            if words is None:
                break
            if said == wanted.max_turns:
                self._happened.errors.append(f"the caller was not done after {said} turns")
                return
            await self._say(words, language)
            await self._settle()
        if wanted.until and not arrived:
            self._happened.errors.append(f"the caller never reached '{wanted.until}'")

    async def _stay_silent(self, seconds: float) -> None:
        self._result.transcript.append(f"  the caller is silent for {seconds:g} s")
        self._record.append(("silence", f"{seconds:g} s"))
        left, index = seconds * 1000, self._index
        while left > 0 and index == self._index and not self._runner.status().end_reason:
            left -= self._runner.skip_ahead(left)
            await self._settle()

    async def _go_idle(self) -> None:
        self._result.transcript.append("  the chat goes idle")
        self._connected = False
        await self._runner.aclose(EndReason.IDLE)
        services = replace(self._services, providers=self._services.more_providers())
        self._services, self.speaks_first, self._cutting_in = services, True, False
        entries = list(self._journal.entries)
        self._stubs.stage = self._opening.agent.entry
        await self._connect(
            resume_call(CALL_ID, self._opening, services, self, entries, elapsed_ms=0, afresh=True)
        )
        self._arrive(self._runner.session().active.position)

    def _may_cut_in(self, moment: Moment) -> None:
        """The caller first waits for the tools, handoffs and values that this turn expects."""
        if self._cutting_in or not self._next or self._next.interrupts != moment:
            return
        turn, happened = self._turns[self._index][0], self._happened
        held = self._runner.status().collected if self._connected else turn.collected
        self._cutting_in = (
            len(happened.tools) >= len(turn.tool or ())
            and len(happened.handoffs) >= len(turn.handoff or ())
            and len(happened.rung) >= len(turn.transfer or ())
            and not any(collected.misses(turn.collected, held))
        )
        if self._cutting_in and self._connected and moment == "reply" and self._running:
            # Lines take no time here, so they would all overtake a tool of an earlier turn.
            self._cutting_in = False
            self._runner.send(inputs.CancelResponse())
        elif self._cutting_in and self._connected:
            self._cut_in()

    def _cut_in(self) -> None:
        """The runner takes these before any job's result, so the moment is always the same."""
        words = self._next and self._next.caller
        done: list[inputs.Input] = [inputs.HangUp()]
        if words:
            done = [
                inputs.AddMessage("user", words),
                inputs.CancelResponse(),
                inputs.CreateResponse(),
            ]
        for each in done:
            with suppress(events.Refusal):  # Nothing is left to cancel, or a handoff is pending.
                self._runner.send(each)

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

    async def _say(self, words: str, language: str | None) -> None:
        runner = self._runner
        self._note_line(words)
        if self._audio:
            await self._speak(runner, words, language or runner.session().language)
        else:
            unasked, index = self._picking_up, self._index
            runner.send(inputs.AddMessage("user", words))
            if not unasked and index == self._index:
                runner.send(inputs.CreateResponse())

    def _note_line(self, words: str, how: str = "") -> None:
        self._journal.take_question()
        self._result.transcript.append(f"caller{how}: {words}")
        self._record.append(("caller", words))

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

    async def _settle(self) -> None:
        try:
            async with asyncio.timeout(TURN_TIMEOUT_S):
                await self._runner.wait_idle()
                if self._cutting_in:  # A line would have begun the next turn, so it is a hang-up.
                    await self._runner.aclose()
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
            made = {"args": _arguments(use)}
            return templates.as_text(self._stubs.answer(use.name, made).value)
        except SegueError as error:
            return f"Error: {error}"

    def _arrive(self, position: log.Position) -> None:
        self._before, self._at = self._at, position
        self._stubs.stage = position.stage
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
                self._record.append(("agent", turn.text))
                lines.append(f"{self._at.stage}: {turn.text}")
            case SessionUpdated():
                self._arrive(event.active.position)
            case events.HandoffCompleted(info):
                happened.handoffs.append(self._at)
                self._result.routes.add((self._before.agent, info.source, info.route))
                lines.append(f"  handoff: {info.source} -> {info.target}")
            case events.HandoffAborted(info):
                lines.append(f"  handoff to {info.target} aborted: {event.error or event.reason}")
                happened.aborted += [event.error] if event.error else []
            case events.HandoffStarted():
                self._may_cut_in("handoff")
            case events.ResponseStarted():
                self._may_cut_in("reply")
            case events.ItemAdded(Message(role="user", text=str(words))) if self._cutting_in:
                self._check()
                self._begin_turn()
                self._note_line(words, ", interrupting")
            case events.ClientCalled(use) | events.ServerToolStarted(use):
                happened.tools.append((use.name, _arguments(use)))
                lines.append(f"  tool: {use.name}({use.arguments})")
                self._running.add(use.call_id)
                self._may_cut_in("tool")
            case events.ServerToolFinished(use) | events.ResultAdded(use) if use.result:
                self._running.discard(use.call_id)
                self._record.append(("tool", f"{use.name}({use.arguments}): {use.result.output}"))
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


def _arguments(use: ToolUse) -> Mapping[str, Any]:
    return arguments_of(ToolCall("", use.name, use.arguments)) or {}
