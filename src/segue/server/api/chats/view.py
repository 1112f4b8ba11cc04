"""One chat as one request sees it, in the shapes of Talqing's API."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from segue.agent.handoff_options import AGENT_PREFIX
from segue.analytics.results import AnalysisResult
from segue.server.chats import status as chat_status
from segue.server.chats.manager import ChatManager
from segue.server.chats.status import ChatStatusRecord, Status
from segue.server.chats.transcript import Item, Transcript
from segue.store.calls import CallRow

Shape = dict[str, Any]

POLL_S = 0.5
"""How soon news from another worker is seen."""

_UNUSED = dict.fromkeys(
    (
        *("author", "content", "delivery_error", "elapsed", "idempotency_key", "latency"),
        *("metrics", "post_type", "provider_message_id", "raw_payload"),
    )
)


class ChatView:
    """Holds a chat's row and transcript as last read. `refresh` and `changed` read them again."""

    def __init__(self, manager: ChatManager, row: CallRow) -> None:
        self.manager, self.row = manager, row
        self.transcript = Transcript(manager.calls, row.id)
        self._change_event = manager.change_event(row.id)
        self._read_at = 0.0

    async def refresh(self) -> "ChatView":
        self._change_event, self._read_at = self.manager.change_event(self.row.id), time.monotonic()
        while True:
            # The row first: if it calls a turn done, the log then has all of that turn.
            self.row = await self.manager.calls.get(self.row.id)
            newest = self.transcript.newest
            await self.transcript.catch_up()
            # Otherwise the message may have come after the row was read.
            if self.transcript.newest in (newest, ChatStatusRecord.of(self.row).turn):
                return self

    async def changed(self) -> None:
        """Wait until there may be something new, and read it."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._change_event.wait(), POLL_S)
        live_chat, recent = self.manager.live.get(self.row.id), time.monotonic() - self._read_at
        if live_chat and live_chat.writing in self.transcript.by_id and recent < POLL_S:
            self._change_event = self.manager.change_event(
                self.row.id
            )  # Only more words, which are not stored yet.
        else:
            await self.refresh()

    def outcome(self, message_id: str) -> tuple[Status, str | None]:
        return chat_status.outcome(self.row, message_id, self.transcript.errors.get(message_id))

    def verdict(self, message_id: str) -> Shape:
        status, error = self.outcome(message_id)
        newer = ChatStatusRecord.of(self.row).superseded.get(message_id)
        return {"status": status, "error": error, "superseded_by_item_id": newer}

    def turn(self, message_id: str, live: Mapping[str, str]) -> Shape:
        """`live` has the words that a private stage or `redact` keeps out of the store."""
        items = [self.transcript.by_id[message_id], *self.transcript.answers(message_id)]
        message, *answers = (
            self.item(each) | ({"text": live[each.id]} if each.id in live else {}) for each in items
        )
        status = "ended" if chat_status.ending(self.row) else "open"
        return {"input": message, "items": answers, "chat_status": status} | self.verdict(
            message_id
        )

    def items(self) -> list[Item]:
        return [item for item in self.transcript.items if item.shown]

    def item(self, item: Item) -> Shape:
        at, origin = self._time(item), item.position.origin
        visible = item.is_input or item.is_reply
        status, error = self.outcome(item.id) if item.is_input else (None, None)
        return _UNUSED | {
            "id": item.id,
            "type": item.type,
            "role": item.role,
            "text": None if item.private else item.text,
            "direction": "inbound" if item.is_input else "outbound" if visible else "internal",
            "visibility": "customer_visible" if visible else "internal",
            "agent_id": origin.partition(":")[2] if origin.startswith(AGENT_PREFIX) else None,
            "agent_version": item.position.version or None,
            "trigger_item_id": item.trigger,
            "client_message_id": item.id if item.is_input else None,
            "turn_status": status,
            "turn_error": error,
            "session_id": self.row.id,
            "conversation_id": self.row.conversation_id,
            "metadata": {"stage": item.position.stage, "private": item.private, **item.details},
            "channel": "chat" if visible else None,
            "origin": "typed" if item.is_input else None,
            "scope": "conversation",
            "delivery_status": "not_applicable",
            "attachments": [],
            "attachments_not_kept": [],
            "created_at": at,
            "updated_at": at,
        }

    def chat(self, analysis: AnalysisResult | None = None) -> Shape:
        row, ended = self.row, chat_status.ending(self.row)
        return self._common() | {
            "id": row.id,
            "conversation_id": row.conversation_id,
            "agent": {"agent_id": row.agent_id, "name": row.agent, "channel": row.channel},
            "status": "ended" if ended else "open",
            "close_reason": ended and ended[0],
            "started_at": row.started_at.isoformat() if self.transcript.seq else None,
            "ended_at": ended and _iso(ended[1]),
            "analysis": analysis.model_dump() if analysis else None,
            "cost": None,
        }

    def conversation(self) -> Shape:
        said = (item for item in reversed(self.items()) if item.is_input or item.is_reply)
        last = next((self.item(item) for item in said), {})
        return self._common() | {
            "id": self.row.conversation_id,
            "agent_id": self.row.agent_id,
            "agent_name": self.row.agent,
            "status": "active",
            "surface": "chat",
            "last_message_at": last.get("created_at"),
            "last_message_text": last.get("text"),
            "updated_at": self.row.updated_at.isoformat(),
            "summary": None,
            "ref": None,
        }

    def _common(self) -> Shape:
        return {
            "contact_key": self.row.contact,
            "userdata": self.row.booking["userdata"] | self.transcript.userdata,
            "metadata": {},
            "created_at": _iso(ChatStatusRecord.of(self.row).created_at),
        }

    def _time(self, item: Item) -> str:
        return (self.row.started_at + timedelta(milliseconds=item.at_ms)).isoformat()


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()
