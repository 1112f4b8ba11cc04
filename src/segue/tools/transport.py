"""HTTP that reaches only allowed addresses, keeps no cookies, and reads a bounded amount."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Any

import httpcore2
import httpx2

import segue
from segue.errors import OutcomeUnknown, SegueError
from segue.tools.addresses import AddressGuard

HEADERS = {"user-agent": f"segue/{segue.__version__}", "accept-encoding": "gzip"}
MAX_CONNECTIONS = 256
NEXT_ADDRESS_S = 3
# Shorter than most servers' own limit, since a request on a dying connection is never sent again.
KEEP_ALIVE_S = 4


class Unreadable(OutcomeUnknown, httpx2.RequestError):
    """A response that Segue refuses to read. As a `RequestError`, it leaves an MCP session open."""


def too_large(limit: int) -> Unreadable:
    return Unreadable(f"The answer is larger than the limit of {limit:,} bytes.")


class GuardedTransport(httpx2.AsyncHTTPTransport):
    """Use it with `httpx2.AsyncClient(transport=..., trust_env=False)`, under a timeout.

    It raises `SegueError` for an address that is refused and for an answer past `max_bytes`.
    """

    def __init__(self, guard: AddressGuard, max_bytes: int) -> None:
        # The base class takes no network backend. It is left uninitialised, so that no
        # unguarded pool exists to fall back on.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=httpx2.create_ssl_context(),
            max_connections=MAX_CONNECTIONS,
            keepalive_expiry=KEEP_ALIVE_S,
            network_backend=_GuardedBackend(guard),
        )
        self._max_bytes = max_bytes
        for library in ("httpx2", "httpcore2"):  # They log URLs and headers, which hold secrets.
            logging.getLogger(library).setLevel(logging.WARNING)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        response = await super().handle_async_request(request)
        dropped = (b"set-cookie", b"content-encoding", b"content-length")
        headers = [pair for pair in response.headers.raw if pair[0].lower() not in dropped]
        body = _Body(response, self._max_bytes)
        return httpx2.Response(response.status_code, headers=headers, stream=body)


class _GuardedBackend(httpcore2.AsyncNetworkBackend):
    """Connects to the very address that was checked. TLS still verifies the host's name."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        *others, last = await self._guard.addresses(host, port)
        network = httpcore2.AnyIOBackend()
        for address in others:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return await network.connect_tcp(address, port, NEXT_ADDRESS_S)
        return await network.connect_tcp(last, port, timeout)


class _Body(httpx2.AsyncByteStream):
    """Counts bytes after decompression, which httpx2 does a piece at a time."""

    def __init__(self, response: httpx2.Response, limit: int) -> None:
        self._response, self._limit = response, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        # An inner layer could unpack for ever without giving a byte to count.
        if "," in self._response.headers.get("content-encoding", ""):
            raise Unreadable("The answer is compressed more than once.")
        size = 0
        async for piece in self._response.aiter_bytes():
            size += len(piece)
            if size > self._limit:
                raise too_large(self._limit)
            yield piece

    async def aclose(self) -> None:
        await self._response.aclose()


def explain(error: httpx2.HTTPError) -> str:
    """The library's own message can quote a header, so only the kind of failure is given."""
    if _unsent(error):
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        return "has a certificate that is not trusted" if untrusted else "could not be reached"
    if isinstance(error, httpx2.DecodingError):
        return "sent an answer that cannot be unpacked"
    return "broke off the exchange, and may or may not have acted on the request"


def describe_failure(peer: str, error: httpx2.HTTPError) -> SegueError:
    return (SegueError if _unsent(error) else OutcomeUnknown)(f"{peer} {explain(error)}.")


def _unsent(error: httpx2.HTTPError) -> bool:
    return isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
