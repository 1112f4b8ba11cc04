"""Publishes the agents that a server is started with."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace

from segue.agent.model import Agent
from segue.agent.problems import errors_in
from segue.errors import SegueError
from segue.formats import FORMATS, AgentFile, tool_ids
from segue.registry.agents import Registry, new_version_of
from segue.registry.definition import Compiled, Definition
from segue.store.columns import dumps

logger = logging.getLogger(__name__)


async def publish_files(registry: Registry, given: Sequence[Agent | AgentFile]) -> list[Agent]:
    """Publish each agent, if it differs from its last version that came from a file.

    So a restart undoes no publish or rollback made over the API, and it leaves a draft that has
    unpublished changes. If any file has an error, none is published. The errors of an `Agent` that
    is given without a file are only logged.
    """
    read = [await _read(registry, each) for each in given]
    peers = {compiled.agent.name: compiled.agent for _, compiled in reversed(read)}
    refusals = []
    for each, (_, compiled) in zip(given, read, strict=True):
        agent, where = compiled.agent, _where(each)
        if peers[agent.name] is not agent:
            refusals.append(f"{where}: another file already defines an agent named '{agent.name}'")
        problems = [*errors_in(compiled.problems), *compiled.obstacles]
        problems += await registry.reference_problems(agent, peers)
        if isinstance(each, AgentFile) and errors_in(problems):
            refusals += replace(each, problems=problems).report()
        else:
            for problem in problems:
                logger.log(getattr(logging, problem.level.upper()), "%s: %s", where, problem)
    if refusals:
        raise SegueError("\n".join(refusals))
    for each, (definition, compiled) in zip(given, read, strict=True):
        await _publish(registry, _where(each), definition, compiled)
    return [compiled.agent for _, compiled in read]


async def _publish(
    registry: Registry, where: str, definition: Definition, compiled: Compiled
) -> None:
    new_version = new_version_of(definition, compiled)
    # Without the text, so that a changed comment undoes no publish that was made since.
    content = [replace(definition, text=None).stored(), new_version.compiled]
    digest = hashlib.sha256(dumps(content).encode()).hexdigest()
    if version := await registry.agents.put_file(compiled.agent.name, new_version, digest):
        record = await registry.agents.get(version.definition_id)
        if dumps(Definition.load(record.draft).document) != dumps(definition.document):
            logger.warning(
                "%s is live as version %d. The draft of '%s' has unpublished changes, so it was "
                "kept, and lacks the file's. Compare the two in Studio, under Versions.",
                *(where, version.number, record.name),
            )


def _where(given: Agent | AgentFile) -> str:
    return str(given.path) if isinstance(given, AgentFile) else given.name


async def _read(registry: Registry, given: Agent | AgentFile) -> tuple[Definition, Compiled]:
    if isinstance(given, Agent):
        agent, definition = given, Definition("native", given.document())
    else:
        agent, written = given.agent, given.document
        document = FORMATS[given.format].stored_document(written.data, agent)
        definition = Definition(given.format, document, written.text)
        if document != written.data:  # It has been given a name, or its knowledge files' texts.
            definition = await asyncio.to_thread(definition.laid_out_as, written.text)
    if tool_ids(definition.format, definition.document):
        return definition, await registry.compiler.compile(definition, agent.name)
    return definition, Compiled(agent, [], list(registry.compiler.check(agent)), {})
