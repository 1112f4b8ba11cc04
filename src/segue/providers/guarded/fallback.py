"""When a provider fails before its first output, the next one takes the same request."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import TypeVar

from cachetools import FIFOCache

from segue.errors import ProviderError
from segue.providers.guarded.errors import Busy, RequestRefused, timeout_of
from segue.providers.selection.call_models import Warn
from segue.providers.selection.targets import Target

T = TypeVar("T")

FIRST_OUTPUT_S = 5.0
FIRST_COOLDOWN_S = 30.0
MAX_COOLDOWN_S = 300.0
MAX_COOLDOWNS = 1024
MAX_RETRIES = 3
WAIT_BEFORE_FALLBACK_S = 1.0
"""With a longer wait than this, the next provider is likely to answer sooner."""


@dataclass
class _Cooldown:
    seconds: float
    until: float
    tried: bool = False
    asked_for: bool = False
    """The provider named the time itself, so no trial request is needed after it."""


class Health:
    """A circuit breaker shared by all calls, so that only one waits for a provider that is down.

    It holds a cooldown for each provider that failed. A failed retry doubles it; a success ends it.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._limited_until = -math.inf
        self._cooldowns: FIFOCache[Target, _Cooldown] = FIFOCache(MAX_COOLDOWNS)

    @property
    def rate_limited(self) -> bool:
        """Whether a chat model has lately refused a request as one too many."""
        return self._clock() < self._limited_until

    def note_rate_limit(self) -> None:
        self._limited_until = self._clock() + FIRST_COOLDOWN_S

    def cooling_down(self, target: Target) -> bool:
        return target in self._cooldowns and self._clock() < self._cooldowns[target].until

    def admits(self, target: Target) -> bool:
        """Whether to use the provider now. After a cooldown, one request is let through."""
        if self.cooling_down(target):
            return False
        if (cooldown := self._cooldowns.get(target)) and not cooldown.asked_for:
            cooldown.until, cooldown.tried = self._clock() + cooldown.seconds, True
        return True

    def worked(self, target: Target) -> None:
        self._cooldowns.pop(target, None)

    def failed(self, target: Target) -> None:
        cooldown = self._cooldowns.pop(target, _Cooldown(FIRST_COOLDOWN_S, -math.inf))
        seconds = min(cooldown.seconds * 2, MAX_COOLDOWN_S) if cooldown.tried else cooldown.seconds
        self._cooldowns[target] = _Cooldown(seconds, self._clock() + seconds)

    def busy(self, target: Target, wait_s: float) -> None:
        until = self._clock() + min(wait_s, MAX_COOLDOWN_S)
        self._cooldowns[target] = _Cooldown(FIRST_COOLDOWN_S, until, asked_for=True)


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
        if isinstance(error, Busy):
            self._health.busy(target, error.wait_s)
        # One call's bad request must not move every other call to the fallback.
        elif not isinstance(error, RequestRefused):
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
            begun = False
            try:
                retried = _with_retries(target, start, last=number == len(chain))
                async with aclosing(retried) as outputs:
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


async def _with_retries(
    target: Target, start: Callable[[Target, float | None], AsyncGenerator[T, None]], *, last: bool
) -> AsyncGenerator[T, None]:
    """Asks a busy provider again when it says to. The waits come out of its timeout."""
    timeout_s = None if last else first_output_s(target)
    whole_s, waited_s = timeout_s or timeout_of(target), 0.0
    patience_s = whole_s if last else min(whole_s, WAIT_BEFORE_FALLBACK_S)
    for retries in range(MAX_RETRIES + 1):
        begun = False
        try:
            async with aclosing(start(target, timeout_s)) as outputs:
                async for output in outputs:
                    begun = True
                    yield output
            return
        except Busy as busy:
            waited_s += busy.wait_s
            if begun or retries == MAX_RETRIES or waited_s > patience_s or waited_s >= whole_s:
                raise
            await asyncio.sleep(busy.wait_s)
            timeout_s = whole_s - waited_s


def first_output_s(target: Target) -> float | None:
    return None if target.local else target.service.timeout_s or FIRST_OUTPUT_S
