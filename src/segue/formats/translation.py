"""What the vendor formats share: reporting a translation's problems at their source paths."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from segue.agent import rules
from segue.agent.model import Agent
from segue.agent.problems import Place, Problem, beyond, read
from segue.agent.schema import Schema

Native = dict[str, Any]
StoredTools = Mapping[str, Mapping[str, Any]] | None
"""Each pinned tool's document by its id, or None where there is no store to ask."""

S = TypeVar("S", bound=Schema)


def read_native(data: Any) -> tuple[Agent, list[Problem]]:
    agent, problems = read(Agent, data)
    return agent, beyond(problems, rules.check(agent))


@dataclass
class Translation:
    """The problems found so far in one document, and the source path of each native path.

    A format's translator adds to both as it goes, and calls `finish` with the native document.
    """

    problems: list[Problem] = field(default_factory=list)
    """What was wrong with the shape of the source."""
    broken_rules: list[Problem] = field(default_factory=list)
    origins: dict[Place, Place] = field(default_factory=dict)

    def read(self, model: type[S], data: Any, place: Place = ()) -> S:
        value, found = read(model, data)
        self.problems += [replace(each, place=(*place, *each.place)) for each in found]
        return value

    def stored(self, tools: StoredTools, key: str, place: Place) -> Mapping[str, Any] | None:
        if tools is None:
            self.warn(place, f"'{key}' is looked up among the stored tools at publish")
        elif key not in tools:
            self.error(place, f"there is no published tool '{key}'")
        return (tools or {}).get(key)

    def error(self, place: Place, message: str) -> None:
        self.broken_rules.append(Problem(place, message))

    def warn(self, place: Place, message: str) -> None:
        self.broken_rules.append(Problem(place, message, "warning"))

    def ignore(self, owner: Schema, place: Place, keys: Iterable[str]) -> None:
        """Warn by name about each of `keys` that the document sets."""
        for key in keys:
            if getattr(owner, key) not in (None, False, "", (), [], {}):
                name = type(owner).model_fields[key].alias or key
                self.warn((*place, name), "is not supported by Segue and has no effect")

    def map(self, native: Place, source: Place, renamed: Mapping[str, str] | None = None) -> None:
        """Note that `native` came from `source`, whose keys differ as `renamed` says."""
        self.origins[native] = source
        for ours, theirs in (renamed or {}).items():
            self.origins[(*native, ours)] = (*source, *filter(None, theirs.split(".")))

    def finish(self, native: Mapping[str, Any]) -> tuple[Agent, list[Problem]]:
        """Validate the native document, placing its problems in the source's terms."""
        agent, found = read_native(native)
        placed = (replace(problem, place=self.origin(problem.place)) for problem in found)
        return agent, beyond(beyond(self.problems, self.broken_rules), placed)

    def origin(self, place: Place) -> Place:
        """Where in the source a native place came from."""
        for length in range(len(place), 0, -1):
            if place[:length] in self.origins:
                return (*self.origins[place[:length]], *place[length:])
        return place
