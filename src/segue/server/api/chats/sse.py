"""A chat as server-sent events. They follow the stored log, so any worker can send them."""

import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress

from fastapi.responses import StreamingResponse

from segue.errors import SegueError
from segue.server.api.chats.view import ChatView, Shape
from segue.server.chats import status
from segue.server.chats.transcript import Item
from segue.store.columns import dumps

KEEP_ALIVE_S = 15
SNAPSHOT_ITEMS = 200


def conversation_events(view: ChatView) -> StreamingResponse:
    """A snapshot, then all that happens until the chat ends."""
    items, turn = view.transcript.items, status.answering(view.row)
    start = next((n for n, item in enumerate(items) if item.unfinished), len(items))
    snapshot = {
        "event": "conversation.snapshot",
        "conversation": view.conversation(),
        "items": [view.item(item) for item in items[:start] if item.shown][-SNAPSHOT_ITEMS:],
        "activity": {"state": "running" if turn else "idle"},
    }
    cursor = _EventCursor(view, start, turn if turn in view.transcript.by_id else None)

    def finished() -> bool:
        return bool(status.ending(view.row)) and not cursor.turn

    return _response(cursor, [snapshot], finished, list)


def turn_events(view: ChatView, message_id: str, result: Callable[[], Shape]) -> StreamingResponse:
    """One turn, and then what the JSON reply would have been."""
    transcript = view.transcript
    cursor = _EventCursor(view, transcript.items.index(transcript.by_id[message_id]), None)

    def finished() -> bool:
        return cursor.turn != message_id

    return _response(cursor, [], finished, lambda: [{"event": "turn.result", **result()}])


def _response(
    cursor: "_EventCursor",
    first: list[Shape],
    finished: Callable[[], bool],
    last: Callable[[], list[Shape]],
) -> StreamingResponse:
    async def body() -> AsyncIterator[str]:
        frames, sent_at = first, time.monotonic()
        with suppress(SegueError):  # The chat or the database has gone. The client may reconnect.
            while True:
                frames += cursor.new_events()
                over = finished()
                frames += last() if over else []
                if frames or time.monotonic() - sent_at > KEEP_ALIVE_S:
                    yield "".join(map(_frame, frames)) or ": keep-alive\n\n"
                    frames, sent_at = [], time.monotonic()
                if over:
                    return
                await cursor.view.changed()

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(body(), media_type="text/event-stream", headers=headers)


def _frame(shape: Shape) -> str:
    # Some clients split lines at every Unicode line break.
    text = dumps(shape).translate({n: f"\\u{n:04x}" for n in (0x85, 0x2028, 0x2029)})
    return f"event: {shape['event']}\ndata: {text}\n\n"


class _EventCursor:
    """Holds how far one client has been sent the chat, so that nothing is queued for it."""

    def __init__(self, view: ChatView, start: int, turn: str | None) -> None:
        self.view, self.turn = view, turn
        self._next = start
        self._said: dict[str, str] = {}

    def new_events(self) -> Iterator[Shape]:
        view, items = self.view, self.view.transcript.items
        while self._next < len(items):
            item = items[self._next]
            if item.is_input:
                yield from self._finish()
            elif item.is_reply and self.turn and not item.private:
                yield from self._words(item)
            if item.unfinished:
                if status.answering(view.row):
                    return
                break
            self._next += 1
            if item.shown:
                yield {"event": "item.created", **view.item(item)}
            if item.is_input:
                self.turn = item.id
                yield self._lifecycle({"status": "running"})
        yield from self._finish()

    def _words(self, item: Item) -> Iterator[Shape]:
        live_chat = self.view.manager.live.get(self.view.row.id)
        text = (live_chat.texts.get(item.id) if live_chat else None) or item.text or ""
        if more := text[len(self._said.get(item.id, "")) :]:
            about = {"trigger_item_id": self.turn}
            if not self._said:
                yield {"event": "assistant.started", **about}
            gap = "\n\n" if self._said and item.id not in self._said else ""
            self._said[item.id] = text
            yield {"event": "assistant.delta", "text": gap + more, **about}

    def _finish(self) -> Iterator[Shape]:
        if self.turn is None or (verdict := self.view.verdict(self.turn))["status"] == "running":
            return
        if self._said:
            yield {
                "event": "assistant.completed",
                "text": "\n\n".join(self._said.values()),
                "item_ids": list(self._said),
                "session_id": self.view.row.id,
                "trigger_item_id": self.turn,
            }
        answers = self.view.transcript.answers(self.turn)
        yield self._lifecycle(verdict | {"item_ids": [item.id for item in answers]})
        self.turn, self._said = None, {}

    def _lifecycle(self, fields: Shape) -> Shape:
        blank = dict.fromkeys(("error", "item_ids", "superseded_by_item_id"))
        ids = {"turn_id": self.turn, "session_id": self.view.row.id}
        return {"event": "turn", **ids, **blank, **fields}
