"""Runs the app on a port for as long as a block lasts."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from segue.agent.model import Agent
from segue.errors import SegueError
from segue.formats import AgentFile
from segue.server.app import make_app
from segue.server.process import tls
from segue.server.runtime import Runtime, open_runtime
from segue.settings import Settings

BACKLOG = 1024
UNREAD_TIMEOUT_MS = 60_000


@dataclass(frozen=True)
class Hosted:
    url: str
    runtime: Runtime
    new_key: str | None
    authority: Path | None
    """The generated certificate that clients must trust."""


class Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to whoever opened the block."""
        yield

    def stop_accepting(self) -> None:
        for listening in self.servers:
            listening.close()


@asynccontextmanager
async def host(settings: Settings, agents: Sequence[Agent | AgentFile]) -> AsyncIterator[Hosted]:
    """Listen at once. The server is not ready until `runtime.warm()` has returned."""
    # The port comes first, so that a second start by mistake publishes nothing.
    with bind(settings) as listener:
        chain = await asyncio.to_thread(tls.chain, settings)
        async with (
            prepare(settings, agents, listener, chain) as hosted,
            serving(hosted.runtime, listener, chain),
        ):
            yield hosted


@asynccontextmanager
async def prepare(
    settings: Settings,
    agents: Sequence[Agent | AgentFile],
    listener: socket.socket,
    chain: tls.Chain | None,
) -> AsyncIterator[Hosted]:
    """Migrate, publish the agents, and make the first key."""
    async with open_runtime(settings, agents) as runtime:
        new_key = None if settings.api_key else await runtime.store.keys.create_first()
        name = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"{'https' if chain else 'http'}://{name}:{listener.getsockname()[1]}"
        yield Hosted(url, runtime, new_key, chain.authority if chain else None)


@asynccontextmanager
async def serving(
    runtime: Runtime, listener: socket.socket, chain: tls.Chain | None
) -> AsyncIterator[Server]:
    config = uvicorn.Config(
        make_app(runtime),
        ssl_certfile=chain.certificate if chain else None,
        ssl_keyfile=chain.key if chain else None,
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,
        backlog=BACKLOG,
        ws_max_size=runtime.settings.limits.frame_bytes,
        # Base64 audio hardly shrinks, and each socket's compressor costs time and memory.
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=5,
    )
    config.load()
    if config.ssl:
        # The synchronous `websockets` client reads tickets in one thread while another sends its
        # request on the same TLS connection, which now and then loses the request.
        config.ssl.num_tickets = 0
    server = Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        await _started(server, task)
        yield server
    finally:
        await _started(server, task)
        server.should_exit = True
        await task


async def _started(server: Server, task: asyncio.Task[None]) -> None:
    while not (server.started or task.done()):  # noqa: ASYNC110 - it has no event
        await asyncio.sleep(0.01)


def bind(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    address = (settings.host, settings.port)
    try:
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise SegueError(f"Cannot listen on {settings.host}:{settings.port}: {cause}") from None
    # Accepted sockets inherit these. Without the first, small events wait up to 40 ms to be sent.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Closing a connection waits for its last bytes to be read, which may never happen.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_TIMEOUT_MS)
    return listener
