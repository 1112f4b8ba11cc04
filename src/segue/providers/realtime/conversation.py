"""What the upstream's conversation holds, and the edits that make it equal to a view. No I/O."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from hashlib import sha256
from typing import Literal, NamedTuple

from segue.call.ports import Message
from segue.providers.realtime.socket import Json

MAX_ID = 32


class Item(NamedTuple):
    kind: Literal["user", "assistant", "system", "call", "output", "audio", "stale"]
    text: str = ""
    ref: str = ""
    """A tool call's id, or the id of the turn whose audio it is."""
    name: str = ""


STALE = Item("stale")


@dataclass(eq=False)
class Entry:
    """An item in the upstream's conversation, with its id and the state of its transcription."""

    item: Item
    id: str = ""
    """Empty while audio has been committed but not yet acknowledged."""
    spoken_ms: float = 0.0
    transcribing: bool = False
    transcript: str | None = None
    failure: str = ""


def items_of(message: Message) -> Iterator[Item]:
    if message.role == "tool":
        yield Item("output", message.text, _short(message.id))
    elif message.text.strip():
        yield Item(message.role, message.text.strip())
    for call in message.tool_calls:
        yield Item("call", call.arguments, _short(call.id), call.name)


class Conversation:
    """A local copy of the upstream's conversation. Server events and `become` change it."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []

    def find(self, item_id: str) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.id == item_id), None)

    def add_output(self, entry: Entry) -> None:
        """Insert before any unacknowledged commit, which the upstream had not yet read."""
        waiting = (n for n, each in enumerate(self.entries) if not each.id)
        self.entries.insert(next(waiting, len(self.entries)), entry)

    def can_become(self, wanted: Sequence[Item]) -> bool:
        """Whether `become` may run: edits need the id of every item."""
        held = self.entries
        return all(entry.id for entry in held) or [entry.item for entry in held] == wanted

    def would_lose_transcript(self, wanted: Sequence[Item]) -> bool:
        """Whether the change deletes audio whose transcript is still to come."""
        return any(entry.transcribing and entry.item not in wanted for entry in self.entries)

    def become(self, wanted: Sequence[Item]) -> list[Json]:
        """The client events that make the change. Items that stay keep their audio and cache."""
        removals: list[Json] = []
        additions: list[Json] = []
        result: list[Entry] = []
        for tag, old, new in self._compare(wanted):
            if tag == "equal":
                result += old
                continue
            if old and new and (cut := _truncation(old[0], new[0])):
                removals.append(cut)
                result.append(old[0])
                old, new = old[1:], new[1:]
            for entry in old:
                removals.append({"type": "conversation.item.delete", "item_id": entry.id})
                entry.item, entry.transcribing = STALE, False
            for item in new:
                entry = Entry(item, f"item_{secrets.token_hex(12)}")
                additions.append(
                    {
                        "type": "conversation.item.create",
                        "previous_item_id": result[-1].id if result else "root",
                        "item": {"id": entry.id, **_wire(item)},
                    }
                )
                result.append(entry)
        self.entries = result
        # Newest first, so that no tool's output outlives its call.
        return removals[::-1] + additions

    def _compare(self, wanted: Sequence[Item]) -> Iterator[tuple[str, list[Entry], Sequence[Item]]]:
        held = [entry.item for entry in self.entries]
        # Most turns only add to the end, and the matcher is slow on long runs of equal lines.
        pairs = enumerate(zip(held, wanted, strict=False))
        same = next((n for n, (a, b) in pairs if a != b), min(len(held), len(wanted)))
        yield "equal", self.entries[:same], wanted[:same]
        entries, wanted = self.entries[same:], wanted[same:]
        for tag, a, b, c, d in SequenceMatcher(None, held[same:], wanted).get_opcodes():
            yield tag, entries[a:b], wanted[c:d]


def _truncation(entry: Entry, heard: Item) -> Json | None:
    whole = entry.item
    if not (whole.kind == heard.kind == "assistant" and whole.text.startswith(heard.text)):
        return None
    if (end_ms := int(entry.spoken_ms * len(heard.text) / len(whole.text))) < 1:
        return None
    entry.item, entry.spoken_ms = heard, end_ms
    place = {"item_id": entry.id, "content_index": 0, "audio_end_ms": end_ms}
    return {"type": "conversation.item.truncate", **place}


def _wire(item: Item) -> Json:
    if item.kind == "call":
        call = {"call_id": item.ref, "name": item.name, "arguments": item.text}
        return {"type": "function_call", **call}
    if item.kind == "output":
        return {"type": "function_call_output", "call_id": item.ref, "output": item.text}
    part = {"type": "output_text" if item.kind == "assistant" else "input_text", "text": item.text}
    return {"type": "message", "role": item.kind, "content": [part]}


def _short(call_id: str) -> str:
    if len(call_id) <= MAX_ID:
        return call_id
    return sha256(call_id.encode(errors="replace")).hexdigest()[:MAX_ID]
