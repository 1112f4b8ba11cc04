"""Measures how busy the event loop is and how late it runs, which every live call feels."""

import asyncio
import time

SAMPLE_S = 0.05
LAG_WEIGHT, BUSY_WEIGHT = 0.1, 0.04
"""Of each sample, in averages over about half a second and a second."""
LAGGING_S = 0.005
MAX_SAMPLE_S = 0.02


class LoopLag:
    """Holds moving averages of both. `sample` is to be called again and again."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.busy = 0.0
        """The share of the time for which the loop's thread has lately run."""

    @property
    def high(self) -> bool:
        return self.seconds > LAGGING_S

    async def sample(self) -> None:
        began, used = time.perf_counter(), time.thread_time()
        await asyncio.sleep(SAMPLE_S)
        # One round of the loop is timed, since some systems' timers are late even when idle.
        woken = time.perf_counter()
        await asyncio.sleep(0)
        ended = time.perf_counter()
        # One long pause, such as a garbage collection, is not a lasting shortage of CPU.
        late = min(ended - woken, MAX_SAMPLE_S)
        self.seconds += LAG_WEIGHT * (late - self.seconds)
        self.busy += BUSY_WEIGHT * ((time.thread_time() - used) / (ended - began) - self.busy)
