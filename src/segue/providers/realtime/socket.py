"""The WebSocket to an upstream. Sending only queues, so events go out in the order sent."""

import asyncio
import json
import logging
import ssl
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from segue.errors import ProviderError
from segue.providers.credentials import is_loopback, key_of
from segue.settings import Service

Json = dict[str, Any]

CONNECT_S = 5.0
PING_S = 10.0
MAX_EVENT_BYTES = 2**24
MAX_UNSENT_BYTES = 2**26

# At debug level the library would log the key and the caller's audio.
_QUIET = logging.Logger(__name__, logging.CRITICAL)


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc  # A redirect would carry a key in a custom header to another host.


class Connector:
    """Opens sockets to one service. Creating it blocks, to read the system's certificates."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._url = "ws" + (service.url or "").removeprefix("http").rstrip("/") + "/realtime"
        self._tls = ssl.create_default_context() if self._url.startswith("wss") else None

    async def connect(self, model: str) -> ClientConnection:
        service = self._service
        headers = {"Authorization": f"Bearer {key_of(service)}"} if key_of(service) else {}
        headers |= {name.title(): text.get_secret_value() for name, text in service.headers.items()}
        try:
            return await _Connect(
                f"{self._url}?{urlencode({'model': model, **service.query})}",
                additional_headers=headers,
                ssl=self._tls,
                proxy=None if is_loopback(self._url) else True,
                compression=None,  # Audio gains little from it, at a cost for each frame.
                open_timeout=CONNECT_S,
                ping_interval=PING_S,
                close_timeout=1,
                max_size=MAX_EVENT_BYTES,
                logger=_QUIET,
            )
        except InvalidStatus as error:
            status = error.response.status_code
            hint = "the key and what it may use" if status in (401, 403) else "the url and model"
            raise ProviderError(f"HTTP {status}" + f": check {hint}" * (status < 429)) from None
        except (OSError, WebSocketException) as error:
            raise ProviderError(f"the connection failed: {error or 'no answer'}") from None


class EventSocket:
    """Holds an open socket and its queue of unsent events. Its task runs until `close`."""

    def __init__(
        self, socket: ClientConnection, receive: Callable[[Json], None], lost: Callable[[str], None]
    ) -> None:
        self._socket, self._receive, self._lost = socket, receive, lost
        self._unsent: asyncio.Queue[str] = asyncio.Queue()
        self._unsent_bytes = 0
        self._ended = asyncio.Event()
        self.task = asyncio.create_task(self._run())

    def send(self, event: Json) -> None:
        frame = json.dumps(event, ensure_ascii=False).encode(errors="replace").decode()
        self._unsent_bytes += len(frame)
        if self._unsent_bytes > MAX_UNSENT_BYTES:
            self._lost("it is not reading what it is sent")
        else:
            self._unsent.put_nowait(frame)

    def close(self) -> None:
        """`task` ends once the socket is closed."""
        self._ended.set()

    async def _run(self) -> None:
        async with self._socket, asyncio.TaskGroup() as group:
            work = [group.create_task(self._read()), group.create_task(self._write())]
            await self._ended.wait()
            for task in work:
                task.cancel()

    async def _read(self) -> None:
        try:
            while True:
                self._receive(json.loads(await self._socket.recv()))
        except ConnectionClosed:
            self._lost("the connection dropped")
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
        ):
            self._lost("it sent something that is not a Realtime event")

    async def _write(self) -> None:
        try:
            while True:
                frame = await self._unsent.get()
                await self._socket.send(frame)
                self._unsent_bytes -= len(frame)
        except ConnectionClosed:
            pass  # The reader reports it, after any error event that says why.
