"""The operator's server, which takes webhooks."""

import asyncio
import base64
import json
from collections import deque

from openai import OpenAI

from tests.server.phone.carrier import until

SECRET = "whsec_" + base64.b64encode(b"0123456789abcdef01234567").decode()


class Receiver:
    """`statuses` are its next answers, where None is no answer at all."""

    def __init__(self):
        self.attempts, self.statuses = [], deque()
        self.open = asyncio.Event()
        """Answers wait for it."""
        self.open.set()
        # This client checks Standard Webhooks signatures, and connects to nothing.
        self._check = OpenAI(api_key="none", base_url="http://127.0.0.1:9").webhooks

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._take, "127.0.0.1", 0)
        url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/hook"
        self.settings = {"url": url, "secret": SECRET, "transfer_wait_s": 10}
        return self

    async def __aexit__(self, *_):
        self._server.close()

    @property
    def news(self):
        return [json.loads(body)["data"] for _, body in self.attempts]

    @property
    def kinds(self):
        return [json.loads(body)["type"] for _, body in self.attempts]

    async def event(self, kind):
        await until(lambda: kind in self.kinds)
        headers, body = self.attempts[self.kinds.index(kind)]
        self.verify(headers, body)
        return json.loads(body)["data"]

    def verify(self, headers, body):
        self._check.verify_signature(body, headers, secret=SECRET)

    async def _take(self, reader, writer):
        lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[1:-2]
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        self.attempts.append((headers, await reader.readexactly(int(headers["content-length"]))))
        await self.open.wait()
        if status := self.statuses.popleft() if self.statuses else 204:
            writer.write(f"HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n".encode())
        else:
            await reader.read()
        writer.close()
