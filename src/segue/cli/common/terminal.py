"""What most commands share. It is quick to import."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from segue.errors import SegueError
from segue.server.process import event_loop

# Markup is off because much of what is printed was written by a caller or a model.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)

DataDirOption = Annotated[Path | None, typer.Option(help="Where data is kept. .segue by default.")]


def start_logging(level: str) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("segue").setLevel(level.upper())


def run(work: Coroutine[Any, Any, None], log_level: str = "error") -> None:
    """Run until done, or until Ctrl-C or SIGTERM has let `work` tidy up."""
    start_logging(log_level)

    async def guarded() -> None:
        task = asyncio.current_task()
        assert task is not None
        with suppress(NotImplementedError):
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        try:
            await work
        except* SegueError as group:
            raise SegueError("\n".join(map(str, group.exceptions))) from None

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        event_loop.run(guarded())
