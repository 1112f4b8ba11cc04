import asyncio
import socket
from collections import deque
from contextlib import asynccontextmanager, nullcontext

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse

from segue.call.services import Invocation

SECRET = 'sk/9+Zq "é&<=x7Wv'


class _Server(uvicorn.Server):
    capture_signals = nullcontext


@asynccontextmanager
async def hosting(app, port=0, listener=None, lifespan="off", **options):
    """Serves an ASGI app on loopback, and gives its port."""
    config = uvicorn.Config(
        app, lifespan=lifespan, log_config=None, timeout_graceful_shutdown=0.1, ws="none", **options
    )
    server = _Server(config)
    with listener or socket.create_server(("127.0.0.1", port)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            await serving


class Site:
    """Keeps each request, and gives the next of `answers`: a response, or a function of one."""

    def __init__(self):
        self.requests, self.answers = [], deque()

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        request.data = await request.body()
        request.target = b"?".join(
            filter(None, (scope["raw_path"], scope["query_string"]))
        ).decode()
        self.requests.append(request)
        answer = self.answers.popleft() if self.answers else JSONResponse({"ok": True})
        answer = answer if hasattr(answer, "status_code") else answer(request)
        await answer(scope, receive, send)


def invocation(action, arguments=None, **scope):
    arguments = arguments or {}
    return Invocation(action, arguments, {"args": arguments, **scope}, "key-1", "sess_1")
