"""MCP servers' tools: kept sessions, cached listings and results."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from mcp import types

from segue.agent import templates
from segue.agent.rules import schema_fault
from segue.agent.steps import Mcp
from segue.errors import SegueError
from segue.settings.tools import McpCommand
from segue.tools import requests
from segue.tools.addresses import AddressGuard
from segue.tools.http import read_value
from segue.tools.mcp_session import CONNECT_S, Opener, Session, over_http, over_stdio
from segue.tools.mcp_tools import Listed
from segue.tools.secrets import Secrets

MAX_SERVERS = 64
FRESH_S = 60
RETRY_S = 5

log = logging.getLogger(__name__)


@dataclass
class _Server:
    """One MCP server's session and cached listing. `McpTools._fetch` refreshes the listing."""

    session: Session
    label: str
    listing: dict[str, Listed] | None = None
    fetch: asyncio.Task[None] | None = None
    stale_at: float = 0
    waited_for: bool = False


class McpTools:
    """Holds a session for each MCP server used. At the limit, the oldest idle one is closed."""

    def __init__(
        self, commands: Mapping[str, McpCommand], guard: AddressGuard, secrets: Secrets
    ) -> None:
        self._commands, self._guard, self._secrets = commands, guard, secrets
        self._servers: dict[Hashable, _Server] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def listing(self, mcp: Mcp, wait_s: float) -> dict[str, Listed] | None:
        """The server's tools as last seen, or None. Only the first listing is waited for."""
        try:
            server = self._server(mcp)
        except SegueError as error:
            log.warning("An MCP server's tools are not offered. %s", error)
            return None
        if server.fetch is None or (server.fetch.done() and time.monotonic() >= server.stale_at):
            server.fetch = self._start(self._fetch(server))
        if not server.waited_for:
            await asyncio.wait([server.fetch], timeout=wait_s)
            server.waited_for = True
        return server.listing

    async def run(self, mcp: Mcp, arguments: Mapping[str, Any]) -> Any:
        if mcp.tool is None:
            raise SegueError("This service's tools are not available at the moment.")
        result = await self._server(mcp).session.call(mcp.tool, dict(arguments))
        text = "\n".join(map(_text, result.content))
        if result.is_error:
            raise SegueError(text or "The tool failed.")
        return read_value(text) if result.structured_content is None else result.structured_content

    async def _fetch(self, server: _Server) -> None:
        try:
            async with asyncio.timeout(CONNECT_S):
                tools = await server.session.tools()
            server.listing = await asyncio.to_thread(self._usable, tools, server.label)
            server.stale_at = time.monotonic() + FRESH_S
        except (SegueError, TimeoutError) as error:
            cause = self._secrets.strike(str(error))[:300] or "It did not answer in time."
            log.warning("Cannot list the tools of the MCP server %s. %s", server.label, cause)
            server.stale_at = time.monotonic() + RETRY_S

    def _usable(self, tools: list[types.Tool], label: str) -> dict[str, Listed]:
        listing = {}
        for tool in tools:
            parameters = self._secrets.clean({"properties": {}, **tool.input_schema})
            if self._secrets.shown_in(tool.name) or schema_fault(parameters):
                name = self._secrets.strike(tool.name)
                log.warning("The tool %r of the MCP server %s is not valid.", name, label)
            else:
                description = self._secrets.strike(tool.description or "")
                listing[tool.name] = Listed(description, parameters)
        return listing

    def _server(self, mcp: Mcp) -> _Server:
        key = (mcp.server, mcp.url, *sorted(mcp.headers.items()))
        server = self._servers.pop(key, None)
        if server is None:
            opener, label = self._opener(mcp)
            self._make_room()
            server = _Server(Session(opener), self._secrets.strike(label))
        self._servers[key] = server
        return server

    def _opener(self, mcp: Mcp) -> tuple[Opener, str]:
        if mcp.url:
            scope = self._secrets.scope([mcp.url, mcp.headers])
            url = requests.fill_url(mcp.url, scope)
            headers = requests.fill_headers(mcp.headers, scope)
            return partial(over_http, str(url), headers, self._guard), f"at {url.host}"
        if mcp.server is None or mcp.server not in self._commands:
            raise SegueError(f"The MCP server '{mcp.server}' is not registered on this server.")
        command = self._commands[mcp.server]
        worded = {"args": list(command.args), "env": command.env}
        filled = templates.fill(worded, self._secrets.scope(worded))
        filled["args"] = tuple(filled["args"])
        return partial(over_stdio, command.model_copy(update=filled)), f"'{mcp.server}'"

    def _make_room(self) -> None:
        if len(self._servers) >= MAX_SERVERS:
            idle = next((k for k, each in self._servers.items() if not each.session.busy), None)
            if idle is None:
                raise SegueError(f"More than {MAX_SERVERS} MCP servers are in use.")
            self._start(self._close(self._servers.pop(idle)))

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _close(self, server: _Server) -> None:
        if server.fetch:
            server.fetch.cancel()
        await server.session.aclose()

    async def aclose(self) -> None:
        while self._servers:
            self._start(self._close(self._servers.popitem()[1]))
        await asyncio.gather(*self._tasks, return_exceptions=True)


def _text(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[{part.type} left out]"
