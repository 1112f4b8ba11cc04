"""What the commands that run a server share."""

import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from segue.agent.model import Agent
from segue.cli.common.start_up import PrintedProgress
from segue.errors import SegueError
from segue.formats import AgentFile, check_file
from segue.server.process.hosting import host
from segue.server.runtime import Runtime
from segue.settings import load_settings
from segue.testing.connection import Connection, dial

RECONNECT_S = 30

AgentArgument = Annotated[
    str, typer.Argument(help="An agent file or, with --url, an agent's name.")
]
UrlOption = Annotated[
    str | None, typer.Option(help="A running server to call, with the key in SEGUE_API_KEY.")
]


def load_file(path: Path) -> AgentFile:
    file = check_file(path).valid()
    for line in file.report():
        typer.echo(line, err=True)
    return file


def load(path: Path) -> Agent:
    return load_file(path).agent


@dataclass(frozen=True)
class Destination:
    url: str
    key: str
    agent: str
    runtime: Runtime | None = None

    def dial(self) -> AbstractAsyncContextManager[Connection]:
        return dial(self.url, self.key, self.agent, RECONNECT_S)


@asynccontextmanager
async def private_server(agent: Agent, allow: str | None = None) -> AsyncIterator[Destination]:
    """A server for one agent, with models loaded, a free loopback port and temporary data.

    Its tools may also reach the address in `allow`.
    """
    key = secrets.token_urlsafe()
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(host="127.0.0.1", port=0, api_key=key, data_dir=folder)
        own = dict.fromkeys(("database_url", "recordings_dir", "tls_cert", "tls_key", "public_url"))
        allowed = (*settings.tools.allow, *filter(None, [allow]))
        tools = settings.tools.model_copy(update={"allow": allowed})
        settings = settings.model_copy(update={**own, "tls": False, "tools": tools})
        async with host(settings, [agent]) as server:
            await server.runtime.warm(PrintedProgress())
            yield Destination(server.url, key, agent.name, server.runtime)


@asynccontextmanager
async def destination(agent: str, url: str | None, *, text: bool) -> AsyncIterator[Destination]:
    if url is None:
        loaded = load(Path(agent))
        if loaded.channel == "text" and not text:
            raise SegueError(f"{agent}: this is a text agent; use `segue chat`")
        changes = {"channel": "text"} if text else {}
        async with private_server(loaded.model_copy(update=changes)) as local:
            yield local
    elif key := load_settings().api_key:
        yield Destination(url, key.get_secret_value(), agent)
    else:
        raise SegueError(f"Set SEGUE_API_KEY to the key of the server at {url}.")
