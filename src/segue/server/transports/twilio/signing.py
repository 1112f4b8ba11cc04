"""Twilio's request signatures, and the one-time tickets that admit a media stream to a call."""

import base64
import hmac
import time
from collections.abc import Iterator, Mapping
from urllib.parse import parse_qsl, urlencode, urlsplit

from starlette.requests import ClientDisconnect, HTTPConnection, Request

from segue.server.errors import ApiError
from segue.server.http.body import read_body
from segue.settings import Settings
from segue.store.calls import CallRow

PREFIX = "/phone/twilio"
MAX_FORM_BYTES = 64 << 10
READ_TIMEOUT_S = 10
TICKET_S = 60
RETRIES = "#rc=3&rp=ct,rt,5xx"
"""Has the carrier ask again if a worker dies under a request. It is neither sent nor signed."""


class TwilioRequest:
    """One request from the carrier, and the addresses by which the carrier knows this server."""

    def __init__(self, connection: HTTPConnection, settings: Settings) -> None:
        if settings.phone.auth_token is None:
            raise ApiError(403, "Phone calls need the phone.auth_token setting.", "phone_not_set")
        self._key = settings.phone.auth_token.get_secret_value().encode()
        self._connection = connection
        self._base = (settings.public_url or str(connection.base_url)).rstrip("/")
        self.form: dict[str, str] = {}

    def url(self, name: str, query: Mapping[str, object]) -> str:
        return f"{self._base}{PREFIX}/{name}?{urlencode(query)}{RETRIES}"

    def stream_url(self, call: CallRow) -> str:
        """The id is in the path, so that one call's signature opens no other's stream."""
        return f"{_as_socket(self._base)}{PREFIX}/stream/{call.id}"

    async def verify(self) -> None:
        connection, scope = self._connection, self._connection.scope
        pairs = await _read_form(connection) if isinstance(connection, Request) else []
        path = scope["raw_path"] + (b"?" + scope["query_string"]).rstrip(b"?")
        url = self._base + path.decode(errors="replace")
        # The carrier may sign a socket's address with a slash at its end.
        urls = [url] if scope["type"] == "http" else [_as_socket(url), _as_socket(url) + "/"]
        fields = "".join(name + value for name, value in sorted(set(pairs)))
        given = connection.headers.get("x-twilio-signature", "").encode()
        if not any(
            hmac.compare_digest(given, self._sign(spelling + fields, "sha1"))
            for each in urls
            for spelling in _spellings(each)
        ):
            message = f"X-Twilio-Signature is missing, or is not that of a request to {url[:300]}."
            raise ApiError(403, message, "invalid_signature")
        self.form = dict(pairs)

    def ticket(self, call: CallRow, expiry: int | None = None) -> str:
        """Good once, since opening the stream begins the call's next epoch."""
        expiry = int(time.time()) + TICKET_S if expiry is None else expiry
        return f"{expiry}.{self._sign(f'{call.id} {call.epoch} {expiry}', 'sha256').decode()}"

    def check_ticket(self, call: CallRow, ticket: str) -> None:
        head = ticket.partition(".")[0]
        expiry = int(head) if head.isdecimal() and len(head) < 20 else 0
        wanted = self.ticket(call, expiry)
        if not hmac.compare_digest(ticket.encode(), wanted.encode()) or expiry < time.time():
            raise ApiError(403, "The stream's ticket is wrong, spent or expired.")

    def _sign(self, text: str, digest: str) -> bytes:
        return base64.b64encode(hmac.digest(self._key, text.encode(), digest))


def _as_socket(url: str) -> str:
    return "ws" + url.removeprefix("http") if url.startswith("http") else url


def _spellings(url: str) -> Iterator[str]:
    """The carrier signs some requests with the port and some without."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
    except ValueError:
        return
    host = parts.netloc.removesuffix(f":{port}")
    yield url.replace(parts.netloc, host, 1)
    yield url.replace(parts.netloc, f"{host}:{port}", 1)


async def _read_form(request: Request) -> list[tuple[str, str]]:
    try:
        body = await read_body(request, MAX_FORM_BYTES, READ_TIMEOUT_S)
    except ClientDisconnect:
        raise ApiError(400, "The form was cut off.") from None
    return parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
