"""Streaming recognition and synthesis, on the wire protocols of Deepgram Flux and Cartesia.

Words come every 240 ms, an eager end of turn after 160 ms of silence, and the end after 450 ms,
each 50 ms late. A piece's audio comes 150 ms after its text, with word timings. Text that is sent
word by word is spoken a clause at a time.
"""

import asyncio
import base64
import json
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from aiohttp import WSMsgType, web

from bench import script
from bench.recordings import QUIET, Recogniser

FRAME_MS = 10
CHUNK_BYTES = 9600

Json = dict[str, Any]
Send = Callable[[Json], None]


@asynccontextmanager
async def _socket(
    request: web.Request, lag_ms: float
) -> AsyncIterator[tuple[web.WebSocketResponse, Send]]:
    """The socket, and a function that sends a message on it after the lag."""
    socket, queue = web.WebSocketResponse(compress=False), asyncio.Queue(10_000)
    await socket.prepare(request)

    async def deliver() -> None:
        with suppress(ConnectionError):
            while True:
                due, message = await queue.get()
                await asyncio.sleep(due - time.monotonic())
                await socket.send_json(message)

    delivering = asyncio.create_task(deliver())
    try:
        yield socket, lambda message: queue.put_nowait((time.monotonic() + lag_ms / 1000, message))
    finally:
        delivering.cancel()


class Turns:
    """Holds the audio of the turn in progress, and reports on it as each frame comes."""

    def __init__(self, recogniser: Recogniser, rate: int, send: Send, *, eager: bool) -> None:
        self._recogniser, self._rate, self._send, self._eager = recogniser, rate, send, eager
        self._frames: list[np.ndarray] = []
        self._at_ms = self._silent_ms = 0

    def add(self, frame: np.ndarray) -> None:
        self._at_ms += FRAME_MS
        loud = np.sqrt(np.mean(frame.astype(np.float32) ** 2)) > QUIET
        if not (loud or self._frames):
            return
        self._frames.append(frame)
        resumed = loud and self._eager and self._silent_ms >= script.EAGER_MS
        self._silent_ms = 0 if loud else self._silent_ms + FRAME_MS
        length_ms = len(self._frames) * FRAME_MS
        if self._silent_ms >= script.SILENCE_MS - script.STREAM_LAG_MS:
            self._report("EndOfTurn")
            self._frames, self._silent_ms = [], 0
        elif length_ms == script.UPDATE_MS:
            self._report("StartOfTurn")
        elif resumed:
            self._report("TurnResumed")
        elif self._eager and self._silent_ms == script.EAGER_MS:
            self._report("EagerEndOfTurn")
        elif length_ms % script.UPDATE_MS == 0:
            self._report("Update")

    def _report(self, event: str) -> None:
        text = self._recogniser.words(np.concatenate(self._frames), self._rate)
        self._send(
            {
                "type": "TurnInfo",
                "event": event,
                "request_id": "simulated",
                "transcript": text,
                "words": [{"word": word, "confidence": 0.9} for word in text.split()],
                "audio_window_start": (self._at_ms - len(self._frames) * FRAME_MS) / 1000,
                "audio_window_end": self._at_ms / 1000,
            }
        )


async def recognise(request: web.Request, recogniser: Recogniser) -> web.WebSocketResponse:
    rate, eager = int(request.query["sample_rate"]), "eager_eot_threshold" in request.query
    async with _socket(request, script.STREAM_LAG_MS) as (socket, send):
        send({"type": "Connected", "request_id": "simulated", "sequence_id": 0})
        turns, audio = Turns(recogniser, rate, send, eager=eager), b""
        size = 2 * rate * FRAME_MS // 1000
        async for message in socket:
            if message.type is not WSMsgType.BINARY:
                if json.loads(message.data)["type"] == "CloseStream":
                    break
                continue
            audio += message.data
            while len(audio) >= size:
                turns.add(np.frombuffer(audio[:size], "<i2"))
                audio = audio[size:]
    return socket


@dataclass
class Context:
    """One reply's text, and how much of it has been spoken."""

    text: str = ""
    spoken: int = 0
    seconds: float = 0

    def add(self, text: str, *, buffered: bool, ms_per_character: int) -> list[Json]:
        """With the service's own buffering, it speaks each clause once that is whole."""
        self.text += text
        waiting = self.text[self.spoken :]
        piece = "".join(re.findall(r"^.*[,.?!]", waiting, re.DOTALL)) if buffered else waiting
        self.spoken += len(piece)
        if not (words := piece.split()):
            return []
        audio = script.speech(piece.strip(), self.text.partition(",")[0].strip(), ms_per_character)
        start, self.seconds = self.seconds, self.seconds + len(audio) / 2 / script.SPEECH_RATE
        times = np.linspace(start, self.seconds, len(words) + 1).tolist()
        chunks = (audio[at : at + CHUNK_BYTES] for at in range(0, len(audio), CHUNK_BYTES))
        timed = {"words": words, "start": times[:-1], "end": times[1:]}
        return [
            {"type": "timestamps", "word_timestamps": timed},
            *({"type": "chunk", "data": base64.b64encode(chunk).decode()} for chunk in chunks),
        ]


async def synthesize(request: web.Request, ms_per_character: int) -> web.WebSocketResponse:
    async with _socket(request, script.SPEECH_STEP_MS) as (socket, send):
        contexts: dict[str, Context] = defaultdict(Context)
        async for message in socket:
            asked = json.loads(message.data)
            id, more = asked["context_id"], asked.get("continue")
            buffered = bool(more) and asked.get("max_buffer_delay_ms") != 0
            if not asked.get("cancel"):
                for reply in contexts[id].add(
                    asked["transcript"], buffered=buffered, ms_per_character=ms_per_character
                ):
                    send({**reply, "context_id": id, "done": False})
            if not more:
                contexts.pop(id, None)
                send({"type": "done", "context_id": id, "done": True})
    return socket
