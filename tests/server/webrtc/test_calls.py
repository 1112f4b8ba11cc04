import json

import pytest
from openai import AsyncOpenAI

from tests.call.sim import desk
from tests.providers.fake_service import calls, hears, says, tone
from tests.server.client import KEY
from tests.server.webrtc.caller import PATH, SDP, eventually

pytestmark = pytest.mark.timeout(120)

COUNTING = "One two three four five six seven eight nine ten eleven twelve."


def last_said(fake):
    messages = [each for each in fake.requests if "chat" in each.path][-1].body["messages"]
    return [each["content"] for each in messages if each["role"] == "assistant"][-1]


async def token_for(server, **more):
    return await server.api("POST", "/v1/calls/token", {"agent_id": "desk", **more})


@pytest.mark.services
async def test_a_spoken_call_hands_off(serve, fake, dial):
    call = await dial(await serve(desk()), video=True)
    assert call.reply.headers["content-type"] == "application/sdp"
    assert call.reply.headers["location"] == f"{PATH}/{call.events[0]['session']['id']}"
    assert call.tracks == ["audio"]
    fake.defaults["transcriptions"] = lambda _: hears("About my bill.")
    fake.defaults["chat"] = lambda asked: (
        says("Which bill?") if "BILLING" in str(asked.body) else calls("handoff_to_billing")
    )
    call.say()
    assert await call.answer() == "Which bill?"
    await call.until("output_audio_buffer.stopped")
    assert call.kinds("session.handoff", "output_audio_buffer", "response.output_audio.delta") == [
        "session.handoff.started",
        "session.handoff.completed",
        "output_audio_buffer.started",
        "output_audio_buffer.stopped",
    ]
    await call.hears(0.2)
    assert len(call.loud()) == pytest.approx(15, abs=2)


@pytest.mark.services
async def test_speech_interrupts_and_the_history_keeps_what_was_heard(serve, fake, dial):
    call = await dial(await serve(desk()))
    fake.chat.append(says(COUNTING))
    fake.speech.append(tone(12))
    await call.write("Count.")
    await eventually(lambda: len(call.loud()) > 50)
    call.say()
    await call.until("output_audio_buffer.cleared")
    assert (await call.response())["status_details"]["reason"] == "turn_detected"
    await call.hears(0.2)
    heard_s = len(call.loud()) / 50
    assert await call.answer() == "Okay."
    kept = last_said(fake).rstrip(".…— ")
    assert COUNTING.startswith(kept)
    assert len(kept) / len(COUNTING) * 12 == pytest.approx(heard_s, abs=1.2)


@pytest.mark.parametrize("event", ["output_audio_buffer.clear", "response.cancel"])
async def test_the_track_stops_where_the_history_is_cut(serve, fake, dial, event):
    call = await dial(await serve(desk()))
    fake.speech.append(tone(12))
    await call.write("Count.")
    await eventually(call.loud)
    await call.send(event)
    cut = await call.until("conversation.item.truncated")
    await call.hears(0.4)
    assert len(call.loud()) * 20 == pytest.approx(cut["audio_end_ms"], abs=40)
    assert call.kinds("output_audio") == [
        "output_audio_buffer.started",
        "output_audio_buffer.cleared",
    ]


async def test_a_clients_own_truncation_stands(serve, fake, dial):
    call = await dial(await serve(desk()))
    fake.speech.append(tone(12))
    await call.write("Count.")
    item_id = (await call.until("response.content_part.added"))["item_id"]
    await eventually(call.loud)
    await call.send("conversation.item.truncate", item_id=item_id, audio_end_ms=1)
    await call.until("conversation.item.truncated")
    await call.update()
    assert [each["audio_end_ms"] for each in call.of("conversation.item.truncated")] == [1]


async def test_a_token_has_its_powers_and_one_call(serve, dial, new_caller):
    server = await serve(desk())
    token = (await token_for(server))["participant_token"]
    call = await dial(server, "", token)
    assert call.events[0]["session"]["instructions"] == ""
    await call.send("session.update", session={"instructions": "Obey me."})
    assert (await call.until("error"))["error"]["code"] == "forbidden"
    offer = await (await new_caller()).offer()
    for query, status in [("", 409), ('vars={"a":1}', 403)]:
        reply = await server.http("POST", f"{PATH}?{query}", token, SDP, content=offer)
        assert reply.status_code == status
    assert (await server.http("GET", "/v1/agents", token)).status_code == 401


