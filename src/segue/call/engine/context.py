"""What the engine's parts share: the state, the clock, and the effects gathered so far."""

from collections.abc import Callable
from itertools import count
from typing import Any, TypeVar

from segue.agent import templates
from segue.agent.model import Agent, Audio, Limits
from segue.agent.schema import Schema
from segue.call import log
from segue.call.effects import Cancel, Effect, Job
from segue.call.events import Event, SessionUpdated
from segue.call.inputs import JobResult
from segue.call.log import Overrides
from segue.call.log.state import CallState, Item, ToolUse, Turn
from segue.call.meter import Use
from segue.call.prompt import open_routes, view
from segue.call.prompt.language import language_of
from segue.call.prompt.variables import scope_of, worded_scope
from segue.call.stage import ActiveStage
from segue.languages.schema import Lines
from segue.languages.stock import stock_lines

S = TypeVar("S", bound=Schema)
OnResult = Callable[[Any], None]


class EngineContext:
    """Holds the durable state, the active stage, the running jobs and the effects of this input.

    `record` is the only way to change the state, and `start` the only way to start a job.
    """

    def __init__(
        self,
        call_id: str,
        active: ActiveStage,
        client_audio: Audio | None = None,
        take_transcribed: Callable[[], tuple[Use, ...]] = tuple,
    ) -> None:
        self.id, self.active, self.client_audio = call_id, active, client_audio
        self.state = CallState()
        self.set_opening_agent(active.agent)
        self.now = 0.0
        """Milliseconds since the call began."""
        self.deadline: float | None = None
        self.effects: list[Effect] = []
        self._take_transcribed = take_transcribed
        self._jobs: dict[str, OnResult] = {}
        self._suffix = call_id[-8:]
        self._numbers = count(1)

    def set_opening_agent(self, opening: Agent) -> None:
        """Take the limits, audio settings and recording choice, which no handoff changes."""
        self.limits, self.audio, self.recorded = opening.limits, opening.audio, opening.recording
        if opening.channel == "text":
            self.audio = self.audio.model_copy(update={"speak": False, "turn_detection": None})
        elif self.client_audio:
            self.audio = _overlay(self.audio, self.client_audio)

    def restore(self, state: CallState) -> None:
        self.state = state
        # New ids must differ from all those that the log already holds.
        self._suffix += f"r{state.seq:x}n"

    @property
    def caller_privacy(self) -> str | None:
        """The label for the caller's words. An announcement may already have invited a secret."""
        return self.active.privacy or self.state.entering

    def new_id(self, prefix: str) -> str:
        # A client chooses ids too.
        made = (f"{prefix}_{self._suffix}{number:04x}" for number in self._numbers)
        return next(i for i in made if not self.state.has_item(i) and i not in self.state.calls)

    def record(self, fact: log.Fact) -> None:
        """Log a fact. It is as private as the item that it is about, or else as the stage."""
        private = self.active.privacy
        if isinstance(fact, log.TurnRevised) and fact.id in self.state.history:
            private = self.state.history[fact.id].private
        elif isinstance(fact, log.ToolReturned):
            private = self.state.tool_use(fact.call_id).private
        self.record_as(private, fact)

    def record_as(self, private: str | None, fact: log.Fact) -> None:
        entry = log.Entry(self.state.seq + 1, round(self.now), fact, private)
        self.state.apply(entry)
        self.effects.append(entry)

    def record_transcribed(self) -> None:
        """Done as a response or the call ends, so that audio adds few entries to the log."""
        if used := self._take_transcribed():
            self.record(log.AudioTranscribed(used))

    def emit(self, event: Event) -> None:
        self.effects.append(event)

    def start(self, job: Job, on_result: OnResult) -> None:
        self._jobs[job.id] = on_result
        self.effects.append(job)

    def cancel(self, job: str | None) -> None:
        if job in self._jobs:
            del self._jobs[job]
            self.effects.append(Cancel(job))

    def deliver(self, result: JobResult) -> None:
        """Pass on what a job gave. A late result from a cancelled job reaches nobody."""
        jobs = self._jobs
        if on_result := jobs.pop(result.job, None) if result.last else jobs.get(result.job):
            on_result(result)

    def cancel_all(self) -> None:
        for job in list(self._jobs):
            self.cancel(job)

    def reached(self, time: float) -> bool:
        """Whether `time` has come. If not, the engine will be woken for it."""
        if self.now >= time:
            return True
        self.deadline = time if self.deadline is None else min(self.deadline, time)
        return False

    @property
    def language(self) -> str | None:
        return language_of(self.state, self.active)

    @property
    def lines(self) -> Lines:
        """The stock lines, in that language."""
        return stock_lines(self.language)

    def scope(self) -> dict[str, Any]:
        return scope_of(self.state, self.active)

    def render(self, template: str) -> str:
        """Fill in a line that is to be said."""
        scope = worded_scope(self.state, self.active, aloud=self.audio.speak)
        return templates.render(template, scope)

    def session(self) -> SessionUpdated:
        return session_of(self.state, self.active, self.limits, self.audio)

    def turn(self, item_id: str) -> Turn:
        turn = self.state.history[item_id]
        assert isinstance(turn, Turn)
        return turn

    def last_item_id(self) -> str | None:
        """The newest item that the client knows of."""
        for item in reversed(self.state.history.values()):
            if not isinstance(item, ToolUse):
                return item.id
            if item.runner == "client":
                return item.result.id if item.result else item.id
        return None

    def find(self, item_id: str) -> Item | None:
        """The item that the client knows by this id. A tool call also goes by its result's."""
        item = self.state.history.get(self.state.results.get(item_id, item_id))
        return None if isinstance(item, ToolUse) and item.runner != "client" else item


def _overlay(base: S, top: S) -> S:
    """`base` with the keys that were set in `top`. Turn detection is merged key by key too."""
    changes = {name: getattr(top, name) for name in top.model_fields_set}
    if (new := changes.get("turn_detection")) and (old := getattr(base, "turn_detection", None)):
        changes["turn_detection"] = _overlay(old, new)
    return base.model_copy(update=changes)


def session_of(
    state: CallState, active: ActiveStage, limits: Limits, audio: Audio
) -> SessionUpdated:
    available = open_routes.available(state, active, limits)
    return SessionUpdated(
        active,
        audio,
        state.overrides,
        view.shared_instructions(state, active, state.overrides),
        view.voice_of(state, active, Overrides()),
        view.hints_of(state, active, ""),
        tuple(view.own_tools(state, active, state.overrides)),
        tuple(available),
        tuple(open_routes.handoff_tools(active, available, scope_of(state, active))),
        state.stage_visit,
        state.handoffs,
        state.attempts,
        language_of(state, active),
    )
