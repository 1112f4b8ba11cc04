"""When a provider fails before its first output, the next one takes the same request."""

import math
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import TypeVar

from cachetools import FIFOCache

from segue.errors import ProviderError
from segue.providers.guarded.errors import RequestRefused
from segue.providers.selection.call_models import Warn
from segue.providers.selection.targets import Target

T = TypeVar("T")

FIRST_OUTPUT_S = 5.0
FIRST_REST_S = 30.0
LONGEST_REST_S = 300.0
MAX_RESTING = 1024


@dataclass
class _Rest:
    seconds: float
    until: float
    tried: bool = False


class Health:
    """The providers that failed lately. It is shared, so one call's wait spares the others."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._resting: FIFOCache[Target, _Rest] = FIFOCache(MAX_RESTING)

    def resting(self, target: Target) -> bool:
        return target in self._resting and self._clock() < self._resting[target].until

    def admits(self, target: Target) -> bool:
        """After its rest, a provider gets one request, and the others go on avoiding it."""
        if self.resting(target):
            return False
        if rest := self._resting.get(target):
            rest.until, rest.tried = self._clock() + rest.seconds, True
        return True

    def worked(self, target: Target) -> None:
        self._resting.pop(target, None)

    def failed(self, target: Target) -> None:
        rest = self._resting.pop(target, _Rest(FIRST_REST_S, -math.inf))
        seconds = min(rest.seconds * 2, LONGEST_REST_S) if rest.tried else rest.seconds
        self._resting[target] = _Rest(seconds, self._clock() + seconds)


class Fallback:
    """One call's use of `Health`."""

    def __init__(self, health: Health, warn: Warn) -> None:
        self._health, self._warn = health, warn

    def likely(self, chain: Sequence[Target]) -> Target:
        return next((target for target in chain if not self._health.resting(target)), chain[0])

    def order(self, chain: Sequence[Target]) -> Iterator[Target]:
        """Resting providers go last: they are still better than none."""
        resting: list[Target] = []
        for target in chain:
            if len(chain) == 1 or self._health.admits(target):
                if resting:
                    self.tell(ProviderError(f"{resting[0].label} failed a moment ago"), target)
                yield target
            else:
                resting.append(target)
        yield from resting

    def worked(self, target: Target) -> None:
        self._health.worked(target)

    def failed(self, target: Target, error: ProviderError) -> None:
        # One call's bad request must not move every other call to the fallback.
        if not isinstance(error, RequestRefused):
            self._health.failed(target)

    def tell(self, failure: ProviderError, instead: Target) -> None:
        self._warn("provider_fallback", f"{str(failure).rstrip('.')}; {instead.in_use}.")

    async def stream(
        self,
        chain: Sequence[Target],
        start: Callable[[Target, float | None], AsyncGenerator[T, None]],
    ) -> AsyncGenerator[T, None]:
        """The outputs of the first provider that has any. `start` is told how long to wait."""
        failure: ProviderError | None = None
        for number, target in enumerate(self.order(chain), 1):
            if failure:
                self.tell(failure, target)
            patience = first_output_s(target) if number < len(chain) else None
            begun = False
            try:
                async with aclosing(start(target, patience)) as outputs:
                    async for output in outputs:
                        begun = True
                        self.worked(target)
                        yield output
                return
            except ProviderError as error:
                self.failed(target, failure := error)
                if begun:
                    raise
        assert failure is not None
        raise failure


def first_output_s(target: Target) -> float | None:
    return None if target.local else target.service.timeout_s or FIRST_OUTPUT_S
