"""What every request passes on its way to a route: Host, key, Origin, and the body's limits."""

import ipaddress
import socket
from contextlib import suppress
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from segue.errors import SegueError
from segue.server.errors import ApiError, Reply, refusal
from segue.server.http.auth import Principal, authenticate
from segue.server.http.body import READ_TIMEOUT_S, read_body, read_json
from segue.settings import Settings
from segue.store.keys import Keys

OPEN_PATHS = ("/healthz", "/readyz")
CARRIER_PATHS = "/phone/"
"""These routes check the carrier's signature, which covers the host, and read their own forms."""
OFFER_PATH = "/v1/realtime/calls"
"""A page of another origin may post a WebRTC offer here, with a call token."""


def host_names(settings: Settings) -> list[str]:
    """The names that this server goes by. One may hold a `*`."""
    public = urlsplit(settings.public_url or "").hostname
    names = ("localhost", socket.gethostname(), settings.host, public, *settings.allowed_hosts)
    return list(dict.fromkeys(name.lower() for name in names if name))


async def refuse(connection: HTTPConnection, cause: Exception) -> Reply:
    return await refusal(_as_handshake(connection), cause)


def _as_handshake(connection: HTTPConnection) -> HTTPConnection:
    """An offer opens a call as a socket does, so it has the same credentials and refusals."""
    if connection.scope["path"] != OFFER_PATH:
        return connection
    return HTTPConnection({**connection.scope, "type": "websocket"})


class RequestGuard:
    """ASGI middleware. It holds the allowed hosts and origins, and notes who a request is from."""

    def __init__(self, app: ASGIApp, settings: Settings, keys: Keys) -> None:
        self._app, self._settings, self._keys = app, settings, keys
        self._hosts = host_names(settings)
        public = urlsplit(settings.public_url or "")
        origins = [*settings.allowed_origins, f"{public.scheme}://{public.netloc}"]
        self._origins = [origin.lower().rstrip("/") for origin in origins]
        # A preflight has no token to name its origin. The request that follows is checked.
        self._cross_origin = CORSMiddleware(
            self._guard,
            allow_origins=["*"],
            allow_methods=["POST"],
            allow_headers=["*"],
            expose_headers=["Location", "Retry-After"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guard = self._cross_origin if scope["path"] == OFFER_PATH else self._guard
        await guard(scope, receive, send)

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        try:
            if scope["path"] not in OPEN_PATHS and not scope["path"].startswith(CARRIER_PATHS):
                self._check_host(connection.headers.get("host", ""))
                principal = await authenticate(
                    _as_handshake(connection), self._settings, self._keys
                )
                self._check_origin(connection, principal)
                connection.state.principal = principal
                if scope["type"] == "http":
                    receive = await _buffered(scope, receive, self._settings.limits.body_bytes)
        except SegueError as error:
            await (await refuse(connection, error))(scope, receive, send)
        except ClientDisconnect:
            pass
        else:
            await self._app(scope, receive, send)

    def _check_host(self, header: str) -> None:
        """Stops DNS rebinding: a page can point its own name here, but not an IP address."""
        name = ""
        with suppress(ValueError):
            name = urlsplit(f"//{header}").hostname or ""
            ipaddress.ip_address(name)
            return
        if not any(fnmatchcase(name, allowed) for allowed in self._hosts):
            message = f"The host '{header[:200]}' is not in this server's allowed_hosts setting."
            raise ApiError(403, message, "host_not_allowed")

    def _check_origin(self, connection: HTTPConnection, principal: Principal) -> None:
        if principal.origin:  # The route checks it, against a public key's own list.
            return
        origin = connection.headers.get("origin", "").lower()
        if principal.token and principal.token.origin:
            if origin != principal.token.origin.lower():
                raise ApiError(403, "The token is for another origin.", "origin_not_allowed")
        elif (
            origin
            and origin.partition("://")[2] != connection.headers.get("host", "").lower()
            and not any(fnmatchcase(origin, allowed) for allowed in self._origins)
        ):
            message = f"The origin '{origin[:200]}' is not in the allowed_origins setting."
            raise ApiError(403, message, "origin_not_allowed")


async def _buffered(scope: Scope, receive: Receive, limit: int) -> Receive:
    request = Request(scope, receive)
    if scope["path"] == OFFER_PATH:
        body = await read_body(request, limit, READ_TIMEOUT_S)
    elif body := await read_json(request, limit):  # It is JSON, whatever `curl -d` has called it.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
