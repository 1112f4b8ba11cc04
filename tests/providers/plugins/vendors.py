"""Stand-ins for the WebSocket protocols of Deepgram, ElevenLabs and Cartesia, on loopback.

Each refuses what its service's documentation says that it refuses.
"""

import asyncio
import base64
import json
import re
from collections import deque
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from xml.etree import ElementTree

import numpy as np
from aiohttp import WSMsgType, web

KEY = "vendor-key-0123456789"
RATE = 24000
WORD_S = 0.2
LONG_WORD_S = 1.5
"""A word in capitals takes this long, so an estimate from the text's length would be wrong."""
VOICED_FRAMES = 24
"""Fewer 50 ms frames than are loud in `speech.wav`. A line is whole only after that many."""


def seconds_of(word):
    return LONG_WORD_S if word.isupper() and len(word) > 1 else WORD_S


def _audio(word):
    wave = 8000 * np.sin(2 * np.pi * 220 * np.arange(round(RATE * seconds_of(word))) / RATE)
    return base64.b64encode(wave.astype("<i2").tobytes()).decode()


@dataclass
class Context:
    """One request for speech."""

    voice: str
    options: dict
    pieces: list = field(default_factory=list)
    words: list = field(default_factory=list)
    seconds: float = 0
    closed: bool = False


class Vendors:
    def __init__(self):
        self.lines = deque()
        """What the caller says in each turn, as Deepgram will hear it."""
        self.listens, self.contexts = [], []
        self.sockets = set()
        self.cut_listening = self.deaf = 0
        """So many streams are dropped in mid-speech, or stay open and say nothing."""
        self.cut_before = []
        """Speech is dropped at each of these words in turn."""
        self.refuse_before = []
        """At each of these, Cartesia ends the context with an error, and keeps the socket."""
        self.lag_s = 0
        """How late Deepgram's results are."""
        self.hanging = False
        """Connections are accepted, and their handshakes never answered."""
        self.handshakes = 0

    @property
    def spoken(self):
        return " ".join(word for context in self.contexts for word in context.words)

    @asynccontextmanager
    async def _socket(self, request, header, prefix=""):
        if request.headers.get(header) != prefix + KEY:
            raise web.HTTPUnauthorized
        self.handshakes += 1
        if self.hanging:
            await until(lambda: request.transport is None)
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.sockets.add(socket)
        try:
            with suppress(ConnectionError):
                yield socket
        finally:
            self.sockets.discard(socket)

    async def drop_all(self):
        await asyncio.gather(*(socket.close() for socket in list(self.sockets)))

    async def deepgram(self, request):
        query, flux = request.query, request.path.startswith("/v2")
        keywords = "keyterm" if query["model"].startswith(("nova-3", "flux")) else "keywords"
        if query["encoding"] != "linear16" or {"keyterm", "keywords"} & set(query) - {keywords}:
            raise web.HTTPBadRequest
        async with (
            self._socket(request, "Authorization", "Token ") as socket,
            _delayed(socket, self.lag_s) as send,
        ):
            self.listens.append(query)
            deaf, self.deaf = self.deaf > 0, max(self.deaf - 1, 0)
            hearing, audio = _Hearing(self.lines, send, flux), b""
            size = int(query["sample_rate"]) // 10
            async for message in socket:
                if message.type is WSMsgType.TEXT:
                    if json.loads(message.data)["type"] == "Finalize" and not deaf:
                        await hearing.finish()
                    continue
                audio += message.data
                while len(audio) >= size and not deaf:
                    frame, audio = np.frombuffer(audio[:size], "<i2"), audio[size:]
                    await hearing.add(frame.max() > 500)
                    if self.cut_listening and hearing.voiced > VOICED_FRAMES // 2:
                        self.cut_listening -= 1
                        request.transport.abort()
                        return socket
        return socket

    def _words(self, request, context, text):
        """Each word with its start and end, until the connection is to be cut."""
        context.pieces += filter(None, [text.strip()])
        for word in text.split():
            if self.cut_before and word == self.cut_before[0]:
                del self.cut_before[0]
                request.transport.close()
                raise ConnectionResetError
            start, context.seconds = context.seconds, context.seconds + seconds_of(word)
            context.words.append(word)
            yield word, start, context.seconds

    async def elevenlabs(self, request):
        if request.query["output_format"] != f"pcm_{RATE}":
            raise web.HTTPBadRequest
        async with self._socket(request, "xi-api-key") as socket:
            active = {}
            async for message in socket:
                sent = json.loads(message.data)
                id, text = sent["context_id"], sent.get("text", "")
                if id not in active:
                    if len(active) == 5 or text != " ":
                        await socket.close(code=1008)
                        break
                    active[id] = Context(request.match_info["voice"], {**request.query, **sent})
                    self.contexts.append(active[id])
                assert not text or text.endswith(" ")
                origin = active[id].seconds  # Times start again with each text that is flushed.
                for word, start, end in self._words(request, active[id], text):
                    each = round((end - start) * 1000 / (len(word) + 1))
                    alignment = {
                        "chars": [*word, " "],
                        "charStartTimesMs": [
                            round((start - origin) * 1000) + each * n for n in range(len(word) + 1)
                        ],
                        "charDurationsMs": [each] * (len(word) + 1),
                    }
                    await socket.send_json(
                        {"contextId": id, "audio": _audio(word), "normalizedAlignment": alignment}
                    )
                if sent.get("close_context"):
                    active.pop(id).closed = True
                    await socket.send_json({"contextId": id, "isFinal": True})
        return socket

    async def cartesia(self, request):
        if not re.fullmatch(r"\d{4}-\d\d-\d\d", request.query.get("cartesia_version", "")):
            raise web.HTTPBadRequest
        async with self._socket(request, "X-API-Key") as socket:
            contexts = {}
            async for message in socket:
                sent = json.loads(message.data)
                id, text, more = (
                    sent.pop("context_id"),
                    sent.pop("transcript"),
                    sent.pop("continue"),
                )
                if id not in contexts:
                    contexts[id] = Context(sent["voice"]["id"], sent)
                    self.contexts.append(contexts[id])
                context, reply = contexts[id], {"context_id": id, "done": False}
                error = {**reply, "type": "error", "error": "Invalid input", "done": True}
                wanted = {"container": "raw", "encoding": "pcm_s16le", "sample_rate": RATE}
                if context.closed or sent != context.options or sent["output_format"] != wanted:
                    await socket.send_json(error)
                    continue
                for word, start, end in self._words(request, context, text):
                    if self.refuse_before[:1] == [word]:
                        del self.refuse_before[0]
                        context.closed = True
                        await socket.send_json(error)
                        break
                    timed = {"words": [word], "start": [start], "end": [end]}
                    await socket.send_json(
                        {**reply, "type": "timestamps", "word_timestamps": timed}
                    )
                    await socket.send_json({**reply, "type": "chunk", "data": _audio(word)})
                if not (more or context.closed):
                    context.closed = True
                    await socket.send_json({**reply, "type": "done", "done": True})
        return socket

    async def azure(self, request):
        if request.headers.get("Ocp-Apim-Subscription-Key") != KEY:
            raise web.HTTPUnauthorized
        try:
            (voice,) = root = ElementTree.fromstring(await request.text())
        except ElementTree.ParseError:
            raise web.HTTPBadRequest from None
        context = Context(voice.get("name"), {**root.attrib, "tags": [e.attrib for e in voice]})
        self.contexts.append(context)
        words = self._words(request, context, "".join(voice.itertext()))
        return web.Response(body=b"".join(base64.b64decode(_audio(word)) for word, *_ in words))


