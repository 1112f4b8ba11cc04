"""Starts and stops one llama.cpp child process."""

import asyncio
import contextlib
import json
import logging
import secrets
import signal
import sys
from collections import deque
from pathlib import Path
from typing import Any

from segue.errors import SegueError

log = logging.getLogger(__name__)

START_S = 600
_CHILD = Path(__file__).with_name("llama_child.py")


class LlamaProcess:
    """Holds the child process, what it reported on starting, and its last lines of log."""

    url: str
    context_tokens: int
    control_tokens: list[str]
    on_gpu: bool

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.key = secrets.token_urlsafe(32)
        self.pid = process.pid
        self._process = process
        self._last_lines: deque[str] = deque(maxlen=3)
        self._reader = asyncio.create_task(self._read_log())

    @classmethod
    async def start(cls, config: dict[str, Any]) -> "LlamaProcess":
        pipe = asyncio.subprocess.PIPE
        # -P keeps this folder's modules from hiding libraries. In a session of its own, the child
        # misses the terminal's Ctrl-C, and so keeps serving while calls wind down.
        command = (sys.executable, "-P", str(_CHILD))
        self = cls(
            await asyncio.create_subprocess_exec(
                *command, stdin=pipe, stdout=pipe, stderr=pipe, limit=2**24, start_new_session=True
            )
        )
        try:
            await self._handshake(config)
        except BaseException:
            await self.stop()
            raise
        return self

    async def _handshake(self, config: dict[str, Any]) -> None:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps({**config, "key": self.key}).encode() + b"\n")
        name = Path(config["path"]).name
        try:
            async with asyncio.timeout(START_S):
                line = await self._process.stdout.readline()
                if not line:
                    raise SegueError(f"llama.cpp cannot load {name}: {await self.ended()}")
        except TimeoutError:
            raise SegueError(f"llama.cpp did not load {name} in {START_S} seconds") from None
        facts = json.loads(line)
        self.url = facts["url"]
        self.context_tokens = facts["context_tokens"]
        self.control_tokens = facts["control_tokens"]
        self.on_gpu = facts["on_gpu"]

    async def _read_log(self) -> None:
        assert self._process.stderr
        async for raw in self._process.stderr:
            if line := raw.decode(errors="replace").strip().replace(self.key, "[hidden]"):
                self._last_lines.append(line[:300])
                log.debug("llama.cpp: %s", line)

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    def pause(self, paused: bool) -> None:
        """Stop or continue the process by signal, since llama.cpp cannot pause a reply.

        Only on Linux, where a stopped child can be woken to exit if its parent dies.
        """
        if sys.platform == "linux" and self.alive and not self.on_gpu:
            with contextlib.suppress(ProcessLookupError):
                self._process.send_signal(signal.SIGSTOP if paused else signal.SIGCONT)

    async def ended(self) -> str:
        """Wait for the process to end, and say why it did."""
        code = await self._process.wait()
        await asyncio.wait([self._reader])
        return " ".join([f"exit code {code}.", *self._last_lines])

    async def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()  # It holds nothing that needs saving.
        assert self._process.stdin
        self._process.stdin.close()
        await self.ended()
