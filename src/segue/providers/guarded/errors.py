"""Puts a timeout on any provider, and turns whatever it raises into a `ProviderError`."""

import asyncio
import logging
import traceback
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

from segue.errors import ProviderError, SegueError
from segue.providers.credentials import scrub
from segue.providers.selection.targets import Target

log = logging.getLogger(__name__)

T = TypeVar("T")

HOSTED_TIMEOUT_S = 15.0
LOCAL_TIMEOUT_S = 180.0
CLOSE_TIMEOUT_S = 5.0


class RequestRefused(ProviderError):
    """The provider is working, but has rejected this one request."""


class RateLimited(ProviderError):
    """The provider is getting more requests than it will take."""


class Busy(RateLimited):
    """The provider has asked for the request to be sent again later."""

    def __init__(self, message: str, wait_s: float) -> None:
        super().__init__(message)
        self.wait_s = wait_s


def timeout_of(target: Target) -> float:
    return target.service.timeout_s or (LOCAL_TIMEOUT_S if target.local else HOSTED_TIMEOUT_S)


@contextmanager
def provider_errors(target: Target) -> Iterator[None]:
    try:
        yield
    except SegueError as error:
        message = f"{target.label} failed: {scrub(str(error), target.service)}"
        if isinstance(error, Busy):
            raise Busy(message, error.wait_s) from None
        kinds = (kind for kind in (RequestRefused, RateLimited) if isinstance(error, kind))
        raise next(kinds, ProviderError)(message) from None
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        task = asyncio.current_task()
        if isinstance(error, asyncio.CancelledError) and (task is None or task.cancelling()):
            raise
        # Its message may hold a secret that Segue does not know, so only its stack is logged.
        name = type(error).__name__
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s raised %s:\n%s", target.label, name, scrub(frames, target.service).rstrip())
        raise ProviderError(f"{target.label} failed: it raised {name}") from None


@asynccontextmanager
async def provider_timeout(target: Target, seconds: float | None = None) -> AsyncIterator[None]:
    seconds = seconds or timeout_of(target)
    with provider_errors(target):
        try:
            async with asyncio.timeout(seconds) as limit:
                yield
        except TimeoutError:
            if not limit.expired():
                raise
            raise ProviderError(f"it sent nothing for {seconds:g} seconds") from None


async def stream_with_timeout(
    target: Target, start: Callable[[], AsyncIterator[T]], first_s: float | None = None
) -> AsyncGenerator[T, None]:
    """The stream, with the wait for each item limited. A slow reader does not count."""
    with provider_errors(target):
        stream = start()
    try:
        while True:
            async with provider_timeout(target, first_s):
                try:
                    item = await anext(stream)
                except StopAsyncIteration:
                    return
            first_s = None
            yield item
    finally:
        await close_quietly(target, stream)


async def close_quietly(target: Target, thing: Any) -> None:
    if hasattr(thing, "aclose"):
        try:
            async with provider_timeout(target, CLOSE_TIMEOUT_S):
                await thing.aclose()
        except ProviderError as error:
            log.warning("While closing: %s", error)
