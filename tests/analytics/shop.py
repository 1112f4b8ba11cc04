"""A small flow, and a model that does what each caller's line tells it to."""

import asyncio
import json
from datetime import timedelta
from itertools import count

from segue.store.columns import now
from tests.providers.fake_service import calls, fails, says

SHOP = {
    "name": "shop",
    "channel": "text",
    "instructions": "SHARED",
    "tools": {"bye": {"steps": [{"end_call": True}]}, "lookup": {}},
    "routes": [{"to": "agent:complaints", "when": "A complaint."}],
    "stages": {
        "front": {
            "instructions": "FRONT",
            "tools": ["bye"],
            "routes": [{"to": "cart", "when": "Buying."}],
        },
        "cart": {
            "instructions": "CART",
            "tools": ["lookup"],
            "routes": [
                {"to": "front", "when": "Anything else."},
                {"to": "pay", "when": "Paying."},
                {"to": "done", "when": "Free.", "delay_ms": 10_000},
            ],
        },
        "pay": {"private": True, "routes": [{"to": "done", "when": "Paid."}]},
        "done": {"instructions": "DONE"},
        "unused": {},
    },
}
COMPLAINTS = {"name": "complaints", "channel": "text", "instructions": "SORRY"}

_ids = count(1)


def obey(fake):
    """`>cart` takes that route, `!name` calls that tool, and `crash` fails. Each works once."""
    done = set()

    def answer(request):
        lines = [m["content"] for m in request.body["messages"] if m["role"] == "user"]
        order, _, mark = (lines[-1] if lines else "").partition(" ")
        if order == "crash":
            return fails(400)
        if order[:1] not in (">", "!") or mark in done:
            return says("Okay.")
        done.add(mark)
        name = order[1:] if order[0] == "!" else f"handoff_to_{order[1:]}"
        return calls(name, id=f"call_{next(_ids)}")

    fake.defaults["chat"] = answer


class Caller:
    def __init__(self, server, client):
        self.server, self.client = server, client
        self.id = client.of("session.created")[0]["session"]["id"]

    async def write(self, line):
        await self.client.write(f"{line} #{next(_ids)}" if line[0] in ">!" else line)

    async def say(self, *lines):
        for line in lines:
            await self.write(line)
            await self.client.answer()
        return self

    async def hang_up(self):
        await self.client.connection.close()
        return await self.over()

    async def over(self):
        if line := self.server.hosted.runtime.calls.live.get(self.id):
            await asyncio.wait_for(line.closed.wait(), 60)
        return self.id


async def dial(server, agent="shop", resume=None):
    options = {"extra_query": {"agent_session_id": resume}} if resume else {}
    return Caller(server, await server.call(agent, **options))


async def whole_call(server, *lines):
    return await (await (await dial(server)).say(*lines)).hang_up()


async def get(server, path, **params):
    reply = await server.http("GET", path, params=params or None)
    assert reply.status_code == 200, reply.text
    return json.loads(reply.content)


async def listed(server, query="", **params):
    page = await get(server, f"/v1/analytics/calls?{query}", **params)
    return [call["id"] for call in page["items"]]


async def age(server, id, days):
    """Move a stored call into the past."""
    then = dict.fromkeys(("started_at", "updated_at", "ended_at"), now() - timedelta(days=days))
    await server.hosted.runtime.store.calls.change(id, lambda _: then)
