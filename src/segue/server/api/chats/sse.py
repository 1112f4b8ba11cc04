"""A chat as server-sent events. They follow the stored log, so any worker can send them."""

import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress

from fastapi.responses import StreamingResponse

from segue.errors import SegueError
from segue.server.api.chats.view import Reading, Shape
from segue.server.chats import status
from segue.server.chats.transcript import Item
from segue.store.columns import dumps

KEEP_ALIVE_S = 15
SNAPSHOT_ITEMS = 200


def conversation_events(reading: Reading) -> StreamingResponse:
    """A snapshot, then all that happens until the chat ends."""
    items, turn = reading.transcript.items, status.answering(reading.row)
    start = next((n for n, item in enumerate(items) if item.unfinished), len(items))
    snapshot = {
        "event": "conversation.snapshot",
        "conversation": reading.conversation(),
        "items": [reading.item(item) for item in items[:start] if item.shown][-SNAPSHOT_ITEMS:],
        "activity": {"state": "running" if turn else "idle"},
    }
    teller = _Teller(reading, start, turn if turn in reading.transcript.by_id else None)

    def finished() -> bool:
        return bool(status.ending(reading.row)) and not teller.turn

    return _response(teller, [snapshot], finished, list)


def turn_events(
    reading: Reading, message_id: str, result: Callable[[], Shape]
) -> StreamingResponse:
    """One turn, and then what the JSON reply would have been."""
    transcript = reading.transcript
    teller = _Teller(reading, transcript.items.index(transcript.by_id[message_id]), None)

    def finished() -> bool:
        return teller.turn != message_id

    return _response(teller, [], finished, lambda: [{"event": "turn.result", **result()}])


def _response(
    teller: "_Teller",
    first: list[Shape],
    finished: Callable[[], bool],
    last: Callable[[], list[Shape]],
) -> StreamingResponse:
    async def body() -> AsyncIterator[str]:
        frames, sent_at = first, time.monotonic()
        with suppress(SegueError):  # The chat or the database has gone. The client may reconnect.
            while True:
                frames += teller.news()
                over = finished()
                frames += last() if over else []
                if frames or time.monotonic() - sent_at > KEEP_ALIVE_S:
                    yield "".join(map(_frame, frames)) or ": keep-alive\n\n"
                    frames, sent_at = [], time.monotonic()
                if over:
                    return
                await teller.reading.changed()

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(body(), media_type="text/event-stream", headers=headers)


def _frame(shape: Shape) -> str:
    # Some clients split lines at every Unicode line break.
    text = dumps(shape).translate({n: f"\\u{n:04x}" for n in (0x85, 0x2028, 0x2029)})
    return f"event: {shape['event']}\ndata: {text}\n\n"


class _Teller:
    """Knows how far one client has been told, so nothing has to be queued for it."""

    def __init__(self, reading: Reading, start: int, turn: str | None) -> None:
        self.reading, self.turn = reading, turn
        self._next = start
        self._said: dict[str, str] = {}

    def news(self) -> Iterator[Shape]:
        reading, items = self.reading, self.reading.transcript.items
        while self._next < len(items):
            item = items[self._next]
            if item.is_input:
                yield from self._finish()
            elif item.is_reply and self.turn and not item.private:
                yield from self._words(item)
            if item.unfinished:
                if status.answering(reading.row):
                    return
                break
            self._next += 1
            if item.shown:
                yield {"event": "item.created", **reading.item(item)}
            if item.is_input:
                self.turn = item.id
                yield self._lifecycle({"status": "running"})
        yield from self._finish()

    def _words(self, item: Item) -> Iterator[Shape]:
        window = self.reading.desk.windows.get(self.reading.row.id)
        text = item.text or (window.texts.get(item.id, "") if window else "")
        if more := text[len(self._said.get(item.id, "")) :]:
            about = {"trigger_item_id": self.turn}
            if not self._said:
                yield {"event": "assistant.started", **about}
            gap = "\n\n" if self._said and item.id not in self._said else ""
            self._said[item.id] = text
            yield {"event": "assistant.delta", "text": gap + more, **about}

    def _finish(self) -> Iterator[Shape]:
        if self.turn is None or (verdict := self.reading.verdict(self.turn))["status"] == "running":
            return
        if self._said:
            yield {
                "event": "assistant.completed",
                "text": "\n\n".join(self._said.values()),
                "item_ids": list(self._said),
                "session_id": self.reading.row.id,
                "trigger_item_id": self.turn,
            }
        answers = self.reading.transcript.answers(self.turn)
        yield self._lifecycle(verdict | {"item_ids": [item.id for item in answers]})
        self.turn, self._said = None, {}

    def _lifecycle(self, fields: Shape) -> Shape:
        blank = dict.fromkeys(("error", "item_ids", "superseded_by_item_id"))
        ids = {"turn_id": self.turn, "session_id": self.reading.row.id}
        return {"event": "turn", **ids, **blank, **fields}
