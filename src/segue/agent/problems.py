"""What is wrong with a definition, and where."""

from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from difflib import get_close_matches
from heapq import nlargest
from itertools import count
from operator import eq
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from segue.agent.schema import SALVAGE, Schema

Place = tuple[str | int, ...]
S = TypeVar("S", bound=Schema)

MAX_HINTS = 30
_COMPARED = 40
_hints: ContextVar[Iterator[int] | None] = ContextVar("hints", default=None)


@dataclass(frozen=True, slots=True)
class Problem:
    place: Place
    message: str
    level: Literal["error", "warning"] = "error"
    unread: bool = False
    """The value could not be read at all, so nothing more is said about it or its parts."""

    def __str__(self) -> str:
        return f"{dotted(self.place)}: {self.message}" if self.place else self.message


def dotted(place: Place) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in place)
    return "".join(parts).removeprefix(".")


def near_miss(word: str, known: Iterable[str]) -> str:
    if (given := _hints.get()) and next(given) >= MAX_HINTS:
        return ""
    word, names = word[:80].lower(), {name.lower(): name for name in known}

    def shared(name: str) -> int:
        return sum(map(eq, word, name)) + sum(map(eq, word[::-1], name[::-1]))

    likely = nlargest(_COMPARED, names, key=shared) if len(names) > _COMPARED else list(names)
    close = [names[name] for name in get_close_matches(word, likely, n=1)]
    return f"; did you mean '{close[0]}'?" if close else ""


def gathered(problems: Iterable[Problem]) -> list[Problem]:
    """Collect the problems. "Did you mean" hints are slow, so only `MAX_HINTS` are looked for."""
    token = _hints.set(count())
    try:
        return list(problems)
    finally:
        _hints.reset(token)


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.level == "error"]


def read(model: type[S], data: Any) -> tuple[S, list[Problem]]:
    """Validate `data`. With problems, the model holds whatever could still be read."""
    try:
        return model.model_validate(data), []
    except ValidationError as error:
        return model.model_validate(data, context=SALVAGE), explain(model, error)


def explain(model: type[BaseModel], error: ValidationError, limit: int = 1000) -> list[Problem]:
    details = error.errors(include_url=False)[:limit]
    # Pydantic also calls a list too short when it has dropped the bad items from it.
    parents = {each["loc"][:n] for each in details for n in range(len(each["loc"]))}
    return [
        Problem(tuple(p for p in each["loc"] if p != "[key]"), _cause(model, each), unread=True)
        for each in details
        if not (each["type"] == "too_short" and each["loc"] in parents)
    ]


def beyond(known: Sequence[Problem], found: Iterable[Problem]) -> list[Problem]:
    """`known`, then the problems in `found` that do not merely follow from its errors."""
    broken = {problem.place for problem in errors_in(known) if problem.unread}
    broken_here = {problem.place for problem in errors_in(known)}
    found = (problem for problem in found if problem.place not in broken_here)
    fresh = (p for p in found if not any(p.place[:n] in broken for n in range(len(p.place) + 1)))
    return list(dict.fromkeys([*known, *fresh]))


def _cause(model: type[BaseModel], error: ErrorDetails) -> str:
    value, kind = error["input"], error["type"]
    if kind == "extra_forbidden":
        return "unknown key" + near_miss(str(error["loc"][-1]), _keys_at(model, error["loc"][:-1]))
    if kind == "missing":
        return "is required"
    if kind in ("model_type", "dict_type", "model_attributes_type"):
        return "should be a mapping of keys to values"
    if kind in ("tuple_type", "list_type"):
        return "should be a list"
    if kind == "string_type" and value is None:
        return "should be text, but has no value"
    if kind == "string_type":
        scalar = isinstance(value, int | float)
        return "should be text" + ("; put quotes around it" if scalar else "")
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return message.replace("Tuple should", "should").replace(" after validation", "")


def _keys_at(model: type[BaseModel], place: Place) -> list[str]:
    for part in place:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if isinstance(part, str) and part in fields:
            model = next(_models_in(fields[part].annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
