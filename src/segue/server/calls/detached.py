"""Owns the tasks of calls that outlast the request that began them, as over WebRTC."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from segue.server.calls.manager import CallManager

logger = logging.getLogger(__name__)

CLOSE_WAIT_S = 15


class DetachedCalls:
    """Holds each task with its call's id, and which of them still wait for their client."""

    def __init__(self, calls: CallManager) -> None:
        self._calls = calls
        self._tasks: dict[asyncio.Task[None], str] = {}
        self._waiting: dict[str, asyncio.Task[None]] = {}

    def start(self, call_id: str, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A call waits for one client at a time, or one token could hold any number of ports."""
        if earlier := self._waiting.get(call_id):
            earlier.cancel()
        task = self._waiting[call_id] = asyncio.create_task(work, name=f"{call_id}:connection")
        self._tasks[task] = call_id
        task.add_done_callback(self._forget)
        return task

    def stop_waiting(self, call_id: str) -> None:
        """For the task to call, once its client has connected or will not."""
        if self._waiting.get(call_id) is asyncio.current_task():
            del self._waiting[call_id]

    async def aclose(self) -> None:
        for task, call_id in self._tasks.items():
            if task is not self._waiting.get(call_id) and call_id in self._calls.live:
                self._calls.live[call_id].hand_back()
            elif task is self._waiting.get(call_id):
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLOSE_WAIT_S)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _forget(self, task: asyncio.Task[None]) -> None:
        call_id = self._tasks.pop(task)
        if self._waiting.get(call_id) is task:
            del self._waiting[call_id]
        if not task.cancelled() and (error := task.exception()):
            logger.error("Call %s: its connection failed", call_id, exc_info=error)
