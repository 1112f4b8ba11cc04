import base64

import numpy as np
import pytest
from websockets.exceptions import InvalidStatus

from segue.audio.pcm import Pcm
from segue.formats import read_agent
from tests.call.sim import desk
from tests.providers.fake_service import CUT, STALL, Answer, calls, delta, fails, hears, says, tone
from tests.server.client import DATA, SPEECH


def chats(fake):
    return [request.body for request in fake.requests if "chat" in request.path]


@pytest.mark.parametrize(
    ("encoding", "per_second"), [("pcm", 48000), ("pcmu", 8000), ("pcma", 8000)]
)
async def test_a_spoken_call_hands_off(serve, fake, encoding, per_second):
    call = await (await serve(desk())).call()
    side = {"format": {"type": f"audio/{encoding}"}}
    await call.update(audio={"input": side, "output": side})
    call.events.clear()
    fake.transcriptions.append(hears("About my bill."))
    fake.chat += [calls("handoff_to_billing"), says("**Which** bill? 🙂")]
    await call.speak(encoding)
    assert await call.answer() == "**Which** bill? 🙂"
    assert call.kinds("input_audio", "session", "response.created", "response.done") == [
        "input_audio_buffer.speech_started",
        "input_audio_buffer.speech_stopped",
        "input_audio_buffer.committed",
        "response.created",
        "session.handoff.started",
        "response.done",
        "session.updated",
        "session.handoff.completed",
        "response.created",
        "response.done",
    ]
    audio = b"".join(base64.b64decode(e["delta"]) for e in call.of("response.output_audio.delta"))
    assert len(audio) == 0.3 * per_second
    assert (fake.requests[-1].body["input"], fake.requests[-1].body["voice"]) == (
        "Which bill?",
        "bob",
    )
    assert call.events[-1]["response"]["usage"]["total_tokens"] == 15


async def test_a_turn_is_the_same_in_packets_of_any_size(serve, fake):
    server, found = await serve(desk()), []
    late = Pcm(np.concatenate([np.zeros(2 * SPEECH.rate, np.int16), SPEECH.samples]), SPEECH.rate)
    for packet in (479, 960, 48000):
        call = await server.call()
        await call.speak(audio=late, packet=packet)
        started = await call.until("input_audio_buffer.speech_started")
        stopped = await call.until("input_audio_buffer.speech_stopped")
        found.append((started["audio_start_ms"], stopped["audio_end_ms"]))
        await call.answer()
    assert found[0][0] > 1500
    np.testing.assert_allclose(found, [found[0]] * 3, atol=32)


async def test_foundry_state_and_events(serve, fake):
    agent = read_agent(DATA / "garage.foundry.yaml")
    call = await (await serve(agent)).call(agent.name, text=True)
    assert call.events[0]["session"]["handoff"] is None
    state = call.events[1]["session"]["handoff"]
    assert (state["active_node_id"], state["available_edge_ids"]) == ("$entrypoint", ["to_repairs"])
    assert (state["pipeline_family"], state["transfer_tool"]["name"]) == ("cascaded", "handoff")
    assert [edge["target"] for edge in state["edges"]] == ["repairs", "close"]
    fake.chat += [calls("handoff", {"route": "to_repairs"}, id="c7"), says("What broke?")]
    await call.write("My brakes.")
    await call.answer()
    (done,) = call.of("session.handoff.completed")
    assert (done["edge_id"], done["tool_call_id"], done["node_generation"]) == (
        "to_repairs",
        "c7",
        2,
    )
    assert "Books repairs" not in str(chats(fake))
    assert len(chats(fake)) == len(fake.requests), "a text session used a speech provider"


async def test_the_client_runs_a_function(serve, fake):
    call = await (await serve(desk())).call(text=True)
    fake.chat += [calls("lookup", {"number": 7}), says("Found it.")]
    await call.write("Find me.")
    (item,) = (await call.response())["output"]
    assert (item["name"], item["arguments"]) == ("lookup", '{"number": 7}')
    output = {"type": "function_call_output", "call_id": item["call_id"], "output": "Ada"}
    await call.send("conversation.item.create", item=output)
    await call.send("response.create")
    assert await call.answer() == "Found it."
    assert chats(fake)[-1]["messages"][-1]["content"] == "Ada"


async def test_manual_commit(serve):
    call = await (await serve(desk())).call()
    await call.update(audio={"input": {"turn_detection": None}})
    await call.send("input_audio_buffer.commit")
    assert (await call.until("error"))["error"]["code"] == "input_audio_buffer_commit_empty"
    await call.speak()
    await call.send("input_audio_buffer.commit")
    await call.send("response.create")
    assert await call.answer() == "Okay."
    assert call.kinds("input_audio") == ["input_audio_buffer.committed"]


async def test_a_recorded_message_is_transcribed(serve, fake):
    call = await (await serve(desk())).call(text=True)
    audio = base64.b64encode(SPEECH.at(24000).samples.tobytes()).decode()
    item = {"type": "message", "role": "user", "content": [{"type": "input_audio", "audio": audio}]}
    await call.send("conversation.item.create", item=item)
    await call.send("response.create")
    await call.answer()
    assert chats(fake)[0]["messages"][-1]["content"] == "Hello."


async def test_barge_in_cancels_and_the_model_sees_only_what_was_heard(serve, fake):
    call = await (await serve(desk())).call()
    fake.chat.append(says("This takes a minute. ", "Never heard."))
    fake.speech.append(tone(60))
    await call.write("Go on.")
    await call.until("response.output_audio.delta")
    await call.speak()
    assert (await call.response())["status_details"]["reason"] == "turn_detected"
    assert await call.answer() == "Okay."
    assert "Never heard" not in str(chats(fake)[-1])


