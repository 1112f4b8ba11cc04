"""What the socket does for each kind of client, shown with a plain one."""

import asyncio
import json
import uuid

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from segue.server.transports.realtime import dialects, response_requests
from tests.call.sim import desk
from tests.providers.fake_service import STALL, Answer, calls, delta, says, tone
from tests.server.client import KEY

AGENTS_SDK = {"extra_headers": {"User-Agent": "Agents/Python 0.28.0"}}


def speaking(dialect):
    return {"extra_query": {"dialect": dialect}}


async def start_handoff(call, fake):
    fake.chat.append(calls("handoff_to_billing"))
    await call.write("My bill.")
    await call.response()


@pytest.mark.parametrize(
    ("options", "extra"),
    [
        ({}, True),
        (AGENTS_SDK, False),
        (speaking("openai"), False),
        (AGENTS_SDK | speaking("segue"), True),
    ],
)
async def test_only_a_client_that_would_fail_on_them_loses_segues_events(
    serve, fake, options, extra
):
    call = await (await serve(desk(), predict=False)).call(text=True, **options)
    await call.update(model="gpt-realtime")
    await start_handoff(call, fake)
    await call.answer()
    own = ["warning", "session.handoff.started", "session.handoff.completed"]
    assert call.kinds("warning", "session.handoff") == (own if extra else [])
    assert call.of("session.updated")[-1]["session"]["handoff"]["active_node_id"] == "billing"


async def test_an_unknown_dialect_is_refused(serve):
    with pytest.raises(InvalidStatus) as refused:
        await (await serve(desk())).call(**speaking("vapi"))
    assert b"dialect: should be one of" in refused.value.response.body


def test_pipecat_is_told_from_other_users_of_its_library_by_its_session_update():
    bare = dialects.choose(None, {"user-agent": "Python/3.11 websockets/17.4"})
    update = {"event_id": str(uuid.uuid4()), "session": {"type": "realtime", "model": "gpt"}}
    assert bare.after_update(update) == dialects.DIALECTS["pipecat"]
    for other in (update | {"event_id": "e1"}, update | {"session": {"type": "realtime"}}, {}):
        assert bare.after_update(other).knows_handoffs
    assert (
        dialects.choose("segue", {"user-agent": "Python/3.11 websockets/17.4"})
        .after_update(update)
        .knows_handoffs
    )


@pytest.mark.parametrize("query", ["model=desk", "model=desk?model=gpt-realtime-2.1"])
async def test_pipecats_first_event_has_nothing_that_it_cannot_read(serve, query):
    agent = desk()
    agent["stages"]["front"]["tool_choice"] = "lookup"
    address = (await serve(agent)).url.replace("http", "ws") + f"/v1/realtime?{query}"
    async with connect(
        address, additional_headers={"Authorization": f"Bearer {KEY}"}, proxy=None
    ) as socket:
        session = json.loads(await socket.recv())["session"]
    assert (session["model"], session["tool_choice"]) == ("desk", "required")
    assert session["audio"]["input"]["transcription"]["model"] == "default"


async def test_a_request_during_a_handoff_is_refused_as_foundry_does(serve, fake):
    call = await (await serve(desk({"delay_ms": 10_000}), predict=False)).call(text=True)
    await start_handoff(call, fake)
    await call.send("response.create")
    assert (await call.until("error"))["error"]["code"] == "handoff_in_progress"


@pytest.mark.parametrize(
    ("reply", "asked", "responses"),
    [("auto", {}, 1), ("none", {}, 1), ("auto", {"instructions": "SHOUT"}, 2)],
)
async def test_a_stock_clients_request_waits_for_the_target(serve, fake, reply, asked, responses):
    call = await (await serve(desk({"reply": reply}), predict=False)).call(**speaking("pipecat"))
    # The handoff waits for the model's last words, and those wait for the test.
    fake.speech.append(Answer([spoken := asyncio.Event(), *tone().parts], content_type="audio/pcm"))
    fake.chat.append(Answer([delta(content="One moment. "), *calls("handoff_to_billing").parts]))
    await call.write("My bill.")
    await call.until("session.handoff.started")
    await call.send("response.create", response={"metadata": {"id": "mine"}, **asked})
    await call.update()
    spoken.set()
    await call.until("session.handoff.completed")
    done = [await call.response() for _ in range(responses)]
    assert (done[-1]["metadata"], len(done[-1]["output"])) == ({"id": "mine"}, 1)
    instructions = [each for each in fake.requests if "chat" in each.path][-1].body["messages"][0][
        "content"
    ]
    assert instructions.startswith(asked.get("instructions", "SHARED") + "\n\nBILLING")


