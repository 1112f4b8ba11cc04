"""How far a stage has got with its fields: the fold of the log's field facts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from segue.agent.fields import Value
from segue.call import log

FieldFact = log.FieldsSet | log.FieldAsked | log.FieldMissed | log.CollectionEnded


@dataclass(frozen=True, slots=True)
class Collection:
    values: Mapping[str, Value] = field(default_factory=dict)
    misses: Mapping[str, int] = field(default_factory=dict)
    """The attempts spent on each field, and on the read-back."""
    skipped: frozenset[str] = frozenset()
    cleared: frozenset[str] = frozenset()
    """The fields whose values were taken away. Even an optional one is then asked for."""
    asked: str | None = None
    """The field whose question was put last, or `READ_BACK` or `WHICH_IS_WRONG`."""
    asked_seq: int = 0
    status: Literal["open", "confirmed", "done", "failed"] = "open"
    """`confirmed` lasts until `on_collected` has run."""
    changed_seq: int = 0
    """The entry at which a value last changed. Only a read-back after it counts."""
    private: str | None = None

    def after(self, entry: log.Entry, fact: FieldFact) -> "Collection":
        match fact:
            case log.FieldsSet():
                return self._with_values(entry, fact.values)
            case log.FieldAsked():
                return replace(self, asked=fact.field, asked_seq=entry.seq)
            case log.FieldMissed(reason="skipped"):
                return replace(self, skipped=self.skipped | {fact.field})
            case log.FieldMissed():
                spent = self.misses.get(fact.field, 0) + 1
                return replace(self, misses={**self.misses, fact.field: spent})
            case log.CollectionEnded():
                return replace(self, status=fact.status)

    def _with_values(self, entry: log.Entry, new: Mapping[str, Value | None]) -> "Collection":
        merged = {**self.values, **new}
        # A field that has been answered starts afresh if it is asked again.
        answered = {name for name, value in new.items() if value is not None}
        misses = {name: n for name, n in self.misses.items() if name not in answered}
        emptied = new.keys() - answered
        # One field at least must reopen, or a `clear` in `on_collected` would run it endlessly.
        cleared = emptied & self.values.keys() or emptied
        return replace(
            self,
            cleared=(self.cleared - new.keys()) | cleared,
            values={name: value for name, value in merged.items() if value is not None},
            misses=misses if self.status == "open" else {},
            skipped=self.skipped - new.keys(),
            status="open",
            changed_seq=entry.seq,
            private=entry.private,
        )
