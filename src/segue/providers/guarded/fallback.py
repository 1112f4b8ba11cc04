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
FIRST_COOLDOWN_S = 30.0
MAX_COOLDOWN_S = 300.0
MAX_COOLDOWNS = 1024


@dataclass
class _Cooldown:
    seconds: float
    until: float
    tried: bool = False


class Health:
    """A circuit breaker shared by all calls, so that only one waits for a provider that is down.

    It holds a cooldown for each provider that failed. A failed retry doubles it; a success ends it.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._cooldowns: FIFOCache[Target, _Cooldown] = FIFOCache(MAX_COOLDOWNS)

    def cooling_down(self, target: Target) -> bool:
        return target in self._cooldowns and self._clock() < self._cooldowns[target].until

    def admits(self, target: Target) -> bool:
        """Whether to use the provider now. After a cooldown, one request is let through."""
        if self.cooling_down(target):
            return False
        if cooldown := self._cooldowns.get(target):
            cooldown.until, cooldown.tried = self._clock() + cooldown.seconds, True
        return True

    def worked(self, target: Target) -> None:
        self._cooldowns.pop(target, None)

    def failed(self, target: Target) -> None:
        cooldown = self._cooldowns.pop(target, _Cooldown(FIRST_COOLDOWN_S, -math.inf))
        seconds = min(cooldown.seconds * 2, MAX_COOLDOWN_S) if cooldown.tried else cooldown.seconds
        self._cooldowns[target] = _Cooldown(seconds, self._clock() + seconds)


class Fallback:
    """Tries a chain of providers for one call, updates `Health`, and warns the client."""

    def __init__(self, health: Health, warn: Warn) -> None:
        self._health, self._warn = health, warn

    def likely(self, chain: Sequence[Target]) -> Target:
        return next((target for target in chain if not self._health.cooling_down(target)), chain[0])

    def order(self, chain: Sequence[Target]) -> Iterator[Target]:
        """The chain in order, but with providers that are cooling down as a last resort."""
        cooling_down: list[Target] = []
        for target in chain:
            if len(chain) == 1 or self._health.admits(target):
                if cooling_down:
                    self.announce(
                        ProviderError(f"{cooling_down[0].label} failed a moment ago"), target
                    )
                yield target
            else:
                cooling_down.append(target)
        yield from cooling_down

    def worked(self, target: Target) -> None:
        self._health.worked(target)

    def failed(self, target: Target, error: ProviderError) -> None:
        # One call's bad request must not move every other call to the fallback.
        if not isinstance(error, RequestRefused):
            self._health.failed(target)

    def announce(self, failure: ProviderError, instead: Target) -> None:
        self._warn("provider_fallback", f"{str(failure).rstrip('.')}; {instead.in_use}.")

    async def stream(
        self,
        chain: Sequence[Target],
        start: Callable[[Target, float | None], AsyncGenerator[T, None]],
    ) -> AsyncGenerator[T, None]:
        """The outputs of the first provider that has any. `start` is given its timeout."""
        failure: ProviderError | None = None
        for number, target in enumerate(self.order(chain), 1):
            if failure:
                self.announce(failure, target)
            timeout_s = first_output_s(target) if number < len(chain) else None
            begun = False
            try:
                async with aclosing(start(target, timeout_s)) as outputs:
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
