"""Routing cases: caller turns to try against an agent, one JSON object a line."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from segue.agent.model import Agent
from segue.call.ports import Message, RouteQuery
from segue.errors import SegueError
from segue.routing.conditions import guard_decides

STAY = "stay"


class _Turn(BaseModel):
    role: Literal["user", "assistant"]
    text: str


class _Line(BaseModel):
    stage: str | None = None
    history: list[_Turn] | None = None
    text: str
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
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SegueError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SegueError(f"{path}: not UTF-8 text; save the file as UTF-8") from None
    cases = []
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                cases.append(_read_case(number, line, agent))
            except SegueError as error:
                raise SegueError(f"{path}:{number}: {error}") from None
    return cases


def _read_case(number: int, text: str, agent: Agent) -> Case:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise SegueError(
            f"not valid JSON at column {error.colno} ({error.msg}); write one object a line"
        ) from None
    except (RecursionError, ValueError):
        raise SegueError("the JSON is nested too deeply, or holds too long a number") from None
    if not isinstance(data, dict):
        raise SegueError('should be an object, such as {"text": "Hello"}')
    try:
        line = _Line.model_validate(data)
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise SegueError("; ".join(causes)) from None
    history = tuple(Message(turn.role, turn.text) for turn in line.history or ())
    query = make_query(agent, line.stage, line.text, history)
    # A stage may itself be called "stay"; then only null means staying.
    stays = line.expect == STAY and all(route.to != STAY for route in query.routes)
    return Case(number, query, "expect" in data, None if stays else line.expect)
