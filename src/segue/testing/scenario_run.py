"""Plays the caller's side of one scenario, on the same engine as a real call."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import replace
from itertools import count

from segue.call import events, inputs, log
from segue.call.log.end_reasons import EndReason
from segue.call.runner.client import Client
from segue.call.runner.runner import Runner
from segue.call.runner.start import resume_call, start_call, system_vars
from segue.call.services import Services
from segue.errors import SegueError
from segue.scenarios.files import Scenario
from segue.scenarios.schema import DelegateAnswer, Simulated, Turn
from segue.testing.asker import Asker
from segue.testing.caller_voice import spoken
from segue.testing.held_delegates import HeldDelegates
from segue.testing.interruptions import Interruptions
from segue.testing.observer import Observer
from segue.testing.opening import opening_agent, opening_values
from segue.testing.result import Result
from segue.testing.simulated_caller import SimulatedCaller
from segue.testing.stubs import KeptLog, ReaderOnDay, Stubs
from segue.testing.turn_checks import TurnChecks

CALL_ID = "sess_scenario"
TURN_TIMEOUT_S = 300


class ScenarioRun(Client):
    """The call's client. It takes each turn once the call is at rest, or cuts in with it."""

    runs_tools = True
    _runner: Runner

    def __init__(
        self, scenario: Scenario, services: Services, asker: Asker, *, audio: bool
    ) -> None:
        self._script, agent = scenario.script, scenario.agents[0]
        self._audio, self._asker = audio and agent.channel != "text", asker
        self._opening = opening_agent(agent, self._script, audio=self._audio)
        self._clock = system_vars(agent, self._script.now)
        self._result = Result(scenario)
        first = log.Position(agent.name, 1, self._script.stage or agent.entry)
        self._observer = observer = Observer(self._result, first)
        self._turns = TurnChecks(self._result, observer)
        self.carrier = self._stubs = Stubs(self._script, services.tools, observer.on_line)
        self._stubs.stage = first.stage
        self._journal, self._delegates = KeptLog(), HeldDelegates(services.directory)
        self._interruptions = cuts = Interruptions(
            self._turns, observer, self._journal, self._delegates, self._on_interruption
        )
        self._stubs.on_hook_request = cuts.on_hook_request
        self._services = replace(
            services,
            tools=self._stubs,
            directory=self._delegates,
            fields=ReaderOnDay(services.fields, self._clock["now"][:10], cuts.on_fields_read),
            journal=self._journal,
            predict=False,
            early_start=False,
        )
        self._changed = asyncio.Event()

    async def run(self) -> Result:
        result, began = self._result, time.monotonic()
        try:
            await self._call()
            await self._turns.judge_claims(self._asker)
        except SegueError as error:
            result.failures.append(f"{result.scenario.path}:{result.scenario.lines[0]}: {error}")
        result.warnings += filter(None, [self._asker.warning])
        result.seconds = time.monotonic() - began
        return result

    async def _call(self) -> None:
        turns, stage = self._turns, self._observer.at.stage
        values = opening_values(self._script, self._clock)
        self.speaks_first = bool(turns.next and turns.next.interrupts == "reply")
        await self._connect(
            start_call(CALL_ID, self._opening, self._services, self, values, stage=stage)
        )
        try:
            while True:
                await self._settle()
                self._check()
                if self._result.failures or not turns.next:
                    break
                self._interruptions.due = False
                await self._act(self._next_turn())
        finally:
            turns.stop()  # Nothing is left to interrupt.
            await self._runner.aclose()

    async def _connect(self, opening: Awaitable[Runner]) -> None:
        self._interruptions.connect(None)
        self._runner = await opening
        self._interruptions.connect(self._runner)

    async def _settle(self) -> None:
        try:
            async with asyncio.timeout(TURN_TIMEOUT_S):
                while not self._is_at_rest():
                    self._changed.clear()
                    await self._changed.wait()
                if self._interruptions.due:  # Any other cut would have begun its turn.
                    await self._runner.aclose()
        except TimeoutError:
            self._error(f"the turn was not over after {TURN_TIMEOUT_S} s")

    def _is_at_rest(self) -> bool:
        status, held = self._runner.status(), len(self._delegates.at_work)
        return bool(status.end_reason) or (status.idle and status.delegates <= held)

    def _check(self) -> None:
        self._observer.happened.errors += self._stubs.missing
        self._turns.check(self._runner.status(), self._runner.session().language)

    def _error(self, message: str) -> None:
        self._observer.happened.errors.append(message)

    def _next_turn(self) -> Turn:
        self._journal.replies = 0
        return self._turns.advance()

    def _on_interruption(self) -> Turn:
        self._check()
        turn = self._next_turn()
        if turn.caller:
            self._note_line(turn.caller, ", interrupting")
        return turn

    def on_event(self, event: events.Event) -> None:
        self._observer.on_event(event)
        match event:
            case events.SessionUpdated():
                self._stubs.stage = event.active.position.stage
            case events.ClientCalled(use):
                self._stubs.client_calls.append(use)
            case events.ResponseEnded():
                for each in self._stubs.client_results():
                    self._runner.send(each)
            case events.DelegateStarted(job) if self._script.live_delegates is False:
                self._delegates.hold(job, self._runner.session().active)
            case events.DelegateEnded(job):
                self._delegates.release(job)
        self._interruptions.on_event(event)
        self._changed.set()

    async def _act(self, turn: Turn) -> None:
        if self._runner.status().end_reason:
            if not turn.hangs_up:
                self._error("the call had already ended")
        elif turn.caller:
            await self._say(turn.caller, turn.language)
        elif turn.simulate:
            await self._simulate(turn.simulate, turn.language)
        elif turn.silence:
            await self._stay_silent(turn.silence)
        elif turn.delegate:
            self._answer_for(turn.delegate)
        elif turn.goes_idle:
            await self._go_idle()
        else:
            self._observer.remark("the caller hangs up")
            await self._runner.aclose()

    async def _say(self, words: str, language: str | None) -> None:
        runner, observer, index = self._runner, self._observer, self._turns.index
        self._note_line(words)
        if self._audio:
            session, agent = runner.session(), self._opening.agent
            language, form = language or session.language, session.audio.input
            speech = await spoken(words, language, form, agent, self._services.providers)
            observer.heard_speech = False
            await runner.send_audio(speech)
            if not observer.heard_speech:
                self._error("no speech was detected in the caller's line")
        else:
            # A callee's first words get an answer unasked.
            picking_up = self._script.direction == "outbound" and not observer.agent_spoke
            runner.send(inputs.AddMessage("user", words))
            if not picking_up and index == self._turns.index:
                runner.send(inputs.CreateResponse())

    def _note_line(self, words: str, how: str = "") -> None:
        self._journal.take_question()
        self._observer.caller_said(words, how)

    async def _simulate(self, wanted: Simulated, language: str | None) -> None:
        runner, observer = self._runner, self._observer
        caller = SimulatedCaller(wanted, self._asker, self._clock["now"][:10])
        for said in count():
            status = runner.status()
            arrived = wanted.until in (observer.at.stage, observer.at.agent)
            if status.end_reason or arrived or observer.happened.errors or self._stubs.missing:
                break
            with runner.clock_stopped():
                asked, session = self._journal.take_question(), runner.session()
                words = await caller.answer(asked, session, status.collected, observer.record)
            if words is None:
                break
            if said == wanted.max_turns:
                self._error(f"the caller was not done after {said} turns")
                return
            await self._say(words, language)
            await self._settle()
        if wanted.until and not arrived:
            self._error(f"the caller never reached '{wanted.until}'")

    async def _stay_silent(self, seconds: float) -> None:
        self._observer.caller_was_silent(seconds)
        left, index = seconds * 1000, self._turns.index
        while left > 0 and index == self._turns.index and not self._runner.status().end_reason:
            left -= self._runner.skip_ahead(left)
            await self._settle()

    def _answer_for(self, answer: DelegateAnswer) -> None:
        if answer.name in self._delegates.at_work:
            self._runner.send(self._delegates.report(answer))
        else:
            self._error(f"expected the delegate '{answer.name}' to have a job, but it has none")

    async def _go_idle(self) -> None:
        self._observer.remark("the chat goes idle")
        self._interruptions.connect(None)
        await self._runner.aclose(EndReason.IDLE)
        services = replace(self._services, providers=self._services.more_providers())
        self._services, self.speaks_first = services, True
        entries = list(self._journal.entries)
        self._stubs.stage = self._opening.agent.entry
        await self._connect(
            resume_call(CALL_ID, self._opening, services, self, entries, elapsed_ms=0, afresh=True)
        )
        self._observer.arrive(self._runner.session().active.position)
        self._stubs.stage = self._observer.at.stage
