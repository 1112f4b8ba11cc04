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
from segue.call.engine.context import EngineContext
from segue.call.engine.ending import Ending
from segue.call.engine.handoff.router import RouterDecisions
from segue.call.engine.handoff.transaction import Handoffs
from segue.call.engine.input.turns import Turns
from segue.call.engine.output.drafts import Drafts
from segue.call.engine.output.planner import Planner
from segue.call.engine.responder import Responder
from segue.call.engine.resume import pick_up
from segue.call.engine.silence import Silence
from segue.call.engine.speculation import Speculation
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import StepInterpreter
from segue.call.engine.tools.client import ClientTools
from segue.call.engine.tools.delegates import Delegates
from segue.call.engine.tools.dispatch import ToolCalls
from segue.call.engine.tools.server import ServerTools
from segue.call.log.state import replay
from segue.call.ports import Finish
from segue.call.stage import ActiveStage

GREETING_GRACE_MS = 250
"""Time for a client to choose its audio format before the greeting fixes one."""


class Engine:
    def __init__(self, call_id: str, active: ActiveStage, *, predict: bool = False) -> None:
        self.call = call = EngineContext(call_id, active)
        self._agenda = agenda = Agenda()
        self._drafts, planner = Drafts(call), Planner(call)
        self._handoffs = handoffs = Handoffs(call, agenda)
        self._interpreter = interpreter = StepInterpreter(call, agenda, handoffs.by_rule)
        self._hooks = Hooks(call, agenda, interpreter)
        self._delegates = Delegates(call, agenda)
        self._client = client = ClientTools(call, agenda)
        self._tools = ToolCalls(
            call, agenda, handoffs, ServerTools(call, agenda, interpreter), client, self._delegates
        )
        self._responder = Responder(call, agenda, self._drafts, planner, self._tools)
        self._routing = RouterDecisions(call, agenda, handoffs)
        self._speculation = Speculation(
            call, agenda, self._drafts, planner, self._routing, predict=predict
        )
        self._turns = Turns(call, agenda, self._interrupt)
        self._silence = Silence(call, agenda, self._hooks)
        self._ending = Ending(call, agenda, interpreter, self._hooks)
        self._commands = Commands(call, agenda, self._responder, client, handoffs)
        self.idle = False
        """The agent has nothing more to do until the caller acts, or a delegate reports."""

    def begin(self, started: log.CallStarted) -> list[Effect]:
        call = self.call
        call.record(started)
        if greeting := call.active.stage.greeting or call.active.agent.greeting:
            self._agenda.request_reply(greeting=greeting)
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
        if self.call.audio.speak and (self._agenda.reply or self._interpreter.running):
            self._agenda.hold_until(self.call.now + GREETING_GRACE_MS)
        return self._advance()

    def _note(self, happened: inputs.Input) -> None:
        call, commands, turns = self.call, self._commands, self._turns
        match happened:
            case inputs.Generated():
                call.answer(happened.job, happened, last=isinstance(happened.chunk, Finish))
            case inputs.Synthesized():
                call.answer(happened.job, happened, last=happened.last)
            case inputs.Routed() | inputs.Prepared() | inputs.JobDone() | inputs.Failed():
                call.answer(happened.job, happened, last=True)
            case inputs.DelegateReported():
                call.answer(happened.job, happened, last=happened.end is not None)
            case inputs.DelegateUsage():
                call.record(log.TokensSpent("delegate", happened.usage))
            case inputs.InterimTranscript():
                turns.interim(happened)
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
                self._responder.truncate(happened.id, happened.heard_ms)
            case inputs.CreateResponse():
                commands.request(happened)
            case inputs.CancelResponse():
                commands.cancel(happened.id)
            case inputs.HangUp():
                self._ending.hung_up = self._ending.hung_up or happened.reason
                self._responder.cancel("client_cancelled")

    def _advance(self) -> list[Effect]:
        call = self.call
        call.deadline = None
        while not call.state.ended and self._step():
            call.deadline, self.idle = None, False
        if not self._ending.under_way:
            free = not (self._agenda.lines or self._interpreter.blocking)
            likely = self._turns.likely_turn if free else None
            self._speculation.advance(self._responder.response, self._handoffs.pending, likely)
            idle = self._at_rest()
            if idle and not self.idle:
                call.emit(events.Idle())
            self.idle = idle
        effects, call.effects = call.effects, []
        return effects

    def _step(self) -> bool:
        """Make one move if there is one, and say so."""
        turns, responder, pending = self._turns, self._responder, self._handoffs.pending
        if self._ending.under_way:
            return self._wind_down()
        speaking = responder.response is not None
        return (
            turns.advance(
                busy=bool(speaking or pending),
                ending=responder.ending and not pending,
                needs_words=self._routing.needs_words,
            )
            or self._interpreter.advance(speaking=speaking)
            or responder.advance(paused=turns.unsure)
            or self._hooks.advance()
            or self._advance_handoff()
            or self._take_the_floor()
            or self._tools.advance(quiet=not (speaking or pending or turns.caller_has_floor))
            or self._delegates.advance(idle=self._at_rest())
            or self._silence.advance(idle=self._at_rest())
        )

    def _advance_handoff(self) -> bool:
        speaking, unsure = self._responder.response is not None, self._turns.unsure
        moved = self._handoffs.advance(
            self._interpreter, self._hooks, speaking=speaking, unsure=unsure
        )
        if moved:
            self._routing.watch_guards()
        return moved

    def _take_the_floor(self) -> bool:
        call, agenda = self.call, self._agenda
        if self._responder.response or self._turns.caller_has_floor:
            return False
        if not call.reached(agenda.not_before):
            return False
        if agenda.lines:
            self._responder.say(agenda.next_line())
            return True
        reply = agenda.reply
        if reply is None or self._handoffs.pending or reply.waits_for & call.state.open_calls:
            return False
        if self._interpreter.blocking:
            return False
        if self._hooks.before_reply():
            return True
        if not self._routing.stays():
            return self._handoffs.pending is not None
        if self._responder.respond(reply) and self._responder.response:
            self._speculation.beside(self._responder.response, self._routing.take_passed())
        return self._responder.response is not None

    def _at_rest(self) -> bool:
        agent_busy = (
            self._responder.response or self._handoffs.pending or self.call.state.open_calls
        )
        owing = self._agenda.reply or self._agenda.lines or self._interpreter.running
        return not (agent_busy or owing or self._turns.caller_has_floor)

    def _interrupt(self) -> bool:
        """Give the caller the floor. Says whether that cut off something they were owed."""
        response = self._responder.response
        answering = bool(response and not (response.line or response.dispatched))
        # While a tool runs, a line only bridges the wait for the reply to its result.
        line = (
            bool(self._agenda.lines or (response and response.line))
            and not self.call.state.open_calls
        )
        unanswered = (answering or line) and not self._handoffs.pending
        self._responder.cancel("turn_detected")
        self._agenda.clear_lines()
        return self._handoffs.interrupt() or unanswered

    def _wind_down(self) -> bool:
        responder = self._responder
        for part in (self._turns, self._handoffs, self._delegates, self._client):
            part.close()
        self._drafts.discard()
        speaking = responder.response is not None
        return (
            self._interpreter.advance(speaking=speaking)
            or responder.advance(paused=False)
            or self._ending.advance(speaking=speaking)
            or self._take_the_floor()
        )
