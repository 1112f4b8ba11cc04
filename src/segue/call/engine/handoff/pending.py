"""A handoff that has started and not yet ended, and what committing it will change."""

from dataclasses import dataclass, field, replace

from segue.agent import templates
from segue.agent.handoff_options import HandoffOptions
from segue.call import log
from segue.call.engine.agenda import PendingReply, QueuedLine
from segue.call.engine.handoff.summary import Summarizer
from segue.call.events import HandoffInfo
from segue.call.log.state import CallState
from segue.call.prompt import context_policy
from segue.call.prompt.language import call_language, is_settled
from segue.call.prompt.variables import worded_scope
from segue.call.stage import ActiveStage
from segue.languages.tags import AUTO


@dataclass(frozen=True)
class Transition:
    """A handoff's two ends. Real and predicted handoffs work out their changes with it alike."""

    source: ActiveStage
    options: HandoffOptions
    target: ActiveStage
    summary: str | None = None
    note: str | None = None

    @property
    def hooked(self) -> bool:
        """Whether `on_exit` or `on_enter` will run, which may change what the target is sent."""
        leaves = bool(self.options.agent)
        exits = any(hooks.on_exit for hooks in self.source.hooks(with_agent=leaves))
        return exits or any(hooks.on_enter for hooks in self.target.hooks(with_agent=leaves))

    def facts(self, state: CallState, handoff_id: str) -> list[log.Fact]:
        brief = context_policy.brief(self.source, self.options, self.summary)
        facts: list[log.Fact] = [log.HandoffCompleted(handoff_id, self.target.position, brief)]
        left = call_language(state, self.source.agent) if self.options.agent else None
        if left and left != AUTO and not is_settled(state):
            facts.insert(0, log.LanguageSet(left, "agent"))
        if self.source.privacy:
            # Only what the stage exported may be filled in.
            scope = worded_scope(state, self.source.for_agent)
            line = templates.render(self.source.stage.outcome or context_policy.NO_OUTCOME, scope)
        else:
            line = f"A note from {brief.source}: {self.note}" if self.note else ""
        if line:
            text = line[: context_policy.MAX_NOTE_CHARACTERS]
            facts.append(log.TurnAdded(f"{handoff_id}_note", "system", text))
        return facts

    def first_reply(self, state: CallState, carried: PendingReply) -> PendingReply:
        """The target's first words: its greeting, or else a reply."""
        options, target = self.options, self.target
        greeting = target.stage.greeting or (target.agent.greeting if options.agent else None)
        cue = templates.render(options.opening or "", worded_scope(state, target)).strip()
        return replace(carried, greeting=greeting, cue=cue or None)

    def state_after(self, state: CallState) -> CallState:
        """The state as it would be once the handoff has committed."""
        if state.handoff is None:
            state = replace(state, handoff_seq=state.seq + 1, attempts=state.attempts + 1)
        return state.assuming(*self.facts(state, ""))


@dataclass
class PendingHandoff:
    """Holds what the handoff waits for. The target's preparation and the summary fill it in."""

    info: HandoffInfo
    options: HandoffOptions
    source: ActiveStage
    started: float
    call_ids: list[str] = field(default_factory=list)
    """The model's calls that asked for it. None of them has its result yet."""
    summary: str | None = None
    note: str | None = None
    summarizer: Summarizer | None = None
    announcement: QueuedLine | None = None
    target: ActiveStage | None = None
    prepare_ms: int = 0
    exiting: bool = False
    """`on_exit` has begun, so nothing can abort it now."""

    @property
    def transition(self) -> Transition | None:
        """None until the preparation is done."""
        writer = self.summarizer
        if self.target is None or (writer and not writer.done):
            return None
        summary = writer.text if writer else self.summary
        return Transition(self.source, self.options, self.target, summary, self.note)
