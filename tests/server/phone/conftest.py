import asyncio
import json

import pytest

from segue.call.prompt.view import INSTRUCTIONS
from segue.server.transports.phone import playout
from tests.providers.fake_service import says
from tests.server.phone.calls_api import CallsApi
from tests.server.phone.carrier import PUBLIC, TOKEN, Carrier
from tests.server.phone.receiver import Receiver


@pytest.fixture
async def receiver(fake):
    def answer(request):
        return says("A summary." if INSTRUCTIONS in json.dumps(request.body) else "Okay.")

    fake.defaults["chat"] = answer
    async with Receiver() as receiver:
        yield receiver


@pytest.fixture
async def exchange(receiver, serve, monkeypatch):
    """Starts servers that take phone calls and send webhooks."""
    monkeypatch.setattr(playout, "PLAYED_TIMEOUT_S", 120)

    async def start(*agents, phone=(), webhooks=(), **changes):
        return await serve(
            *agents,
            phone={"auth_token": TOKEN, "agent": "desk", **dict(phone)},
            webhooks=receiver.settings | dict(webhooks),
            **{"public_url": PUBLIC, "predict": False, "early_start": False, **changes},
        )

    return start


@pytest.fixture
async def api():
    async with CallsApi() as api:
        yield api


@pytest.fixture
async def ring(exchange):
    carriers = []

    def ring(server, *url, kind=Carrier, **form):
        carriers.append(kind(server, **form).dial_in(*url))
        return carriers[-1]

    yield ring
    for carrier in carriers:
        carrier.task.cancel()
    await asyncio.gather(*(carrier.task for carrier in carriers), return_exceptions=True)
