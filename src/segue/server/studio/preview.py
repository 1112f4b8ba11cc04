"""What the Flow page shows for an agent's text: its graph, and its problems with their lines."""

import asyncio
import json
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from segue.agent.problems import Problem, dotted, errors_in
from segue.errors import SegueError
from segue.formats import MAX_REPORTED
from segue.formats.document import MAX_BYTES, Document, parse_document
from segue.registry.agents import Registry
from segue.registry.definition import Compiled, Definition, Malformed
from segue.server.http.body import parse_json
from segue.server.studio.graph import Graph, graph_of

_NAME = "line"


class Finding(BaseModel):
    level: str = "error"
    message: str
    line: int | None = None
    place: list[str | int] = []
    where: str = ""


class Preview(BaseModel):
    text: str
    problems: list[Finding]
    saveable: bool = False
    """Some errors stop only a publish."""
    format: str | None = None
    config: dict[str, Any] | None = None
    graph: Graph | None = None
    stage_lines: dict[str, int] = {}


class Unreadable(Malformed):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(f"Line {line}: {message}" if line else message)
        self.finding = Finding(message=message, line=line)


async def parse(text: str) -> tuple[Definition, Document]:
    return await asyncio.to_thread(_parse, text)


async def read(registry: Registry, text: str, name: str, id: str = "") -> Preview:
    """`name` is used if the document has none."""
    try:
        definition, document = await parse(text)
    except Unreadable as error:
        return Preview(text=text, problems=[error.finding])
    compiled = await registry.check(definition, name, id)
    return await asyncio.to_thread(_describe, text, definition, document, compiled)


async def read_stored(registry: Registry, stored: dict[str, Any], name: str, id: str) -> Preview:
    """Preview a stored agent. It has a graph even if the agent is too large to edit as text."""
    definition = Definition.load(stored)
    text = await asyncio.to_thread(definition.as_text)
    preview = await read(registry, text, name, id)
    if preview.graph is None:
        compiled = await registry.compiler.compile(definition, name)
        preview.graph = await asyncio.to_thread(graph_of, compiled.agent)
    return preview


def findings(problems: Iterable[Problem], document: Document) -> list[Finding]:
    worst = sorted(problems, key=lambda each: each.level != "error")[:MAX_REPORTED]
    found = [
        Finding(
            level=each.level,
            message=each.message,
            line=document.line(each.place),
            place=list(each.place),
            where=dotted(each.place),
        )
        for each in worst
    ]
    return sorted(found, key=lambda each: (each.level != "error", each.line))


def _describe(text: str, definition: Definition, document: Document, compiled: Compiled) -> Preview:
    return Preview(
        text=text,
        problems=findings([*compiled.problems, *compiled.obstacles], document),
        saveable=not errors_in(compiled.problems),
        format=definition.format,
        config=definition.document,
        graph=graph_of(compiled.agent),
        stage_lines={name: document.line(("stages", name)) for name in compiled.agent.stages},
    )


def _parse(text: str) -> tuple[Definition, Document]:
    if len(text.encode()) > MAX_BYTES:
        raise Unreadable(f"The text is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        document = parse_document(text.removeprefix("\ufeff"), _NAME)
    except SegueError as error:
        where, _, cause = str(error).partition(": ")
        raise Unreadable(cause, int(where.partition(":")[2] or 0) or None) from None
    if not isinstance(document.data, dict) or not document.data:
        raise Unreadable("should hold an agent: a mapping with keys such as 'stages'", 1)
    try:
        # A draft is stored as JSON. This also gives each YAML alias a copy of its own.
        data = parse_json(json.dumps(document.data), "The agent")
        return Definition.of(data, document.text), document
    except TypeError:
        raise Unreadable("holds a value that is not text, a number, a list or a mapping") from None
    except SegueError as error:
        raise Unreadable(str(error)) from None
