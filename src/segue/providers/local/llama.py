"""A GGUF chat model, served by a supervised llama.cpp process."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from segue.call.ports import Chunk, Finish, Message, View
from segue.errors import ProviderError, SegueError
from segue.providers.local.llama_process import LlamaProcess
from segue.providers.local.priority import Priority
from segue.providers.local.slots import RUNNING, SLOTS, Slot, Slots
from segue.providers.local.worker import thread_budget, usable_cores
from segue.providers.openai_compat.chat import Chat
from segue.settings import Service
from segue.settings.services import EMBEDDED_CONTEXT_TOKENS

log = logging.getLogger(__name__)

OUTPUT_TOKENS = 512
RESTART_PAUSE_S = 1.0

# The starter model rambles and repeats itself, and its replies are spoken.
STARTER_OUTPUT_TOKENS = 96
STARTER_TOOL_TOKENS = 160
STARTER_SAMPLING = {"temperature": 0.3, "top_p": 0.9, "repeat_penalty": 1.05}
_STARTER_TEMPLATE = Path(__file__).with_name("starter.jinja").read_text(encoding="utf-8")
_BLANK = View("", (Message("user", "."),), max_output_tokens=1)


class Llama:
    """Holds the llama.cpp process and its slots. A supervisor restarts the process if it exits."""

    process: LlamaProcess
    _chat: Chat

    def __init__(
        self, path: Path, service: Service, priority: Priority | None = None, *, starter: bool
    ) -> None:
        self._priority = priority or Priority()
        self._path = path
        self._service = service
        self._starter = starter
        self._threads = service.threads or thread_budget(8)
        self._slots = Slots()
        self._supervisor: asyncio.Task[None] | None = None
        self._restarted = asyncio.Event()

    @property
    def context_tokens(self) -> int:
        return self.process.context_tokens

    async def start(self) -> None:
        await self._launch()
        self._supervisor = asyncio.create_task(self._supervise())
        if self._threads + thread_budget(4) > usable_cores():
            self._priority.pauses.add(self._pause)

    def _pause(self, paused: bool) -> None:
        self.process.pause(paused)

    async def _launch(self) -> None:
        process = await LlamaProcess.start(
            {
                "path": str(self._path),
                "template": _STARTER_TEMPLATE if self._starter else "",
                "context_tokens": self._service.context_tokens or EMBEDDED_CONTEXT_TOKENS,
                "slots": SLOTS,
                "running": RUNNING,
                "threads": self._threads,
            }
        )
        strict = self._service.strict_roles
        service = Service(
            url=f"{process.url}/v1",
            key=SecretStr(process.key),
            # llama.cpp drops a connection after a stream, without saying that it will.
            headers={"Connection": SecretStr("close")},
            options=(STARTER_SAMPLING if self._starter else {}) | self._service.options,
            strict_roles=not self._starter if strict is None else strict,
        )
        try:
            self._chat = await asyncio.to_thread(
                Chat, service, process.control_tokens, embedded=True
            )
        except BaseException:
            await process.stop()
            raise
        self.process = process

    async def _supervise(self) -> None:
        while True:
            log.error("llama.cpp stopped, and is being restarted: %s", await self.process.ended())
            await self.process.stop()
            await self._chat.aclose()
            pause = RESTART_PAUSE_S
            while not self.process.alive:
                await asyncio.sleep(pause)
                try:
                    await self._launch()
                except (SegueError, OSError) as error:
                    log.error("%s", error)
                    pause = min(pause * 2, 60)
                self._restarted.set()
                self._restarted.clear()

    async def generate(self, view: View) -> AsyncGenerator[Chunk, None]:
        view = self._fitted(view)
        with self._priority.urgent():
            await self._priority.given_way()  # Its slot may hold the start of this very prompt.
            async with self._slots.take(view) as slot, aclosing(self._run(view, slot)) as chunks:
                async for chunk in chunks:
                    yield chunk

    async def try_out(self) -> None:
        """Run once, since the first request is slower than the rest."""
        async with self._slots.take(_BLANK, ahead=True) as slot:
            await self._drain(_BLANK, slot)

    async def preread(self, view: View) -> None:
        """Read the view into its stage's slot. If interrupted, the part read stays cached."""
        view = self._up_to_next_turn(view)

        async def read() -> None:
            async with self._slots.take(view, ahead=True) as slot:
                await self._read(view, slot)

        await self._priority.when_free(read)

    async def prime(self, view: View, *, entry: bool) -> None:
        """Read a stage's prompt, going on from where an interrupted attempt stopped."""
        view = self._up_to_next_turn(view)
        if self._slots.has(view):  # Reading it again would erase a call's history from its slot.
            return
        async with self._slots.take(view, ahead=True) as slot:
            if entry:
                self._slots.entry = slot
            slot.half_primed = True
            await self._read(view, slot)
            slot.half_primed = False

    def _up_to_next_turn(self, view: View) -> View:
        messages = view.messages
        if messages and messages[-1].role == "system" and not messages[-1].id:
            messages = messages[:-1]  # A cue, which the caller's next turn will replace.
        if not messages or messages[-1].role == "assistant":
            messages += _BLANK.messages  # The tokens that open the caller's turn can be read too.
        return replace(self._fitted(view), messages=messages, max_output_tokens=1)

    async def _read(self, view: View, slot: Slot) -> None:
        # Short of room, llama.cpp would empty any idle slot, the active stage's included.
        for old in self._slots.vacate(self.context_tokens * RUNNING):
            await self._drain(_BLANK, old)
        await self._drain(view, slot)

    async def _drain(self, view: View, slot: Slot) -> None:
        async with aclosing(self._run(view, slot)) as chunks:
            async for _ in chunks:
                pass

    async def _run(self, view: View, slot: Slot) -> AsyncGenerator[Chunk, None]:
        if not self.process.alive:
            await self._restarted.wait()
        if not self.process.alive:
            raise ProviderError("llama.cpp stopped, and has not started again")
        # With progress to write, the server sees a closed connection after each batch.
        extra: dict[str, Any] = {"id_slot": slot.id, "return_progress": True}
        if self._starter and view.tool_choice == "none":
            # It cannot start a call without these, so its cached prompt can stay as it is.
            extra["logit_bias"] = [["<", False], [" <", False]]
        # llama.cpp lets a model talk before a required call, and the starter never stops.
        forced = self._starter and view.tools and view.tool_choice == "required"
        opening = "<tool_call>[" if forced else ""
        async with aclosing(self._chat.generate(view, extra, opening)) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Finish):
                    slot.tokens = chunk.usage.input_tokens + chunk.usage.output_tokens
                yield chunk

    def _fitted(self, view: View) -> View:
        if view.tool_choice == "none" and not self._starter:
            # Shown tools that it may not call, a model writes the call out as speech.
            view = replace(view, tools=())
        elif view.tool_choice not in ("auto", "required", "none"):
            # llama.cpp cannot be told which tool to call.
            named = tuple(tool for tool in view.tools if tool.name == view.tool_choice)
            view = replace(view, tools=named, tool_choice="required")
        limit = OUTPUT_TOKENS
        if self._starter:
            limit = STARTER_TOOL_TOKENS if view.tools else STARTER_OUTPUT_TOKENS
        return replace(view, model=None, max_output_tokens=view.max_output_tokens or limit)

    async def aclose(self) -> None:
        self._priority.pauses.discard(self._pause)
        if self._supervisor is not None:
            self._supervisor.cancel()
            await asyncio.wait([self._supervisor])
            await self.process.stop()
            await self._chat.aclose()
            self._restarted.set()
