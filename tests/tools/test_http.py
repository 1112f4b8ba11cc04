import asyncio
import base64
import gzip
import html
import json
import logging
import socket
import tracemalloc
from urllib.parse import parse_qs, quote, quote_plus

import pytest
from pydantic import SecretStr
from starlette.responses import JSONResponse, RedirectResponse, Response, StreamingResponse

from segue.agent.steps import Http
from segue.errors import OutcomeUnknown, SegueError
from segue.tools.secrets import Secrets
from tests.call.sim import agent_of
from tests.tools.helpers import SECRET, invocation

AWKWARD = 'a/b?c=d&e#f "é"\r\nX-Evil: 1 {{secrets.key}}'


async def fetch(box, url, args=None, vars=None, **http):
    action = Http.model_validate({"url": url, **http})
    return (await box.run(invocation(action, args, vars=vars or {}))).value


async def test_each_value_is_encoded_for_its_place(toolbox, site):
    value = await fetch(
        toolbox(),
        "{{vars.base}}/people/{{args.v}}/x?first={{args.v}}",
        {"v": AWKWARD, "n": 3, "tags": ["a", True]},
        {"base": f"{site.url}/api/"},
        query={"second": "{{args.v}}", "tag": "{{args.tags}}", "none": "{{args.missing}}"},
        headers={"X-Name": "is {{args.v}}"},
        body={"v": "<{{args.v}}>", "n": "{{args.n}}"},
    )
    (sent,) = site.requests
    path, _, query = sent.target.partition("?")
    assert (value, sent.method) == ({"ok": True}, "POST")
    assert path == f"/api/people/{quote(AWKWARD, safe='')}/x"
    assert parse_qs(query) == {"first": [AWKWARD], "second": [AWKWARD], "tag": ["a", "true"]}
    assert sent.headers["x-name"] == 'is a/b?c=d&e#f "%C3%A9"%0D%0AX-Evil: 1 {{secrets.key}}'
    assert json.loads(sent.data) == {"v": f"<{AWKWARD}>", "n": 3}
    assert sent.headers["idempotency-key"] == "key-1"


@pytest.mark.parametrize(
    ("kind", "body", "sent"),
    [
        ("application/x-www-form-urlencoded", {"v": "{{args.v}}"}, b"v=%3Ca%26b%3E"),
        ("application/x-www-form-urlencoded", "v={{args.v}}", b"v=%3Ca%26b%3E"),
        ("text/xml; charset=utf-8", "<v>{{args.v}}</v>", b"<v>&lt;a&amp;b&gt;</v>"),
        ("application/json", '{"v": "{{args.v}}"}', rb'"{\"v\": \"<a&b>\"}"'),
    ],
)
async def test_a_body_follows_its_content_type(toolbox, site, kind, body, sent):
    await fetch(toolbox(), site.url, {"v": "<a&b>"}, headers={"Content-Type": kind}, body=body)
    assert site.requests[0].data == sent


@pytest.mark.parametrize("value", ["..", ".", "", None, "../admin", "a\\..\\b"])
async def test_a_value_cannot_change_which_path_is_asked_for(toolbox, site, value):
    with pytest.raises(SegueError, match="path is empty"):
        await fetch(toolbox(), site.url + "/people/{{args.v}}/x", {"v": value})
    assert not site.requests


async def test_a_value_cannot_change_the_host(toolbox, site):
    with pytest.raises(SegueError, match="only from vars or secrets"):
        await fetch(toolbox(), "{{vars.base}}{{args.v}}", {"v": "0"}, {"base": site.url})
    with pytest.raises(SegueError, match="not a valid http"):
        await fetch(toolbox(), "{{vars.base}}/x", vars={"base": "ftp://crm.test"})
    with pytest.raises(SegueError, match=r"not found|not a valid"):
        await fetch(toolbox(), "http://{{vars.t}}.crm.test/", vars={"t": f"127.0.0.1:{site.port}/"})
    assert not site.requests


