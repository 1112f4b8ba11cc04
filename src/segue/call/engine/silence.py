"""Prompts a caller who has gone quiet."""

from segue.call import events, log
from segue.call.engine.agenda import Agenda
from segue.call.engine.context import EngineContext
from segue.call.engine.steps.hooks import Hooks

NUDGE = "The caller has said nothing for a while. Briefly check that they are still there."


class Silence:
    """Holds how long the call has been idle, and how many reprompts this turn has had."""

    def __init__(self, call: EngineContext, agenda: Agenda, hooks: Hooks) -> None:
        self._call, self._agenda, self._hooks = call, agenda, hooks
        self._since: float | None = None
        self._turn = self._reprompts = 0

    def advance(self, *, idle: bool) -> bool:
        call, agenda, active = self._call, self._agenda, self._call.active
        hook = active.stage.hooks.on_silence or active.agent.hooks.on_silence
        detection = call.audio.turn_detection
        wait = round(hook.after_s * 1000) if hook else detection and detection.idle_timeout_ms
        if not (idle and wait) or call.state.delegations:
            self._since = None
            return False
        if self._since is None:
            self._since = call.now
        if not call.reached(self._since + wait):
            return False
        reprompts = self._reprompts if self._turn == agenda.turns else 0
        self._since, self._turn, self._reprompts = None, agenda.turns, reprompts + 1
        call.record(log.SilenceNoticed(wait))
        call.emit(events.SilenceNoticed(call.new_id("item"), wait))
        if hook and reprompts >= hook.reprompts:
            self._reprompts = 0
            place = active if active.stage.hooks.on_silence else active.for_agent
            self._hooks.start("on_silence", hook.steps, active=place)
        elif hook and hook.say:
            agenda.say(call.render(hook.say), aside=True)
        else:
            agenda.request_reply(cue=NUDGE)
        return True
