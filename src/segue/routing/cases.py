"""Routing cases: caller turns to try against an agent, one JSON object a line."""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from segue.agent.model import Agent
from segue.call.ports import Message, RouteQuery
from segue.errors import SegueError
from segue.json_lines import read_lines
from segue.routing.conditions import guard_decides

STAY = "stay"


class _Turn(BaseModel):
    role: Literal["user", "assistant"]
    text: str


class _Line(BaseModel):
    stage: str | None = None
    history: list[_Turn] | None = None
    text: str
    language: str | None = None
    expect: str | None = None


@dataclass(frozen=True, slots=True)
class Case:
    line: int
    query: RouteQuery
    labelled: bool
    expect: str | None
    """The target that a labelled case should reach, or None to stay."""


def make_query(
    agent: Agent, stage: str | None, text: str, history: tuple[Message, ...] = ()
) -> RouteQuery:
    """A turn in `stage`, or in the first stage.

    Every route is open, except one that only its guard decides, which would win every turn.
    """
    name = agent.entry if stage is None else stage
    if name not in agent.stage_names:
        raise SegueError(f"no stage {name!r}; the stages are {', '.join(agent.stage_names)}")
    routes = tuple(route for route in agent.stage(name).routes if not guard_decides(route))
    return RouteQuery(agent, name, routes, history, text)


def read_cases(path: Path, agent: Agent) -> list[Case]:
    spoken = cache(partial(speaking, agent))
    return read_lines(path, _Line, lambda number, line: _case(number, line, spoken(line.language)))


def speaking(agent: Agent, language: str | None) -> Agent:
    """The agent on a call that is in this language."""
    return agent.model_copy(update={"language": language}) if language else agent


def _case(number: int, line: _Line, agent: Agent) -> Case:
    history = tuple(Message(turn.role, turn.text) for turn in line.history or ())
    query = make_query(agent, line.stage, line.text, history)
    # A stage may itself be called "stay"; then only null means staying.
    stays = line.expect == STAY and all(route.to != STAY for route in query.routes)
    return Case(number, query, "expect" in line.model_fields_set, None if stays else line.expect)
