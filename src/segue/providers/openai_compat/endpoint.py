"""The connection to one OpenAI-compatible service."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
import httpx2
import openai

from segue.errors import ProviderError
from segue.providers.credentials import is_loopback, key_of, scrub
from segue.providers.guarded.errors import Busy, RateLimited, RequestRefused
from segue.settings import Service

CONNECT_S = 5.0
IDLE_S = 180
"""Longer than a turn, but under the four idle minutes after which some gateways disconnect."""
MAX_DETAIL = 300


class _Http(openai.DefaultAioHttpClient):
    """The default transport takes more CPU, and more turns of a busy event loop."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if (url := request.url).userinfo:  # aiohttp refuses a password that it is given twice.
            options["auth"] = httpx2.BasicAuth(url.username, url.password)
            request.url = url.copy_with(userinfo=b"")
        try:
            return await self._send(request, **options)
        except httpx2.TransportError as error:
            if not _was_dropped(error.__cause__):
                raise
            # A server may close a kept connection just as it is reused. This is the one retry.
            return await self._send(request, **options)

    async def _send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            return await super().send(request, **options)
        except aiohttp.ClientResponseError:
            raise httpx2.RemoteProtocolError("the answer is not HTTP") from None


def _was_dropped(cause: BaseException | None) -> bool:
    unreached = aiohttp.ClientConnectorError | aiohttp.ServerTimeoutError
    return isinstance(cause, aiohttp.ClientConnectionError) and not isinstance(cause, unreached)


def _retry_after_s(headers: httpx2.Headers) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) / per_second) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None


class _Client(openai.AsyncOpenAI):
    """Sends only what the settings name. The base class adds headers from OPENAI_* variables."""

    def __init__(self, service: Service) -> None:
        self._own_headers = {
            name.title(): value.get_secret_value() for name, value in service.headers.items()
        }
        super().__init__(
            base_url=service.url,
            api_key=key_of(service) or "none",
            admin_api_key="",
            default_query=service.query,
            max_retries=0,
            # `guarded/` limits the wait for output, the same way for every kind of provider.
            timeout=httpx2.Timeout(None, connect=CONNECT_S),
            http_client=_Http(
                # A redirect would carry a key in a custom header to another host.
                follow_redirects=False,
                trust_env=not is_loopback(service.url or ""),
                limits=httpx2.Limits(
                    max_connections=1000, max_keepalive_connections=100, keepalive_expiry=IDLE_S
                ),
            ),
        )

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
            "Authorization": f"Bearer {self.api_key}",
            **self._own_headers,
        }


class Endpoint:
    """Holds one HTTP client. Creating it blocks, to read the system's certificates."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.client = _Client(service)
        has_auth = key_of(service) or any(n.lower() == "authorization" for n in service.headers)
        self.headers: dict[str, openai.Omit] = {} if has_auth else {"Authorization": openai.omit}
        """Sent with each request: the client allows a missing key only if it is omitted there."""

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turns the client's errors into ones that are fit to show."""
        try:
            yield
        except openai.APIStatusError as error:
            status = error.status_code
            # These two are where services quote the key, often masked in a way of their own.
            detail = "check the key and what it may use" if status in (401, 403) else None
            message = f"HTTP {status}: {detail or self._detail(error.body)}"
            wait_s = _retry_after_s(error.response.headers)
            if wait_s is not None and (status in (408, 429) or status >= 500):
                raise Busy(message, wait_s) from None
            kind = RequestRefused if status in (400, 413, 422) else ProviderError
            raise (RateLimited if status == 429 else kind)(message) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIError) else error
            detail = self._detail(str(cause or "") or type(cause).__name__)
            raise ProviderError(f"the connection failed: {detail}") from None
        except openai.APIError as error:
            raise ProviderError(f"it reported an error: {self._detail(error.body)}") from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise ProviderError("its answer is not valid JSON") from None

    def _detail(self, body: object) -> str:
        if isinstance(body, list) and body and isinstance(body[0], dict):  # As Google sends it.
            body = body[0].get("error") or body
        if isinstance(body, dict):
            body = body.get("message") or body.get("detail") or body
        return " ".join(scrub(str(body or "no reason given"), self.service).split())[:MAX_DETAIL]

    async def aclose(self) -> None:
        await self.client.close()
