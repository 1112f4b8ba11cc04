"""The engine: an input and the state give the next state and a list of effects. It does no I/O.

An input only notes what happened. `_step` then looks at the whole call and moves it on, so the
outcome does not depend on the order in which racing inputs arrive.
"""

from collections.abc import Iterable

from segue.agent.model import Agent
from segue.call import events, inputs, log
from segue.call.effects import Effect
from segue.call.engine.agenda import Agenda
from segue.call.engine.commands import Commands
from segue.call.engine.context import Call
from segue.call.engine.ending import Ending
from segue.call.engine.handoff.router import Routing
from segue.call.engine.handoff.transaction import Handoffs
from segue.call.engine.input.turns import Turns
from segue.call.engine.output.drafts import Drafts
from segue.call.engine.output.planner import Planner
from segue.call.engine.responder import Replies
from segue.call.engine.resume import pick_up
from segue.call.engine.silence import Silence
from segue.call.engine.speculation import Foresight
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import Runs
from segue.call.engine.tools.client import ClientTools
from segue.call.engine.tools.delegates import Delegates
from segue.call.engine.tools.dispatch import ToolCalls
from segue.call.engine.tools.server import ServerTools
from segue.call.log.state import replay
from segue.call.ports import Finish
from segue.call.stage import Placement

GREETING_GRACE_MS = 250
"""Time for a client to choose its audio format before the greeting fixes one."""