async def test_one_request_waits_at_most_and_it_can_be_cancelled(serve, fake):
    server = await serve(desk({"delay_ms": 10_000}), predict=False)
    call = await server.call(text=True, **speaking("livekit"))
    await start_handoff(call, fake)
    await call.send("response.create", response={"metadata": {"id": "mine"}})
    await call.send("response.create")
    assert "active_response" in (await call.until("error"))["error"]["code"]
    await call.send("response.cancel")
    done = await call.response()
    assert (done["status"], done["metadata"]) == ("cancelled", {"id": "mine"})


async def test_what_comes_too_late_does_not_stop_pipecat(serve, fake):
    agent = desk(tools={"lookup": {"timeout_s": 0.1}, "charge": {}})
    call = await (await serve(agent, predict=False)).call(text=True, **speaking("pipecat"))
    fake.chat += [calls("lookup"), says("It timed out.")]
    await call.write("Find me.")
    await call.answer()
    result = {"type": "function_call_output", "call_id": "call_1", "output": "Ada"}
    await call.send("conversation.item.create", item=result)
    await call.send("conversation.item.truncate", item_id="gone", audio_end_ms=5)
    await call.send("conversation.item.retrieve", item_id="gone", event_id="rci_gone")
    error = (await call.until("error"))["error"]
    assert (error["code"], error["event_id"]) == ("item_retrieve_invalid_item_id", "rci_gone")
    codes = [each["warning"]["code"] for each in call.of("warning")]
    assert codes == ["invalid_tool_call_id", "item_not_found"]


async def test_cancels_for_an_interrupted_response_spare_the_next_one(serve, fake):
    call = await (await serve(desk(), predict=False, early_start=False)).call(**speaking("livekit"))
    fake.chat += [says("This takes a minute."), Answer([delta(content="Well. So"), STALL])]
    fake.speech.append(tone(60))
    await call.write("Go on.")
    item_id = (await call.until("response.output_audio.delta"))["item_id"]
    await call.speak()
    await call.until("response.created")
    for _ in range(2):
        await call.send("response.cancel")
        assert (await call.until("error"))["error"]["message"].startswith("Cancellation failed")
    await call.send("conversation.item.truncate", item_id=item_id, audio_end_ms=50)
    await call.send("response.cancel")
    assert (await call.response())["status_details"]["reason"] == "client_cancelled"


@pytest.mark.parametrize(
    ("dialect", "kept"), [("segue", ""), ("openai", "SHARED"), ("livekit", "SHARED")]
)
async def test_instructions_that_a_stock_client_leaves_blank_keep_the_agents(serve, dialect, kept):
    call = await (await serve(desk())).call(**speaking(dialect))
    assert (await call.update(instructions=""))["instructions"] == kept
    assert (await call.update(instructions="MINE"))["instructions"] == "MINE"
    assert (await call.update(instructions=""))["instructions"] == ""


async def test_livekits_request_just_after_the_greeting_is_no_second_opening(serve, monkeypatch):
    monkeypatch.setattr(response_requests, "OPENING_S", 600)
    call = await (await serve(desk(greeting="Welcome."))).call(**speaking("livekit"))
    await call.greeted()
    await call.send("response.create", response={"metadata": {"id": "first"}})
    done = await call.response()
    assert (done["metadata"], done["output"]) == ({"id": "first"}, [])
    await call.send("response.create")
    assert await call.answer() == "Okay."
