"""The engine: an input and the state give the next state and a list of effects.

Theory of operation
===================

What is held
------------

The durable state, `call.state`, is a fold of the log: the history, the position, `userdata` and the
counts. It changes only through `call.record`, so a resumed call has the same one.

Everything else is in flight, belongs to one part, and is lost in a crash:

    TurnDetector, Keypad   the utterance or key presses in progress
    Turns                  the caller's sounds that are not yet finished turns
    Pickup                 whether a person or a machine has answered an outbound call
    Agenda                 lines that wait to be said, and the one reply that is due
    Responder              the one response that is being sent
    Drafts, Speculation    generations begun ahead of need
    ToolCalls              tool calls, with `ClientTools`, `ServerTools` and `Delegates`
    StepInterpreter        the step lists of running tools and hooks
    Collector              what the latest turn has left to do for a stage's fields
    Handoffs               the one handoff that is under way
    Silence, Ending        the silence timer, and the progress of a hang-up

What moves it
-------------

Only `handle`, with one input: a client's command, a frame's voice activity, a transcript, a job's
result, or a tick. It works in three phases:

1. `_note` gives the input to the part that it concerns, which only notes it. A command that cannot
   be accepted raises `Refusal` here, before anything has changed.
2. `_step` asks the parts, in a fixed order, whether they have a move to make. After any move it
   starts again from the first, until none has. The outcome therefore depends on the state alone,
   and not on the order in which racing inputs came.
3. `Speculation` starts or discards drafts for what is likely to come next.

No part sets a timer. It asks `call.reached(time)`, and the earliest time that has not come becomes
`call.deadline`, at which the runner sends a `Tick`. The deadline is worked out anew after every
move, so there is no timer to cancel or to leave behind.

Why `_step` asks in its order
-----------------------------

An earlier part can forbid or change what a later one would do, and never the other way round.

1. The caller's input: a barge-in must cancel the response before any more of it is sent.
2. Steps: a finished step may queue a line, start a handoff or end the call.
3. The response: it must end, and dispatch its tool calls, before anything else can be said.
4. Failures: the apology is queued before the next reply can start.
5. The handoff: it commits before a reply starts, so that the target gives it.
6. The next line, or else the reply. The pickup, the turn hook, the routes by language, the
   collector and the router see the caller's turn first, in that order.
7. Tool timers: a holding line is wanted only if nothing above had anything to say.
8. Delegates: their progress is reported only on an idle call.
9. Silence: it counts only when nothing else is happening at all.

Once the call is ending, `_wind_down` takes the place of this list.
"""

from collections.abc import Callable, Iterable

from segue.agent.model import Agent, Audio
from segue.call import events, inputs, log
from segue.call.effects import Effect
from segue.call.engine.agenda import Agenda
from segue.call.engine.collect.collector import Collector, Progress
from segue.call.engine.commands import Commands
from segue.call.engine.context import EngineContext
from segue.call.engine.ending import Ending
from segue.call.engine.handoff.router import RouterDecisions
from segue.call.engine.handoff.transaction import Handoffs
from segue.call.engine.input.keypad import Keypad
from segue.call.engine.input.pickup import Pickup
from segue.call.engine.input.turn_detector import TurnDetector
from segue.call.engine.input.turns import Turns
from segue.call.engine.output.drafts import Drafts
from segue.call.engine.output.planner import Planner
from segue.call.engine.responder import Responder
from segue.call.engine.resume import recover
from segue.call.engine.silence import Silence
from segue.call.engine.speculation import Speculation
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import StepInterpreter
from segue.call.engine.tools.client import ClientTools
from segue.call.engine.tools.delegates import Delegates
from segue.call.engine.tools.dispatch import ToolCalls
from segue.call.engine.tools.server import ServerTools
from segue.call.log.end_reasons import EndReason
from segue.call.log.state import replay
from segue.call.meter import Use
from segue.call.services import MAX_DRAFTS
from segue.call.stage import ActiveStage

GREETING_GRACE_MS = 250
"""Time for a client to choose its audio format before the greeting fixes one."""

_NEW_SOUNDS = (inputs.VoiceActivity, inputs.KeyPressed, inputs.SoundStarted, inputs.SoundEnded)


