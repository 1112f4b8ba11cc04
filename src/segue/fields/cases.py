"""Field cases: caller turns to read against an agent, one JSON object a line."""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from segue.agent.model import Agent
from segue.call.ports import FieldQuery
from segue.errors import SegueError


class Line(BaseModel):
    stage: str | None = None
    text: str
    asked: list[str] | None = None
    prompt: str | None = None
    today: str | None = None
    expect: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Case:
    line: int
    query: FieldQuery
    expect: dict[str, Any] | None


def make_query(agent: Agent, line: Line) -> FieldQuery:
    """A turn in the line's stage, or else in the first stage that collects anything."""
    collecting = [name for name, stage in agent.stages.items() if stage.collect]
    if line.stage is None and not collecting:
        raise SegueError("no stage has `collect`, so there are no fields to fill")
    name = collecting[0] if line.stage is None else line.stage
    if name not in agent.stage_names:
        raise SegueError(f"no stage {name!r}; the stages are {', '.join(agent.stage_names)}")
    stage = agent.stage(name)
    for field in line.asked or ():
        if field not in stage.collect:
            known = ", ".join(stage.collect) or "none"
            raise SegueError(f"stage {name!r} has no field {field!r}; it has {known}")
    asked, today = tuple(line.asked or ()), _today(line.today)
    return FieldQuery(
        stage.collect,
        line.text,
        stage.language,
        agent.timezone,
        asked,
        line.prompt or "",
        today=today,
    )


def _today(written: str | None) -> str | None:
    try:
        day = None if written is None else date.fromisoformat(written)
    except ValueError:
        day = date.min
    if day and not 1900 <= day.year < 3000:
        raise SegueError(f"today: {written!r:.40} should be a date such as 2027-03-09")
    return day.isoformat() if day else None


def read_cases(path: Path, agent: Agent) -> list[Case]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SegueError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SegueError(f"{path}: not UTF-8 text; save the file as UTF-8") from None
    cases = []
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    for number, written in enumerate(text.split("\n"), 1):
        if written.strip():
            try:
                line = _parse(written)
                cases.append(Case(number, make_query(agent, line), line.expect))
            except SegueError as error:
                raise SegueError(f"{path}:{number}: {error}") from None
    return cases


def _parse(text: str) -> Line:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise SegueError(
            f"not valid JSON at column {error.colno} ({error.msg}); write one object a line"
        ) from None
    except (RecursionError, ValueError):
        raise SegueError("the JSON is nested too deeply, or holds too long a number") from None
    if not isinstance(data, dict):
        raise SegueError('should be an object, such as {"text": "Tuesday at three"}')
    try:
        return Line.model_validate(data)
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise SegueError("; ".join(causes)) from None
