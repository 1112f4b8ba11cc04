"""One MCP server's connection, made when needed and made again after it fails."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, TypeVar

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from segue.errors import OutcomeUnknown, SegueError
from segue.settings.tools import McpCommand
from segue.tools.addresses import AddressGuard
from segue.tools.transport import HEADERS, GuardedTransport, describe_failure

CONNECT_S = 60
CLOSE_S = 10
MAX_MESSAGE_BYTES = 4_194_304
MAX_PAGES = 50

T = TypeVar("T")
Work = Callable[[Client], Awaitable[T]]
Opener = Callable[[], AbstractAsyncContextManager[Client]]

# The client logs a server's messages and URLs, which can hold secrets and private turns.
for _name in ("mcp.client", "mcp.shared", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


@asynccontextmanager
async def over_http(
    url: str, headers: Mapping[str, str], guard: AddressGuard
) -> AsyncIterator[Client]:
    transport = await asyncio.to_thread(GuardedTransport, guard, MAX_MESSAGE_BYTES)
    timeout = httpx2.Timeout(CONNECT_S, read=300)
    async with httpx2.AsyncClient(
        transport=transport, headers={**HEADERS, **headers}, timeout=timeout, trust_env=False
    ) as http:
        connection = streamable_http_client(
            url,
            http_client=http,
            max_sse_event_size=MAX_MESSAGE_BYTES,
            keep_open_on_network_error=True,
        )
        async with Client(connection, cache=None, validate_tool_results=False) as client:
            yield client


@asynccontextmanager
async def over_stdio(command: McpCommand) -> AsyncIterator[Client]:
    # What it prints may quote its secrets or its arguments.
    with open(os.devnull, "w") as nowhere:  # noqa: ASYNC230
        connection = stdio_client(StdioServerParameters(**command.model_dump()), nowhere)
        async with Client(connection, cache=None, validate_tool_results=False) as client:
            yield client


class _Connection:
    """One connected client, and a count of the requests using it. It closes once broken and idle.

    The client must be entered and left in the same task, so this owns one.
    """

    def __init__(self, opener: Opener) -> None:
        self.client: Client | None = None
        self.failure = "The MCP server's connection was closed."
        self.users, self.broken = 0, False
        self.settled, self.ended = asyncio.Event(), asyncio.Event()
        self._limit = asyncio.timeout(CONNECT_S)
        self.task = asyncio.create_task(self._hold(opener))

    async def _hold(self, opener: Opener) -> None:
        try:
            async with self._limit, opener() as self.client:
                self._limit.reschedule(None)
                self.settled.set()
                await self.ended.wait()
                self._limit.reschedule(asyncio.get_running_loop().time() + CLOSE_S)
        except Exception as error:
            self.failure = str(_cause(error))
        finally:
            self.client, self.broken = None, True
            self.settled.set()

    async def use(self, work: Work[T]) -> T:
        self.users += 1
        try:
            await self.settled.wait()
            if self.client is None:
                raise SegueError(self.failure)
            return await work(self.client)
        except (SessionNotFoundError, ConnectionClosedError) as error:
            # An HTTP request that fails leaves the session as it was.
            self.broken |= not isinstance(error.__cause__, httpx2.HTTPError)
            raise
        finally:
            self.users -= 1
            if self.broken and not self.users:
                self.ended.set()


class Session:
    """Holds the connections to one server. A request opens a new one if the last is broken."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._connections: list[_Connection] = []
        """The last is in use. The others close once their requests have ended."""

    @property
    def busy(self) -> bool:
        return any(connection.users for connection in self._connections)

    async def tools(self) -> list[types.Tool]:
        return await self._use(_list, retry_on=(SessionNotFoundError, ConnectionClosedError))

    async def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        # A server that has forgotten the session has not run the tool.
        return await self._use(lambda c: c.call_tool(name, arguments), (SessionNotFoundError,))

    async def _use(self, work: Work[T], retry_on: tuple[type[Exception], ...]) -> T:
        try:
            with suppress(*retry_on):
                return await self._connection().use(work)
            return await self._connection().use(work)
        except Exception as error:
            raise _cause(error) from None

    def _connection(self) -> _Connection:
        self._connections = [
            connection for connection in self._connections if not connection.task.done()
        ]
        if not self._connections or self._connections[-1].broken:
            self._connections.append(_Connection(self._opener))
        return self._connections[-1]

    async def aclose(self) -> None:
        for connection in self._connections:
            connection.broken = True
            connection.ended.set()
            if not connection.settled.is_set():
                connection.task.cancel()
        await asyncio.gather(
            *(connection.task for connection in self._connections), return_exceptions=True
        )


async def _list(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise SegueError(f"The MCP server lists more than {MAX_PAGES} pages of tools.")


def _cause(error: BaseException) -> SegueError:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error.__cause__, httpx2.HTTPError):
        error = error.__cause__
    match error:
        case SegueError():
            return error
        case httpx2.HTTPError():
            return describe_failure("The MCP server", error)
        case MCPError(code=types.CONNECTION_CLOSED):
            return OutcomeUnknown(
                "The MCP server went away, and may or may not have acted on the request."
            )
        # These quote part of the answer, and part of a secret would not be recognised.
        case MCPError() if error.code != types.PARSE_ERROR:
            return SegueError(f"The MCP server answered with an error: {error.message}")
        case TimeoutError():
            return OutcomeUnknown("The MCP server did not answer in time.")
        case OSError():
            return SegueError(f"The MCP server could not be started: {error.strerror}.")
    return OutcomeUnknown("The MCP server's answer is too large or not valid.")
