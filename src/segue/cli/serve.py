"""`segue serve`."""

import asyncio
import signal
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from segue.cli.common.local_server import load_file
from segue.cli.common.start_up import PrintedProgress
from segue.cli.common.terminal import DataDirOption, console, run, start_logging
from segue.formats import AgentFile
from segue.server.calls.drain import drain
from segue.server.cluster.supervisor import Supervisor
from segue.server.cluster.worker import Plan
from segue.server.process import hosting
from segue.server.process.event_loop import settle
from segue.server.process.tls import chain
from segue.server.studio.signin import sessions_of
from segue.server.telemetry import logs
from segue.settings import Settings, load_settings


def serve(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Agent files, published if they have changed.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address. Loopback by default.")] = None,
    port: Annotated[int | None, typer.Option(help="The port. 8000 by default.")] = None,
    data_dir: DataDirOption = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes on this port. Each loads its own embedded models.")
    ] = None,
    tls: Annotated[
        bool, typer.Option("--tls", help="Serve HTTPS, with a CA kept at DATA_DIR/tls/ca.pem.")
    ] = False,
    tls_cert: Annotated[Path | None, typer.Option(help="Serve HTTPS with this PEM chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="The key of --tls-cert.")] = None,
) -> None:
    """Serve the stored agents over the Realtime WebSocket and the REST APIs."""
    certificate = {"tls": tls or None, "tls_cert": tls_cert, "tls_key": tls_key}
    settings = load_settings(
        host=host, port=port, data_dir=data_dir, workers=workers, **certificate
    )
    _start_logging(settings)
    work = _serve if settings.workers == 1 else _supervise
    run(work(settings, [load_file(path) for path in files or ()]), settings.log_level)


def _start_logging(settings: Settings) -> None:
    if settings.log_format == "json":
        logs.use_json()
    start_logging(settings.log_level)


async def _serve(settings: Settings, files: list[AgentFile]) -> None:
    async with hosting.host(settings, files) as server:
        await _print_access(server)
        await server.runtime.warm(PrintedProgress())
        settle()
        leaving = asyncio.Event()
        _on_sigterm(leaving.set)
        _print_ready(server.url, files)
        await leaving.wait()
        await drain(server.runtime.calls, settings.drain_s)


async def _supervise(settings: Settings, files: list[AgentFile]) -> None:
    with hosting.bind(settings) as listener, tempfile.TemporaryDirectory() as folder:
        certificates = await asyncio.to_thread(chain, settings)
        async with hosting.prepare(settings, files, listener, certificates) as server:
            await _print_access(server)
        agents = server.runtime.served
        plan = Plan(dict(settings), agents, listener, certificates, Path(folder), _start_logging)
        supervisor = Supervisor(plan, settings.workers, lambda: _print_ready(server.url, files))
        _on_sigterm(supervisor.drain)
        await supervisor.run()


def _on_sigterm(action: Callable[[], None]) -> None:
    with suppress(NotImplementedError):
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, action)


async def _print_access(server: hosting.Hosted) -> None:
    if server.new_key:
        console.print(f"API key (shown only this once): {server.new_key}", style="bold")
    if server.authority:
        console.print(f"Clients must trust {server.authority}")
    console.print(f"Listening on {server.url}; loading models.")
    console.print(f"Studio: {await sessions_of(server.runtime).link(server.url)}")


def _print_ready(url: str, files: list[AgentFile]) -> None:
    base = url.replace("http", "ws", 1)
    for file in files:
        console.print(f"  {base}/v1/realtime?model={quote(file.agent.name)}")
    console.print("Ready.", style="green")
