"""Runs the server tools of all calls, limits their results' size, and removes secrets."""

import asyncio
import importlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from segue.agent.model import Agent
from segue.agent.problems import Problem
from segue.agent.steps import Http, Python
from segue.agent.tools import Source, Tool
from segue.call.services import Invocation, Outcome
from segue.errors import OutcomeUnknown, SegueError
from segue.routing.encoder import Encoder
from segue.routing.multilingual.selection import declared_languages, encoders_to_load
from segue.settings import Settings
from segue.tools.addresses import AddressGuard, Resolver, system_resolver
from segue.tools.http import HttpTools
from segue.tools.knowledge import Knowledge
from segue.tools.mcp_tools import Listed, offered
from segue.tools.python import PythonTools
from segue.tools.requirements import unmet
from segue.tools.secrets import Secrets
from segue.tools.transport import GuardedTransport, too_large

if TYPE_CHECKING:
    from segue.tools.mcp import McpTools

LISTING_WAIT_S = 5
INDEX_WAIT_S = 2
ERROR_CHARACTERS = 1000

log = logging.getLogger(__name__)


class Toolbox:
    """Holds what calls share: HTTP connections, Python tools, knowledge indexes and MCP clients.

    Connections and indexes are made by `warm` or on first use, and released by `aclose`.
    Making a toolbox imports the operator's Python tools, and raises `SegueError` if that fails.
    """

    def __init__(
        self, settings: Settings, encoder: Encoder, *, resolver: Resolver = system_resolver
    ) -> None:
        self._settings = settings.tools
        self.guard = AddressGuard(settings.tools, resolver)
        self._secrets = Secrets(settings.secrets)
        self._python = PythonTools(settings.tools.python)
        self._transport = GuardedTransport(self.guard, settings.tools.max_result_bytes)
        self._http = HttpTools(self._transport, self._secrets)
        self._encoder = encoder
        self._knowledge = Knowledge(encoder, settings.tools.knowledge_characters)
        self._mcp: McpTools | None = None

    def problems(self, agent: Agent) -> list[Problem]:
        return list(unmet(agent, self._settings, self._python.functions, self._secrets))

    async def warm(self, agents: Iterable[Agent]) -> None:
        """Connect to the agents' MCP servers and index their documents."""
        agents = list(agents)
        tools = [tool for agent in agents for tool in agent.tools.values()]
        listings = (self._listing(tool, float("inf")) for tool in tools)
        await asyncio.gather(*map(self._index, agents), *listings)

    async def expand(self, tools: Mapping[str, Tool]) -> dict[str, Tool]:
        servers = {key: tool for key, tool in tools.items() if tool.mcp}
        found = await asyncio.gather(*(self._listing(t, LISTING_WAIT_S) for t in servers.values()))
        listings = dict(zip(servers, found, strict=True))
        expanded: dict[str, Tool] = {}
        for key, tool in tools.items():
            if tool.mcp:
                taken = (tools.keys() - {key}) | expanded.keys()
                expanded |= offered(key, tool, tool.mcp, listings[key], taken)
            else:
                expanded[key] = self._python.described(tool, tool.python) if tool.python else tool
        return expanded

    async def run(self, invocation: Invocation) -> Outcome:
        action, seconds = invocation.action, invocation.action.timeout_s
        try:
            async with asyncio.timeout(seconds):
                outcome = await self._perform(invocation)
            return Outcome(self._checked(outcome.value), self._checked(outcome.userdata))
        except TimeoutError:
            cause = f"There was no answer in {seconds:g} s. It may or may not have been done."
            unknown = True
        except SegueError as error:
            unknown = isinstance(error, OutcomeUnknown)
            cause = self._secrets.strike(str(error))[:ERROR_CHARACTERS]
        except Exception as error:  # Only its type is logged: its text may hold call data.
            log.error("A tool failed with %s.", type(error).__name__)
            cause, unknown = "The tool failed unexpectedly.", False
        harmless = isinstance(action, Http) and action.only_reads
        raise OutcomeUnknown(cause) if unknown and not harmless else SegueError(cause)

    async def search(self, sources: Sequence[Source], text: str) -> tuple[str, ...]:
        encoder = await self._knowledge.encoder_for(sources, text)
        await self._knowledge.prepare(sources, INDEX_WAIT_S, encoder)
        return await self._knowledge.search(sources, text, encoder)

    async def aclose(self) -> None:
        parts = (self._knowledge, self._python, self._mcp, self._transport)
        await asyncio.gather(*(part.aclose() for part in parts if part))

    async def _index(self, agent: Agent) -> None:
        if sources := [source for _, owner in agent.owners() for source in owner.knowledge]:
            encoders = await asyncio.to_thread(encoders_to_load, self._encoder, agent)
            await self._knowledge.warm(sources, encoders, declared=bool(declared_languages(agent)))

    async def _perform(self, invocation: Invocation) -> Outcome:
        action = invocation.action
        if isinstance(action, Http):
            return Outcome(await self._http.run(action, invocation))
        if isinstance(action, Python):
            return await self._python.run(action, invocation)
        return Outcome(await (await self._servers()).run(action, invocation.arguments))

    def _checked(self, value: Any) -> Any:
        if len(to_json(value)) > self._settings.max_result_bytes:
            raise too_large(self._settings.max_result_bytes)
        return self._secrets.clean(value)

    async def _listing(self, tool: Tool, wait_s: float) -> dict[str, Listed] | None:
        if tool.mcp is None:
            return None
        return await (await self._servers()).listing(tool.mcp, min(wait_s, tool.mcp.timeout_s))

    async def _servers(self) -> "McpTools":
        if self._mcp is None:
            # The client takes a second to import, and most servers never need it.
            module = await asyncio.to_thread(importlib.import_module, "segue.tools.mcp")
            self._mcp = self._mcp or module.McpTools(self._settings.mcp, self.guard, self._secrets)
        return self._mcp
