"""What the Flow page's forms do to a native document.

The page holds only text, since JavaScript would reorder stages whose names look like numbers.
"""

from copy import deepcopy
from typing import Any, Literal

from pydantic import Field

from segue.agent.model import SOLE_STAGE, Agent
from segue.agent.schema import Schema, Whole
from segue.registry.definition import Invalid, merge
from segue.server.studio.references import Json, follow


class SetAgent(Schema):
    kind: Literal["agent"]
    values: Json
    """A merge patch, here and below."""

    def apply(self, document: Json, agent: Agent) -> None:
        _patch(document, self.values)


class SetStage(Schema):
    """Adds the stage if it is new."""

    kind: Literal["stage"]
    stage: str
    values: Json = Field(default_factory=dict)
    rename: str | None = None
    first: bool = False

    def apply(self, document: Json, agent: Agent) -> None:
        stages, name = _stages(document), self.stage if self.rename is None else self.rename
        stages[self.stage] = merge(stages.get(self.stage), self.values)
        if name != self.stage:
            if name in stages:
                raise Invalid(f"There is already a stage named '{name}'.")
            for place, options in agent.handoffs():
                if options.to == self.stage:
                    holder: Any = document
                    for part in place[:-1]:
                        holder = holder[part]
                    old = holder[place[-1]]
                    holder[place[-1]] = {**old, "to": name} if isinstance(old, dict) else name
        order = sorted(stages, key=lambda key: not (self.first and key == self.stage))
        document["stages"] = {name if key == self.stage else key: stages[key] for key in order}


class DropStage(Schema):
    """Also deletes routes to the stage. A `handoff` step to it stays, and becomes an error."""

    kind: Literal["drop_stage"]
    stage: str

    def apply(self, document: Json, agent: Agent) -> None:
        stages = _stages(document)
        del stages[self.stage]
        for owner in filter(None, (document, *stages.values())):
            kept = [route for route in owner.get("routes") or () if route.get("to") != self.stage]
            _patch(owner, {"routes": kept or None})


class SetRoute(Schema):
    kind: Literal["route"]
    stage: str | None = None
    """None for a route that is open from every stage."""
    index: int | None = Field(None, ge=0)
    """None adds a route."""
    values: Json | None = None
    """None deletes it."""

    def apply(self, document: Json, agent: Agent) -> None:
        owner = document
        if self.stage is not None:
            stages = _stages(document)
            owner = stages[self.stage] = stages[self.stage] or {}
        routes = [*(owner.get("routes") or ())]
        if self.index is None:
            routes.append(merge({}, self.values or {}))
        elif self.values is None:
            del routes[self.index]
        else:
            routes[self.index] = merge(routes[self.index], self.values)
        _patch(owner, {"routes": routes or None})


class CopyStage(Schema):
    kind: Literal["copy_stage"]
    stage: str
    name: str

    def apply(self, document: Json, agent: Agent) -> None:
        stages = _stages(document)
        if self.name in stages:
            raise Invalid(f"There is already a stage named '{self.name}'.")
        stages[self.name] = deepcopy(stages[self.stage])


class Change(Schema):
    """Replaces the value at a place, or deletes it for null. A list grows at its end."""

    place: tuple[str | Whole, ...] = Field(min_length=1, max_length=64)
    value: Any = None
    to: str | Whole | None = None
    """In place of a value: the entry's new key, or the item's new index."""

    def apply(self, document: Json, agent: Agent) -> None:
        *path, key = self.place
        if self.value is None:
            follow(document, agent, self.place, None if self.to is None else str(self.to))
        if path[:1] == ["stages"]:
            _stages(document)
        holder: Any = document
        for part, following in zip(path, self.place[1:], strict=True):
            if isinstance(holder, dict) and holder.get(part) is None:
                holder[part] = [] if isinstance(following, int) else {}
            holder = holder[part]
        if self.to is not None:
            self._move(holder, key)
        elif isinstance(holder, list):
            holder[int(key) : int(key) + 1] = [] if self.value is None else [self.value]
        elif self.value is None:
            holder.pop(key, None)
        else:
            holder[key] = self.value

    def _move(self, holder: Any, key: str | int) -> None:
        if isinstance(holder, list):
            holder.insert(int(self.to or 0), holder.pop(int(key)))
            return
        if self.to != key and self.to in holder:
            raise Invalid(f"The name '{self.to}' is taken.")
        renamed = {self.to if name == key else name: value for name, value in holder.items()}
        holder.clear()
        holder.update(renamed)


class SetParts(Schema):
    """For what a merge patch cannot say: an item of a list, or a value that holds a null."""

    kind: Literal["parts"]
    changes: tuple[Change, ...] = Field(max_length=200)

    def apply(self, document: Json, agent: Agent) -> None:
        for change in self.changes:
            change.apply(document, agent)


Edit = SetAgent | SetStage | DropStage | CopyStage | SetRoute | SetParts


def apply(edit: Edit, document: Json, agent: Agent) -> None:
    """`agent` is what could be read from the document, which may have errors of any kind."""
    try:
        edit.apply(document, agent)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise Invalid("The forms cannot find that part of the agent. Edit it as YAML.") from None


def _patch(mapping: Json, values: Json) -> None:
    merged = merge(mapping, values)
    mapping.clear()
    mapping.update(merged)


def _stages(document: Json) -> Json:
    """An agent with no stages runs as one, which has all of its tools."""
    if not document.get("stages"):
        tools = list(document.get("tools") or ())
        document["stages"] = {SOLE_STAGE: {"tools": tools} if tools else {}}
    stages: Json = document["stages"]
    return stages