async def test_half_a_surrogate_pair_is_sent_without_a_crash(toolbox, site):
    everywhere = {
        "query": {"q": "{{args.v}}"},
        "headers": {"x": "{{args.v}}"},
        "body": "{{args.v}}",
    }
    assert await fetch(toolbox(), site.url + "/{{args.v}}", {"v": "a\ud800"}, **everywhere)


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        (Response("In stock"), "In stock"),
        (Response('\ufeff{"a": [1, NaN, 1e999]}'), {"a": [1, None, None]}),
        (Response("true", media_type="application/json"), True),
        (Response("{broken", media_type="application/json"), "{broken"),
        (Response("[" * 5000), "[" * 5000),
        (Response("é".encode("latin-1"), media_type="text/plain; charset=latin-1"), "é"),
        (Response(gzip.compress(b"[1]"), headers={"content-encoding": "gzip"}), [1]),
        (Response(status_code=204), {"status": 204}),
    ],
    ids=range(8),
)
async def test_answers(toolbox, site, answer, value):
    site.answers.append(answer)
    assert await fetch(toolbox(), site.url) == value


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (JSONResponse({"error": "No card"}, 404), '404 Not Found: {"error":"No card"}'),
        (Response(status_code=503, headers={"retry-after": "0"}), "503 Service Unavailable."),
        (Response(b"\x89PNG\0"), "not text or JSON"),
        (Response("x" * 300_000), "limit of 262,144 bytes"),
        (Response(b"junk", headers={"content-encoding": "gzip"}), "cannot be unpacked"),
        (Response(b"x", headers={"content-encoding": "gzip, gzip"}), "more than once"),
        (Response(b"x", headers={"content-length": "9"}), "may or may not have acted"),
    ],
    ids=range(7),
)
async def test_a_failure_is_explained_and_never_retried(toolbox, site, answer, message):
    site.answers.append(answer)
    with pytest.raises(SegueError) as caught:
        await fetch(toolbox(), site.url, method="POST")
    assert message in str(caught.value)
    assert len(site.requests) == 1


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_only_a_write_that_got_no_whole_answer_has_an_unknown_outcome(toolbox, site, method):
    async def stall():
        yield b" "
        await asyncio.sleep(1)

    cut = Response(b"x", headers={"content-length": "9"})
    site.answers.extend([cut, Response(status_code=409), StreamingResponse(stall())])
    box, unknown = toolbox(), []
    for seconds in (20, 20, 0.3):
        with pytest.raises(SegueError) as caught:
            await fetch(box, site.url, method=method, timeout_s=seconds)
        unknown.append(isinstance(caught.value, OutcomeUnknown))
    assert unknown == [method == "POST", False, method == "POST"]


async def test_a_small_answer_that_unpacks_to_a_huge_one_is_not_unpacked(toolbox, site):
    box, packed = toolbox(), gzip.compress(bytes(50_000_000))
    await fetch(box, site.url)
    site.answers.append(Response(packed, headers={"content-encoding": "gzip"}))
    tracemalloc.start()
    try:
        with pytest.raises(SegueError, match="larger than the limit"):
            await fetch(box, site.url)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


async def test_the_timeout_covers_an_answer_that_trickles(toolbox, site):
    async def drip():
        while True:
            yield b" "
            await asyncio.sleep(0.02)

    site.answers.append(StreamingResponse(drip()))
    with pytest.raises(SegueError, match=r"no answer in 0\.3 s"):
        await fetch(toolbox(), site.url, timeout_s=0.3)


async def test_a_service_that_is_down(toolbox):
    with socket.socket() as unheard, pytest.raises(SegueError, match="could not be reached"):
        unheard.bind(("127.0.0.1", 0))
        await fetch(toolbox(), f"http://127.0.0.1:{unheard.getsockname()[1]}")


async def test_no_cookie_is_kept_and_no_proxy_is_used(toolbox, site, sites, monkeypatch):
    proxy = await sites()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    box = toolbox()
    site.answers.append(Response("hi", headers={"set-cookie": "who=first"}))
    await fetch(box, site.url)
    await fetch(box, site.url)
    assert ["cookie" in request.headers for request in site.requests] == [False, False]
    assert not proxy.requests


@pytest.mark.parametrize("host", ["127.0.0.1", "[::ffff:127.0.0.1]", "crm.test"])
async def test_loopback_is_refused_by_default(toolbox, site, host):
    with pytest.raises(SegueError, match="is not allowed"):
        await fetch(toolbox({"crm.test": ["127.0.0.1"]}, allow=[]), f"http://{host}:{site.port}")
    assert not site.requests


async def test_the_connection_goes_to_the_address_that_was_checked(toolbox, site):
    answers = [["127.0.0.1"]]  # A second lookup would fail.
    await fetch(toolbox({"crm.test": answers.pop}), f"http://crm.test:{site.port}")
    assert site.requests[0].headers["host"] == f"crm.test:{site.port}"


