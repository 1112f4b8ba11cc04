"""Plays a turn that has `interrupts`, at the moment that it names."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from segue.call import events, inputs
from segue.call.log.state import Turn as Message
from segue.call.runner.runner import Runner
from segue.scenarios.schema import Moment, Turn
from segue.testing.held_delegates import HeldDelegates
from segue.testing.observer import Observer
from segue.testing.stubs import KeptLog
from segue.testing.turn_checks import TurnChecks


class Interruptions:
    """Watches for the next turn's moment, and holds a cut from then until the call has taken it.

    The runner takes a cut's inputs before any job's result, so the moment is always the same.
    """

    def __init__(
        self,
        turns: TurnChecks,
        observer: Observer,
        journal: KeptLog,
        delegates: HeldDelegates,
        on_taken: Callable[[], Turn],
    ) -> None:
        """`on_taken` ends the turn that was cut short, and gives the one that has begun."""
        self._turns, self._observer, self._journal = turns, observer, journal
        self._delegates, self._on_taken = delegates, on_taken
        self.due = False
        self._runner: Runner | None = None
        self._awaits_idle = False
        self._unheard: list[Message] = []

    def connect(self, runner: Runner | None) -> None:
        """A call's first events come before there is a runner to interrupt."""
        self._runner, self._awaits_idle = runner, False
        self.due &= runner is not None
        if self.due:
            self._cut_in()

    def on_hook_request(self) -> None:
        self._consider("hook")

    def on_fields_read(self) -> None:
        """This looks once the call has the reading, and before any job that it starts."""
        asyncio.get_running_loop().call_soon(self._after_reading, self._turns.index)

    def on_event(self, event: events.Event) -> None:
        coming = self._turns.next
        match event:
            case events.HandoffStarted():
                self._consider("handoff")
            case events.ServerToolStarted() | events.ClientCalled():
                self._consider("tool")
            case events.ResponseStarted():
                self._consider("reply")
                self._consider("question")
            case events.MessageEnded(line) if self.due:
                self._unheard.append(line)
                if not self._awaits_idle:
                    self._unsay()
            case events.Idle() if self._awaits_idle:
                self._cut_in()
            case events.DelegateEnded() if self.due and coming and coming.delegate:
                self._taken()
            case events.ItemAdded(Message(role="user")) if self.due:
                self._taken()

    def _after_reading(self, index: int) -> None:
        runner, same_turn = self._runner, index == self._turns.index
        if runner and same_turn and not (self._observer.responding or runner.status().idle):
            self._consider("thinking")

    def _is_asking(self) -> bool:
        """Whether the line that is starting is a field's question, or a fixed one in its place."""
        runner = self._runner
        waits = runner and runner.status().idle and runner.session().active.stage.collect
        return bool(self._journal.question or waits)

    def _consider(self, moment: Moment) -> None:
        runner, turns, coming = self._runner, self._turns, self._turns.next
        if self.due or not coming or coming.interrupts != moment:
            return
        if self._journal.replies < coming.after_replies:
            return
        if moment == "question" and not self._is_asking():
            return
        if coming.delegate and coming.delegate.name not in self._delegates.at_work:
            return
        held = runner.status().collected if runner else turns.current.collected
        self.due = turns.has_all_it_awaits(held)
        if not (self.due and runner):
            return
        if moment == "reply" and self._observer.running and not coming.delegate:
            # Lines take no time here, so they would all overtake a tool of an earlier turn.
            self.due = False
            runner.send(inputs.CancelResponse())
        elif self._observer.responding and runner.status().idle:
            self._awaits_idle = True  # A fixed line is sent whole, and its events are yet to come.
        else:
            self._cut_in()

    def _cut_in(self) -> None:
        runner, coming, self._awaits_idle = self._runner, self._turns.next, False
        if not (runner and coming):
            return
        sent: list[inputs.Input] = [inputs.HangUp()]
        if coming.delegate:
            sent = [self._delegates.report(coming.delegate)]
        elif coming.caller:
            if coming.heard:
                place = self._unheard[-1].id if self._unheard else None
                runner.send(inputs.AddMessage("assistant", coming.heard, after=place))
            self._unsay()
            sent = [inputs.AddMessage("user", coming.caller)]
            if coming.interrupts != "thinking":  # Its reply has not begun, and serves both lines.
                sent += [inputs.CancelResponse(), inputs.CreateResponse()]
        for each in sent:
            with suppress(events.Refusal):  # Nothing is left to cancel, or a handoff is pending.
                runner.send(each)

    def _unsay(self) -> None:
        """Text arrives whole, but a yes must not count for a read-back that it talked over."""
        runner, coming = self._runner, self._turns.next
        if (
            runner
            and coming
            and coming.caller
            and (coming.interrupts == "question" or coming.heard)
        ):
            while self._unheard:
                runner.send(inputs.DeleteItem(self._unheard.pop().id))

    def _taken(self) -> None:
        """What was under way may still be, for the turn after this one to cut in on."""
        self.due = False
        turn, coming = self._on_taken(), self._turns.next
        if turn.delegate and turn.interrupts:
            self._consider(turn.interrupts)
            self._consider("question")
        elif turn.interrupts == "handoff" and coming and coming.delegate:
            self._consider("handoff")
        if not self.due:
            self._unheard = []
