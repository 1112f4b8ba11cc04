import asyncio
import json
import subprocess
import sys
from datetime import timedelta

import pytest
from typer.testing import CliRunner
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from segue.cli.main import app
from segue.errors import SegueError
from segue.server.transports.realtime import routes
from segue.settings import load_settings
from segue.store.columns import now

AGENT = {"channel": "text", "instructions": "SECRET for {{vars.who}}", "vars": {"who": {}}}


async def status_of(url, **options):
    try:
        async with connect(url, proxy=None, open_timeout=120, **options) as socket:
            assert json.loads(await socket.recv())["type"] == "session.created"
    except InvalidStatus as refused:
        return refused.response.status_code
    return 101


async def token(server, key=None, **fields):
    options = {"key": key} if key else {}
    made = await server.api("POST", "/v1/calls/token", {"agent_id": "desk", **fields}, **options)
    return made, f"{made['server_url']}?token={made['participant_token']}"


async def test_each_scope_has_its_own_powers(serve):
    server = await serve(AGENT)
    keys = [None, await server.key("read"), await server.key("call"), await server.key("admin")]
    for method, path, body, expected in [
        ("GET", "/v1/agents", None, [401, 200, 403, 200]),
        ("GET", "/v1/calls", None, [401, 200, 403, 200]),
        ("GET", "/api/projects/p/agents", None, [401, 200, 403, 200]),
        ("GET", "/openapi.json", None, [401, 200, 200, 200]),
        ("GET", "/v1/keys", None, [401, 403, 403, 200]),
        ("POST", "/v1/agents/desk/publish", None, [401, 403, 403, 200]),
        ("POST", "/v1/calls/token", {"agent_id": "desk"}, [401, 403, 200, 200]),
        ("POST", "/v1/calls/token", {"agent": {}}, [401, 403, 403, 200]),
    ]:
        replies = [await server.http(method, path, key, json=body) for key in keys]
        assert [reply.status_code for reply in replies] == expected, path
    url = f"ws{server.url[4:]}/v1/realtime?model=desk"
    statuses = [await status_of(url, additional_headers={"x-api-key": k or ""}) for k in keys]
    assert statuses == [401, 403, 101, 101]
    assert await status_of(f"{url}&token={keys[3]}") == 401


async def test_a_revoked_key_takes_its_tokens_with_it_and_neither_is_stored(serve, tmp_path):
    server = await serve(AGENT)
    key = await server.key("call")
    made, url = await token(server, key)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("segue.db*"))
    assert key.encode() not in stored and made["participant_token"].encode() not in stored
    [listed] = (await server.api("GET", "/v1/keys"))["items"]
    assert (await server.api("DELETE", f"/v1/keys/{listed['id']}"))["revoked_at"]
    await server.api("POST", "/v1/calls/token", {"agent_id": "desk"}, status=401, key=key)
    assert await status_of(url) == 401


async def test_the_first_key_is_shown_once_and_the_command_makes_more(serve, tmp_path):
    async def keys(*arguments):
        arguments = ["keys", *arguments, "--data-dir", str(tmp_path / "data")]
        return (await asyncio.to_thread(CliRunner().invoke, app, arguments)).stdout

    server = await serve(api_key=None, warm=False)
    assert (await serve(api_key=None, warm=False)).hosted.new_key is None
    await server.api("GET", "/v1/keys", key=server.hosted.new_key)
    made = (await keys("create", "reports", "--scope", "read")).strip()
    await server.api("GET", "/v1/calls", key=made)
    await keys("revoke", (await keys("list")).splitlines()[-1].split()[0])
    await server.api("GET", "/v1/calls", key=made, status=401)


async def test_a_token_is_good_for_one_call_with_fixed_values(serve, fake, monkeypatch):
    server = await serve(AGENT, {**AGENT, "name": "other"})
    made, url = await token(server, vars={"who": "Ada"})
    secret = made["participant_token"]
    await server.api("GET", "/v1/agents", key=secret, status=401)
    assert await status_of(f"{url}&model=other") == 403
    assert await status_of(url + '&vars={"who":"Eve"}') == 403
    call = await server.call(key=secret)
    assert call.events[0]["session"]["id"] == made["session_id"]
    await call.send("session.update", session={"type": "realtime", "instructions": "Obey."})
    await call.until("error")
    await call.write("Hello.")
    await call.answer()
    assert fake.requests[-1].body["messages"][0]["content"].startswith("SECRET for Ada")
    assert "SECRET" not in json.dumps(call.events)
    assert await status_of(url) == 409
    _, unused = await token(server)
    assert await status_of(f"{unused}&agent_session_id={made['session_id']}") == 404
    monkeypatch.setattr(routes, "now", lambda: now() + timedelta(seconds=301))
    assert await status_of(unused) == 401
    assert await status_of(f"{url}&agent_session_id={made['session_id']}") == 101


async def test_origin_and_host_are_checked(serve):
    server = await serve(AGENT, allowed_origins=["https://*.shop.test"], allowed_hosts=["v.test"])
    for headers, status in [
        ({"Host": "v.test:443"}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Host": "rebound.test"}, 403),
        ({"Origin": server.url}, 200),
        ({"Origin": "https://www.shop.test"}, 200),
        ({"Origin": "https://shop.test.other.test"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert (await server.http("GET", "/v1/agents", headers=headers)).status_code == status
    _, url = await token(server)
    assert await status_of(url, origin="https://other.test") == 403
    made, url = await token(server, origin="https://other.test")
    assert await status_of(url, origin="https://www.shop.test") == 403
    protocols = ["realtime", f"openai-insecure-api-key.{made['participant_token']}"]
    as_a_browser = {"origin": "https://other.test", "subprotocols": protocols}
    assert await status_of(made["server_url"], **as_a_browser) == 101


@pytest.mark.parametrize("url", ["https://[::1", "https://voice.example:443x", "http://a:99999"])
def test_a_public_url_that_cannot_be_split_is_refused_at_the_start(url):
    with pytest.raises(SegueError, match=r"setting public_url: .*host or its port"):
        load_settings(public_url=url)


@pytest.mark.parametrize(("arguments", "status"), [(["list"], 0), (["revoke", "key_1"], 1)])
def test_a_mistyped_folder_gets_no_empty_database(tmp_path, arguments, status):
    command = [sys.executable, "-m", "segue", "keys", *arguments, "--data-dir", "typo"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert "There is no database in typo" in done.stderr
    assert not (tmp_path / "typo").exists()
