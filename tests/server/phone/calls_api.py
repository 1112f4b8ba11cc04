"""The carriers' APIs for placing a call, on loopback, written from their docs."""

import asyncio
import base64
import re
import uuid
from collections import deque

from aiohttp import web

from tests.server.phone import telnyx_carrier
from tests.server.phone.carrier import ACCOUNT, LINE, TOKEN

DETECTIONS = (None, "Enable", "DetectMessageEnd")


class CallsApi:
    """`statuses` are its next answers, where None is no answer at all."""

    def __init__(self):
        self.requests, self.statuses = [], deque()
        self._closing = asyncio.Event()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post(f"/proxy/2010-04-01/Accounts/{ACCOUNT}/Calls.json", self._twilio)
        app.router.add_post(f"/proxy/texml/Accounts/{ACCOUNT}/Calls", self._telnyx)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/proxy"
        self.settings = {
            "account_sid": ACCOUNT,
            "caller_id": LINE,
            "allowed_prefixes": "+1555,+447",
            "api_url": self.url,
        }
        return self

    async def __aexit__(self, *_):
        self._closing.set()
        await self._runner.cleanup()

    def form(self, **more):
        """What the carrier says of the latest call, in each of its requests."""
        asked = self.requests[-1]
        return {"From": asked["From"], "To": asked["To"], "Direction": "outbound-api", **more}

    async def _twilio(self, request):
        basic = base64.b64encode(f"{ACCOUNT}:{TOKEN}".encode()).decode()
        form = dict(await request.post())
        if request.headers.get("Authorization") != f"Basic {basic}":
            return web.json_response({"code": 20003, "message": "Authenticate"}, status=401)
        assert form.get("MachineDetection") in DETECTIONS
        return await self._answer(form, 201, {"sid": f"CA{uuid.uuid4().hex}", "status": "queued"})

    async def _telnyx(self, request):
        assert request.headers["Authorization"] == f"Bearer {telnyx_carrier.API_KEY}"
        body = await request.json()
        assert body["ApplicationSid"].isdecimal() and 5 <= body["Timeout"] <= 120
        return await self._answer(body, 200, {"to": body["To"], "status": "queued"})

    async def _answer(self, asked, success, body):
        assert all(re.fullmatch(r"\+\d{7,15}", asked[side]) for side in ("To", "From"))
        self.requests.append(asked)
        status = self.statuses.popleft() if self.statuses else success
        if status is None:
            await self._closing.wait()
        elif status != success:
            body = {"code": 20000 + status, "message": "It went wrong", "status": status}
        return web.json_response(body, status=status or 500)
