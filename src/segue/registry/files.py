"""Publishes the agents that a server is started with."""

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

    So a restart undoes no publish or rollback made over the API. If any file has an error, none
    is published. The errors of an `Agent` that is given without a file are only logged.
    """
    read = [await _read(registry, each) for each in given]
    peers = {compiled.agent.name: compiled.agent for _, compiled in reversed(read)}
    refusals = []
    for each, (_, compiled) in zip(given, read, strict=True):
        agent = compiled.agent
        where = each.path if isinstance(each, AgentFile) else agent.name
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
    for definition, compiled in read:
        new_version = new_version_of(definition, compiled)
        digest = hashlib.sha256(
            dumps([new_version.source, new_version.compiled]).encode()
        ).hexdigest()
        new_version = replace(new_version, notes=new_version.notes | {"file": digest})
        await registry.agents.put(compiled.agent.name, new_version, once="file")
    return [compiled.agent for _, compiled in read]


async def _read(registry: Registry, given: Agent | AgentFile) -> tuple[Definition, Compiled]:
    if isinstance(given, Agent):
        agent, definition = given, Definition("native", given.document())
    else:
        agent = given.agent
        document = FORMATS[given.format].stored_document(given.document.data, agent)
        definition = Definition(given.format, document)
    if tool_ids(definition.format, definition.document):
        return definition, await registry.compiler.compile(definition, agent.name)
    return definition, Compiled(agent, [], list(registry.compiler.check(agent)), {})
