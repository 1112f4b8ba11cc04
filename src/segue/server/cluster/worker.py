"""One of the processes that share a port."""

import asyncio
import multiprocessing
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from segue.agent.model import Agent
from segue.errors import SegueError
from segue.server.calls.drain import drain
from segue.server.cluster.metrics import sharing_metrics
from segue.server.process import hosting, tls
from segue.server.process.event_loop import run, settle
from segue.server.runtime import open_runtime
from segue.settings import Settings

READY = ""
"""What a worker reports, unless it reports why it cannot start."""


@dataclass(frozen=True)
class Plan:
    settings: dict[str, Any]
    agents: list[Agent]
    """Published already."""
    listener: socket.socket
    chain: tls.Chain | None
    folder: Path
    """Where the workers find each other."""
    start_logging: Callable[[Settings], None]


def main(plan: Plan, number: int, report: Connection) -> None:
    settings = Settings.model_construct(**plan.settings)
    plan.start_logging(settings)
    try:
        with suppress(asyncio.CancelledError, KeyboardInterrupt):
            run(_work(settings, plan, number, report))
    except SegueError as error:
        report.send(str(error))


async def _work(settings: Settings, plan: Plan, number: int, report: Connection) -> None:
    loop, task, parent = asyncio.get_running_loop(), asyncio.current_task(), _parent()
    assert task is not None
    leaving, ready = asyncio.Event(), False

    # Each signal may come twice: from the supervisor, and to the whole process group.
    def stop() -> None:
        if not task.cancelling():
            task.cancel()

    def leave() -> None:
        loop.remove_reader(parent)
        (leaving.set if ready else stop)()

    loop.add_signal_handler(signal.SIGINT, stop)
    loop.add_signal_handler(signal.SIGTERM, leave)
    loop.add_reader(parent, leave)
    async with open_runtime(settings, []) as runtime:
        runtime.served = plan.agents
        await runtime.warm()  # Until then, the other workers take the calls.
        settle()
        async with (
            sharing_metrics(runtime.telemetry, plan.folder, number),
            hosting.serving(runtime, plan.listener, plan.chain) as server,
        ):
            ready = True
            report.send(READY)
            await leaving.wait()
            server.stop_accepting()
            await drain(runtime.calls, settings.drain_s)


def _parent() -> int:
    """A descriptor that becomes readable when the supervisor is gone."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    return parent.sentinel
