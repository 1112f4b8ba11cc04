"""Gives each stage prompt a llama.cpp slot of its own, so that it stays cached.

Left to itself, the server picks the slot with the longest common prefix. Stages share the start
of their prompts, so each would overwrite the last.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from segue.call.ports import View
from segue.errors import ProviderError
from segue.providers.guarded.chat import size_of

SLOTS = 12
RUNNING = 2
MAX_WAITING = 64


@dataclass
class Slot:
    id: int
    prompt: int | None = None
    history: tuple[int, ...] = ()
    busy: bool = False
    tokens: int = 0
    """An upper estimate, until a request ends and reports its usage."""
    half_primed: bool = False


class Slots:
    """Tracks the prompt cached in each slot. `take` assigns a slot; `vacate` frees old ones."""

    def __init__(self) -> None:
        self._slots = [Slot(number) for number in range(SLOTS)]  # Least recently used first.
        self._running = asyncio.Semaphore(RUNNING)
        self._requests = 0
        self._active: Slot | None = None
        """The last to answer a caller. It is never given to another prompt."""
        self.entry: Slot | None = None
        """The last entry stage to be primed. Making room for later stages does not free it."""

    def has(self, view: View) -> bool:
        """Whether the view's prompt has been primed in full, or taken up by a call."""
        prompt = _prompt(view)
        return any(slot.prompt == prompt and not slot.half_primed for slot in self._slots)

    @asynccontextmanager
    async def take(self, view: View, *, ahead: bool = False) -> AsyncIterator[Slot]:
        if self._requests >= RUNNING + MAX_WAITING:
            raise ProviderError("too many requests are waiting for it")
        self._requests += 1
        try:
            async with self._running:
                slot = self._choose(view)
                slot.busy = True
                self._active = self._active if ahead else slot
                try:
                    yield slot
                finally:
                    slot.busy = False
        finally:
            self._requests -= 1

    def vacate(self, room: int) -> Iterator[Slot]:
        """Free and yield the oldest slots, until the rest fit in `room` tokens."""
        for slot in self._slots[:]:
            if sum(each.tokens for each in self._slots) <= room:
                return
            kept = slot.busy or slot is self._active or slot is self.entry
            if slot.prompt is not None and not kept:
                slot.prompt, slot.history = None, ()
                yield slot

    def _choose(self, view: View) -> Slot:
        prompt = _prompt(view)
        history = tuple(map(hash, view.messages))

        def shared(slot: Slot) -> int:
            pairs = enumerate(zip(slot.history, history, strict=False))
            return next((i for i, (a, b) in pairs if a != b), min(len(slot.history), len(history)))

        def spare(slot: Slot) -> bool:
            return slot.prompt is None or sum(s.prompt == slot.prompt for s in self._slots) > 1

        idle = [slot for slot in self._slots if not slot.busy]
        chosen = max((s for s in idle if s.prompt == prompt), key=shared, default=None)
        if chosen is None:
            idle = [slot for slot in idle if slot is not self._active]
            chosen = next((s for s in idle if s.prompt is None), None) or max(idle, key=spare)
        chosen.prompt, chosen.history, chosen.half_primed = prompt, history, False
        chosen.tokens = size_of(view)
        self._slots.remove(chosen)
        self._slots.append(chosen)
        return chosen


def _prompt(view: View) -> int:
    # What Segue adds, such as a call's collected values, must not cost the stage its cached start.
    written = view.instructions[: max(view.reusable, default=None)]
    return hash((written, tuple(tool.name for tool in view.tools)))
