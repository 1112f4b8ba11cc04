"""`segue chat`."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator

from segue.cli.common.local_server import AgentArgument, UrlOption, destination
from segue.cli.common.terminal import console, run
from segue.cli.common.terminal_call import following

PAUSE_S = 0.3
STARTER_NOTICE = (
    "The small starter model is answering. It is for trying flows, and strays from instructions.\n"
    "For another, set SEGUE_LLM_URL, SEGUE_LLM_MODEL and SEGUE_LLM_KEY: see docs/providers.md."
)


def chat(agent: AgentArgument, url: UrlOption = None) -> None:
    """Type to an agent. No speech model is loaded. Ctrl-D ends the call."""
    run(_chat(agent, url))


async def _chat(agent: str, url: str | None) -> None:
    async with (
        destination(agent, url, text=True) as to,
        to.dial() as connection,
        following(connection, lambda: None) as progress,
    ):
        if to.runtime and to.runtime.catalog.uses_starter(to.runtime.served):
            console.print(STARTER_NOTICE, style="yellow")
        session = {"type": "realtime", "output_modalities": ["text"]}
        await connection.send("session.update", session=session)
        lines = _typed()
        while True:
            await progress.settled(PAUSE_S)
            if progress.over:
                return
            console.print(f"{'caller':>12}  ", style="bold cyan", end="")
            line = await anext(lines, None)
            if line is None or not sys.stdin.isatty():
                console.print(line or "")
            if line is None:
                return
            if line:
                progress.expect()
                await connection.write(line)


async def _typed() -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue(1)
    # Its own copy of the stream, since Python cannot exit while a thread is reading sys.stdin.
    stream = os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8-sig", errors="replace")

    def read() -> None:
        for line in stream:
            asyncio.run_coroutine_threadsafe(lines.put(line.strip()), loop).result()
        asyncio.run_coroutine_threadsafe(lines.put(None), loop)

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line
