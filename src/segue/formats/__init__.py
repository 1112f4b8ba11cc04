"""The agent formats. Each one only translates into `segue.agent`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from segue.agent.model import Agent
from segue.agent.problems import Problem, errors_in
from segue.errors import SegueError
from segue.formats import knowledge
from segue.formats.document import Document, read_document
from segue.formats.foundry import translate as foundry
from segue.formats.talkifai import schema
from segue.formats.talkifai import translate as talkifai
from segue.formats.talqing import schema as talqing_schema
from segue.formats.talqing import translate as talqing
from segue.formats.translation import StoredTools, read_native

__all__ = ["read_agent"]

Format = Literal["native", "foundry", "talqing", "talkifai"]

MAX_REPORTED = 200

_NATIVE = set(Agent.model_fields)
_TALQING = set(talqing_schema.Config.model_fields)
_TALKIFAI = {field.alias for field in schema.Parent.model_fields.values()}


def detect(data: Mapping[str, Any]) -> Format:
    """The format with most keys of its own here. With none, all would mean the same."""
    if {"kind", "subagent_config", "model_type"} & data.keys():
        return "foundry"
    shapes = (("tools", list), ("vars", list), ("recording", dict), ("stt", dict))
    scores: dict[Format, int] = {
        "native": len(data.keys() & (_NATIVE - _TALQING - _TALKIFAI)),
        "talqing": len(data.keys() & (_TALQING - _NATIVE - _TALKIFAI))
        + sum(isinstance(data.get(key), shape) for key, shape in shapes),
        "talkifai": len(data.keys() & (_TALKIFAI - _NATIVE - _TALQING - {"id"})),
    }
    return "native" if "stages" in data else max(scores, key=scores.__getitem__)


def tool_ids(form: Format, data: Mapping[str, Any]) -> list[str]:
    """Whatever in the document may be a stored tool's id, for `translate`'s `tools`."""
    own = talqing.tool_ids(data) if form == "talqing" else []
    return list(dict.fromkeys(own + talkifai.function_ids(data)))


def translate(
    form: Format, data: Mapping[str, Any], name: str, tools: StoredTools = None
) -> tuple[Agent, list[Problem]]:
    """The agent that a document describes. With errors, it is only what could be read."""
    if form == "talkifai":
        return talkifai.translate({"name": name, **data}, tools)
    own = {key: value for key, value in data.items() if key != "subagents"}
    if form == "foundry":
        parent, problems = foundry.translate(own, name)
    elif form == "talqing":
        parent, problems = talqing.translate({"name": name, **own}, tools)
    else:
        parent, problems = read_native({"name": name, **own})
    return talkifai.extend(parent, problems, data, tools)


@dataclass(frozen=True)
class AgentFile:
    path: Path
    document: Document
    format: Format
    agent: Agent
    problems: list[Problem]

    def report(self) -> list[str]:
        """One line for each problem, in the order of the file."""
        shown = self.problems[:MAX_REPORTED]
        placed = sorted(((self.document.line(p.place), p) for p in shown), key=lambda x: x[0])
        lines = [f"{self.path}:{line}: {problem.level}: {problem}" for line, problem in placed]
        if hidden := len(self.problems) - len(shown):
            lines.append(f"{self.path}: and {hidden} more")
        return lines

    def valid(self) -> "AgentFile":
        if errors_in(self.problems):
            raise SegueError("\n".join(self.report()))
        return self


def check_file(path: Path) -> AgentFile:
    document = read_document(path)
    if not isinstance(document.data, Mapping) or not document.data:
        raise SegueError(f"{path}:1: should hold an agent: a mapping with keys such as 'stages'")
    if "scenarios" in document.data:
        raise SegueError(f"{path}:1: holds scenarios, not an agent; run it with `segue test`")
    form = detect(document.data)
    agent, problems = translate(form, document.data, path.stem)
    agent, unread = knowledge.attach(agent, path.parent)
    return AgentFile(path, document, form, agent, problems + unread)


def read_agent(path: Path) -> Agent:
    """Read an agent in any format, or raise `SegueError` with all of its problems."""
    return check_file(Path(path)).valid().agent
