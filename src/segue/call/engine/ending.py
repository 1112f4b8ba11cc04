"""Brings a call to its end: last words, then running tools and `on_exit`, then the last entry."""

from segue.call import events, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.hooks import Hooks
from segue.call.engine.steps.interpreter import StepInterpreter

GRACE_MS = 10_000
"""How long tools and `on_exit` may go on once there is nothing more to say."""
TAIL_MS = 300
"""The goodbye is still in the client's buffer for about this long."""
SUSPENDED = ("moved",)
"""The call goes on elsewhere, so this is no exit."""


class Ending:
    def __init__(
        self, call: EngineContext, agenda: Agenda, interpreter: StepInterpreter, hooks: Hooks
    ) -> None:
        self.hung_up: str | None = None
        """Why there is no longer anyone to speak to."""
        self._call, self._agenda, self._interpreter, self._hooks = call, agenda, interpreter, hooks
        self._exited = False
        self._quiet_since: float | None = None

    @property
    def under_way(self) -> bool:
        return bool(self.hung_up or self._agenda.end_reason)

    def advance(self, *, speaking: bool) -> bool:
        call, agenda, interpreter = self._call, self._agenda, self._interpreter
        agenda.drop_reply()
        if self.hung_up or agenda.end_reason == "transferred":
            agenda.clear_lines()
        if self.hung_up in SUSPENDED:
            interpreter.leave_ringing()
        if speaking or agenda.lines:
            self._quiet_since = None
            return False
        if self._quiet_since is None:
            self._quiet_since = call.now
        late = bool(interpreter.running) and call.reached(self._quiet_since + GRACE_MS)
        if late:
            interpreter.stop(
                interpreter.running[0], "the call ended first. Whether it ran is unknown."
            )
        elif interpreter.running:
            return False
        elif not self._exited:
            self._exited, self._quiet_since = True, None
            if self.hung_up not in SUSPENDED:
                self._hooks.exit(with_agent=True)
        elif (
            call.audio.speak and not self.hung_up and not call.reached(self._quiet_since + TAIL_MS)
        ):
            return False
        else:
            reason = agenda.end_reason or self.hung_up or ""
            call.cancel_all()
            call.record(log.CallEnded(reason))
            call.emit(events.Ended(reason))
        return True
