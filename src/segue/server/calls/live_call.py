"""One running call, between its runner, its client and its stored log."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from segue.call.events import Ended, Event, Notice, SessionUpdated
from segue.call.log import Entry
from segue.call.runner.runner import Runner
from segue.call.services import Carrier
from segue.errors import SegueError
from segue.store.calls import CallRow
from segue.store.errors import Conflict
from segue.store.log_writer import LogWriter

MOVED = "moved"


@dataclass(frozen=True)
class Watcher:
    """A call's client. On `Ended`, it must leave the block that runs the call."""

    tell: Callable[[Event], None]
    opened: Callable[[SessionUpdated], None] = lambda _: None
    logged: Callable[[Entry], None] = lambda _: None
    """Gets each new entry as it will be stored: what was private is only a marker."""
    carrier: Carrier | None = None


class LiveCall:
    runner: Runner

    def __init__(self, call: CallRow, watcher: Watcher, log_writer: LogWriter) -> None:
        self.call, self.carrier = call, watcher.carrier
        self.reason = "hung_up"
        """What the log will say, unless the call ends by itself. A client may set it."""
        self.handed_back = False
        """This worker is stopping, and the client should resume the call on another."""
        self.closed = asyncio.Event()
        self.observers: list[Watcher] = []
        self._watcher = watcher
        self._journal = log_writer.journal(call.id, call.epoch, self.move)
        self._held: list[Event] | None = []
        self._log_writer = log_writer
        self._behind = self._over = False

    @property
    def is_open(self) -> bool:
        return self._held is None

    def open(self) -> None:
        """Nothing reaches the client before its session does."""
        held, self._held = self._held or [], None
        self._watcher.opened(self.runner.call.session())
        for event in held:
            self._watcher.tell(event)

    def tell(self, event: Event) -> None:
        if event == Ended("server_error"):
            self.reason = "server_error"
        self._over |= isinstance(event, Ended)
        for observer in self.observers:
            observer.tell(event)
        if self._held is None:
            self._watcher.tell(event)
        else:
            self._held.append(event)

    def notice(self, code: str, message: str) -> None:
        self.tell(Notice(code, message))

    def move(self) -> None:
        """The call goes on elsewhere, or not at all."""
        if self.reason != MOVED:
            self.reason = MOVED
            self.tell(Ended(MOVED))

    def hand_back(self) -> None:
        if not self._over:
            self.handed_back = True
            self.move()

    def end(self, reason: str) -> None:
        """End it for a reason of the server's own."""
        if not self._over:
            self.reason = reason
            self.tell(Ended(reason))

    def append(self, entry: Entry) -> None:
        self._behind &= not self._journal.caught_up
        self._journal.append(entry)
        self._watcher.logged(entry)
        for observer in self.observers:
            observer.logged(entry)

    async def flush(self) -> None:
        await self._journal.flush()

    async def commit(self, wait_s: float) -> bool:
        """Wait for the log, unless the database is away. False if the call is no longer ours."""
        if not (self._behind or self._log_writer.failing):
            try:
                async with asyncio.timeout(wait_s):
                    await self.flush()
            except (TimeoutError, SegueError):
                self._behind = True
        return not isinstance(self._journal.failure, Conflict)
