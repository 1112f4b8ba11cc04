"""Puts one upstream response together from its events. No I/O."""

import base64
import secrets
from collections import deque

import numpy as np

from segue.audio.pcm import Pcm
from segue.call.ports import Chunk, Finish, ToolCall, Usage
from segue.providers.realtime.conversation import STALE, Conversation, Entry, Item
from segue.providers.realtime.socket import Json

RATE = 24_000
MAX_EVENTS = 50_000


class Response:
    """Holds the chunks of one response that are not yet read. `add` takes each server event."""

    def __init__(self, conversation: Conversation | None, *, wanted: bool = True) -> None:
        """With no conversation, the response is out of band and adds no items."""
        self.tag = f"ask_{secrets.token_hex(8)}"
        self.id = ""
        self.wanted = wanted
        self.chunks: deque[Chunk] = deque()
        self.done = False
        self.failure = ""
        self.out_of_band = conversation is None
        self._conversation = conversation
        self._entries: dict[str, Entry] = {}
        self._texts: dict[str, list[str]] = {}
        self._odd = b""
        self._events = 0

    def add(self, event: Json) -> None:
        self._events += 1
        if self._events > MAX_EVENTS:
            raise ValueError("the response does not end")
        match event["type"]:
            case "response.output_item.added":
                self._entry(event["item"]["id"])
            case "response.output_text.delta" | "response.output_audio_transcript.delta":
                self._text(event["item_id"], "" + event["delta"])
            case "response.output_audio.delta":
                self._audio(self._entry(event["item_id"]), base64.b64decode(event["delta"]))
            case "response.function_call_arguments.delta":
                self.chunks.append("")
            case "response.done":
                self._end(event["response"])
        if not self.wanted:
            self.chunks.clear()

    @property
    def unspoken(self) -> str:
        """The words of the items that came with no audio."""
        silent = (item_id for item_id in self._texts if not self._entries[item_id].spoken_ms)
        return " ".join("".join(self._texts[item_id]).strip() for item_id in silent)

    def _entry(self, item_id: str) -> Entry:
        if item_id not in self._entries:
            self._entries[item_id] = Entry(STALE, item_id)
            if self._conversation:
                self._conversation.add_output(self._entries[item_id])
        return self._entries[item_id]

    def _text(self, item_id: str, text: str) -> None:
        if item_id not in self._texts and self._texts:
            self.chunks.append(" ")
        self._texts.setdefault(item_id, []).append(text)
        self.chunks.append(text)

    def _audio(self, entry: Entry, data: bytes) -> None:
        entry.spoken_ms += len(data) * 500 / RATE
        data = self._odd + data
        self._odd = data[len(data) & ~1 :]
        self.chunks.append(Pcm(np.frombuffer(data, "<i2", len(data) // 2), RATE))

    def _end(self, response: Json) -> None:
        self.done = True
        for item_id, pieces in self._texts.items():
            self._entry(item_id).item = Item("assistant", "".join(pieces).strip())
        status, details = response.get("status"), response.get("status_details") or {}
        if status not in ("completed", "incomplete"):
            error = details.get("error") or {}
            why = error.get("message") or error.get("code") or details.get("reason")
            self.failure = f"its response ended as {status}: {why or 'no reason given'}"
            return
        for item in response.get("output") or ():
            if item["type"] == "function_call" and item.get("status") != "incomplete":
                call = ToolCall(str(item["call_id"]), str(item["name"]), "" + item["arguments"])
                self._entry(item["id"]).item = Item("call", call.arguments, call.id, call.name)
                self.chunks.append(call)
        used = response.get("usage") or {}
        read, written = (used.get(f"{side}_token_details") or {} for side in ("input", "output"))
        counts = [used.get("input_tokens"), used.get("output_tokens"), read.get("cached_tokens")]
        cached = read.get("cached_tokens_details") or {}
        counts += [part.get("audio_tokens") for part in (read, written, cached)]
        usage = Usage(*(int(count or 0) for count in counts))
        if status == "completed":
            self.chunks.append(Finish(usage))
        elif details.get("reason") == "content_filter":
            self.chunks.append(Finish(usage, "content_filter"))
        else:
            self.chunks.append(Finish(usage, "max_output_tokens"))
