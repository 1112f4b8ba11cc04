"""Measures how late the event loop runs, which every live call feels as added wait."""

import asyncio

SAMPLE_S = 0.1
SMOOTHING = 0.2
LAGGING_S = 0.02


class LoopLag:
    """Holds a moving average of the lag. `sample` is to be called again and again."""

    def __init__(self) -> None:
        self.seconds = 0.0

    @property
    def high(self) -> bool:
        return self.seconds > LAGGING_S

    async def sample(self) -> None:
        clock = asyncio.get_running_loop().time
        due = clock() + SAMPLE_S
        await asyncio.sleep(SAMPLE_S)
        # One long pause, such as a garbage collection, is not a lasting shortage of CPU.
        late = min(max(clock() - due, 0), LAGGING_S * 3)
        self.seconds += SMOOTHING * (late - self.seconds)
