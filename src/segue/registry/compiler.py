"""Compiles a submitted document into an `Agent`, with the stored tools that it names inlined."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping

from segue import formats
from segue.agent.model import Agent
from segue.agent.problems import Problem
from segue.registry.definition import Compiled, Definition
from segue.registry.references import clause
from segue.store.definitions import DefinitionStore, Document
from segue.store.errors import NotFound

Check = Callable[[Agent], Iterable[Problem]]


class Compiler:
    def __init__(self, tools: DefinitionStore, check: Check) -> None:
        self._tools, self.check = tools, check

    async def compile(
        self, definition: Definition, name: str, pinned: Mapping[str, int] | None = None
    ) -> Compiled:
        """`name` is used if the document has none. Tools not in `pinned` use their live version."""
        form, document = definition.format, definition.document
        documents: dict[str, Document] = {}
        numbers: dict[str, int] = {}
        unpublished: list[Problem] = []
        asked = {
            each["tool_id"]: each["tool_version"]
            for each in formats.FORMATS[form].pinned_tools(document)
            if isinstance(each.get("tool_version"), int)
        }
        for id in formats.tool_ids(form, document):
            try:
                record = await self._tools.get(id)
            except NotFound:
                continue  # The format reports it, at its place in the document.
            number = asked.get(id) or (pinned or {}).get(record.id)
            try:
                version = await self._tools.version(record.id, number)
                documents[id], numbers[record.id] = version.source, version.number
            except NotFound as error:
                documents[id] = record.draft
                unpublished.append(Problem((), clause(error)))

        def work() -> Compiled:
            agent, problems = formats.translate(form, document, name, documents)
            problems = [*problems, *_files(agent)]
            return Compiled(agent, problems, [*unpublished, *self.check(agent)], numbers)

        return await asyncio.to_thread(work)


def _files(agent: Agent) -> Iterator[Problem]:
    for place, owner in agent.owners():
        for index, source in enumerate(owner.knowledge):
            if source.file is not None:
                message = "the server reads no file for an API client; send its `text` instead"
                yield Problem((*place, "knowledge", index, "file"), message)
