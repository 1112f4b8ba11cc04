"""Reads an export's objects, and notes the keys that were read, so that no loss goes unlisted."""

import math
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from segue.agent.problems import Place, Problem

LOST = "is not imported"
MAX_ITEMS = 500


@dataclass
class Reading:
    """One pass over the files. A place starts with the number of its file."""

    problems: list[Problem] = field(default_factory=list)
    parts: dict[Place, "Part"] = field(default_factory=dict)

    def part(self, data: Mapping[str, Any], place: Place) -> "Part":
        return self.parts.setdefault(place, Part(data, place, self))

    def unread(self, harmless: Set[str]) -> Iterator[Problem]:
        """A warning for each setting that nothing read, in the objects that were used."""
        dropped = {place for place, part in self.parts.items() if part.dropped}
        for place, part in self.parts.items():
            if part.read and not any(place[: n + 1] in dropped for n in range(len(place))):
                for key, value in part.data.items():
                    if key not in part.read and key not in harmless and _is_set(value):
                        yield Problem((*place, str(key)), LOST, "warning")


def _is_set(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_is_set, value.values()))
    return value is not False and value not in (None, "", [], "off")


@dataclass(eq=False)
class Part:
    """One object. A value of the wrong type is an error at its place, and reads as absent."""

    data: Mapping[str, Any]
    place: Place
    reading: Reading
    read: set[str] = field(default_factory=set)
    dropped: bool = False

    def __bool__(self) -> bool:
        return bool(self.data)

    def has(self, key: str) -> bool:
        return self.data.get(key) is not None

    def skip(self, *keys: str) -> None:
        self.read.update(keys)

    def raw(self, key: str) -> Any:
        self.skip(key)
        return self.data.get(key)

    def text(self, key: str) -> str:
        value = self._typed(key, str | int | float, "text")
        return "" if value is None else str(value).strip()

    def number(self, key: str) -> float | None:
        value = self._typed(key, int | float | str, "a number")
        try:
            if value is None or math.isfinite(number := float(value)):
                return None if value is None else number
        except (ValueError, OverflowError):
            pass
        self.error("should be a number", key)
        return None

    def flag(self, key: str) -> bool | None:
        value: bool | None = self._typed(key, bool, "true or false")
        return value

    def mapping(self, key: str) -> dict[str, Any]:
        found = self._typed(key, Mapping, "a mapping of keys to values", empty=[]) or {}
        return {str(name): value for name, value in found.items()}

    def texts(self, key: str) -> list[str]:
        values = self._typed(key, list | str, "a list") or []
        values = [values] if isinstance(values, str) else values
        return [text for each in values if each is not None and (text := str(each).strip())]

    def part(self, key: str) -> "Part":
        return self.reading.part(self.mapping(key), (*self.place, key))

    def parts(self, key: str) -> list["Part"]:
        found, items = [], self._typed(key, list, "a list", empty={}) or ()
        if len(items) > MAX_ITEMS:
            self.error(f"has more than the limit of {MAX_ITEMS} items", key)
            return []
        for index, each in enumerate(items):
            if isinstance(each, Mapping):
                found.append(self.reading.part(each, (*self.place, key, index)))
            else:
                self.error("should be a mapping of keys to values", key, index)
        return found

    def error(self, message: str, *keys: str | int) -> None:
        self.reading.problems.append(Problem((*self.place, *keys), message))

    def warn(self, message: str, *keys: str | int) -> None:
        self.reading.problems.append(Problem((*self.place, *keys), message, "warning"))

    def drop(self, why: str) -> None:
        """List the whole object as lost, in place of each of its keys."""
        self.dropped = True
        self.warn(f"{LOST}: {why}")

    def _typed(self, key: str, kind: Any, wanted: str, empty: Any = None) -> Any:
        """`empty` is the other empty collection, which PHP and its like write for this one."""
        value = self.raw(key)
        if value in (None, empty):
            return None
        if isinstance(value, kind) and (kind is bool or not isinstance(value, bool)):
            return value
        if value != "":
            self.error(f"should be {wanted}", key)
        return None
