"""Takes each message to its live chat, starting one on this worker if need be."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from segue.call.events import Refusal
from segue.call.log.end_reasons import EndReason
from segue.errors import SegueError
from segue.server.calls.manager import CallManager
from segue.server.chats import status
from segue.server.chats.live_chat import LiveChat, settle
from segue.server.chats.status import ChatStatusRecord
from segue.server.chats.transcript import Transcript
from segue.store.calls import CallRow, Calls
from segue.store.columns import now
from segue.store.errors import Conflict, Stale

ADMISSION_S = 30
"""How long a message that a worker has claimed may take to reach the log."""
RETRY_S = 0.05


class ChatManager:
    """Holds this worker's live chats, and an event for each chat that a request is waiting on."""

    def __init__(self, calls: Calls, manager: CallManager, idle_s: float) -> None:
        self.calls = calls
        self.live: dict[str, LiveChat] = {}
        self._manager, self._idle_s = manager, idle_s
        self._held: set[LiveChat] = set()
        self._change_events: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def change_event(self, chat_id: str) -> asyncio.Event:
        """Set when the chat next changes on this worker."""
        return self._change_events.setdefault(chat_id, asyncio.Event())

    async def send(self, transcript: Transcript, message_id: str, text: str) -> LiveChat | None:
        """Start the answer, unless this message has been seen before."""
        chat_id = transcript.chat_id
        if (before := await self._claim(transcript, message_id)) is None:
            return self.live.get(chat_id)
        try:
            live_chat = await self._window(before)
            live_chat.say(message_id, text)
            with suppress(Conflict):  # A newer message may have taken the chat elsewhere already.
                await live_chat.live_call.flush()
            await transcript.catch_up()
            if message_id not in transcript.by_id:
                raise Conflict("The chat ended or moved before it could take the message.")
        except SegueError as error:
            await settle(self.calls, chat_id, message_id, cut_off=True)
            raise Conflict(str(error)) if isinstance(error, Refusal) else error from None
        return live_chat

    async def end(self, chat_id: str, reason: str) -> CallRow:
        """End it for good. If it is live on any worker, `on_exit` runs."""

        def edit(row: CallRow) -> dict[str, Any]:
            if status.ending(row):
                raise Stale
            closed = replace(ChatStatusRecord.of(row), closed=reason, closed_at=time.time())
            return closed.settled(cut_off=True).columns(row)

        with suppress(Stale):
            row = await self.calls.change(chat_id, edit)
            if row.epoch and row.end_reason in (None, EndReason.MOVED):
                with suppress(SegueError):  # Its agent may be gone, and the chat ends all the same.
                    await (await self._live_chat(row, afresh=False)).close(reason)
            await self.calls.change(chat_id, lambda _: {"ended_at": now(), "end_reason": reason})
            self._notify(chat_id)
        return await self.calls.get(chat_id)

    async def aclose(self) -> None:
        await asyncio.gather(*(live_chat.close(EndReason.MOVED) for live_chat in self._held))

    async def _claim(self, transcript: Transcript, message_id: str) -> CallRow | None:
        """Make this the message being answered. Gives the row as it was, or None for a repeat."""

        def edit(seen: CallRow, row: CallRow) -> dict[str, Any]:
            if (row.metadata, row.epoch) != (seen.metadata, seen.epoch):
                raise Stale
            # The log's clock starts with the first message.
            clock = {} if transcript.seq else {"started_at": now()}
            return status.claim(row, message_id).columns(row) | clock

        while True:
            row = await self.calls.get(transcript.chat_id)
            await transcript.catch_up()
            if message_id in transcript.by_id:
                return None
            _refuse_if_ended(row)
            last = ChatStatusRecord.of(row)
            # Taking the chat now would lose the message before this one.
            arriving = last.running and last.turn not in transcript.by_id
            if arriving and time.time() - last.claimed_at < ADMISSION_S:
                await asyncio.sleep(RETRY_S)
                continue
            with suppress(Stale):
                await self.calls.change(row.id, partial(edit, row))
                return row

    async def _window(self, row: CallRow) -> LiveChat:
        """The chat's open window, or else a new one with the opening agent."""

        def still_open(latest: CallRow) -> None:
            _refuse_if_ended(latest)
            if status.reopens(latest):  # `end_call` may have run since `row` was read.
                raise Stale

        if status.quiet_s(row) <= self._idle_s and row.end_reason != EndReason.IDLE:
            with suppress(Stale):
                return await self._live_chat(row, afresh=False, check=still_open)
        return await self._live_chat(row, afresh=True, check=_refuse_if_ended)

    async def _live_chat(
        self, row: CallRow, *, afresh: bool, check: Callable[[CallRow], None] = lambda _: None
    ) -> LiveChat:
        if live_chat := self.live.get(row.id):
            if live_chat.serves(row):
                return live_chat
            await live_chat.close(EndReason.MOVED)
        opener = partial(self._manager.resume, row.id, afresh=afresh, check=check)
        live_chat = LiveChat(self.calls, opener, self._idle_s, partial(self._notify, row.id))
        self.live[row.id] = live_chat
        self._held.add(live_chat)
        live_chat.task.add_done_callback(lambda _: self._forget(row.id, live_chat))
        await live_chat.opened()
        return live_chat

    def _forget(self, chat_id: str, live_chat: LiveChat) -> None:
        self._held.remove(live_chat)
        if self.live.get(chat_id) is live_chat:
            del self.live[chat_id]
        self._notify(chat_id)

    def _notify(self, chat_id: str) -> None:
        if change_event := self._change_events.pop(chat_id, None):
            change_event.set()


def _refuse_if_ended(row: CallRow) -> None:
    if ended := status.ending(row):
        raise Conflict(f"The chat has ended ({ended[0]}). Start a new one.")