async def test_hiss_is_not_a_turn_and_audio_that_stops_mid_word_is(serve):
    call = await (await serve(desk())).call()
    await call.speak(
        audio=Pcm(np.random.default_rng(0).normal(0, 800, 48000).astype(np.int16), 24000)
    )
    await call.update()
    assert not call.kinds("input_audio")
    await call.speak(audio=Pcm(SPEECH.samples[:16000], SPEECH.rate), silence_s=0)
    assert await call.answer() == "Okay."


async def test_items_can_be_placed_read_and_deleted(serve, fake):
    call = await (await serve(desk())).call(text=True)
    for name, previous in (("b", None), ("a", "root"), ("c", None)):
        content = [{"type": "input_text", "text": name}]
        item = {"id": name, "type": "message", "role": "user", "content": content}
        await call.send("conversation.item.create", item=item, previous_item_id=previous)
    await call.send("conversation.item.delete", item_id="c")
    await call.send("conversation.item.retrieve", item_id="a")
    assert (await call.until("conversation.item.retrieved"))["item"]["content"][0]["text"] == "a"
    await call.send("response.create", response={"metadata": {"topic": "x"}})
    assert (await call.response())["metadata"] == {"topic": "x"}
    assert [message["content"] for message in chats(fake)[0]["messages"][1:]] == ["a", "b"]


@pytest.mark.parametrize(
    "trouble", [fails(400), Answer([STALL]), Answer([delta(content="Hi"), CUT])]
)
async def test_a_provider_that_fails_or_stalls_leaves_a_call_that_goes_on(serve, fake, trouble):
    server = await serve(desk(), llm={"url": fake.url, "model": "m", "timeout_s": 1})
    call = await server.call(text=True)
    fake.chat.append(trouble)
    await call.write("Hello?")
    assert (await call.response())["status"] == "failed"
    assert (await call.answer()).startswith("Sorry")
    await call.write("Hello?")
    assert await call.answer() == "Okay."


async def test_cancelling_closes_the_request_to_the_provider(serve, fake):
    call = await (await serve(desk())).call(text=True)
    fake.chat.append(Answer([delta(content="Hi"), STALL]))
    await call.write("Hello?")
    await call.until("response.output_text.delta")
    await call.send("response.create")
    assert (await call.until("error"))["error"][
        "code"
    ] == "conversation_already_has_active_response"
    await call.send("response.cancel")
    assert (await call.response())["status"] == "cancelled"
    await fake.requests[0].ended.wait()


BAD = {
    "not JSON": ("{oops", "not valid JSON"),
    "not an object": ("[]", "JSON object"),
    "binary": (b"\x00\x01", "binary"),
    "no type": ("{}", "type"),
    "typo": ('{"type": "response.creat"}', "did you mean 'response.create'"),
    "deep": ("[" * 5000, "recursion"),
    "surrogate": ('{"type": "\\ud800"}', "not valid JSON"),
    "large": ('{"type": "response.create", "audio": "", "x": "' + "a" * 2**21 + '"}', "too large"),
    "large audio": (
        '{"type": "input_audio_buffer.append", "audio": "' + "A" * 2**24 + '"}',
        "too large",
    ),
    "base64": ('{"type": "input_audio_buffer.append", "audio": "!"}', "base64"),
    "key": ('{"type": "session.update", "session": {"instruction": ""}}', "'instructions'"),
    "range": (
        '{"type": "session.update", "session": {"audio": {"output": {"speed": 9}}}}',
        "session.audio.output.speed",
    ),
    "result": (
        '{"type": "conversation.item.create", "item": '
        '{"type": "function_call_output", "call_id": "x", "output": ""}}',
        "'x' is not one",
    ),
}


async def test_bad_events_get_errors_and_both_calls_go_on(serve):
    server = await serve(desk())
    call, other = await server.call(text=True), await server.call(text=True)
    for name, (frame, cause) in BAD.items():
        await call.connection._connection.send(frame)
        assert cause in (await call.until("error"))["error"]["message"], name
    for each in (call, other):
        await each.write("Still there?")
        assert await each.answer() == "Okay."


async def test_a_setting_that_has_no_effect_is_named(serve):
    call = await (await serve(desk())).call()
    await call.update(audio={"input": {"noise_reduction": {"type": "near_field"}}})
    assert "noise_reduction" in (await call.until("warning"))["warning"]["message"]


@pytest.mark.parametrize(("options", "status"), [({"key": "wrong"}, 401), ({"agent": "dsk"}, 404)])
async def test_a_call_needs_the_key_and_an_agent(serve, options, status):
    with pytest.raises(InvalidStatus) as refused:
        await (await serve(desk())).call(**options)
    assert refused.value.response.status_code == status


async def test_ready_only_once_warm(serve):
    server = await serve(desk(), warm=False)
    assert (await server.http("GET", "/healthz", key=None)).status_code == 200
    assert (await server.http("GET", "/readyz", key=None)).status_code == 503
    await server.hosted.runtime.warm()
    assert (await server.http("GET", "/readyz", key=None)).status_code == 200


async def test_half_a_surrogate_pair_from_the_model_does_not_end_the_call(serve, fake):
    call = await (await serve(desk(), predict=False)).call(text=True)
    fake.chat.append(says("Broken \ud83d here."))
    await call.write("Hello.")
    assert await call.answer() == "Broken ? here."
