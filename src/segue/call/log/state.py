"""A call's durable state: the fold of its log."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from segue.call import log
from segue.call.log.collection import Collection
from segue.call.ports import Attachment

REPORT_PREFIX = "item_report"
"""How the id of the message with a delegate's report begins."""
ALREADY_AT_WORK = "is already on it"
"""What a repeated request's result says of its delegate. Saved tests find it by these words."""


@dataclass(frozen=True, slots=True)
class Turn:
    seq: int
    id: str
    role: log.Role
    text: str | None
    spoken: bool = False
    aside: bool = False
    cut: bool = False
    private: str | None = None
    attachment: Attachment | None = None


@dataclass(frozen=True, slots=True)
class ToolUse:
    """A tool call with its result, kept as one item so that nothing can part them."""

    seq: int
    id: str
    call_id: str
    name: str
    arguments: str
    runner: log.ToolRunner
    batch: str
    result: log.ToolReturned | None = None
    private: str | None = None
    attachment: Attachment | None = None


Item = Turn | ToolUse
_NOTHING_YET = Collection()


@dataclass(frozen=True, slots=True)
class Arrival:
    """How the active stage was reached."""

    seq: int
    """Where the handoff began. What was said since then belongs to the target too."""
    briefing: log.Briefing = field(default_factory=log.Briefing)


