"""Decides from the event loop's lag whether this worker has CPU for another call."""

import logging
import math
import time
from collections.abc import Callable

from segue.server.calls.loop_lag import LoopLag

MIN_CALLS = 10
"""With fewer calls than this, something else causes the lag, and refusing one would not mend it."""
NEAR = 0.25
"""From this share of the limit on, calls are added gradually."""
NEW_SHARE = 0.15
"""A call's cost shows only with its first turn, so near the limit only this share may be new."""
LOG_EVERY_S = 30

logger = logging.getLogger(__name__)


class Overload:
    """Holds the limit on the lag, and when a refusal was last logged."""

    def __init__(self, lag: LoopLag, max_lag_ms: float) -> None:
        self.on_refusal: Callable[[], None] = lambda: None
        self._lag, self._limit_s = lag, max_lag_ms / 1000 or math.inf
        self._warned_at = -math.inf

    def reached(self, calls: int, new: int) -> bool:
        """`new` counts those of the `calls` that have only just begun."""
        load = self._lag.seconds / self._limit_s
        return calls >= MIN_CALLS and (load > 1 or (load > NEAR and new > NEW_SHARE * calls))

    def note_refusal(self, calls: int) -> None:
        self.on_refusal()
        if time.monotonic() - self._warned_at >= LOG_EVERY_S:
            self._warned_at = time.monotonic()
            logger.warning(
                "Overloaded, and refusing new calls: with %d calls, the event loop "
                "runs %.0f ms late. Add a worker, or raise limits.max_lag_ms.",
                calls,
                self._lag.seconds * 1000,
            )
