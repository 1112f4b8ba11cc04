"""All that differs between carriers. The routes and the stream know only this class."""

import base64
import hmac
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal
from urllib.parse import parse_qsl, urlencode

from starlette.requests import ClientDisconnect, HTTPConnection, Request

from segue.errors import OutcomeUnknown, SegueError
from segue.server.errors import ApiError
from segue.server.http.body import read_body
from segue.server.transports.phone.frames import Frame
from segue.settings import Settings
from segue.settings.phone import Phone
from segue.store.calls import CallRow

MAX_FORM_BYTES = 64 << 10
READ_TIMEOUT_S = 10
TICKET_S = 60


@dataclass(frozen=True)
class NewCall:
    to: str
    caller_id: str
    voice_url: str
    status_url: str
    timeout_s: int
    machine_detection: Literal["Enable", "DetectMessageEnd"] | None
    """The carrier asks for `voice_url` once it knows who answered, or once the beep is over."""


class Carrier(ABC):
    """One request's carrier: its form, and the addresses by which it knows this server."""

    name: ClassVar[str]
    stream_attributes: ClassVar[Mapping[str, str]] = {}
    foreign_voice: ClassVar[Mapping[str, str]] = {}
    """What `Say` needs beside a language."""
    dialling_settings: ClassVar[tuple[str, ...]] = ("account_sid", "caller_id")

    def __init__(self, connection: HTTPConnection, settings: Settings) -> None:
        self.phone, self.secret = settings.phone, self.secret_in(settings.phone)
        self.base = (settings.public_url or str(connection.base_url)).rstrip("/")
        self.form: dict[str, str] = {}

    @abstractmethod
    def secret_in(self, phone: Phone) -> str:
        """The account's secret, which also signs tickets. Raises `ApiError` if it is not set."""

    @abstractmethod
    def check_signature(self, connection: HTTPConnection, body: bytes) -> None:
        """Raise `ApiError` unless the carrier sent this request."""

    @abstractmethod
    def parse(self, text: str | None) -> Frame:
        """Read a stream's message, or raise `SegueError`."""

    @abstractmethod
    def serialize(self, stream_id: str, event: str, **fields: object) -> str:
        """Write a `media`, `mark` or `clear` message."""

    @abstractmethod
    async def dial(self, call: NewCall) -> None:
        """Ask once. Raises `OutcomeUnknown` if it may ring all the same, or else `SegueError`."""

    async def verify(self, connection: HTTPConnection) -> None:
        body = await _read_body(connection) if isinstance(connection, Request) else b""
        self.check_signature(connection, body)
        self.form = dict(form_of(body))

    def url(self, route: str, query: Mapping[str, object]) -> str:
        return f"{self.base}/phone/{self.name}/{route}?{urlencode(query)}"

    def stream_url(self, call: CallRow) -> str:
        """The id is in the path, so that one call's signature opens no other's stream."""
        return f"{as_socket(self.base)}/phone/{self.name}/stream/{call.id}"

    def ticket(self, call: CallRow, expiry: int | None = None) -> str:
        """Good once, since opening the stream begins the call's next epoch."""
        expiry = int(time.time()) + TICKET_S if expiry is None else expiry
        return f"{expiry}.{self.sign(f'{call.id} {call.epoch} {expiry}', 'sha256').decode()}"

    def check_ticket(self, call: CallRow, ticket: str) -> None:
        head = ticket.partition(".")[0]
        expiry = int(head) if head.isdecimal() and len(head) < 20 else 0
        wanted = self.ticket(call, expiry)
        if not hmac.compare_digest(ticket.encode(), wanted.encode()) or expiry < time.time():
            raise ApiError(403, "The stream's ticket is wrong, spent or expired.")

    def sign(self, text: str, digest: str) -> bytes:
        return base64.b64encode(hmac.digest(self.secret.encode(), text.encode(), digest))

    def refusal(self, status: int, detail: object) -> SegueError:
        """A server's error does not show that no call was placed."""
        words = str(detail).replace(self.secret, "[secret]")[:300].strip(" .")
        kind = SegueError if status < 500 else OutcomeUnknown
        return kind(f"{self.name.title()} answered {status}{': ' * bool(words)}{words}.")


def as_socket(url: str) -> str:
    return "ws" + url.removeprefix("http") if url.startswith("http") else url


def form_of(body: bytes) -> list[tuple[str, str]]:
    return parse_qsl(body.decode(errors="replace"), keep_blank_values=True)


async def _read_body(request: Request) -> bytes:
    try:
        return await read_body(request, MAX_FORM_BYTES, READ_TIMEOUT_S)
    except ClientDisconnect:
        raise ApiError(400, "The form was cut off.") from None
