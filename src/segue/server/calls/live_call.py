"""One running call, between its runner, its transport and its stored log."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from segue.call.events import CallOpened, Ended, Event, Notice
from segue.call.log import Entry
from segue.call.log.end_reasons import EndReason
from segue.call.runner.client import Client
from segue.call.runner.runner import Runner
from segue.errors import SegueError
from segue.store.calls import CallRow
from segue.store.errors import Conflict
from segue.store.log_writer import LogWriter


@dataclass(frozen=True)
class Observer:
    """Follows a call without taking part, as metrics and time limits do."""

    on_event: Callable[[Event], None] = lambda _: None
    on_entry: Callable[[Entry], None] = lambda _: None
    """Gets each new entry as it will be stored: what was private is only a marker."""


class LiveCall(Client):
    """The runner's client and journal. It passes events to the transport, and entries to the store.

    It holds why the call is to end. The server can end or move the call by sending the transport
    `Ended`, on which the transport leaves the block that runs the call.
    """

    runner: Runner

    def __init__(self, call: CallRow, client: Client, log_writer: LogWriter) -> None:
        self.call, self._client = call, client
        self.audio, self.runs_tools, self.carrier = client.audio, client.runs_tools, client.carrier
        self.speaks_first = client.speaks_first
        self.reason: str = EndReason.HUNG_UP
        """What the log will say, unless the call ends by itself. A transport may set it."""
        self.handed_back = False
        """This worker is stopping, and the client should resume the call on another."""
        self.closed = asyncio.Event()
        self.observers: list[Observer] = []
        self._journal = log_writer.journal(call.id, call.epoch, self.move)
        self._held: list[Event] | None = []
        self._log_writer = log_writer
        self._log_is_behind = self._ended = False

    @property
    def is_open(self) -> bool:
        return self._held is None

    def open(self, runner: Runner) -> None:
        """Send `CallOpened`, and then the events that came while the call was starting."""
        self.runner, held, self._held = runner, self._held or [], None
        for event in (CallOpened(runner.session()), *held):
            self._client.on_event(event)

    def on_event(self, event: Event) -> None:
        if isinstance(event, Ended):
            self._ended = True
            if event.reason == EndReason.SERVER_ERROR:
                self.reason = event.reason
        for observer in self.observers:
            observer.on_event(event)
        if self._held is None:
            self._client.on_event(event)
        else:
            self._held.append(event)

    def notice(self, code: str, message: str) -> None:
        self.on_event(Notice(code, message))

    def move(self) -> None:
        """Stop it here without running `on_exit`, as when another connection has taken it."""
        if self.reason != EndReason.MOVED:
            self.reason = EndReason.MOVED
            self.on_event(Ended(self.reason))

    def hand_back(self) -> None:
        if not self._ended:
            self.handed_back = True
            self.move()

    def end(self, reason: str) -> None:
        """End it for a reason of the server's own."""
        if not self._ended:
            self.reason = reason
            self.on_event(Ended(reason))

    def append(self, entry: Entry) -> None:
        self._log_is_behind &= not self._journal.caught_up
        self._journal.append(entry)
        for observer in self.observers:
            observer.on_entry(entry)

    async def flush(self) -> None:
        await self._journal.flush()

    async def wait_until_logged(self, wait_s: float) -> bool:
        """Wait for the log, unless the database is down. False if another worker has the call."""
        if not (self._log_is_behind or self._log_writer.failing):
            try:
                async with asyncio.timeout(wait_s):
                    await self.flush()
            except (TimeoutError, SegueError):
                self._log_is_behind = True
        return not isinstance(self._journal.failure, Conflict)
