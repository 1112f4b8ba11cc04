"""A scriptable OpenAI-compatible service on a loopback socket.

    async with FakeService() as fake:
        fake.chat.append(says("Hello", " there."))
        settings = Settings(llm=Service(url=fake.url, model="m"))

Each of `chat`, `transcriptions` and `speech` is a queue of answers. When one is empty, the
function of the same name in `defaults` answers.
"""

import asyncio
import contextlib
import json
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from email.parser import BytesParser
from typing import Any, Self

import h11
import numpy as np

STALL = object()
"""A part that sends nothing more, until the client hangs up."""
CUT = object()
"""A part that drops the connection."""


@dataclass
class Answer:
    parts: Sequence[Any]
    """Bytes, a server-sent event's dict, an `asyncio.Event` or seconds to wait, STALL or CUT."""
    status: int | None = 200
    """None drops the connection without any response."""
    content_type: str = "text/event-stream"
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: dict[str, Any]
    """The JSON, or the form's fields. A file is bytes."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)


def delta(finish: str | None = None, **fields: Any) -> dict[str, Any]:
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def usage(prompt: int = 10, completion: int = 5, cached: int = 0) -> dict[str, Any]:
    counts = {"prompt_tokens": prompt, "completion_tokens": completion}
    return {"choices": [], "usage": {**counts, "prompt_tokens_details": {"cached_tokens": cached}}}


def fragment(index: int | None, id: str | None, name: str | None, arguments: Any) -> dict[str, Any]:
    function = {"name": name, "arguments": arguments}
    return delta(tool_calls=[{"index": index, "id": id, "type": "function", "function": function}])


DONE = b"data: [DONE]\n\n"


def says(*pieces: str) -> Answer:
    return Answer([*(delta(content=piece) for piece in pieces), delta("stop"), usage(), DONE])


def calls(name: str, arguments: dict[str, Any] | None = None, id: str = "call_1") -> Answer:
    call = fragment(0, id, name, json.dumps(arguments or {}))
    return Answer([call, delta("tool_calls"), usage(), DONE])


def calls_each(*names: str) -> Answer:
    parts = [fragment(n, f"call_{n}", name, "{}") for n, name in enumerate(names)]
    return Answer([*parts, delta("tool_calls"), usage(), DONE])


def hears(text: str) -> Answer:
    return Answer([json.dumps({"text": text}).encode()], content_type="application/json")


def tone(seconds: float = 0.3) -> Answer:
    wave = 8000 * np.sin(2 * np.pi * 220 * np.arange(int(24000 * seconds)) / 24000)
    return Answer([wave.astype("<i2").tobytes()], content_type="audio/pcm")


def fails(
    status: int, message: str = "It went wrong.", headers: dict[str, str] | None = None
) -> Answer:
    body = json.dumps({"error": {"message": message}}).encode()
    return Answer([body], status, "application/json", headers or {})


class FakeService:
    url: str

    def __init__(self) -> None:
        self.chat: deque[Answer] = deque()
        self.transcriptions: deque[Answer] = deque()
        self.speech: deque[Answer] = deque()
        self.defaults: dict[str, Callable[[Request], Answer]] = {
            "chat": lambda _: says("Okay."),
            "transcriptions": lambda _: hears("Hello."),
            "speech": lambda _: tone(),
        }
        self.requests: list[Request] = []
        self.connections_made = 0
        self._connections: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for task in self._connections:
            task.cancel()
        results = await asyncio.gather(*self._connections, return_exceptions=True)
        for result in results:
            if isinstance(result, Exception):
                raise result

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections_made += 1
        self._connections.add(asyncio.create_task(self._serve(reader, writer)))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        http = h11.Connection(h11.SERVER)
        with contextlib.closing(writer), contextlib.suppress(OSError, h11.RemoteProtocolError):
            while request := await _read(http, reader):
                self.requests.append(request)
                try:
                    await _write(http, reader, writer, self._answer(request))
                finally:
                    request.ended.set()
                if http.our_state is not h11.DONE:
                    return
                http.start_next_cycle()

    def _answer(self, request: Request) -> Answer:
        kind = request.path.partition("?")[0].rpartition("/")[2].replace("completions", "chat")
        if kind not in self.defaults:
            return fails(404, "No such path.")
        queue: deque[Answer] = getattr(self, kind, deque())
        return queue.popleft() if queue else self.defaults[kind](request)


async def _read(http: h11.Connection, reader: asyncio.StreamReader) -> Request | None:
    path, headers, body = "", {}, b""
    while not isinstance(event := http.next_event(), h11.EndOfMessage):
        if event is h11.NEED_DATA:
            http.receive_data(await reader.read(1 << 16))
        elif isinstance(event, h11.Request):
            path = event.target.decode()
            headers = {name.decode(): value.decode() for name, value in event.headers}
        elif isinstance(event, h11.Data):
            body += event.data
        else:
            return None
    kind = headers.get("content-type", "")
    if kind == "application/x-protobuf":
        return Request(path, headers, {"bytes": body})
    if not kind.startswith("multipart/"):
        return Request(path, headers, json.loads(body or "{}"))
    fields: dict[str, Any] = {}
    form: Any = BytesParser().parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + body)
    for part in form.get_payload():
        data = part.get_payload(decode=True)
        name = part.get_param("name", header="content-disposition")
        fields[name] = data if part.get_filename() else data.decode()
    return Request(path, headers, fields)


async def _write(
    http: h11.Connection, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, answer: Answer
) -> None:
    if answer.status is None:
        return
    headers = [("content-type", answer.content_type), *answer.headers.items()]
    writer.write(http.send(h11.Response(status_code=answer.status, headers=headers)))
    for part in answer.parts:
        if part is STALL:
            await reader.read()
        if part is STALL or part is CUT:
            return
        if isinstance(part, asyncio.Event):
            await part.wait()
            continue
        if isinstance(part, float):
            await asyncio.sleep(part)
            if writer.is_closing():
                return
            continue
        data = part if isinstance(part, bytes) else f"data: {json.dumps(part)}\n\n".encode()
        writer.write(http.send(h11.Data(data=data)))
        await writer.drain()
    writer.write(http.send(h11.EndOfMessage()))
