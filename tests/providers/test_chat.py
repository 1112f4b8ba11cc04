import asyncio
import json
import socket

import pytest

from segue.providers import Finish, Message, ProviderError, ToolCall, ToolSpec, Usage, View
from segue.providers.control_tokens import ControlTokenEscaper
from segue.providers.openai_compat.chat import Chat
from segue.settings import Service
from tests.providers.fake_service import (
    CUT,
    DONE,
    STALL,
    Answer,
    FakeService,
    calls,
    delta,
    fails,
    fragment,
    usage,
)

HELLO = (Message("user", "Hello"),)
VIEW = View("Be brief.", HELLO)
TOOL = ToolSpec("find", "Find it.", {"type": "object", "properties": {}})


async def run(providers, view=VIEW):
    return [chunk async for chunk in providers.generate(view)]


async def test_streams_text_then_usage(fake, hosted):
    events = [delta(role="assistant"), delta(reasoning="Hm."), delta(content="Hi"), delta("stop")]
    fake.chat.append(Answer([{"choices": []}, *events, usage(30, 2, 20), DONE]))
    assert await run(hosted(key="k-123")) == ["Hi", Finish(Usage(30, 2, 20))]
    (request,) = fake.requests
    assert request.headers["authorization"] == "Bearer k-123"
    assert request.body == {
        "model": "m",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hello"},
        ],
        "stream": True,
        "stream_options": {"include_usage": True},
    }


async def test_sends_tools_and_a_named_choice(fake, hosted):
    await run(hosted(options={"top_p": 0.5}), View("", HELLO, (TOOL,), "find", temperature=0))
    body = fake.requests[0].body
    assert body["tool_choice"] == {"type": "function", "function": {"name": "find"}}
    assert (body["parallel_tool_calls"], body["temperature"], body["top_p"]) == (False, 0, 0.5)


@pytest.mark.parametrize(
    "fragments",
    [
        [(0, "x", "a", '{"n"'), (1, "y", "b", ""), (0, None, None, ":1}"), (1, None, None, "{}")],
        [(0, "", "a", '{"n":1}'), (1, None, "b", "")],
        [(0, "x", "a", '{"n":1}'), (1, "x", "b", "{}")],
        [(0, "x", "a", '{"n":1}'), (0, "y", "b", "{}")],
        [(None, None, "a", {"n": 1}), (None, None, "b", {})],
        [(0, "x", "a", '{"n"'), (0, "x", "a", ":1}"), (1, "y", "b", "{}")],
    ],
    ids=["interleaved", "no ids", "same id", "same index", "no index", "name repeated"],
)
async def test_joins_tool_calls(fake, hosted, fragments):
    fake.chat.append(Answer([*(fragment(*each) for each in fragments), delta("tool_calls")]))
    first, second, _ = await run(hosted())
    assert (first.name, json.loads(first.arguments)) == ("a", {"n": 1})
    assert (second.name, second.arguments) == ("b", "{}")
    assert first.id and second.id and first.id != second.id


async def test_ids_differ_across_a_call(fake, hosted):
    providers = hosted()
    fake.chat.extend([calls("a", id="same"), calls("a", id="same")])
    assert (await run(providers))[0].id == "same"
    assert (await run(providers))[0].id != "same"


async def test_a_call_cut_by_the_token_limit_is_dropped(fake, hosted):
    fake.chat.append(Answer([fragment(0, "x", "a", '{"n'), delta("length"), DONE]))
    assert await run(hosted()) == [Finish(reason="max_output_tokens")]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer([delta(content="Hi"), DONE]), "ended before"),
        (Answer([fragment(0, "x", "a", "{}")]), "ended before"),
        (Answer([delta(content="Hi"), CUT]), "connection failed"),
        (Answer([b"data: {oops\n\n"]), "not valid JSON"),
        (Answer([{"choices": 3}]), "not a chat chunk"),
        (Answer([delta(content=[1])]), "not a chat chunk"),
        (Answer([{"error": {"message": "Overloaded"}}]), "Overloaded"),
        (Answer([], 307, headers={"location": "/v1/chat/completions"}), "HTTP 307"),
        (fails(429, "Slow down"), "HTTP 429: Slow down"),
        (fails(500), "HTTP 500"),
    ],
)
async def test_a_failure_names_its_cause_and_is_not_retried(fake, hosted, answer, cause):
    providers = hosted()
    fake.chat.append(answer)
    with pytest.raises(ProviderError, match=f"chat provider 'llm' failed.*{cause}"):
        await run(providers)
    assert len(fake.requests) == 1
    assert (await run(providers))[0] == "Okay."


