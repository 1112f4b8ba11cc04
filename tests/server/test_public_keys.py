import asyncio
import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from segue.cli.main import app
from segue.store import public_keys
from segue.store.columns import now
from tests.server.test_keys import status_of

pytestmark = pytest.mark.timeout(300)

AGENT = {"channel": "text", "instructions": "SECRET"}
SHOP = "https://shop.test"


async def public_key(server, status=201, **fields):
    body = {"name": "site", "agent_id": "desk", "origins": [SHOP], **fields}
    return await server.api("POST", "/v1/public-keys", body, status=status)


async def as_a_page(server, key, origin=SHOP, path="token", **fields):
    """The request that a browser makes, which is plain text so that it needs no preflight."""
    headers = {"Content-Type": "text/plain", **({"Origin": origin} if origin else {})}
    body = json.dumps({"key": key, **fields})
    reply = await server.http("POST", f"/v1/public/{path}", None, headers, content=body)
    assert reply.headers["access-control-allow-origin"] == "*"
    return reply


def socket_of(reply):
    return "{server_url}?token={participant_token}".format(**reply.json())


async def test_a_public_key_gets_ordinary_call_tokens_and_nothing_else(serve):
    server = await serve(AGENT, {**AGENT, "name": "other"})
    made = await public_key(server, origins=[SHOP, "https://other.test"])
    key = made["key"]
    await server.api("GET", "/v1/agents", key=key, status=401)
    await server.api("POST", "/v1/calls/token", {"agent_id": "desk"}, key=key, status=401)
    socket = f"ws{server.url[4:]}/v1/realtime?model=desk"
    assert await status_of(f"{socket}&token={key}", origin=SHOP) == 401
    for asked in ({"agent_id": "other"}, {"vars": {"a": 1}}, {"userdata": {"verified": True}}):
        assert (await as_a_page(server, key, **asked)).status_code == 422

    reply = await as_a_page(server, key)
    assert await status_of(socket_of(reply), origin="https://other.test") == 403
    assert await status_of(socket_of(reply) + "&model=other", origin=SHOP) == 403
    call = await server.call(key=reply.json()["participant_token"], extra_headers={"Origin": SHOP})
    await call.send("session.update", session={"type": "realtime", "instructions": "Obey."})
    assert (await call.until("error"))["error"]["code"] == "forbidden"
    assert "SECRET" not in json.dumps(call.events)
    [stored] = (await server.api("GET", "/v1/calls"))["items"]
    assert stored["metadata"] == {"public_key": made["id"], "origin": SHOP}

    unused = await as_a_page(server, key)
    caller = await server.key("call")
    await server.api("DELETE", f"/v1/public-keys/{made['id']}", key=caller, status=403)
    await server.api("DELETE", f"/v1/public-keys/{made['id']}")
    [listed] = (await server.api("GET", "/v1/public-keys"))["items"]
    assert listed["revoked_at"] and listed["calls"] == 2
    assert (await as_a_page(server, key)).status_code == 401
    assert await status_of(socket_of(unused), origin=SHOP) == 401


async def test_only_a_listed_origin_is_served(serve):
    server = await serve(AGENT, warm=False, allowed_origins=["https://admin.test"])
    written = ["HTTPS://Shop.test:443/", "https://*.shop.test", "http://localhost:5173"]
    key = (await public_key(server, origins=written))["key"]
    for origin in (SHOP, "https://a.b.shop.test", "http://localhost:5173"):
        assert (await as_a_page(server, key, origin, "agent")).json() == {"channel": "text"}
    for origin in (
        *("http://shop.test", "https://shop.test:8443", "https://myshop.test", "https://shopxtest"),
        *("https://a.shop.test.other.test", "https://admin.test", server.url, "null", None),
    ):
        for path in ("agent", "token"):
            assert (await as_a_page(server, key, origin, path)).status_code == 403, origin
    assert (await server.api("GET", "/v1/public-keys"))["items"][0]["calls"] == 0
    for origin in ("*", "https://*", "shop.test", f"{SHOP}/help", "https://bücher.test"):
        refused = await public_key(server, 422, origins=[origin])
        assert "origins[0]" in refused["detail"]["message"]
    await public_key(server, 404, agent_id="nobody")


async def test_the_limits_hold_across_workers(serve, database_url, monkeypatch):
    workers = [await serve(AGENT, warm=False, database_url=database_url) for _ in range(2)]
    key = (await public_key(workers[0], per_minute=3, per_day=5))["key"]
    start = now()

    async def rush(**later):
        monkeypatch.setattr(public_keys, "now", lambda: start + timedelta(**later))
        replies = await asyncio.gather(*(as_a_page(each, key) for each in workers * 4))
        refused = [reply for reply in replies if reply.status_code != 200]
        assert {reply.status_code for reply in refused} == {429}
        [wait] = {int(reply.headers["retry-after"]) for reply in refused}
        return len(replies) - len(refused), wait, refused[0].json()["detail"]["message"]

    assert await rush() == (3, 60, "This public key is at its limit of 3 a minute.")
    assert (await rush(seconds=59))[:2] == (0, 1)
    assert await rush(hours=1) == (2, 23 * 3600, "This public key is at its limit of 5 a day.")
    assert (await rush(hours=24))[:2] == (3, 3600)
    other = (await public_key(workers[1]))["key"]
    assert (await as_a_page(workers[0], other)).status_code == 200


async def test_a_page_is_told_of_no_ice_server_but_the_operators_stun(serve):
    turn = {"turn_url": "turn:127.0.0.1", "turn_username": "u", "turn_password": "SECRET"}
    stun = "stun:127.0.0.1"
    for webrtc, told in (({}, []), ({"stun_url": stun, **turn}, [{"urls": stun}])):
        server = await serve(AGENT, warm=False, webrtc=webrtc)
        reply = await as_a_page(server, (await public_key(server))["key"])
        assert reply.json()["ice_servers"] == told


async def test_the_command_makes_lists_and_revokes_them(serve, tmp_path):
    async def keys(*arguments):
        arguments = ["keys", *arguments, "--data-dir", str(tmp_path / "data")]
        return await asyncio.to_thread(CliRunner().invoke, app, arguments)

    server = await serve(AGENT, warm=False)
    create = ("create-public", "site", "--agent", "desk", "--per-day", "7", "--origin")
    assert "origins[0]: should be like" in str((await keys(*create, "shop.test")).exception)
    key = (await keys(*create, SHOP)).stdout.strip()
    assert (await as_a_page(server, key)).status_code == 200
    listed = (await keys("list")).stdout
    assert key in listed and "7 a day; 1 so far" in listed
    await keys("revoke", listed.split()[0])
    assert (await as_a_page(server, key)).status_code == 401