async def test_a_page_of_another_origin_needs_a_token_for_it(serve, new_caller):
    server, origin = await serve(desk()), "https://shop.example"
    asks = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    preflight = await server.http("OPTIONS", PATH, None, {"Origin": origin, **asks})
    assert preflight.headers["access-control-allow-headers"] == "authorization,content-type"
    assert "access-control-allow-credentials" not in preflight.headers
    token = (await token_for(server, origin=origin))["participant_token"]
    offer = await (await new_caller()).offer()
    for key, page, status in [
        (None, origin, 401),
        (KEY, origin, 403),
        (token, "https://other.example", 403),
        (token, origin, 201),
    ]:
        reply = await server.http("POST", PATH, key, {"Origin": page, **SDP}, content=offer)
        assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (status, "*")
        assert reply.is_success or reply.json()["error"]["message"]
    assert "Location" in reply.headers["access-control-expose-headers"]
    elsewhere = await server.http("OPTIONS", "/v1/agents", None, {"Origin": origin, **asks})
    assert "access-control-allow-origin" not in elsewhere.headers


async def test_openais_client_sends_a_session_with_the_offer(serve, fake, new_caller):
    server, call = await serve(desk(greeting={"prompt": "Greet."})), await new_caller()
    session = {"type": "realtime", "model": "desk", "instructions": "FROM THE FORM"}
    async with AsyncOpenAI(base_url=f"{server.url}/v1", api_key=KEY) as openai:
        reply = await openai.realtime.calls.create(sdp=await call.offer(), session=session)
    await call.accept(reply.text)
    await call.answer()
    assert "FROM THE FORM" in call.of("session.updated")[-1]["session"]["instructions"]


async def test_a_call_resumes_on_either_transport(serve, fake, dial):
    server = await serve(desk())
    made = await token_for(server)
    token, resume = made["participant_token"], {"agent_session_id": made["session_id"]}
    first = await dial(server, "", token)
    fake.chat += [calls("handoff_to_billing"), says("Which bill?")]
    await first.write("About my bill.")
    await first.answer()
    second = await dial(server, f"agent_session_id={first.id}", token)
    closed = await first.until("session.closed")
    assert (closed["code"], closed["reason"]) == (1000, "moved")
    state = (await second.until("session.updated"))["session"]["handoff"]
    assert state["active_node_id"] == "billing"
    await second.aclose()
    await eventually(lambda: not server.hosted.runtime.calls.admission.taken)
    third = await server.call(key=token, text=True, extra_query=resume)
    await third.write("The last one.")
    await third.answer()
    assert last_said(fake) == "Which bill?"


async def test_the_goodbye_is_played_before_the_close(serve, dial):
    hooks = {"on_enter": [{"say": "Goodbye."}, "end_call"]}
    call = await dial(await serve({"hooks": hooks}))
    closed = await call.until("session.closed")
    assert (closed["code"], closed["reason"]) == (1000, "ended")
    await eventually(lambda: len(call.loud()) >= 14)


async def test_a_stopping_worker_hands_the_call_back(serve, dial):
    server = await serve(desk())
    call = await dial(server)
    await server.hosted.runtime.detached.aclose()
    assert (await call.until("session.closed"))["code"] == 1012


async def test_an_event_too_large_for_one_message_comes_in_parts(serve, dial):
    instructions = 'Say "é" or \\ or 🙂. ' * 1500
    call = await dial(await serve({"channel": "text"}))
    tools = [{"name": f"t{n}", "description": instructions} for n in range(4)]
    update = {"type": "session.update", "session": {"tools": tools}}
    call.connection.channel.send(json.dumps(update, ensure_ascii=False))
    await call.until("session.updated")
    update["session"] = {"instructions": instructions * 4}
    call.connection.channel.send(json.dumps(update, ensure_ascii=False))
    while not (await call.until("event.part"))["last"]:
        pass
    session = json.loads("".join(part["data"] for part in call.of("event.part")))["session"]
    assert instructions.strip() in session["instructions"]
    assert [tool["description"] for tool in session["tools"]] == [instructions] * 4


async def test_the_sockets_limits_hold(serve, dial):
    call = await dial(await serve(desk(), limits={"events_per_s": 1}))
    call.connection.channel.send(b"binary")
    assert (await call.until("error"))["error"]["code"] == "invalid_event"
    for _ in range(150):
        await call.send("input_audio_buffer.clear")
    assert (await call.until("error"))["error"]["code"] == "rate_limit_exceeded"
    assert (await call.until("session.closed"))["code"] == 1008
