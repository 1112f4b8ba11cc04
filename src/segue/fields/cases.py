"""Field cases: caller turns to read against an agent, one JSON object a line."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from segue.agent.model import Agent
from segue.call.ports import FieldQuery
from segue.errors import SegueError
from segue.json_lines import read_lines


class Line(BaseModel):
    stage: str | None = None
    text: str
    asked: list[str] | None = None
    prompt: str | None = None
    today: str | None = None
    language: str | None = None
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
        line.language or agent.languages_of(name)[0],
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
    return read_lines(path, Line, lambda at, line: Case(at, make_query(agent, line), line.expect))