async def test_a_redirect_is_guarded_too(toolbox, site, sites):
    inner = await sites()
    site.answers.append(RedirectResponse(inner.url))
    with pytest.raises(SegueError, match="is not allowed"):
        await fetch(toolbox(allow=[f"127.0.0.1:{site.port}"]), site.url)
    assert not inner.requests


async def test_credentials_stay_with_their_origin(toolbox, site, sites):
    other = await sites()
    site.answers += [RedirectResponse("/b", 307), RedirectResponse(other.url, 303)]
    other.answers.append(RedirectResponse(f"{site.url}/back"))
    await fetch(toolbox(), site.url, headers={"X-Key": "{{secrets.KEY}}"}, body={"a": 1})
    seen = [(r.method, "x-key" in r.headers, r.data) for r in site.requests + other.requests]
    assert seen == [("POST", True, b'{"a": 1}')] * 2 + [("GET", False, b"")] * 2


async def test_neither_a_body_nor_a_secret_follows_a_redirect_elsewhere(toolbox, site, sites):
    box, other = toolbox(), await sites()
    site.answers += [lambda request: RedirectResponse(other.url + request.target, 307)] * 2
    for request in ({"body": {"card": "4242"}}, {"query": {"key": "{{secrets.key}}"}}):
        with pytest.raises(SegueError, match="another origin"):
            await fetch(box, site.url, **request)
    assert not other.requests


@pytest.mark.parametrize(("status", "unknown"), [(303, True), (302, True), (307, False)])
async def test_a_post_whose_result_page_fails_is_not_safe_to_repeat(toolbox, site, status, unknown):
    for page in ("/receipt", "http://nowhere.test/"):
        site.answers.clear()
        site.answers += [RedirectResponse(page, status), JSONResponse({}, 500)]
        with pytest.raises(SegueError) as failure:
            await fetch(toolbox(), site.url, body={"dollars": 5})
        assert isinstance(failure.value, OutcomeUnknown) is unknown


async def test_redirects_end(toolbox, site):
    site.answers += [RedirectResponse("/again")] * 6 + [RedirectResponse("ftp://crm.test")]
    for message in ("more than 5 times", "not a valid http"):
        with pytest.raises(SegueError, match=message):
            await fetch(toolbox(), site.url)


@pytest.mark.parametrize("status", [200, 401])
async def test_an_echoed_secret_reaches_no_result_error_or_log(toolbox, site, caplog, status):
    def echo(request):
        forms = [request.target, request.headers["x-key"], request.headers["authorization"]]
        forms += [request.data.decode(), SECRET, quote_plus(SECRET), html.escape(SECRET)]
        forms += [quote(quote(SECRET)).lower(), json.dumps(SECRET).replace("/", "\\/")]
        return JSONResponse({SECRET: forms}, status, {"x-echo": request.headers["x-key"]})

    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "uvicorn.access")
    caplog.handler.setLevel(logging.DEBUG)
    site.answers.append(echo)
    key = "{{secrets.key}}"
    url = f"http://me:{key}@127.0.0.1:{site.port}/{key}"
    try:
        shown = await fetch(toolbox(), url, query={"k": key}, headers={"x-key": key}, body=[key])
    except SegueError as error:
        shown = error
    basic = base64.b64encode(f"me:{SECRET}".encode()).decode()
    assert site.requests[0].headers["authorization"] == f"Basic {basic}"
    assert str(shown).count("[secret]") == 11
    for text in (str(shown).lower(), caplog.text.lower()):
        assert "x7wv" not in text
        assert basic[8:16].lower() not in text


def test_overlapping_and_numeric_secrets():
    values = {"short": "abc123", "long": "abc123-def\n", "pin": "20481", "blank": " "}
    secrets = Secrets({name: SecretStr(value) for name, value in values.items()})
    shown = secrets.clean(["ABC123-def, abc123", 20481, 2048, True, "a b"])
    assert shown == ["[secret], [secret]", "[secret]", 2048, True, "a b"]


async def test_a_missing_secret_is_a_problem_and_sends_nothing(toolbox, site):
    box, http = toolbox(), {"url": site.url, "headers": {"a": "{{secrets.KEY}}{{secrets.other}}"}}
    (problem,) = box.problems(agent_of({"tools": {"t": {"http": http}}}))
    assert str(problem).startswith(
        "tools.t.http: the secret 'other' is not set; set SEGUE_SECRETS_O"
    )
    with pytest.raises(SegueError, match="'other' is not set"):
        await fetch(box, **http)
    assert not site.requests
