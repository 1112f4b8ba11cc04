"""Decides from the event loop's load whether this worker has CPU for another call."""

import logging
import math
import time
from collections.abc import Callable

from segue.server.calls.loop_lag import LoopLag

MIN_CALLS = 10
"""With fewer calls, something else causes the load, and refusing one would not mend it."""
NEAR = 0.7
NEW_SHARE, MIN_NEW = 0.15, 3
"""A call's cost shows only with its first turn, so past `NEAR` of the limit, few may be new."""
LOG_EVERY_S = 30

logger = logging.getLogger(__name__)


class Overload:
    """Holds the limit on the load, and when a refusal was last logged."""

    def __init__(self, lag: LoopLag, max_load: float) -> None:
        self.on_refusal: Callable[[], None] = lambda: None
        self._lag, self._max_load = lag, max_load
        self._warned_at = -math.inf

    def reached(self, calls: int, new: int) -> bool:
        """`new` counts those of the `calls` that have only just begun."""
        if not self._max_load or calls < MIN_CALLS:
            return False
        share = self._lag.busy / self._max_load
        rising = share > NEAR and new > max(NEW_SHARE * calls, MIN_NEW)
        # Waits have grown by the time that the loop lags, so its share of the CPU comes first.
        return share > 1 or rising or self._lag.high

    def note_refusal(self, calls: int) -> None:
        self.on_refusal()
        if time.monotonic() - self._warned_at >= LOG_EVERY_S:
            self._warned_at = time.monotonic()
            logger.warning(
                "Overloaded, and refusing new calls: with %d calls, the event loop "
                "is %.0f%% busy and runs %.1f ms late. Add a worker, or change limits.max_load.",
                calls,
                self._lag.busy * 100,
                self._lag.seconds * 1000,
            )
