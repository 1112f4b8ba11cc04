"""Twilio's side of the shared phone path."""

import asyncio
import hmac
import json
import logging
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field
from starlette.requests import HTTPConnection

from segue.server.errors import ApiError
from segue.server.transports.phone import frames
from segue.server.transports.phone.carrier import Carrier, NewCall, as_socket, form_of
from segue.settings.phone import Phone

API_URL = "https://api.twilio.com"
RETRIES = "#rc=3&rp=ct,rt,5xx"
"""Has Twilio ask again if a worker dies under a request. It is neither sent nor signed."""

_library_log = logging.getLogger(f"{__name__}.http")
_library_log.setLevel(logging.WARNING)  # At `info`, the library logs each request's headers.


class _Format(BaseModel):
    encoding: Literal["audio/x-mulaw"]
    rate: Literal[8000] = Field(alias="sampleRate")


class _Start(frames.Start):
    stream: str = Field(alias="streamSid", max_length=64)
    call: str = Field(alias="callSid")
    format: _Format = Field(alias="mediaFormat")
    parameters: dict[str, str] = Field(default_factory=dict, alias="customParameters")


class _Frame(frames.Frame):
    start: _Start | None = None


class Twilio(Carrier):
    name = "twilio"

    def secret_in(self, phone: Phone) -> str:
        if phone.auth_token is None:
            raise ApiError(403, "Phone calls need the phone.auth_token setting.", "phone_not_set")
        return phone.auth_token.get_secret_value()

    def url(self, route: str, query: Mapping[str, object]) -> str:
        return super().url(route, query) + RETRIES

    def check_signature(self, connection: HTTPConnection, body: bytes) -> None:
        scope = connection.scope
        path = scope["raw_path"] + (b"?" + scope["query_string"]).rstrip(b"?")
        url = self.base + path.decode(errors="replace")
        # Twilio may sign a socket's address with a slash at its end.
        urls = [url] if scope["type"] == "http" else [as_socket(url), as_socket(url) + "/"]
        fields = "".join(name + value for name, value in sorted(set(form_of(body))))
        given = connection.headers.get("x-twilio-signature", "").encode()
        if not any(
            hmac.compare_digest(given, self.sign(spelling + fields, "sha1"))
            for each in urls
            for spelling in _spellings(each)
        ):
            message = f"X-Twilio-Signature is missing, or is not that of a request to {url[:300]}."
            raise ApiError(403, message, "invalid_signature")

    def parse(self, text: str | None) -> frames.Frame:
        return frames.parse(_Frame, text)

    def serialize(self, stream_id: str, event: str, **fields: object) -> str:
        return json.dumps({"event": event, "streamSid": stream_id, **fields})

    async def dial(self, call: NewCall) -> None:
        # The library is large, and loads each part of itself on first use.
        transport = await asyncio.to_thread(import_module, "twilio.http.async_http_client")
        errors = import_module("twilio.base.exceptions")
        async with transport.AsyncTwilioHttpClient(logger=_library_log) as http:
            calls = await asyncio.to_thread(self._calls, http)
            options = (
                {"machine_detection": call.machine_detection} if call.machine_detection else {}
            )
            try:
                async with asyncio.timeout(self.phone.api_timeout_s):
                    await calls.create_async(
                        to=call.to,
                        from_=call.caller_id,
                        url=call.voice_url,
                        status_callback=call.status_url,
                        timeout=call.timeout_s,
                        **options,
                    )
            except errors.TwilioRestException as error:
                raise self.refusal(error.status, error.msg) from None

    def _calls(self, http: object) -> Any:
        rest = import_module("twilio.rest")
        client = rest.Client(self.phone.account_sid, self.secret, http_client=http)
        client.edge = client.region = None  # Or TWILIO_* variables would rewrite the address.
        client.api.base_url = self.phone.api_url or API_URL
        return client.calls


def _spellings(url: str) -> Iterator[str]:
    """Twilio signs some requests with the port and some without."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
    except ValueError:
        return
    host = parts.netloc.removesuffix(f":{port}")
    yield url.replace(parts.netloc, host, 1)
    yield url.replace(parts.netloc, f"{host}:{port}", 1)
