"""What the readers of each type share: the setting of a turn, and what they find in it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from segue.agent.fields import CollectedField, FieldType, Value
from segue.call.ports import FieldQuery, Rejection


@dataclass(frozen=True, slots=True)
class Refused:
    reason: Rejection = "invalid"


Outcome = Value | Refused


@dataclass(frozen=True, slots=True)
class Mention:
    """Tokens that give a value of some type, for a field that may not be known yet."""

    type: FieldType
    start: int
    end: int
    value: Outcome | Callable[[CollectedField, Value | None], Outcome]
    """The value, or how to get it from the field and the value that it would replace."""
    only: tuple[str, ...] = ()
    """The fields that it can be for, if not all of its type."""
    sure: bool = True
    """False if the words might be something else, such as a request for a route."""
    partial: bool = False
    """The caller may be in the middle of it."""

    def settle(self, field: CollectedField, held: Value | None) -> Outcome:
        return self.value(field, held) if callable(self.value) else self.value


@dataclass(frozen=True, slots=True)
class Setting:
    query: FieldQuery
    today: date
    language: str
    country: str

    def named(self, *types: FieldType) -> list[str]:
        return [name for name, field in self.query.fields.items() if field.type in types]

    def asked(self, *types: FieldType) -> list[str]:
        return [name for name in self.named(*types) if name in self.query.asked]

    def awaited(self, *types: FieldType) -> list[str]:
        """The fields that a bare value of these types could answer."""
        return self.asked(*types) or (self.named(*types) if self.query.confirming else [])

    def held(self, *types: FieldType) -> list[Value]:
        return [self.query.values[name] for name in self.named(*types) if name in self.query.values]