class Engine:
    """One call's parts, wired together. `begin` or `resume` comes first, and then `handle`."""

    def __init__(
        self,
        call_id: str,
        active: ActiveStage,
        *,
        predict: bool = False,
        max_drafts: int = MAX_DRAFTS,
        early_start: bool = True,
        client_audio: Audio | None = None,
        client_runs_tools: bool = True,
        caller_speaks_first: bool = False,
        take_transcribed: Callable[[], tuple[Use, ...]] = tuple,
    ) -> None:
        self.call = call = EngineContext(call_id, active, client_audio, take_transcribed)
        self._agenda = agenda = Agenda()
        self._drafts, planner = Drafts(call, max_drafts), Planner(call)
        self._handoffs = handoffs = Handoffs(call, agenda)
        self._interpreter = interpreter = StepInterpreter(call, agenda, handoffs.by_rule)
        self._hooks = Hooks(call, agenda, interpreter)
        self._delegates = Delegates(call, agenda)
        self._client = client = ClientTools(call, agenda, available=client_runs_tools)
        self._routing = routing = RouterDecisions(call, agenda, handoffs, predict=predict)
        self._collector = collector = Collector(
            call,
            agenda,
            self._hooks,
            routing,
            self._drafts,
            planner,
            caller_speaks_first=caller_speaks_first,
        )
        server = ServerTools(call, agenda, interpreter)
        self._tools = ToolCalls(call, agenda, handoffs, server, client, self._delegates, collector)
        self._responder = Responder(call, agenda, self._drafts, planner, self._tools)
        self._speculation = Speculation(
            call,
            agenda,
            self._drafts,
            planner,
            self._routing,
            predict=predict,
            max_drafts=max_drafts,
        )
        self.turn_detector = TurnDetector(call, self._note, collector, early_start=early_start)
        self._keypad = Keypad(call, self._note, collector.awaited_length)
        self._turns = Turns(call, agenda, self._responder, self._interrupt, collector.wordless_turn)
        self._pickup = Pickup(
            call, agenda, interpreter, self._hooks, collector, lambda: self._interrupt(True)
        )
        self._silence = Silence(call, agenda, self._hooks)
        self._ending = Ending(call, agenda, interpreter, self._hooks)
        self._commands = Commands(call, agenda, self._responder, client, handoffs, self._turns)
        self._early_start = early_start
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
        call.set_opening_agent(opening)
        call.now = now
        recover(call, self._agenda, afresh=afresh)
        self._collector.resumed(afresh=afresh)
        return self._open(enter=afresh)

    def handle(self, happened: inputs.Input, now: float) -> list[Effect]:
        """Take one input at `now` milliseconds. Raises `Refusal` if a client got it wrong."""
        if self.call.state.ended or (isinstance(happened, _NEW_SOUNDS) and self._ending.under_way):
            return []
        self.call.now = now
        if isinstance(happened, inputs.AudioArrived):
            self.turn_detector.audio_arrived(happened)
            return []
        if not isinstance(happened, inputs.VoiceActivity):
            self._note(happened)
        elif not self.turn_detector.add_frame(happened):
            return []  # There are 31 frames a second, and few of them change anything.
        return self._advance()

    @property
    def ending(self) -> bool:
        return self._ending.under_way

    def new_item_id(self, wanted: str | None) -> str:
        """The id for an item that a client is adding. Raises `Refusal` if it cannot be added."""
        return self._commands.new_item_id(wanted)

    def _open(self, *, enter: bool) -> list[Effect]:
        call = self.call
        self._routing.watch_guards()
        self._pickup.open()
        if enter:
            self._hooks.enter(with_agent=True)
        speaks_first = self._agenda.reply or self._interpreter.running or self._collector.collecting
        if speaks_first and call.audio.speak and call.client_audio is None:
            self._agenda.hold_until(call.now + GREETING_GRACE_MS)
        return self._advance()

    def _note(self, happened: inputs.Input) -> None:
        call, commands, turns = self.call, self._commands, self._turns
        match happened:
            case inputs.JobResult():
                call.deliver(happened)
            case inputs.DelegateUsage():
                call.record(log.TokensSpent("delegate", happened.usage, used=happened.used))
            case inputs.DelegateActing():
                call.record(log.DelegateActing(happened.id))
            case inputs.KeyPressed():
                self._keypad.press(happened)
            case inputs.Beeped():
                self._pickup.beep()
            case inputs.InterimTranscript():
                self.turn_detector.add_interim(happened)
                if self._early_start:
                    turns.interim(happened)
            case inputs.LiveTranscript():
                self.turn_detector.add_live(happened)
                turns.live(happened)
            case inputs.SoundStarted():
                turns.started(happened)
            case inputs.SoundSustained():
                turns.sustained(happened.id)
            case inputs.SoundEnded():
                self.turn_detector.forget(happened.id)
                self._client.forget_result()
                turns.ended(happened)
            case inputs.SoundDropped():
                self.turn_detector.forget(happened.id)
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
                commands.create_response(happened)
            case inputs.CancelResponse():
                commands.cancel_response(happened.id)
            case inputs.HangUp():
                self._ending.hang_up_reason = self._ending.hang_up_reason or happened.reason
                self._responder.cancel("client_cancelled")

    def _advance(self) -> list[Effect]:
        call = self.call
        call.deadline = None
        while not call.state.ended and self._step():
            call.deadline, self.idle = None, False
        if not self._ending.under_way:
            free = not (
                self._agenda.lines or self._interpreter.blocking or self._collector.collecting
            )
            likely = self._turns.likely_turn if free and not self._agenda.listening else None
            self._speculation.advance(self._responder.response, self._handoffs.pending, likely)
            idle = self._is_idle()
            if idle and not self.idle:
                call.emit(events.Idle())
            self.idle = idle
        effects, call.effects = call.effects, []
        return effects

    def _step(self) -> bool:
        """Make one move if there is one, and say so. The module's docstring explains the order."""
        if self._ending.under_way:
            return self._wind_down()
        turns, speaking = self._turns, self._responder.response is not None
        quiet = not (speaking or self._handoffs.pending or turns.caller_has_turn)
        quiet &= not self._agenda.listening
        return (
            self._advance_input()
            or self._interpreter.advance(speaking=speaking)
            or self._responder.advance(paused=turns.unconfirmed)
            or self._hooks.advance()
            or self._advance_handoff()
            or self._pickup.advance(
                callee_speaking=turns.caller_has_turn, handing_off=bool(self._handoffs.pending)
            )
            or self._start_response()
            or self._tools.advance(quiet=quiet)
            or self._delegates.advance(idle=self._is_idle())
            or self._silence.advance(idle=self._is_idle() and not self._agenda.listening)
        )

    def _advance_input(self) -> bool:
        responder, pending = self._responder, self._handoffs.pending
        if (response := responder.response) and response.playback:
            self._collector.watch(response.item_id, responder.heard_so_far)
        else:
            self._collector.watch(None, str)
        return (
            self._turns.advance(
                agent_busy=bool(responder.response or pending),
                needs_transcript=self._routing.needs_transcript,
            )
            or self.turn_detector.advance()
            or self._keypad.advance()
        )

    def _advance_handoff(self) -> bool:
        moved = self._handoffs.advance(
            self._interpreter,
            self._hooks,
            speaking=self._responder.response is not None,
            paused=self._turns.unconfirmed,
        )
        if moved:
            self._routing.watch_guards()
        return moved

    def _start_response(self) -> bool:
        call, agenda, responder = self.call, self._agenda, self._responder
        if responder.response or self._turns.caller_has_turn or not call.reached(agenda.not_before):
            return False
        if agenda.listening:
            return False
        if agenda.lines:
            responder.say(agenda.next_line())
            return True
        reply, open_calls = agenda.reply, call.state.open_calls
        if self._handoffs.pending or self._interpreter.blocking:
            return False
        if reply.waits_for & open_calls if reply else open_calls:
            return False
        if reply and reply.protected:  # No hook or route may take the call on before it is said.
            return responder.respond(reply) is not None
        if reply and self._hooks.before_reply():
            return True
        if reply and self._routing.take_language_route():
            return True
        if (progress := self._collector.advance(reply)) is not Progress.PASS or reply is None:
            return progress is Progress.MOVED
        if not self._routing.stays():
            return self._handoffs.pending is not None
        if response := responder.respond(reply):
            if not reply.greeting:
                self._collector.model_replying()
            self._speculation.response_started(response, self._routing.take_undecided())
        return response is not None

    def _is_idle(self) -> bool:
        if self._agenda.listening:  # What it has to say is waiting for the callee.
            preparing = self._interpreter.acting or (
                self._handoffs.pending and not self._agenda.lines
            )
            return self._pickup.waiting and not (preparing or self._turns.caller_has_turn)
        busy = self._responder.response or self._handoffs.pending or self.call.state.open_calls
        waiting = self._agenda.reply or self._agenda.lines or self._interpreter.running
        return not (busy or waiting or self._turns.caller_has_turn or self._collector.busy)

    def _interrupt(self, aborts_handoff: bool) -> bool:
        """A barge-in. Says whether it cut off an answer, which is due again if no words follow."""
        response = self._responder.response
        answering = bool(response and not (response.line or response.dispatched))
        saying_line = bool(self._agenda.lines or (response and response.line))
        # While a tool runs, a line only fills the wait for the reply to its result.
        answering |= saying_line and not self.call.state.open_calls
        unanswered = answering and not self._handoffs.pending
        self._responder.cancel("turn_detected")
        self._agenda.drop_unprotected_lines()
        return (aborts_handoff and self._handoffs.interrupt()) or unanswered

    def _wind_down(self) -> bool:
        ending = self._ending
        self._pickup.close(hung_up=ending.hang_up_reason == EndReason.HUNG_UP)
        self._turns.close(hung_up=bool(ending.hang_up_reason))
        if not ending.suspended:
            self.turn_detector.end_utterance()
            self._keypad.enter()
        transcribing = self._turns.store_last_words()
        for part in (self._handoffs, self._delegates, self._client):
            part.close()
        self._drafts.discard()
        speaking = self._responder.response is not None
        return (
            self._interpreter.advance(speaking=speaking)
            or self._responder.advance(paused=False)
            or ending.advance(speaking=speaking, transcribing=transcribing)
            or self._start_response()
        )
