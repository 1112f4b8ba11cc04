"""Applies an agent's `redact` to each log entry on its way to the store.

Traces, webhooks, exports and the search index are all made from those entries. The engine's own
state keeps the words, so the call's models and tools still get them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from segue.agent.field_display import display
from segue.agent.fields import CollectedField, Value
from segue.agent.model import Agent
from segue.call import log
from segue.call.log.state import CallState
from segue.call.prompt.fields import language_of, start_date
from segue.call.redaction.mask import REDACTED, Mask
from segue.call.stage import ActiveStage

_JSON_TEXT = {"arguments", "output"}
_CONTENT = {
    *("text", "played", "figure", "summary", "error", "cue", "passages", "instructions"),
    *("values", "vars", "userdata"),
}
"""The attributes of facts, at any depth, that can hold what a caller or a tool supplied."""


def languages_of(agent: Agent) -> frozenset[str]:
    own = (owner.language for _, owner in agent.owners() if owner.language)
    return frozenset((*own, *agent.languages))


class Redactor:
    """Holds the rules of every agent that the call has had, and where the log has got to."""

    def __init__(self, opening: Agent) -> None:
        self._mask = Mask()
        self._agents: dict[str, Agent] = {}
        self._position = log.Position("", 0, "")
        self._target: str | None = None
        self._spoken: dict[str, bool] = {}
        """For each of the caller's spoken turns, whether it is withheld."""
        self._pieces: list[str] = []
        self._listed: frozenset[str] = frozenset()
        self._language: str | None = None
        self._values: dict[str, tuple[CollectedField, Value]] = {}
        """Each redacted field's latest value, to learn again if the call's language changes."""
        self.follow(opening)

    @property
    def enabled(self) -> bool:
        return self._mask.card_numbers or bool(self._mask.names)

    @property
    def withholding(self) -> bool:
        """The caller is in a stage that collects a redacted field, or on the way to one.

        Any turn may then hold the value, and it is stored before it has been read for fields.
        """
        return any(map(self._redacted_fields, (self._position.stage, self._target)))

    def follow(self, agent: Agent) -> None:
        """Add an agent's rules. A handoff never lifts one."""
        if self._agents.get(agent.name) is not agent:
            self._agents[agent.name] = agent
            self._mask.card_numbers |= agent.redact.card_numbers
            self._mask.names |= set(agent.redact.fields)
            self._listed |= languages_of(agent)
            self._mask.languages |= self._listed

    def hides_callers(self, text: str) -> bool:
        return self.withholding or self._mask.spoken(text, self._pieces)[0] != text

    def hides_agents(self, text: str) -> bool:
        return self._mask.text(text) != text

    def apply(self, entry: log.Entry, state: CallState, active: ActiveStage) -> log.Entry:
        """`state` and `active` may be a little ahead of the entry."""
        fact = entry.fact
        match fact:
            case log.CallStarted() | log.CallResumed() | log.HandoffCompleted():
                self._position, self._target = fact.position, None
            case log.HandoffStarted():
                self._target = fact.to
            case log.HandoffAborted():
                self._target = None
        if not self.enabled:
            return entry
        self._follow_language(language_of(state, active), start_date(state))
        match fact:
            case log.FieldsSet():
                self._collected(fact.values, start_date(state))
            case log.TurnAdded(role="user", text=None):
                self._spoken[fact.id] = self.withholding
            case log.TurnAdded(role="user", text=str(text)):
                fact = replace(fact, text=self._callers(text, self.withholding))
            case log.TurnRevised() if fact.id in self._spoken:
                fact = replace(fact, text=self._callers(fact.text, self._spoken[fact.id]))
            case log.TurnRevised(cut=True) if self.withholding:  # Perhaps half way through a value.
                fact = replace(fact, text=fact.text and REDACTED, played=None)
        return replace(entry, fact=self._masked(fact))

    def _callers(self, text: str, withheld: bool) -> str:
        masked, pieces = self._mask.spoken(text, self._pieces)
        self._pieces = pieces if text else self._pieces
        return REDACTED if withheld and text else masked

    def _redacted_fields(self, stage: str | None) -> dict[str, CollectedField]:
        agent = self._agents.get(self._position.agent)
        found = agent.stages.get(stage or "") if agent else None
        return {n: f for n, f in found.collect.items() if n in self._mask.names} if found else {}

    def _follow_language(self, language: str | None, today: str) -> None:
        if language != self._language:
            self._language = language
            self._mask.languages = self._listed | {language} if language else self._listed
            for field, value in self._values.values():
                self._learn(field, value, today)

    def _collected(self, values: Mapping[str, Value | None], today: str) -> None:
        for name, field in self._redacted_fields(self._position.stage).items():
            if (value := values.get(name)) is not None and not isinstance(value, bool):
                self._values[name] = field, value
                self._learn(field, value, today)

    def _learn(self, field: CollectedField, value: Value, today: str) -> None:
        said = [display(field, value, self._language, today, aloud=each) for each in (True, False)]
        for form in (str(value), *said, *(said[0].split() if field.type == "name" else ())):
            self._mask.learn(form)

    def _masked(self, holder: Any) -> Any:
        changes: dict[str, Any] = {}
        for name, value in ((each.name, getattr(holder, each.name)) for each in fields(holder)):
            if name == "attachment":  # A service's own data, which may hold anything.
                changes[name] = None
            elif name in _JSON_TEXT:
                changes[name] = self._mask.json_text(value)
            elif name in _CONTENT:
                changes[name] = self._mask.value(value)
            elif is_dataclass(value):
                changes[name] = self._masked(value)
        return replace(holder, **changes)


def without_redacted_values(entries: Sequence[log.Entry]) -> list[log.Entry]:
    """A stored log to resume from. A field whose value was redacted is open again."""

    def cleared(fact: log.FieldsSet) -> log.FieldsSet:
        return log.FieldsSet({n: None if REDACTED in str(v) else v for n, v in fact.values.items()})

    return [
        replace(entry, fact=cleared(entry.fact)) if isinstance(entry.fact, log.FieldsSet) else entry
        for entry in entries
    ]
