"""The loopback carrier with Telnyx's signatures and messages, written from Telnyx's docs."""

import base64
import json
import time
import uuid
from contextlib import suppress
from urllib.parse import urlencode

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from tests.server.phone.carrier import PUBLIC, Carrier, Stream

API_KEY = "telnyx-api-key"
PRIVATE_KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
PUBLIC_KEY = base64.b64encode(PRIVATE_KEY.public_key().public_bytes_raw()).decode()
SETTINGS = {
    "carrier": "telnyx",
    "telnyx_api_key": API_KEY,
    "telnyx_public_key": PUBLIC_KEY,
    "telnyx_application_id": 1293384261075731499,
}


def sign(form, age_s=0, key=PRIVATE_KEY):
    at = str(int(time.time()) - age_s)
    signature = base64.b64encode(key.sign(f"{at}|{urlencode(form)}".encode())).decode()
    return {"telnyx-timestamp": at, "telnyx-signature-ed25519": signature}


class Telnyx(Carrier):
    voice = f"{PUBLIC}/phone/telnyx/voice"

    def __init__(self, server, **form):
        super().__init__(server, **{"CallSid": f"v3:{uuid.uuid4().hex}", **form})

    def sign(self, url, form):
        return sign(form)

    async def open(self, url, parameters):
        socket = await connect(self.local(url), proxy=None)
        stream = TelnyxStream(self, socket)
        await socket.send(json.dumps({"event": "connected", "version": "1.0.0"}))
        await stream.send(
            "start",
            call_control_id=self.form["CallSid"],
            custom_parameters=parameters,
            media_format={"encoding": "PCMU", "sample_rate": 8000, "channels": 1},
        )
        return stream

    async def _connect(self, noun):
        assert noun.get("bidirectionalMode") == "rtp", "or it would expect MP3"
        await super()._connect(noun)


class TelnyxStream(Stream):
    async def send(self, event, **fields):
        frame = {"event": event, "sequence_number": str(next(self._numbers)), "stream_id": self.sid}
        with suppress(ConnectionClosed):
            await self.socket.send(json.dumps(frame | {event: fields}))

    def check(self, frame):
        assert set(frame) <= {"event", frame["event"]}
        if frame["event"] == "media":
            assert 20 <= len(base64.b64decode(frame["media"]["payload"])) / 8 <= 30_000