@asynccontextmanager
async def _delayed(socket, lag_s):
    """Gives a function that sends JSON that much later."""
    queue, loop = asyncio.Queue(), asyncio.get_running_loop()

    async def deliver():
        with suppress(ConnectionError):
            while True:
                due, message = await queue.get()
                await asyncio.sleep(due - loop.time())
                await socket.send_json(message)

    delivering = asyncio.create_task(deliver())
    try:
        yield (lambda m: queue.put((loop.time() + lag_s, m))) if lag_s else socket.send_json
    finally:
        delivering.cancel()


class _Hearing:
    """Reveals the next line word by word as loud audio comes, so lost audio loses words."""

    def __init__(self, lines, send, flux):
        self._lines, self._send_json, self._flux = lines, send, flux
        self.voiced = self._frames = self._last_voiced = 0

    async def add(self, loud):
        self._frames += 1
        if loud:
            self.voiced, self._last_voiced = self.voiced + 1, self._frames
            if self.voiced == 1 and not self._flux:
                await self._send_json({"type": "SpeechStarted"})
            if self.voiced % 4 == 0:
                await self._send("StartOfTurn" if self.voiced == 4 else "Update")
        elif self._frames - self._last_voiced >= 5:
            await self.finish()

    async def finish(self):
        if self.voiced:
            await self._send("EndOfTurn")
            self.voiced = 0
            if self._lines:
                self._lines.popleft()

    async def _send(self, event):
        words = self._lines[0].split() if self._lines else []
        words = words[: len(words) * self.voiced // VOICED_FRAMES]
        end, text, final = self._last_voiced / 20, " ".join(words), event == "EndOfTurn"
        timed = [{"word": word, "start": 0, "end": end, "confidence": 0.9} for word in words]
        if self._flux:
            window = {"audio_window_start": 0, "audio_window_end": self._frames / 20}
            result = {"type": "TurnInfo", "event": event, "transcript": text, "words": timed}
            await self._send_json({**result, **window, "request_id": "r"})
            return
        channel = {"alternatives": [{"transcript": text, "confidence": 0.9, "words": timed}]}
        result = {"type": "Results", "is_final": final, "speech_final": final, "channel": channel}
        await self._send_json({**result, "metadata": {"request_id": "r"}})


@asynccontextmanager
async def serving():
    """Gives the stand-ins, with `settings` for the service of each plugin."""
    vendors, app = Vendors(), web.Application()
    app.router.add_get("/{version:v[12]}/listen", vendors.deepgram)
    app.router.add_get("/v1/text-to-speech/{voice}/multi-stream-input", vendors.elevenlabs)
    app.router.add_get("/tts/websocket", vendors.cartesia)
    app.router.add_post("/cognitiveservices/v1", vendors.azure)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    paths = {
        "deepgram": "/v1/listen",
        "deepgram:STTv2": "/v2/listen",
        "elevenlabs": "/v1",
        "cartesia": "",
        "azure": "/cognitiveservices/v1",
    }
    vendors.settings = {
        plugin: {"plugin": plugin, "url": url + path, "key": KEY} for plugin, path in paths.items()
    }
    try:
        yield vendors
    finally:
        await runner.cleanup()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
