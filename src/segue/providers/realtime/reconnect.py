"""Keeps one call connected: to a new session when one is lost, or else to the next provider."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from functools import partial
from typing import TypeVar

from segue.errors import ProviderError
from segue.providers.guarded.errors import provider_errors, stream_with_timeout
from segue.providers.guarded.fallback import Fallback, first_output_s
from segue.providers.pool import Pool
from segue.providers.realtime import config
from segue.providers.realtime.session import Session
from segue.providers.selection.targets import Target

T = TypeVar("T")


class Reconnector:
    """Holds the current session. It opens a new one when that is lost, expiring or unsuitable."""

    def __init__(self, pool: Pool, fallback: Fallback) -> None:
        self.session: Session | None = None
        self._pool, self._fallback = pool, fallback
        self._connecting = asyncio.Lock()
        self._preconnecting: asyncio.Task[None] | None = None
        self._socket_tasks: set[asyncio.Task[None]] = set()
        self._closed = False

    def preconnect(self, chain: Sequence[Target]) -> None:
        """Connect in the background. A failure is ignored, since the next request retries."""

        async def connect() -> None:
            with suppress(ProviderError):
                await self._open(next(self._fallback.order(chain)))

        if not (
            self._closed or self.live or (self._preconnecting and not self._preconnecting.done())
        ):
            self._preconnecting = asyncio.create_task(connect())

    @property
    def live(self) -> Session | None:
        return self.session if self.session and not self.session.lost else None

    def renew(self, fields: config.Fields) -> None:
        """End the session if it is about to expire, or cannot change to `fields`."""
        if self.live and (self.live.expiring or not self.live.accepts(fields)):
            self.live.end("the session was replaced")

    async def run(
        self, chain: Sequence[Target], work: Callable[[Session], AsyncIterator[T]], *, reply: bool
    ) -> AsyncGenerator[T, None]:
        """Run `work` on a session, reconnecting once and then trying the next provider.

        Only a `reply` may abandon a session that is still connected, since other work could cut off
        a reply that is using it.
        """
        failure: ProviderError | None = None
        for target in self._order(chain):
            if failure:
                self._fallback.announce(failure, target)
            timeout_s = first_output_s(target) if len(chain) > 1 else None
            for again in (True, False):
                session, begun = None, False
                try:
                    session = await self._open(target)
                    stream = stream_with_timeout(target, partial(work, session), timeout_s)
                    async with aclosing(stream) as outputs:
                        async for output in outputs:
                            begun = begun or output != ""
                            self._fallback.worked(target)
                            yield output
                    return
                except ProviderError as error:
                    failure, lost = error, bool(session and session.lost)
                    if session and reply and session.unanswered:
                        session.end("it stalled")
                    if begun or (session and not lost and not reply):
                        raise
                    if not (lost and again):
                        break
            assert failure is not None
            self._fallback.failed(target, failure)
        assert failure is not None
        raise failure

    def _order(self, chain: Sequence[Target]) -> Iterator[Target]:
        # Stay with the connected provider: a new session would lose the history's audio.
        here = self.live.target if self.live else None
        if here and here in chain:
            yield here
        yield from self._fallback.order([target for target in chain if target != here])

    async def _open(self, target: Target) -> Session:
        async with self._connecting:
            if self.live and self.live.target == target:
                return self.live
            connector = await self._pool.get(target)
            with provider_errors(target):
                if self._closed:
                    raise ProviderError("the call has ended")
                socket = await connector.connect(target.name)
            if self.session:
                self.session.end("the session was replaced")
            self.session = Session(target, socket)
            self._socket_tasks.add(task := self.session.socket.task)
            task.add_done_callback(self._socket_tasks.discard)
            return self.session

    async def aclose(self) -> None:
        self._closed = True
        if self._preconnecting:
            self._preconnecting.cancel()
            await asyncio.wait([self._preconnecting])
        async with self._connecting:
            if self.session:
                self.session.end("the call has ended")
        await asyncio.gather(*self._socket_tasks)
