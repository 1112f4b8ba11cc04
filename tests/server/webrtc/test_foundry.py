"""Microsoft's own client does the signalling."""

import ssl

import pytest

from tests.server.test_foundry_api import client_of, create, say, until
from tests.server.webrtc.caller import eventually

pytestmark = [pytest.mark.services, pytest.mark.timeout(120)]

LISA = {"type": "video_avatar", "character": "lisa", "style": "casual-sitting"}


@pytest.fixture
async def connect(serve):
    server = await serve(tls=True, predict=False)
    trust = ssl.create_default_context(cafile=server.hosted.authority)
    async with client_of(server) as client:
        await create(client, "desk", {"kind": "voice", "model": "m", "avatar": LISA})
        realtime = client.voice_agents.realtime
        yield lambda: realtime.connect(agent_name="desk", transport="webrtc", ssl=trust)


async def negotiate(socket, call, **more):
    await socket.send({"type": "rtc.call.sdp.create", "sdp_offer": await call.offer(), **more})
    created = await socket.recv()
    await call.accept(created.sdp_answer)
    assert (await until(socket, "session.created"))["session"]["id"] == created.rtc_call_id


async def test_the_call_outlasts_the_socket_and_shows_the_embedded_face(connect, new_caller):
    call = await new_caller(channel="voice-live-events", video=True, look=lambda _: None)
    async with connect() as socket:
        await negotiate(socket, call, session={"type": "realtime", "instructions": "MINE"})
        assert (await until(socket, "session.updated"))["session"]["instructions"] == "MINE"
    await call.write("Hello.")
    assert await call.answer() == "Okay."
    await eventually(lambda: call.loud() and call.pictures)
    assert "avatar_substituted" in [each["warning"]["code"] for each in call.of("warning")]


async def test_without_a_data_channel_the_socket_carries_the_events(connect, new_caller):
    call = await new_caller(channel=None)
    async with connect() as socket:
        await negotiate(socket, call)
        await say(socket, "Hello.")
        await until(socket, "output_audio_buffer.stopped")
        await eventually(call.loud)
    await eventually(lambda: call.peer.connectionState == "closed")


async def test_a_failure_is_an_rtc_call_error(connect):
    for event, code in [
        ({"type": "response.create"}, "missing_sdp"),
        ({"type": "rtc.call.sdp.create", "sdp_offer": "hello"}, "invalid_offer"),
    ]:
        async with connect() as socket:
            await socket.send(event)
            reply = await socket.recv()
            assert (reply.type, reply.error.code) == ("rtc.call.error", code)