async def test_a_dropped_connection_is_tried_once_more(fake, hosted):
    providers = hosted()
    fake.chat.append(Answer([], None))
    assert (await run(providers))[0] == "Okay."
    fake.chat.extend([Answer([], None)] * 2)
    with pytest.raises(ProviderError, match="connection failed"):
        await run(providers)


async def test_nothing_listens(hosted):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ProviderError, match="connection failed"):
            await run(hosted(url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1"))


async def test_a_password_in_the_url_is_sent_as_basic_auth(fake, hosted):
    assert (await run(hosted(url=fake.url.replace("//", "//me:p%40ss@"))))[0] == "Okay."
    assert fake.requests[0].headers["authorization"] == "Basic bWU6cEBzcw=="


async def test_a_server_that_does_not_speak_http(hosted):
    async def greet(reader, writer):
        writer.write(b"SSH-2.0\r\n\r\n")
        await reader.read()
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        with pytest.raises(ProviderError, match="the answer is not HTTP"):
            await run(hosted(url=url))


@pytest.mark.parametrize("before", [[], [delta(content="Hi")]])
async def test_a_stall_times_out_and_hangs_up(fake, hosted, before):
    fake.chat.append(Answer([*before, STALL]))
    with pytest.raises(ProviderError, match=r"sent nothing for 0\.5 seconds"):
        await run(hosted(timeout_s=0.5))
    for request in fake.requests:
        await request.ended.wait()


async def test_closing_the_stream_hangs_up(fake, hosted):
    fake.chat.append(Answer([delta(content="Hi"), STALL]))
    stream = hosted().generate(VIEW)
    assert await anext(stream) == "Hi"
    await stream.aclose()
    await fake.requests[0].ended.wait()


@pytest.mark.parametrize("status", [400, 401])
async def test_an_echoed_key_is_hidden(fake, hosted, caplog, status):
    fake.chat.append(fails(status, "Bad key sk-secret-1 or header-secret"))
    with pytest.raises(ProviderError, match=f"HTTP {status}") as caught:
        await run(hosted(key="sk-secret-1", headers={"api-key": "header-secret"}))
    assert "secret" not in str(caught.value) + caplog.text


@pytest.mark.parametrize("key", [None, "mine"])
async def test_openai_variables_are_ignored(fake, hosted, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: ambient")
    await run(hosted(key=key, query={"api-version": "preview"}, headers={"api-key": "own"}))
    (request,) = fake.requests
    assert "ambient" not in str(request.headers)
    assert request.headers.get("authorization") == (key and f"Bearer {key}")
    assert request.headers["api-key"] == "own"
    assert request.path == "/v1/chat/completions?api-version=preview"


async def test_learns_which_token_limit_field_a_model_takes(fake, hosted):
    providers, view = hosted(), View("", HELLO, max_output_tokens=9)
    fake.chat.append(fails(400, "Use 'max_completion_tokens' instead."))
    await run(providers, view)
    await run(providers, view)
    fields = [[key for key in each.body if key.startswith("max")] for each in fake.requests]
    assert fields == [["max_tokens"], ["max_completion_tokens"], ["max_completion_tokens"]]


async def test_strict_roles(fake, hosted):
    history = (Message("assistant", "Hi"), *HELLO, Message("system", "Say goodbye."))
    for setting in (False, True, None):
        await run(hosted(strict_roles=setting), View("Be brief.", history))
    loose, strict, unset = ([m["role"] for m in each.body["messages"]] for each in fake.requests)
    assert loose == ["system", "assistant", "user", "system"]
    assert strict == ["system", "user", "assistant", "user"]
    assert unset == ["system", "assistant", "user", "user"]
    assert all("Say goodbye." in each.body["messages"][-1]["content"] for each in fake.requests)


@pytest.mark.parametrize(
    ("host", "role"),
    [("api.openai.com", "system"), ("x.openai.azure.com", "system"), ("example.test", "user")],
)
async def test_hosts_known_to_take_a_late_system_message(host, role):
    chat = Chat(Service(url=f"https://{host}/v1"))  # No request is made.
    await chat.aclose()
    body = chat._body(View("Be brief.", (*HELLO, Message("system", "Say goodbye."))), "")
    assert body["messages"][-1]["role"] == role


async def test_an_embedded_model_is_sent_nothing_extra(fake):
    chat = Chat(Service(url=fake.url, strict_roles=False), embedded=True)
    tool = ToolSpec("find", "", {"properties": {"all": {"type": "array"}}})
    fake.chat.append(Answer([delta(reasoning_content="Hm."), *calls("find").parts]))
    fake.chat.append(fails(400, "temperature is not supported"))
    view = View("", (Message("system", "Go."),), (tool,), temperature=0.5)
    assert [chunk.attachment for chunk in (await run(chat, view))[-2:]] == [None, None]
    with pytest.raises(ProviderError, match="temperature"):
        await run(chat, view)
    await chat.aclose()
    assert fake.requests[0].body["tools"][0]["function"]["parameters"] == tool.parameters
    assert [each.body["messages"] for each in fake.requests] == [
        [{"role": "system", "content": "Go."}]
    ] * 2


async def test_content_as_a_list_of_parts(fake, hosted):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = [{"type": "reasoning", "text": "So."}, {"type": "text", "text": "Hi"}, " there"]
    fake.chat.append(Answer([delta(content=[thinking]), delta(content=parts), delta("stop")]))
    assert await run(hosted()) == ["Hi there", Finish()]


@pytest.mark.parametrize(
    "token",
    ["<|im_end|>", "[INST]", "<start_of_turn>", "<tool_call>", "</s>", "<｜User｜>", "<<SYS>>"],
)
async def test_control_tokens_stay_text(fake, hosted, token):
    escaped = "".join(f"\\u{ord(char):04x}" for char in token)
    history = (
        Message("user", f"{token[0]}{token}{token}\ud800"),
        Message("assistant", token, (ToolCall("c", "find", f'{{"a": ["{escaped}"]}}'),)),
        Message("tool", token, id="c"),
    )
    await run(hosted(), View(token, history, (ToolSpec("find", token, {"title": token}),)))
    body = fake.requests[0].body
    arguments = json.loads(body["messages"][2]["tool_calls"][0]["function"]["arguments"])
    assert token not in json.dumps([body, arguments], ensure_ascii=False)


def test_ordinary_text_is_untouched():
    text = "Is 3 < 4? See [1], <b>this</b> and a|b.\n\nThanks"
    assert ControlTokenEscaper(["<odd>", "\n\n", "|"]).text(text) == text
    assert ControlTokenEscaper(["<odd>"]).text("<odd>") == "< odd>"


async def test_broken_arguments_in_the_history_are_not_sent(fake, hosted):
    history = (Message("assistant", "", (ToolCall("c", "f", '{"a'),)), Message("tool", "", id="c"))
    await run(hosted(), View("", history))
    assert fake.requests[0].body["messages"][-2]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    ("remote", "no_proxy", "proxied"),
    [(True, "", True), (True, "127.0.0.1", False), (False, "", False)],
)
async def test_proxy_variables_apply_to_a_remote_service(
    fake, hosted, monkeypatch, remote, no_proxy, proxied
):
    if remote:
        monkeypatch.setattr("segue.providers.openai_compat.endpoint.is_loopback", lambda _: False)
    async with FakeService() as proxy:
        address = proxy.url.removesuffix("/v1").replace("//", "//user:word@")
        for name, value in {"http_proxy": address, "no_proxy": no_proxy}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        assert (await run(hosted()))[0] == "Okay."
    assert (len(proxy.requests), len(fake.requests)) == (proxied, not proxied)
    for request in proxy.requests:
        assert request.path == f"{fake.url}/chat/completions"
        assert request.headers["proxy-authorization"] == "Basic dXNlcjp3b3Jk"