class Engine:
    def __init__(self, call_id: str, here: Placement, *, predict: bool = False) -> None:
        self.call = call = Call(call_id, here)
        self._agenda = agenda = Agenda()
        self._drafts, planner = Drafts(call), Planner(call)
        self._handoffs = handoffs = Handoffs(call, agenda)
        self._runs = runs = Runs(call, agenda, handoffs.by_rule)
        self._hooks = Hooks(call, agenda, runs)
        self._delegates = Delegates(call, agenda)
        self._client = client = ClientTools(call, agenda)
        self._tools = ToolCalls(
            call, agenda, handoffs, ServerTools(call, agenda, runs), client, self._delegates
        )
        self._replies = Replies(call, agenda, self._drafts, planner, self._tools)
        self._routing = Routing(call, agenda, handoffs)
        self._foresight = Foresight(
            call, agenda, self._drafts, planner, self._routing, predict=predict
        )
        self._turns = Turns(call, agenda, self._interrupt)
        self._silence = Silence(call, agenda, self._hooks)
        self._ending = Ending(call, agenda, runs, self._hooks)
        self._commands = Commands(call, agenda, self._replies, client, handoffs)
        self.idle = False
        """The agent has nothing more to do until the caller acts, or a delegate reports."""

    def begin(self, started: log.CallStarted) -> list[Effect]:
        call = self.call
        call.record(started)
        if greeting := call.here.stage.greeting or call.here.agent.greeting:
            self._agenda.owe().greeting = greeting
        return self._open(enter=True)

    def resume(
        self, entries: Iterable[log.Entry], opening: Agent, now: float, *, afresh: bool
    ) -> list[Effect]:
        call = self.call
        call.restore(replay(entries))
        call.govern(opening)
        call.now = now
        pick_up(call, self._agenda, afresh=afresh)
        return self._open(enter=afresh)

    def handle(self, happened: inputs.Input, now: float) -> list[Effect]:
        """Take one input at `now` milliseconds. Raises `Refusal` if a client got it wrong."""
        if self.call.state.ended:
            return []
        self.call.now = now
        if not (
            self._ending.under_way and isinstance(happened, inputs.SoundStarted | inputs.SoundEnded)
        ):
            self._note(happened)
        return self._advance()

    def _open(self, *, enter: bool) -> list[Effect]:
        self._routing.watch_guards()
        if enter:
            self._hooks.enter(with_agent=True)
        if self.call.audio.speak and (self._agenda.debt or self._runs.active):
            self._agenda.not_before = self.call.now + GREETING_GRACE_MS
        return self._advance()

    def _note(self, happened: inputs.Input) -> None:
        call, commands, turns = self.call, self._commands, self._turns
        match happened:
            case inputs.Generated():
                call.answer(happened.job, happened, last=isinstance(happened.chunk, Finish))
            case inputs.Synthesized():
                call.answer(happened.job, happened, last=happened.last)
            case inputs.Routed() | inputs.Prepared() | inputs.Done() | inputs.Failed():
                call.answer(happened.job, happened, last=True)
            case inputs.Consulted():
                call.answer(happened.job, happened, last=happened.end is not None)
            case inputs.Spent():
                call.record(log.TokensSpent("delegate", happened.usage))
            case inputs.Overheard():
                turns.overheard(happened)
            case inputs.SoundStarted():
                turns.started(happened)
            case inputs.SoundSustained():
                turns.sustained(happened.id)
            case inputs.SoundEnded():
                self._client.follow_up()
                turns.ended(happened)
            case inputs.SoundDropped():
                turns.dropped(happened.id)
            case inputs.Transcribed():
                turns.transcribed(happened)
            case inputs.Configure():
                commands.configure(happened)
            case inputs.AddMessage():
                commands.add_message(happened)
            case inputs.AddToolCall():
                commands.add_tool_call(happened)
            case inputs.AddToolResult():
                commands.add_tool_result(happened)
            case inputs.DeleteItem():
                commands.delete(happened.id)
            case inputs.Truncate():
                self._replies.truncate(happened.id, happened.heard_ms)
            case inputs.Request():
                commands.request(happened)
            case inputs.CancelResponse():
                commands.cancel(happened.id)
            case inputs.HangUp():
                self._ending.hung_up = self._ending.hung_up or happened.reason
                self._replies.cancel("client_cancelled")

    def _advance(self) -> list[Effect]:
        call = self.call
        call.deadline = None
        while not call.state.ended and self._step():
            call.deadline, self.idle = None, False
        if not self._ending.under_way:
            free = not (self._agenda.lines or self._runs.blocking)
            likely = self._turns.likely_turn if free else None
            self._foresight.advance(self._replies.active, self._handoffs.pending, likely)
            idle = self._at_rest()
            if idle and not self.idle:
                call.emit(events.Idle())
            self.idle = idle
        effects, call.effects = call.effects, []
        return effects

    def _step(self) -> bool:
        """Make one move if there is one, and say so."""
        turns, replies, pending = self._turns, self._replies, self._handoffs.pending
        if self._ending.under_way:
            return self._wind_down()
        speaking = replies.active is not None
        return (
            turns.advance(
                busy=bool(speaking or pending),
                ending=replies.ending and not pending,
                needs_words=self._routing.needs_words,
            )
            or self._runs.advance(speaking=speaking)
            or replies.advance(paused=turns.unsure)
            or self._hooks.advance()
            or self._advance_handoff()
            or self._take_the_floor()
            or self._tools.advance(quiet=not (speaking or pending or turns.caller_has_floor))
            or self._delegates.advance(idle=self._at_rest())
            or self._silence.advance(idle=self._at_rest())
        )

    def _advance_handoff(self) -> bool:
        speaking, unsure = self._replies.active is not None, self._turns.unsure
        moved = self._handoffs.advance(self._runs, self._hooks, speaking=speaking, unsure=unsure)
        if moved:
            self._routing.watch_guards()
        return moved

    def _take_the_floor(self) -> bool:
        call, agenda = self.call, self._agenda
        if self._replies.active or self._turns.caller_has_floor:
            return False
        if not call.reached(agenda.not_before):
            return False
        if agenda.lines:
            self._replies.say(agenda.lines.popleft())
            return True
        debt = agenda.debt
        if debt is None or self._handoffs.pending or debt.waits_for & call.state.open_calls:
            return False
        if self._runs.blocking:
            return False
        if self._hooks.before_reply():
            return True
        if not self._routing.stays():
            return self._handoffs.pending is not None
        if self._replies.reply(debt) and self._replies.active:
            self._foresight.beside(self._replies.active, self._routing.take_passed())
        return self._replies.active is not None

    def _at_rest(self) -> bool:
        agent_busy = self._replies.active or self._handoffs.pending or self.call.state.open_calls
        owing = self._agenda.debt or self._agenda.lines or self._runs.active
        return not (agent_busy or owing or self._turns.caller_has_floor)

    def _interrupt(self) -> bool:
        """Give the caller the floor. Says whether that cut off something they were owed."""
        active = self._replies.active
        reply = bool(active and not (active.line or active.dispatched))
        # While a tool runs, a line only bridges the wait for the reply to its result.
        line = (
            bool(self._agenda.lines or (active and active.line)) and not self.call.state.open_calls
        )
        unanswered = (reply or line) and not self._handoffs.pending
        self._replies.cancel("turn_detected")
        self._agenda.lines.clear()
        return self._handoffs.interrupt() or unanswered

    def _wind_down(self) -> bool:
        replies = self._replies
        for part in (self._turns, self._handoffs, self._delegates, self._client):
            part.close()
        self._drafts.discard()
        speaking = replies.active is not None
        return (
            self._runs.advance(speaking=speaking)
            or replies.advance(paused=False)
            or self._ending.advance(speaking=speaking)
            or self._take_the_floor()
        )
