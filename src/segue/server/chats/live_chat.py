"""A chat while it is live on this worker: from a message until it has been idle for long enough."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from segue.call import events, inputs
from segue.call.log.end_reasons import EndReason, is_final
from segue.call.runner.client import Client
from segue.errors import SegueError
from segue.server.calls.live_call import LiveCall, Observer
from segue.server.chats.status import ABANDONED_S, ChatStatusRecord
from segue.store.calls import CallRow, Calls
from segue.store.errors import Conflict

logger = logging.getLogger(__name__)

HEARTBEAT_S = ABANDONED_S / 4
PRIVATE_IDLE_S = 1800
"""A private stage's window stays open. After this long it leaves memory, as in a restart."""
Opener = Callable[[Client], AbstractAsyncContextManager[LiveCall]]


class LiveChat(Client):
    """The chat's client. It holds the message being answered, and the reply's text so far.

    Its task runs the call until the chat is idle for long enough, ends, or moves to another worker.
    """

    live_call: LiveCall
    speaks_first = True

    def __init__(
        self, calls: Calls, opener: Opener, idle_s: float, notify: Callable[[], None]
    ) -> None:
        """`notify` is called whenever there is something new to read."""
        self.texts: dict[str, str] = {}
        """The agent's messages as they grow, private ones included."""
        self.writing: str | None = None
        self.over = False
        self._calls, self._idle_s, self._notify = calls, idle_s, notify
        self._turn: str | None = None
        self._idle = self._responding = self._request_deferred = False
        self._wake = asyncio.Event()
        self._opened: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.task = asyncio.create_task(self._run(opener), name="chat")

    async def opened(self) -> None:
        await asyncio.shield(self._opened)

    def serves(self, row: CallRow) -> bool:
        """False once it is closing, or another worker has taken the chat."""
        return self._opened.done() and not self.over and self.live_call.call.epoch == row.epoch

    def say(self, message_id: str, text: str) -> None:
        runner, superseding = self.live_call.runner, self._turn is not None
        runner.send(inputs.AddMessage("user", text, message_id))
        if superseding and self._responding:
            runner.send(inputs.CancelResponse())
        self._turn = message_id
        self._request()

    async def close(self, reason: str) -> None:
        with suppress(Exception):  # Whoever opened it has been told.
            await self.opened()
        if not self.over:
            self.live_call.reason, self.over = reason, True
            self._wake.set()
        await asyncio.wait([self.task])

    def _request(self) -> None:
        self._idle = self._request_deferred = False
        try:
            self.live_call.runner.send(inputs.CreateResponse())
        except events.Refusal as refusal:
            # The target of a pending handoff answers unasked. A greeting has to finish first.
            self._request_deferred = refusal.code != "handoff_in_progress"
        self._wake.set()

    def on_event(self, event: events.Event) -> None:
        match event:
            case events.TextSent(text) if self.writing:
                self.texts[self.writing] += text
                self._notify()
                return
            case events.MessageStarted(turn):
                self.writing, self.texts[turn.id] = turn.id, ""
            case events.ResponseStarted():
                self._responding, self._idle = True, False
            case events.ResponseEnded():
                self._responding, self.writing = False, None
            case events.Idle():
                self._idle = True
            case events.Ended():
                self.over = True
        self._wake.set()

    async def _run(self, opener: Opener) -> None:
        try:
            async with opener(self) as live_call:
                live_call.observers.append(Observer(on_entry=lambda _: self._wake.set()))
                self.live_call = live_call
                if (agent := live_call.runner.session().active.agent).channel != "text":
                    raise Conflict(f"'{agent.name}' is no longer a text agent.")
                self._opened.set_result(None)
                await self._serve()
        except Exception as error:
            if self._opened.done():
                logger.exception("Chat %s failed", self.live_call.call.id)
            else:
                self._opened.set_exception(error)
        finally:
            self.over = True
            self._opened.cancel()
        if self._turn:
            await self._settle(cut_off=not is_final(self.live_call.runner.status().end_reason))

    async def _serve(self) -> None:
        runner = self.live_call.runner
        while not self.over:
            self._wake.clear()
            if self._request_deferred and self._idle:
                self._request()
            with suppress(SegueError):  # The log writer reports it, and moves the call if it must.
                await self.live_call.flush()
            if self._turn and self._idle and not self._wake.is_set():
                await self._settle(cut_off=False)
            self._notify()
            private = runner.status().private
            idle_s = max(self._idle_s, PRIVATE_IDLE_S) if private else self._idle_s
            try:
                await asyncio.wait_for(self._wake.wait(), HEARTBEAT_S if self._turn else idle_s)
            except TimeoutError:
                if self._turn:
                    with suppress(SegueError):  # Shows the other workers that the turn is alive.
                        await self._calls.change(self.live_call.call.id, lambda _: {})
                elif not runner.status().delegates:
                    await self._time_out(private=private)

    async def _time_out(self, *, private: bool) -> None:
        reason = EndReason.MOVED  # Only the chat's present owner may run `on_exit`.
        with suppress(SegueError):
            row = await self._calls.get(self.live_call.call.id)
            reason = EndReason.IDLE if self.serves(row) and not private else EndReason.MOVED
        if not (self._turn or self.over):
            self.live_call.reason, self.over = reason, True

    async def _settle(self, *, cut_off: bool) -> None:
        turn, self._turn = self._turn, None
        await settle(self._calls, self.live_call.call.id, turn, cut_off=cut_off)
        self._notify()


async def settle(calls: Calls, chat_id: str, turn: str | None, *, cut_off: bool) -> None:
    """Note that the turn is over, unless a newer one has taken its place."""

    def edit(row: CallRow) -> dict[str, Any]:
        record = ChatStatusRecord.of(row)
        return record.settled(cut_off=cut_off).columns(row) if record.turn == turn else {}

    with suppress(SegueError):  # It will count as abandoned.
        await calls.change(chat_id, edit)
