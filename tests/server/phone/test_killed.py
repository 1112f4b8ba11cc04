"""`kill -9` of a real server, while it dials and while a person is briefed."""

import asyncio
import json

import httpx2
import pytest

from tests.production.rig import World, segue_serve
from tests.server.client import KEY
from tests.server.phone.carrier import CALLER, PERSON, PUBLIC, TOKEN, Carrier, until
from tests.server.phone.receiver import Receiver

pytestmark = [pytest.mark.services, pytest.mark.timeout(400)]


class Reminder(World):
    def agent(self):
        transfer = {"to": "{{vars.on_call}}", "brief": "It is about {{vars.job}}."}
        return {"name": "desk", "hooks": {"on_enter": [{"transfer": transfer}]}}


async def place(server):
    body = {"agent_id": "desk", "to": CALLER, "vars": {"on_call": PERSON, "job": "a boiler"}}
    headers = {"Authorization": f"Bearer {KEY}", "Idempotency-Key": "once"}
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=120) as client:
        return (await client.post(f"{server.url}/v1/calls", json=body, headers=headers)).json()


async def test_a_call_is_dialled_once_and_transferred_across_two_kills(api, tmp_path):
    async with Reminder() as world, Receiver() as receiver:
        phone = json.dumps(api.settings | {"auth_token": TOKEN, "api_timeout_s": 60})
        settings = {"phone": phone, "webhooks": json.dumps(receiver.settings), "public_url": PUBLIC}
        api.statuses.append(None)
        async with segue_serve(world, tmp_path, **settings) as server:
            dialling = asyncio.create_task(place(server))
            await until(lambda: api.requests or dialling.done())
        with pytest.raises(httpx2.TransportError):
            await dialling

        async with segue_serve(world, tmp_path, **settings) as server:
            assert (await place(server))["status"] in ("dialling", "unknown")
            carrier = Carrier(server, **api.form(AnsweredBy="human"))
            carrier.dial_in(api.requests[0]["Url"]).outcomes.put_nowait("answered")
            await carrier.until(lambda: carrier.briefs)

        async with segue_serve(world, tmp_path, **settings) as carrier.server:
            carrier.keys.put_nowait("1")
            ended = await receiver.event("call.ended")
            carrier.outcomes.put_nowait("completed")
            await carrier.task
            again = await place(carrier.server)
    assert (ended["reason"], ended["call_id"]) == ("transferred", again["session_id"])
    assert (again["status"], len(api.requests), carrier.dialled) == ("placed", 1, [(PERSON, 30)])
    assert carrier.briefs[0][0].startswith("It is about a boiler.")