@dataclass
class CallState:
    """All that a resumed call knows. Only `apply` changes it, one entry at a time."""

    position: log.Position = field(default_factory=lambda: log.Position("", 0, ""))
    seq: int = 0
    stage_visit: int = 1
    agent_visit: int = 1
    """The stage visit with which the call came to its present agent."""
    handoffs: int = 0
    attempts: int = 0
    arrival: Arrival | None = None
    handoff: log.HandoffStarted | None = None
    handoff_seq: int = 0
    entering: str | None = None
    """The label of a handoff's private target. A failure leaves it until the agent next speaks."""
    history: dict[str, Item] = field(default_factory=dict)
    calls: dict[str, str] = field(default_factory=dict)
    """The item id for each tool call id."""
    results: dict[str, str] = field(default_factory=dict)
    """The item id for each tool result's id, since a client sees the two as separate items."""
    open_calls: set[str] = field(default_factory=set)
    in_doubt: Mapping[str, int] = field(default_factory=dict)
    """For a tool's name or a `delegate_key`, the last entry that left its outcome unknown."""
    untranscribed: frozenset[str] = frozenset()
    """The caller turns whose words have yet to come."""
    overrides: log.Overrides = field(default_factory=log.Overrides)
    language: log.LanguageSet | None = None
    sent_to: frozenset[str] = frozenset()
    """Where the call was when its language last changed, and each handoff's target since."""
    vars: Mapping[str, Any] = field(default_factory=dict)
    userdata: Mapping[str, Any] = field(default_factory=dict)
    system_vars: Mapping[str, Any] = field(default_factory=dict)
    remembered: Mapping[str, Any] = field(default_factory=dict)
    start_second: int = 0
    at_ms: int = 0
    """When the newest entry was made."""
    private_userdata: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    trusted: frozenset[tuple[str | None, str]] = frozenset()
    """The `userdata` names that a transfer may ring, each with its private stage."""
    transfer: log.TransferBegan | None = None
    """The latest one."""
    delegations: Mapping[str, log.DelegateStarted] = field(default_factory=dict)
    untold_seq: int = 0
    """Where a delegate's latest report is, until a model that saw it has replied. Then 0."""
    collections: Mapping[tuple[str, str], Collection] = field(default_factory=dict)
    """By agent and stage, with the one that changed last at the end."""
    fields_seq: int = 0
    """The latest entry about fields. Every turn before it has been read for them."""
    ended: str | None = None
    size: int = 0
    """The bytes of memory that the log's texts take, those of deleted items included."""

    @property
    def collection(self) -> Collection:
        """The active stage's."""
        return self.collections.get((self.position.agent, self.position.stage), _NOTHING_YET)

    @property
    def since_now_ms(self) -> int:
        """How far the call has come since the minute in `system_vars.now` began."""
        return self.start_second * 1000 + self.at_ms

    def assuming(self, *facts: log.Fact, private: str | None = None) -> "CallState":
        """A copy with these facts applied, for a guess. They must not concern a tool call."""
        state = replace(self, history=dict(self.history))
        for fact in facts:
            state.apply(log.Entry(state.seq + 1, 0, fact, private))
        return state

    def has_item(self, item_id: str) -> bool:
        return item_id in self.history or item_id in self.results

    def tool_use(self, call_id: str) -> ToolUse:
        use = self.history[self.calls[call_id]]
        assert isinstance(use, ToolUse)
        return use

    def may_have_run(self, key: str) -> bool:
        """Whether its outcome is unknown, and the caller has not spoken since."""
        if (seq := self.in_doubt.get(key)) is None:
            return False
        newer = takewhile(lambda item: item.seq > seq, reversed(self.history.values()))
        turns = (item for item in newer if isinstance(item, Turn) and item.role == "user")
        # A turn that is not yet transcribed counts.
        return not any(turn.text is None or re.search(r"\w", turn.text) for turn in turns)

    def apply(self, entry: log.Entry) -> None:
        self.seq = seq = entry.seq
        self.at_ms = max(self.at_ms, entry.at_ms)
        self.size += size_of(entry.fact)
        if isinstance(written := entry.fact, log.UserdataSet):
            self.trusted -= {(entry.private, name) for name in written.values}
            self.trusted |= {(entry.private, name) for name in written.trusted}
        match fact := entry.fact:
            case log.CallStarted():
                self.position, self.vars = fact.position, fact.vars
                self.userdata, self.system_vars = fact.userdata, fact.system_vars
                self.start_second, self.remembered = fact.second, fact.remembered
            case log.CallResumed():
                moved, self.position, self.ended = (
                    fact.position != self.position,
                    fact.position,
                    None,
                )
                if fact.afresh:
                    self._enter_collection(moved=moved)
                    self.arrival, self.handoffs, self.attempts = None, 0, 0
                    self.sent_to, self.entering = frozenset(), None
                    self.agent_visit = self.stage_visit = self.stage_visit + 1
            case log.UserdataSet() if entry.private:
                kept = {**self.private_userdata.get(entry.private, {}), **fact.values}
                self.private_userdata = {**self.private_userdata, entry.private: kept}
            case log.UserdataSet():
                self.userdata = {**self.userdata, **fact.values}
                self.private_userdata = {
                    stage: {name: v for name, v in kept.items() if name not in fact.values}
                    for stage, kept in self.private_userdata.items()
                }
            case log.DelegateStarted():
                self.delegations = {**self.delegations, fact.id: fact}
            case log.DelegateActing() if job := self.delegations.get(fact.id):
                self.in_doubt = {**self.in_doubt, delegate_key(job.name): seq}
            case log.DelegateEnded():
                if job := self.delegations.get(fact.id):
                    self._settle_doubt(delegate_key(job.name), known=fact.status == "completed")
                self.delegations = {k: v for k, v in self.delegations.items() if k != fact.id}
            case log.LanguageSet():
                if not (self.language and self.language.language == fact.language):
                    self.sent_to = frozenset({self.position.stage})
                self.language = fact
            case log.Configured():
                if fact.overrides.language != self.overrides.language:
                    self.language, self.sent_to = None, frozenset({self.position.stage})
                self.overrides = fact.overrides
            case log.TurnAdded():
                turn = Turn(seq, fact.id, fact.role, fact.text, fact.spoken, fact.aside)
                self._insert(replace(turn, private=entry.private), fact.after)
                self.untranscribed -= {fact.id}
                if fact.role == "user" and fact.text is None:
                    self.untranscribed |= {fact.id}
                if fact.role == "system" and fact.id.startswith(REPORT_PREFIX):
                    self.untold_seq = seq
                self._note_line(turn)
            case log.TurnRevised():
                self.untranscribed -= {fact.id}
                if isinstance(old := self.history.get(fact.id), Turn):
                    attachment = fact.attachment or old.attachment
                    revised = replace(old, text=fact.text, cut=fact.cut, attachment=attachment)
                    self.history[fact.id] = revised
                    self._note_line(revised)
            case log.ItemDeleted():
                if isinstance(gone := self.history.pop(fact.id), ToolUse):
                    del self.calls[gone.call_id]
                    self.results.pop(gone.result.id if gone.result else "", None)
            case log.ToolCalled():
                self.history[fact.id] = ToolUse(
                    seq,
                    fact.id,
                    fact.call_id,
                    fact.name,
                    fact.arguments,
                    fact.runner,
                    fact.batch,
                    private=entry.private,
                    attachment=fact.attachment,
                )
                self.calls[fact.call_id] = fact.id
                self.open_calls.add(fact.call_id)
            case log.ToolReturned():
                self.open_calls.remove(fact.call_id)
                use = self.tool_use(fact.call_id)
                self.history[use.id] = replace(use, result=fact)
                self.results[fact.id] = use.id
                if fact.status == "unknown":
                    self.in_doubt = {**self.in_doubt, use.name: seq}
            case log.HandoffStarted():
                self.handoff, self.handoff_seq = fact, seq
                self.attempts += 1
                self.sent_to |= {fact.to}
            case log.TargetIsPrivate():
                self.entering = fact.label
            case log.HandoffCompleted():
                self.entering = None
                if self.handoff and ":" in self.handoff.to:
                    self.agent_visit = self.stage_visit + 1
                self.handoff, self.position = None, fact.position
                self._enter_collection(moved=True)
                self.arrival = Arrival(self.handoff_seq, fact.briefing)
                self.handoffs += 1
                self.stage_visit += 1
            case log.HandoffAborted():
                if fact.reason != "error":
                    self.entering = None
                self.handoff = None
            case log.FieldsSet() | log.FieldAsked() | log.FieldMissed() | log.CollectionEnded():
                self._set_collection(self.collection.after(entry, fact))
                self.fields_seq = seq
            case log.HookRan(name="on_collected") if self.collection.status == "confirmed":
                self._set_collection(replace(self.collection, status="done"))
            case log.ResponseLogged() if self.untold_seq and self._tells_report(fact):
                self.untold_seq = 0
            case log.TransferBegan():
                self.transfer = fact
            case log.CallEnded():
                self.ended = fact.reason

    def _note_line(self, turn: Turn) -> None:
        spoke = turn.role == "assistant" and turn.text and not turn.aside
        if spoke and not self.handoff and turn.seq > self.handoff_seq:
            self.entering = None

    def _tells_report(self, response: log.ResponseLogged) -> bool:
        """A failed reply counts, or a model that is down would hold up every later question."""
        sent, said = response.sent, self.history.get(response.item_id or "")
        if sent is None or sent.seq < self.untold_seq or sent.ask.cue:
            return False
        heard = isinstance(said, Turn) and bool(said.text)
        return heard or (response.status != "cancelled" and not self.handoff)

    def _settle_doubt(self, key: str, *, known: bool) -> None:
        if key in self.in_doubt:
            others = {name: seq for name, seq in self.in_doubt.items() if name != key}
            self.in_doubt = others if known else {**others, key: self.seq}

    def _set_collection(self, collection: Collection) -> None:
        key = self.position.agent, self.position.stage
        others = {each: kept for each, kept in self.collections.items() if each != key}
        self.collections = {**others, key: collection}

    def _enter_collection(self, *, moved: bool) -> None:
        """A finished stage starts again. An unfinished one keeps its values, and asks anew."""
        if self.collection.status != "open":
            self._set_collection(_NOTHING_YET)
        elif moved and self.collection.asked:
            self._set_collection(replace(self.collection, asked=None))

    def _insert(self, turn: Turn, after: str | None) -> None:
        if after is None:
            self.history[turn.id] = turn
            return
        items = list(self.history.values())
        items.insert(0 if after == log.START else list(self.history).index(after) + 1, turn)
        self.history = {item.id: item for item in items}


def size_of(fact: log.Fact) -> int:
    match fact:
        case (
            log.TurnAdded(text=text)
            | log.TurnRevised(text=text)
            | log.ToolCalled(arguments=text)
            | log.ToolReturned(output=text)
        ):
            return sys.getsizeof(text)
        case log.Configured():
            return sys.getsizeof(repr(fact))
    return 0


def delegate_key(name: str) -> str:
    """No tool's name has a colon."""
    return f"delegate:{name}"


def replay(entries: Iterable[log.Entry]) -> CallState:
    state = CallState()
    for entry in entries:
        state.apply(entry)
    return state
