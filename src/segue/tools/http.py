"""Runs an `http` tool or step. Nothing is ever sent twice."""

from contextlib import aclosing
from typing import Any

import httpx2
from pydantic_core import from_json

from segue.agent.steps import Http
from segue.call.services import Invocation
from segue.errors import OutcomeUnknown, SegueError
from segue.tools import requests
from segue.tools.secrets import Secrets
from segue.tools.transport import HEADERS, GuardedTransport, describe_failure

MAX_REDIRECTS = 5
ERROR_CHARACTERS = 300


class HttpTools:
    def __init__(self, transport: GuardedTransport, secrets: Secrets) -> None:
        self._transport, self._secrets = transport, secrets

    async def run(self, http: Http, invocation: Invocation) -> Any:
        secrets = self._secrets.scope([http.url, http.query, http.headers, http.body])
        own = {"request": {"id": invocation.key, "call_id": invocation.call_id}}
        request = requests.build(http, {**invocation.scope, **secrets, **own}, invocation.key)
        followed: list[int] = []
        try:
            return self._value(await self._exchange(request, followed))
        except (SegueError, httpx2.HTTPError) as error:
            failure = (
                error if isinstance(error, SegueError) else describe_failure("The service", error)
            )
        # These redirects mean that the request was accepted, and its result is elsewhere.
        if {302, 303}.intersection(followed) and not http.only_reads:
            raise OutcomeUnknown(f"The request may have been carried out. {failure}")
        raise failure

    def _value(self, response: httpx2.Response) -> Any:
        if not response.is_success:
            status = f"{response.status_code} {response.reason_phrase}".strip()
            # Mask before truncating: half a secret would not be recognised.
            said = " ".join(self._secrets.strike(response.text).replace("\0", "").split())
            said = f": {said[:ERROR_CHARACTERS]}" if said else "."
            raise SegueError(f"The service answered {status}{said}")
        text = response.text.removeprefix("\ufeff")
        if "\0" in text:
            raise OutcomeUnknown("The service's answer is not text or JSON.")
        if not text.strip():
            return {"status": response.status_code}
        return read_value(text, is_json="json" in response.headers.get("content-type", ""))

    async def _exchange(self, request: httpx2.Request, followed: list[int]) -> httpx2.Response:
        for _ in range(MAX_REDIRECTS + 1):
            async with aclosing(await self._transport.handle_async_request(request)) as response:
                if not response.has_redirect_location:
                    await response.aread()
                    return response
            followed.append(response.status_code)
            request = self._redirected(request, response)
        raise SegueError(f"The service redirected more than {MAX_REDIRECTS} times.")

    def _redirected(self, request: httpx2.Request, response: httpx2.Response) -> httpx2.Request:
        old = request.url
        new = requests.web_url(response.headers["location"], old)
        method, content, headers = request.method, request.content, request.headers.copy()
        status = response.status_code
        if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
            method, content = "GET", b""
            for name in ("content-length", "content-type"):
                headers.pop(name, None)
        if (new.scheme, new.host, new.port) == (old.scheme, old.host, old.port):
            return httpx2.Request(method, new, headers=headers, content=content)
        downgrade = (old.scheme, new.scheme) == ("https", "http")
        if downgrade or method not in ("GET", "HEAD") or self._secrets.shown_in(str(new)):
            raise SegueError("The service redirected to another origin, which is not safe here.")
        # Any of the author's headers may be a credential.
        return httpx2.Request(method, new, headers=HEADERS)


def read_value(text: str, *, is_json: bool = False) -> Any:
    """The JSON that `text` holds, or else the text."""
    if is_json or text.lstrip().startswith(("{", "[")):
        try:
            return from_json(text, cache_strings=False)
        except ValueError:
            pass
    return text
