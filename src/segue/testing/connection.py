"""A plain client for the Realtime socket, which can find its call again after a drop."""

import asyncio
import base64
import json
import random
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from segue.agent.model import AudioFormat
from segue.audio import codec
from segue.audio.pcm import Samples
from segue.errors import SegueError
from segue.server.transports.realtime.server_objects import audio_format

Json = dict[str, Any]

FINAL_CODES = (1000, 1008, 1009)
"""The call is over, is someone else's now, or broke a limit."""
MAX_RETRY_S = 1.0
_AGAIN = "sent_again"


class Unreachable(SegueError):
    """Another try may succeed."""


class Connection:
    """Holds the socket, and what must be sent again after a drop: settings and a typed turn."""

    def __init__(
        self,
        socket: ClientConnection,
        redial: Callable[[str], Awaitable[ClientConnection]],
        patience_s: float,
    ) -> None:
        self.socket = socket
        self.call_id: str | None = None
        self._redial, self._patience_s = redial, patience_s
        self._updates: list[Json] = []
        self._unanswered: Json | None = None

    async def send(self, kind: str, **fields: Any) -> None:
        if kind == "session.update":
            self._updates.append(fields)
        await self._send(kind, **fields)

    async def use_format(self, form: AudioFormat) -> None:
        side = {"format": audio_format(form)}
        session = {"type": "realtime", "audio": {"input": side, "output": side}}
        await self.send("session.update", session=session)

    async def append(self, samples: Samples, form: AudioFormat) -> None:
        audio = base64.b64encode(codec.encode(samples, form.encoding))
        await self.send("input_audio_buffer.append", audio=audio.decode())

    async def write(self, text: str) -> None:
        """Send a typed turn, and ask for the answer."""
        content = [{"type": "input_text", "text": text}]
        # With an id of its own, a turn that is sent again is never added twice.
        id = f"item_{secrets.token_hex(10)}"
        self._unanswered = {"id": id, "type": "message", "role": "user", "content": content}
        await self._ask()

    async def __aiter__(self) -> AsyncIterator[Json]:
        """Each reconnection shows as another `session.created`."""
        deadline, wait = None, 0.0
        while True:
            try:
                async for frame in self.socket:
                    event = json.loads(frame)
                    if event["type"] == "session.created":
                        self.call_id, deadline, wait = event["session"]["id"], None, 0.0
                    elif event["type"] == "response.done" and event["response"]["output"]:
                        self._unanswered = None
                    if event["type"] != "error" or event["error"]["event_id"] != _AGAIN:
                        yield event
                if self.socket.close_code in FINAL_CODES:
                    return
            except ConnectionClosed:
                pass
            cause = f"{self.socket.close_code} {self.socket.close_reason}".strip()
            # A fault that ended a running call would only end it again.
            faulted = self.socket.close_reason == "server_error" and deadline is None
            deadline = deadline or time.monotonic() + self._patience_s
            while True:
                final = faulted or self.socket.close_code in FINAL_CODES
                if final or not self.call_id or time.monotonic() >= deadline:
                    raise SegueError(f"The call was cut off: {cause}")
                await asyncio.sleep(wait * random.uniform(0.5, 1))
                wait = min(max(2 * wait, 0.1), MAX_RETRY_S)
                try:
                    await self._resume(self.call_id)
                    break
                except Unreachable as error:
                    cause = str(error)

    async def _resume(self, call_id: str) -> None:
        self.socket = await self._redial(call_id)
        for fields in self._updates:  # The audio format is the socket's, and is not stored.
            await self._send("session.update", **fields)
        if self._unanswered:
            await self._ask(event_id=_AGAIN)

    async def _ask(self, **marks: str) -> None:
        await self._send("conversation.item.create", item=self._unanswered, **marks)
        await self._send("response.create", **marks)

    async def _send(self, kind: str, **fields: Any) -> None:
        with suppress(ConnectionClosed):  # The reader sees the same close, and deals with it.
            await self.socket.send(json.dumps({"type": kind, **fields}))


@asynccontextmanager
async def dial(url: str, key: str, agent: str, patience_s: float = 0) -> AsyncIterator[Connection]:
    """Open a call to `agent` on the server at `url`. After a drop, try to resume for so long."""
    redial = partial(_open, url, key, agent)
    connection = Connection(await redial(None), redial, patience_s)
    try:
        yield connection
    finally:
        await connection.socket.close()


async def _open(url: str, key: str, agent: str, call_id: str | None) -> ClientConnection:
    query = urlencode({"model": agent} | ({"agent_session_id": call_id} if call_id else {}))
    try:
        return await connect(
            f"{url.rstrip('/').replace('http', 'ws', 1)}/v1/realtime?{query}",
            additional_headers={"Authorization": f"Bearer {key}"},
            compression=None,
            max_size=16 << 20,
            proxy=None,
        )
    except InvalidStatus as refused:
        status, body = refused.response.status_code, bytes(refused.response.body)
        kind = Unreachable if status == 429 or status >= 500 else SegueError
        raise kind(f"{url} answered {status}: {body.decode(errors='replace')[:300]}") from None
    except (OSError, ValueError, WebSocketException) as error:
        raise Unreachable(f"Cannot reach {url}: {error}") from None
