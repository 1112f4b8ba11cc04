"""One upstream session.

Edits are sent without waiting for acknowledgements. If one is refused, the state of the
conversation is unknown, so the session is ended.
"""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress

from websockets.asyncio.client import ClientConnection

from segue.call.ports import Chunk, Finish
from segue.errors import ProviderError
from segue.providers.credentials import scrub
from segue.providers.realtime import config
from segue.providers.realtime.conversation import STALE, Conversation, Entry, Item
from segue.providers.realtime.input_buffer import InputBuffer, TurnAudio
from segue.providers.realtime.response import Response
from segue.providers.realtime.socket import EventSocket, Json
from segue.providers.selection.targets import Target

RENEW_S = 120
LAST_WORDS_S = 2
MAX_DETAIL = 300
_HARMLESS = ("response_cancel_not_active", "item_not_found:delete", "item_delete_invalid_item_id")
_TRANSCRIPTION = "conversation.item.input_audio_transcription"


class Session:
    """Holds a connection's settings, conversation, input buffer and open responses.

    Its methods and the server's events change them. Once `lost` is set, it cannot be used again.
    """

    def __init__(self, target: Target, socket: ClientConnection) -> None:
        self.target = target
        self.lost = ""
        self.speaks_fixed_text = True
        self.unspoken = ""
        self.input_buffer = InputBuffer(self._send)
        self.socket = EventSocket(socket, self._receive, self.end)
        self._conversation = Conversation()
        self._audio: dict[str, Entry] = {}
        self._fields: config.Fields = {}
        self._responses: list[Response] = []
        self._spoken = False
        self._renew_at = math.inf
        self._changed = asyncio.Event()
        self.configure(config.opening(target.service))

    @property
    def expiring(self) -> bool:
        return time.time() > self._renew_at

    @property
    def unanswered(self) -> bool:
        return bool(self._responses) or not all(entry.id for entry in self._conversation.entries)

    def accepts(self, fields: config.Fields) -> bool:
        """Whether `fields` can be applied: the voice is fixed once the session has spoken."""
        voice = self._fields.get(config.VOICE)
        return not self._spoken or fields.get(config.VOICE, voice) == voice

    def configure(self, fields: config.Fields) -> None:
        if changes := {k: v for k, v in fields.items() if (k, v) not in self._fields.items()}:
            self._fields |= changes
            self._send({"type": "session.update", "session": config.nested(changes)})

    def holding(self, turn: TurnAudio) -> Entry | None:
        """The conversation's entry for the turn, if it has all of the turn's audio."""
        entry = self._audio.get(turn.id)
        if entry and turn.has_uncommitted_audio:
            entry.item = STALE
        return entry if entry and entry.item != STALE else None

    def commit(self, turn: TurnAudio) -> Entry:
        if (entry := self.holding(turn)) is None:
            self.configure(config.for_hints(turn.hints, self.target.service))
            self.input_buffer.commit(turn)
            turn.committed()
            entry = self._audio[turn.id] = Entry(Item("audio", ref=turn.id), transcribing=True)
            self._conversation.entries.append(entry)
        return entry

    async def transcript(self, turn: TurnAudio) -> str:
        entry = self.commit(turn)
        await self._until(lambda: not entry.transcribing)
        if entry.transcript is None and not entry.failure:  # It was deleted too soon.
            return await self.transcript(turn)
        if entry.transcript is None:
            raise ProviderError(
                f"it could not transcribe the turn: {self._sanitize(entry.failure)}"
            )
        return entry.transcript

    async def idle(self) -> None:
        """Wait for all responses to end. A cancelled one can add items until it does."""
        await self._until(lambda: not self._responses)

    async def become(self, wanted: Sequence[Item]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_WORDS_S):
                await self._until(lambda: not self._conversation.would_lose_transcript(wanted))
        await self._until(lambda: not self._responses and self._conversation.can_become(wanted))
        for event in self._conversation.become(wanted):
            self._send({**event, "event_id": event["type"].rpartition(".")[2]})

    async def respond(self, fields: Json) -> AsyncGenerator[Chunk, None]:
        """The response's chunks. By the time of its `Finish`, `unspoken` is this response's."""
        response = Response(None if "conversation" in fields else self._conversation)
        self._responses.append(response)
        fields = {**fields, "metadata": {"segue": response.tag}}
        self._send({"type": "response.create", "event_id": response.tag, "response": fields})
        try:
            while response.chunks or not response.done:
                await self._until(lambda: bool(response.chunks) or response.done)
                while response.chunks:
                    if isinstance(response.chunks[0], Finish):
                        self.unspoken = response.unspoken
                    yield response.chunks.popleft()
        finally:
            response.wanted = False
            self._cancel(response)
        if response.failure:
            raise ProviderError(self._sanitize(response.failure))

    def end(self, why: str) -> None:
        self.lost = self.lost or self._sanitize(why)
        self.socket.close()
        self._changed.set()

    async def _until(self, ready: Callable[[], bool]) -> None:
        while not ready():
            if self.lost:
                raise ProviderError(self.lost)
            self._changed.clear()
            await self._changed.wait()

    def _send(self, event: Json) -> None:
        if not self.lost:
            self.socket.send(event)

    def _cancel(self, response: Response) -> None:
        if response.id and not (response.done or response.wanted):
            self._send({"type": "response.cancel", "response_id": response.id})

    def _sanitize(self, text: str) -> str:
        return " ".join(scrub(text, self.target.service).split())[:MAX_DETAIL]

    def _receive(self, event: Json) -> None:
        if self.lost:
            return
        self._changed.set()
        kind = event["type"]
        if kind == "error":
            self._refused(event["error"])
        elif kind == "session.created":
            # An expiry that is already close is taken for clock skew, and ignored.
            if (end := event["session"].get("expires_at") or 0) - RENEW_S > time.time():
                self._renew_at = end - RENEW_S
        elif kind == "input_audio_buffer.committed":
            if entry := next((each for each in self._conversation.entries if not each.id), None):
                entry.id = str(event["item_id"])
        elif kind in (f"{_TRANSCRIPTION}.completed", f"{_TRANSCRIPTION}.failed"):
            if entry := self._conversation.find(event["item_id"]):
                if kind.endswith("completed"):
                    entry.transcript = event["transcript"].strip()
                entry.transcribing = False
                entry.failure = str((event.get("error") or {}).get("message") or "no reason given")
        elif kind == "response.created":
            self._began(event["response"])
        elif kind.startswith("response."):
            self._spoken |= kind == "response.output_audio.delta"
            response_id = event.get("response_id") or event.get("response", {}).get("id")
            if response := next((r for r in self._responses if r.id == response_id), None):
                response.add(event)
                if response.done:
                    self._responses.remove(response)

    def _began(self, wire: Json) -> None:
        tag = (wire.get("metadata") or {}).get("segue")
        # A server that leaves metadata out altogether is assumed to answer in order.
        ours = (r for r in self._responses if not r.id and (r.tag == tag or "metadata" not in wire))
        response = next(ours, None)
        if response is None:  # Such as the greeting of another Segue.
            self._responses.append(response := Response(self._conversation, wanted=False))
        response.id = str(wire["id"])
        self._cancel(response)

    def _refused(self, error: Json) -> None:
        code, cause = error.get("code"), error.get("event_id")
        why = f"it reported an error: {error.get('message') or code}"
        response = next((r for r in self._responses if r.tag == cause and r.out_of_band), None)
        if response:
            self._responses.remove(response)
            response.done, response.failure, self.speaks_fixed_text = True, why, False
        elif code == "invalid_api_key":  # Its message quotes the key, masked in its own way.
            self.end("it refused the key")
        elif code not in _HARMLESS and f"{code}:{cause}" not in _HARMLESS:
            self.end(why)
