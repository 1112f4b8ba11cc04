"""The start of an outbound call: waits for the callee to speak, and notices an answering machine.

It logs nothing of its own. A resumed call reaches the same verdict from the same turns.
"""

import re
from collections.abc import Callable
from enum import Enum, auto
from itertools import pairwise

from segue.agent.steps import OnVoicemail, Step
from segue.call.engine.agenda import Agenda
from segue.call.engine.collect.collector import Collector
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import StepInterpreter
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import Turn
from segue.languages.stock import data_or_english

FIRST_WORDS_MS = 4000
"""If the callee says nothing for this long, the agent speaks first."""
AFTER_KEYS_MS = 30_000
"""The same after key presses, since a menu may be putting the call through."""
MAX_FIRST_TURNS = 4
"""A recorded greeting has pauses, so it can arrive as several turns."""
NO_BEEP_MS = 3000
"""A machine that has been quiet for this long is taken to be recording."""
MAX_BEEP_WAIT_MS = 60_000


class _Phase(Enum):
    WAITING = auto()
    TALKING = auto()
    """The agent may speak, and the next words may still prove to be a machine's."""
    MACHINE = auto()
    OVER = auto()


class Pickup:
    """Holds the phase. In `WAITING` and `MACHINE` the agenda is listening, so nothing is said."""

    def __init__(
        self,
        call: EngineContext,
        agenda: Agenda,
        interpreter: StepInterpreter,
        hooks: Hooks,
        collector: Collector,
        stop_speaking: Callable[[], object],
    ) -> None:
        self._call, self._agenda, self._interpreter = call, agenda, interpreter
        self._hooks, self._collector, self._stop_speaking = hooks, collector, stop_speaking
        self._phase = _Phase.OVER
        self._since = self._quiet_since = 0.0
        self._turns_before = self._presses = 0
        self._beeped, self._detect = False, True

    @property
    def waiting(self) -> bool:
        return self._phase is _Phase.WAITING

    def open(self) -> None:
        turns = self._turns()
        # A resumed conversation is not judged again, by what may be another stage's hook.
        conversing = any(_is_whole_line(a) and b.role == "user" for a, b in pairwise(turns))
        if self._call.state.system_vars.get("direction") == "outbound" and not conversing:
            self._enter(_Phase.TALKING if turns else _Phase.WAITING)
            self._beeped = self._verdict.startswith("machine_end")

    def beep(self) -> None:
        self._beeped = True

    def close(self, *, hung_up: bool) -> None:
        """The call is ending. A machine that hangs up first was still a machine."""
        if hung_up and self._phase is _Phase.MACHINE:
            self._run_hook()
        self._enter(_Phase.OVER)

    def advance(self, *, callee_speaking: bool, handing_off: bool) -> bool:
        if self._phase is _Phase.OVER:
            return False
        call = self._call
        if busy := callee_speaking or bool(call.state.untranscribed):
            self._quiet_since = float("inf")
        else:
            self._quiet_since = min(self._quiet_since, call.now)
        if self._phase is _Phase.MACHINE:
            return self._await_beep(busy=busy, handing_off=handing_off)
        if self._is_machine():
            self._stop_speaking()
            self._enter(_Phase.MACHINE)
        elif self._phase is _Phase.TALKING:
            return self._follow_opening()
        elif not (busy or self._interpreter.acting) and self._is_agents_turn():
            self._answer()
        else:
            return False
        return True

    def _enter(self, phase: _Phase) -> None:
        self._phase, self._since, self._quiet_since = phase, self._call.now, self._call.now
        self._agenda.listening = phase in (_Phase.WAITING, _Phase.MACHINE)
        self._turns_before, self._presses = self._agenda.turns, self._interpreter.presses

    def _passed(self, quiet_ms: float) -> bool:
        """A call in text has no silence to time."""
        call = self._call
        return bool(call.audio.turn_detection) and call.reached(self._quiet_since + quiet_ms)

    def _is_agents_turn(self) -> bool:
        if self._agenda.turns > self._turns_before:
            return True
        if self._presses:
            return self._passed(AFTER_KEYS_MS)
        # A carrier that has a verdict has already listened to the callee.
        return bool(self._verdict) or self._passed(FIRST_WORDS_MS)

    def _answer(self) -> None:
        """A "hello" is only the cue for the agent's opening. With none, it gets a reply."""
        agenda = self._agenda
        greeting = agenda.reply and agenda.reply.greeting
        self._collector.skip_turns()
        if greeting or agenda.lines or self._collector.collecting:
            agenda.take_unrouted()
        if agenda.lines and not greeting:
            agenda.drop_reply()
        else:
            agenda.request_reply()
        self._enter(_Phase.TALKING)

    def _follow_opening(self) -> bool:
        spoken = any(turn.role == "assistant" for turn in self._turns())
        if not spoken and self._interpreter.presses > self._presses:
            self._enter(_Phase.WAITING)  # The greeting is for whoever the menu leads to.
            return True
        if spoken and len(self._first_turns()) < sum(t.role == "user" for t in self._turns()):
            self._enter(_Phase.OVER)
        return False

    def _await_beep(self, *, busy: bool, handing_off: bool) -> bool:
        call, agenda = self._call, self._agenda
        if agenda.lines:
            agenda.clear_lines()
            return True
        # The message may need what `on_enter` is fetching, or the stage that it is leading to.
        if handing_off or self._interpreter.acting:
            return False
        if self._hook.leaves_message and call.audio.turn_detection:
            recording = not busy and (self._beeped or self._passed(NO_BEEP_MS))
            if not (recording or call.reached(self._since + MAX_BEEP_WAIT_MS)):
                return False
        self._run_hook()
        self._enter(_Phase.OVER)
        return True

    def _run_hook(self) -> None:
        active, hook = self._call.active, self._hook
        for run in self._interpreter.running:
            if run.hook:
                run.todo.clear()
        message = (Step(say=hook.say),) if hook.say else ()
        owner = active if active.stage.hooks.on_voicemail else active.for_agent
        # A resumed call may run it again, and this id gives that the same idempotency keys.
        self._hooks.start("on_voicemail", message, hook.steps, active=owner, id="voicemail")
        self._agenda.end_call(EndReason.VOICEMAIL)

    @property
    def _hook(self) -> OnVoicemail:
        active = self._call.active
        return active.stage.hooks.on_voicemail or active.agent.hooks.on_voicemail or OnVoicemail()

    @property
    def _verdict(self) -> str:
        return str(self._call.state.system_vars.get("answered_by", ""))

    def _is_machine(self) -> bool:
        self._detect &= self._hook.detect  # A menu's words stay in the history after a handoff.
        if not self._detect or self._verdict == "human":
            return False
        if self._verdict.startswith("machine"):
            return True
        said = _words(" ".join(turn.text or "" for turn in self._first_turns()))
        return any(
            _words(phrase) in said
            for language in (self._call.language, "en")
            for phrase in data_or_english(language).voicemail
        )

    def _turns(self) -> list[Turn]:
        items = self._call.state.history.values()
        return [item for item in items if isinstance(item, Turn) and item.role != "system"]

    def _first_turns(self) -> list[Turn]:
        """The callee's, until they have let the agent finish a line. A machine never does."""
        active = self._call.active
        greeting = active.stage.greeting or active.agent.greeting
        # Words that are said over a protected greeting come after it in the history.
        allowed = 1 if greeting and not greeting.interruptible else 0
        found = []
        for turn in self._turns():
            if turn.role == "user":
                found.append(turn)
            elif _is_whole_line(turn) and (allowed := allowed - 1) < 0:
                break
        return found[:MAX_FIRST_TURNS]


def _is_whole_line(turn: Turn) -> bool:
    return turn.role == "assistant" and turn.text is not None and not turn.cut


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "
