import asyncio
import re
from datetime import timedelta

import httpx2
import pytest

from segue.server.http import cookies
from segue.server.studio.signin import sessions_of
from tests.cli.helpers import on, start
from tests.server.client import KEY


async def link_of(server):
    link = await sessions_of(server.hosted.runtime).link(server.url)
    return link.partition("/#sign-in=")[2]


async def redeem(server, secret):
    return await server.http("POST", "/studio/sign-in", key=None, json={"secret": secret})


async def sign_in(server, key=KEY):
    [secret] = (await server.http("POST", "/studio/session", key=key)).cookies.values()
    return secret


async def status(server, secret, method="GET", path="/v1/agents", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers["cookie"] = f"segue_{server.url.rpartition(':')[2]}={secret}"
    return (await server.http(method, path, key=None, headers=headers)).status_code


async def new_key(server, scope):
    return (await server.http("POST", "/v1/keys", json={"name": "n", "scope": scope})).json()


async def test_a_link_signs_in_once_on_any_worker(serve, database_url):
    first, second = [await serve(warm=False, database_url=database_url) for _ in range(2)]
    link = await link_of(first)
    assert KEY not in link
    assert await status(first, link) == 401
    replies = await asyncio.gather(*(redeem(each, link) for each in (first, second) * 2))
    assert sorted(reply.status_code for reply in replies) == [200, 401, 401, 401]
    [reply] = [each for each in replies if each.is_success]
    assert {"HttpOnly", "SameSite=strict"} <= set(reply.headers["set-cookie"].split("; "))
    [secret] = reply.cookies.values()
    assert [await status(each, secret) for each in (first, second)] == [200, 200]
    assert (await redeem(first, secret)).status_code == 401
    assert (await first.http("GET", "/v1/agents", key=secret)).status_code == 401


async def test_links_and_sessions_expire(serve, monkeypatch):
    server = await serve(warm=False)
    for prefix in cookies.LIFETIMES:
        monkeypatch.setitem(cookies.LIFETIMES, prefix, timedelta(0))
    assert (await redeem(server, await link_of(server))).status_code == 401
    assert (
        await status(server, await sessions_of(server.hosted.runtime).begin("key_settings")) == 401
    )


async def test_a_session_ends_with_its_key(serve):
    server = await serve(warm=False)
    key = await new_key(server, "admin")
    stored, own = await sign_in(server, key["key"]), await sign_in(server)
    assert await status(server, stored) == 200
    await server.http("DELETE", f"/v1/keys/{key['id']}")
    assert [await status(server, stored), await status(server, own)] == [401, 200]
    assert await status(await serve(warm=False, api_key="another"), own) == 401
    generated = await serve(warm=False, api_key=None)
    assert await status(generated, own) == 401
    assert (await redeem(generated, await link_of(generated))).json() == {"scope": "admin"}


async def test_a_session_has_its_keys_scope_and_can_end_but_not_renew_itself(serve):
    server = await serve(warm=False)
    secret = await sign_in(server, (await new_key(server, "read"))["key"])
    assert [await status(server, secret), await status(server, secret, path="/v1/keys")] == [
        200,
        403,
    ]
    assert await status(server, secret, "POST", "/studio/session", origin=server.url) == 401
    assert await status(server, secret, "DELETE", "/studio/session", origin=server.url) == 204
    assert await status(server, secret) == 401
    caller = (await new_key(server, "call"))["key"]
    assert (await server.http("POST", "/studio/session", key=caller)).status_code == 403


@pytest.mark.parametrize(
    ("method", "headers"),
    [
        ("DELETE", {}),
        ("DELETE", {"origin": "null"}),
        ("DELETE", {"origin": "https://shop.example"}),
        ("GET", {"origin": "https://shop.example"}),
        ("GET", {"sec_fetch_site": "same-site"}),
    ],
)
async def test_no_other_page_can_use_the_cookie(serve, method, headers):
    server = await serve(warm=False, allowed_origins=["https://shop.example"])
    secret = await sign_in(server)
    assert await status(server, secret, method, "/studio/session", **headers) == 403
    assert await status(server, secret) == 200


async def test_only_the_pages_are_public(serve):
    server = await serve(warm=False)
    page = await server.http("GET", "/", key=None)
    assert "default-src 'none'" in page.headers["content-security-policy"]
    for path, expected in {
        "/studio/static/%2e%2e/errors.py": 404,
        "/studio/api/agents/a": 401,
    }.items():
        assert (await server.http("GET", path, key=None)).status_code == expected


async def test_serve_prints_a_link_that_signs_in(fake):
    process = await start("serve", "--port", 0, **on(fake))
    try:
        output = (await process.stdout.readuntil(b"Ready.")).decode()
        [(url, secret)] = re.findall(r"Studio: (\S+)/#sign-in=(\S+)", output)
        async with httpx2.AsyncClient(base_url=url, trust_env=False, timeout=60) as browser:
            await browser.post("/studio/sign-in", json={"secret": secret})
            assert (await browser.get("/studio/session")).json() == {"scope": "admin"}
    finally:
        process.terminate()
        await process.wait()
