"""Brings a call to its end: last words, then running tools and `on_exit`, then the last entry."""

from segue.call import events, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import StepInterpreter
from segue.call.log.end_reasons import EndReason, is_suspended

GRACE_MS = 10_000
"""How long tools may go on when the call moves. When it ends, they have their own timeouts."""
TRANSCRIPT_WAIT_MS = 5000
"""How long the caller's last words may take to be transcribed."""
TAIL_MS = 300
"""The goodbye is still in the client's buffer for about this long."""


class Ending:
    """Holds how far the end has got. A hang-up or the agenda's end reason sets it going."""

    def __init__(
        self, call: EngineContext, agenda: Agenda, interpreter: StepInterpreter, hooks: Hooks
    ) -> None:
        self.hang_up_reason: str | None = None
        """Why there is no longer anyone to speak to."""
        self._call, self._agenda, self._interpreter, self._hooks = call, agenda, interpreter, hooks
        self._exited = False
        self._began: float | None = None
        self._quiet_since: float | None = None

    @property
    def under_way(self) -> bool:
        return bool(self.hang_up_reason or self._agenda.end_reason)

    @property
    def suspended(self) -> bool:
        return is_suspended(self.hang_up_reason)

    def advance(self, *, speaking: bool, transcribing: bool) -> bool:
        call, agenda, interpreter = self._call, self._agenda, self._interpreter
        if self._began is None:
            self._began = call.now
        agenda.drop_reply()
        if self.hang_up_reason or agenda.end_reason == EndReason.TRANSFERRED:
            agenda.clear_lines()
        if self.suspended:
            interpreter.abandon_transfers()
        if speaking or agenda.lines:
            self._quiet_since = None
            return False
        if self._quiet_since is None:
            self._quiet_since = call.now
        if interpreter.running:
            if late := self.suspended and call.reached(self._quiet_since + GRACE_MS):
                why = "the call ended first. Whether it ran is unknown."
                interpreter.stop(interpreter.running[0], why)
            return late
        if not self._exited:
            self._exited, self._quiet_since = True, None
            if not self.suspended:
                self._hooks.exit(with_agent=True)
            return True
        # A suspended call does not wait: its next worker asks for the words again.
        if transcribing and not (self.suspended or call.reached(self._began + TRANSCRIPT_WAIT_MS)):
            return False
        if call.audio.speak and not (
            self.hang_up_reason or call.reached(self._quiet_since + TAIL_MS)
        ):
            return False
        reason = agenda.end_reason or self.hang_up_reason or ""
        call.cancel_all()
        call.record_transcribed()
        call.record(log.CallEnded(reason))
        call.emit(events.Ended(reason))
        return True
