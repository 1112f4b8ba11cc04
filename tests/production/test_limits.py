"""Each limit gives a clear refusal, from a server that has little memory to spare."""

import asyncio
import base64
import json
import socket
from contextlib import AsyncExitStack, suppress
from urllib.parse import urlsplit

import psutil
import pytest
import pytest_asyncio
from websockets.exceptions import ConnectionClosed, InvalidStatus

from segue.errors import SegueError
from segue.formats.document import parse_document
from tests.production.caller import calling
from tests.production.rig import World, segue_serve, until
from tests.production.sockets import AGENT, closing, first, message, opening, refusal
from tests.server.client import KEY, Server

SPARE_BYTES = 400 << 20

pytestmark = pytest.mark.timeout(300)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def capped(tmp_path_factory):
    """A process with the default limits. A call that is live throughout must not notice."""
    async with World() as world, segue_serve(world, tmp_path_factory.mktemp("capped")) as server:
        async with calling(server.url) as bystander:
            await bystander.turn("pay")
            process = psutil.Process(server.process.pid)
            cap = process.memory_info().data + SPARE_BYTES
            process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
            yield server
            await bystander.turn("chat")
        assert not bystander.resumes
        assert "Traceback" not in server.output, server.output


@pytest.mark.services
@pytest.mark.asyncio(loop_scope="module")
class TestUnderAMemoryCap:
    async def test_a_frame(self, capped):
        async with opening(capped.url) as call:
            with suppress(ConnectionClosed):
                await call.send(" " * ((64 << 20) + 1))
            # The reset for the unread bytes may overtake the closing frame.
            assert await closing(call) in (1009, 1006)

    async def test_an_event(self, capped):
        async with opening(capped.url) as call:
            for frame, code in (
                ("[" * (20 << 20), "event_too_large"),
                ("[" * 10**6, "invalid_json"),
            ):
                await call.send(frame)
                assert (await first(call, "error"))["error"]["code"] == code

    async def test_a_body(self, capped):
        api = Server(capped, None)
        for body, status in ((b" " * (5 << 20), 413), (b"[" * 10**6, 400)):
            reply = await api.http("POST", "/v1/agents", content=body)
            assert (reply.status_code, "limit" in reply.text) == (status, True)

    async def test_buffered_audio(self, capped):
        manual = {"type": "realtime", "audio": {"input": {"turn_detection": None}}}
        minute = base64.b64encode(bytes(48_000 * 60)).decode()
        async with opening(capped.url) as call:
            await call.send(json.dumps({"type": "session.update", "session": manual}))
            for _ in range(6):
                await call.send(json.dumps({"type": "input_audio_buffer.append", "audio": minute}))
            assert (await first(call, "error"))["error"]["code"] == "input_audio_buffer_full"

    async def test_a_client_that_stops_reading(self, capped):
        narrow = socket.socket()
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        narrow.connect(("127.0.0.1", urlsplit(capped.url).port))
        call = await opening(capped.url, sock=narrow)
        id = (await first(call, "session.created"))["session"]["id"]
        call.transport.pause_reading()
        await call.send(message("x" * 900_000, "big"))
        for _ in range(1000):  # Twice what the server has to spare.
            await call.send(json.dumps({"type": "conversation.item.retrieve", "item_id": "big"}))
        await capped.shows(f"Call {id}: ended")
        call.transport.abort()


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 100_000,
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(35)),
        "a: &a [*a]",
    ],
    ids=["depth", "aliases", "cycle"],
)
def test_yaml_that_would_grow_is_refused(text):
    with pytest.raises(SegueError, match=r"^f\.yaml"):
        parse_document(text, "f.yaml")


async def test_a_full_worker_refuses_at_once_and_never_overfills(serve):
    server = await serve(
        AGENT, AGENT | {"name": "typed", "channel": "text"}, limits={"max_calls": 3}
    )
    chat = await server.api("POST", "/v1/chats", {"agent_id": "typed"})
    tried = await asyncio.gather(*(opening(server.url) for _ in range(12)), return_exceptions=True)
    calls = [each for each in tried if not isinstance(each, InvalidStatus)]
    assert len(calls) == 3
    assert await refusal(server.url) == (503, "worker_full", True)
    await server.api("POST", "/v1/chats", {"agent_id": "typed"}, 503)
    said = {"message": "Hi", "client_message_id": "6f1c9a7b-e2d0-4c33-8a55-0c1d2e3f4a5b"}
    await server.api("POST", f"/v1/chats/{chat['id']}/messages", said, 503)
    assert len((await server.api("GET", "/v1/calls"))["items"]) == 4

    id = (await first(calls[0], "session.created"))["session"]["id"]
    async with opening(server.url, KEY, f"&agent_session_id={id}") as again:
        assert (await first(again, "session.created"))["session"]["id"] == id
    for call in calls:
        await call.close()
    await until(lambda: not server.hosted.runtime.calls.admission.taken)
    await server.api("POST", f"/v1/chats/{chat['id']}/messages", said)


async def test_a_key_and_its_tokens_share_a_limit(serve):
    server = await serve(AGENT, limits={"calls_per_key": 1})
    key = await server.key("call")
    made = await server.api("POST", "/v1/calls/token", {"agent_id": "desk"}, key=key)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(opening(server.url, key))
        for credential in (key, made["participant_token"]):
            assert await refusal(server.url, credential) == (429, "too_many_calls", True)
        await stack.enter_async_context(opening(server.url))


async def test_a_flood_of_events_ends_the_call(serve):
    server = await serve(AGENT, limits={"events_per_s": 1})
    async with opening(server.url, max_queue=None) as call:
        with suppress(ConnectionClosed):
            for _ in range(1000):
                await call.send('{"type": "input_audio_buffer.clear"}')
        assert (await first(call, "error"))["error"]["code"] == "rate_limit_exceeded"
        assert await closing(call) == 1008


@pytest.mark.parametrize(
    ("limit", "code", "reason"),
    [("call_s", "session_expired", "time_limit"), ("idle_s", "session_idle", "idle")],
)
async def test_a_call_that_runs_out_of_time_is_over_for_good(serve, limit, code, reason):
    server = await serve(AGENT, limits={limit: 0.2})
    async with opening(server.url) as call:
        id = (await first(call, "session.created"))["session"]["id"]
        error = (await first(call, "error"))["error"]
        assert (error["code"], "0.2 s" in error["message"]) == (code, True)
        assert await closing(call) == 1000
    assert (await server.hosted.runtime.store.calls.get(id)).end_reason == reason
    assert (await refusal(server.url, KEY, f"&agent_session_id={id}"))[0] == 409


async def test_the_size_limits_are_settings(serve):
    server = await serve(AGENT, limits={"frame_bytes": 2000, "body_bytes": 3000})
    reply = await server.http("POST", "/v1/agents", content=b" " * 3001)
    assert (reply.status_code, "3,000" in reply.text) == (413, True)
    async with opening(server.url) as call:
        await call.send(" " * 2001)
        assert await closing(call) == 1009
