"""Running inference off the event loop."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from segue.errors import ProviderError

T = TypeVar("T")

MAX_WAITING = 64
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def thread_budget(most: int) -> int:
    """Threads for one model. Past four cores, half are left to the other models and the calls."""
    cores = usable_cores()
    return min(most, cores if cores <= 4 else max(4, cores // 2))


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _quota())


def _quota() -> int:
    """A container sees all its host's cores, and threads beyond its share only wait in turn."""
    try:
        allowed, period = CPU_QUOTA.read_text().split()
        return max(1, int(allowed) // int(period))
    except (OSError, ValueError):  # No control group, or `max`.
        return sys.maxsize


class Worker:
    """One thread that does one job at a time. A job that is cancelled while it waits never runs."""

    def __init__(self, name: str) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._waiting = 0

    async def run(self, job: Callable[[], T]) -> T:
        if self._waiting >= MAX_WAITING:
            raise ProviderError("too many requests are waiting for it")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._executor, job)
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
