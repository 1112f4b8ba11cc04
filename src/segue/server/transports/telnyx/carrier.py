"""Telnyx's side of the shared phone path. TeXML has the verbs and the forms of Twilio's TwiML."""

import base64
import hmac
import json
import time
from collections.abc import Mapping
from typing import ClassVar, Literal
from urllib.parse import urlencode

import aiohttp
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import BaseModel, Field
from starlette.requests import HTTPConnection

from segue.server.errors import ApiError
from segue.server.transports.phone import frames
from segue.server.transports.phone.carrier import Carrier, NewCall
from segue.settings.phone import Phone

API_URL = "https://api.telnyx.com/v2"
MAX_AGE_S = 300
MAX_ERROR_BYTES = 2000


class _Format(BaseModel):
    encoding: Literal["PCMU", "audio/x-mulaw"]
    sample_rate: Literal[8000]


class _Start(frames.Start):
    media_format: _Format
    parameters: dict[str, str] = Field(default_factory=dict, alias="custom_parameters")


class _Frame(frames.Frame):
    start: _Start | None = None


class Telnyx(Carrier):
    name = "telnyx"
    stream_attributes: ClassVar[Mapping[str, str]] = {
        "codec": "PCMU",
        "bidirectionalMode": "rtp",  # The default is MP3.
        "bidirectionalCodec": "PCMU",
        "bidirectionalSamplingRate": "8000",
        "enableReconnect": "false",  # A ticket is good once, so each stream needs new TeXML.
    }
    foreign_voice: ClassVar[Mapping[str, str]] = {"voice": "alice"}
    dialling_settings = (*Carrier.dialling_settings, "telnyx_application_id")

    def secret_in(self, phone: Phone) -> str:
        if not (phone.telnyx_api_key and phone.telnyx_public_key):
            message = "Telnyx needs the phone.telnyx_api_key and phone.telnyx_public_key settings."
            raise ApiError(403, message, "phone_not_set")
        return phone.telnyx_api_key.get_secret_value()

    def url(self, route: str, query: Mapping[str, object]) -> str:
        """Telnyx signs only the body, so Segue signs the state that it puts in an address."""
        return super().url(route, {**query, "sig": self._sign_query(route, urlencode(query))})

    def check_signature(self, connection: HTTPConnection, body: bytes) -> None:
        if connection.scope["type"] == "websocket":
            return  # Telnyx does not sign it. The ticket in its first message admits it.
        if not self._is_signed(connection.headers, body):
            message = "telnyx-signature-ed25519 is missing or wrong, or its time is not recent."
            raise ApiError(403, message, "invalid_signature")
        if "call" in connection.query_params:
            query, _, given = connection.scope["query_string"].rpartition(b"&sig=")
            route = connection.scope["path"].rpartition("/")[2]
            wanted = self._sign_query(route, query.decode(errors="replace"))
            if not hmac.compare_digest(given, wanted.encode()):
                raise ApiError(403, "Segue did not give out this address.", "invalid_signature")

    def parse(self, text: str | None) -> frames.Frame:
        return frames.parse(_Frame, text)

    def serialize(self, stream_id: str, event: str, **fields: object) -> str:
        return json.dumps({"event": event, **fields})

    async def dial(self, call: NewCall) -> None:
        phone = self.phone
        url = f"{(phone.api_url or API_URL).rstrip('/')}/texml/Accounts/{phone.account_sid}/Calls"
        body = {
            "ApplicationSid": phone.telnyx_application_id,
            "To": call.to,
            "From": call.caller_id,
            "Url": call.voice_url,
            "UrlMethod": "POST",
            "StatusCallback": call.status_url,
            "StatusCallbackMethod": "POST",
            "Timeout": call.timeout_s,
            # Its verdict comes in a callback of its own, so the callee's first words decide.
            "MachineDetection": "Disable",
        }
        headers = {"Authorization": f"Bearer {self.secret}"}
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(phone.api_timeout_s)) as session,
            session.post(url, json=body, headers=headers, allow_redirects=False) as reply,
        ):
            if reply.status >= 300:
                detail = await reply.content.read(MAX_ERROR_BYTES)
                raise self.refusal(reply.status, " ".join(detail.decode(errors="replace").split()))

    def _is_signed(self, headers: Mapping[str, str], body: bytes) -> bool:
        key = Ed25519PublicKey.from_public_bytes(
            base64.b64decode(self.phone.telnyx_public_key or "")
        )
        at = headers.get("telnyx-timestamp", "")
        try:
            signature = base64.b64decode(headers.get("telnyx-signature-ed25519", ""))
            key.verify(signature, f"{at}|".encode() + body)
            return abs(time.time() - int(at)) <= MAX_AGE_S
        except (InvalidSignature, ValueError):
            return False

    def _sign_query(self, route: str, query: str) -> str:
        return hmac.digest(self.secret.encode(), f"{route}?{query}".encode(), "sha256").hex()
