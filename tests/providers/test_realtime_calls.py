"""Speech-to-speech through the real server, against the strict fake and against a second Segue."""

import asyncio
import base64
import json

import numpy as np
import pytest

from tests.providers.fake_service import calls, hears, says
from tests.providers.fake_upstream import LEVEL, Reply
from tests.server.client import KEY


def desk(billing=None, route=None, **top):
    route = {"to": "billing", "when": "A bill.", "decide": "model", **(route or {})}
    stages = {
        "front": {"instructions": "FRONT", "tools": ["lookup"], "routes": [route]},
        "billing": {"instructions": "BILLING", "tools": ["charge"], **(billing or {})},
    }
    tools = {"lookup": {}, "charge": {}}
    return {"pipeline": "realtime", "model": "gpt-realtime", "tools": tools, "stages": stages} | top


def levels(client):
    data = b"".join(base64.b64decode(e["delta"]) for e in client.of("response.output_audio.delta"))
    return set(np.frombuffer(data, "<i2").tolist())


def warnings(client):
    return [event["warning"]["code"] for event in client.of("warning")]


@pytest.fixture
def dial(serve, upstream):
    async def start(agent, **options):
        return await (await serve(agent, realtime=upstream.settings)).call(**options)

    return start


async def test_audio_tokens_and_the_transcript_have_their_own_prices(serve, upstream):
    prices = {"input": 1, "cached_input": 2, "output": 3, "audio_input": 100, "audio_output": 1000}
    realtime = upstream.settings | {"transcriber": "ears"}
    realtime["prices"] = prices | {"models": {"ears": {"per_minute": 60}}}
    server = await serve(desk(), realtime=realtime)
    client = await server.call()
    await client.speak()
    await client.response()
    bill = (await server.api("GET", f"/v1/calls/{await server.hang_up(client)}"))["bill"]
    reply, transcript = bill["lines"]
    text = {"input": 6, "cached_input": 12, "output": 2}
    assert reply["amounts"] == text | {"audio_input": 4, "cached_audio_input": 8, "audio_output": 5}
    assert bill["chat"]["amount"] == pytest.approx((6 + 24 + 6 + 1200 + 5000) / 1e6)
    assert transcript["model"] == "ears"
    assert bill["transcription"]["amount"] == transcript["amounts"]["audio_ms"] / 1000 > 1


async def test_the_model_answers_audio_before_its_transcript(dial, upstream, fake):
    gate = asyncio.Event()
    upstream.transcripts += [gate, "What is my balance?"]
    upstream.replies += [Reply("Forty two."), Reply("Bye.")]
    client = await dial(desk())
    await client.speak()
    response = await client.response()
    assert response["output"][0]["content"][0]["transcript"] == "Forty two."
    assert response["usage"]["input_token_details"]["cached_tokens"] == 20
    gate.set()
    heard = await client.until("conversation.item.input_audio_transcription.completed")
    assert heard["transcript"] == "What is my balance?"
    await client.write("Thanks.")
    assert await client.answer() == "Bye."
    (session,) = upstream.sessions
    assert [role for role, _ in upstream.asked[-1].history] == ["audio", "assistant", "user"]
    assert session.model == "gpt-realtime" and levels(client) == {LEVEL}
    assert not fake.requests and not warnings(client)


async def test_a_handoff_changes_instructions_and_tools_in_one_session(dial, upstream):
    upstream.replies += [Reply(call="handoff_to_billing"), Reply("Billing here.")]
    client = await dial(desk(route={"announce": "One moment."}))
    await client.write("My bill.")
    assert [await client.answer(), await client.answer()] == ["One moment.", "Billing here."]
    source, line, target = upstream.asked
    assert source.tools == ["lookup", "handoff_to_billing"] and target.tools == ["charge"]
    assert "BILLING" in target.session["instructions"]
    assert "FRONT" not in target.session["instructions"]
    assert line.response["instructions"].endswith("One moment.") and line.history == []
    assert ("call", "handoff_to_billing") not in target.history
    assert ("user", "My bill.") in target.history and len(upstream.sessions) == 1


async def test_a_new_voice_gets_a_new_session_with_the_history(dial, upstream):
    upstream.transcripts += ["My bill."]
    upstream.replies += [Reply("Hello."), Reply(call="handoff_to_billing"), Reply("Billing here.")]
    client = await dial(desk({"voice": "cedar"}, voice="ash"))
    await client.write("Hi.")
    await client.answer()
    await client.write("My bill.")
    assert await client.answer() == "Billing here."
    voices = [asked.session["audio"]["output"]["voice"] for asked in upstream.asked]
    assert voices == ["ash", "ash", "cedar"] and len(upstream.sessions) == 2
    said = [("user", "Hi."), ("assistant", "Hello."), ("user", "My bill.")]
    assert upstream.asked[-1].history == said
    await upstream.sessions[0].closed.wait()


@pytest.mark.parametrize("context", ["summary", "none"])
async def test_a_context_policy_hides_the_audio(dial, upstream, context):
    summary = json.dumps({"summary": "They dispute a fee."} if context == "summary" else {})
    handoff = Reply(call="handoff_to_billing", arguments=summary)
    upstream.replies += [Reply("Hello."), handoff, Reply("Billing here.")]
    client = await dial(desk(route={"context": context, "recent_turns": 1}))
    await client.speak()
    await client.answer()
    await client.write("My bill.")
    assert await client.answer() == "Billing here."
    history = upstream.asked[-1].history
    assert not {"audio", "assistant"} & {role for role, _ in history}
    assert ("They dispute a fee." in str(history)) == (context == "summary")


async def test_a_private_stages_turns_do_not_outlast_it(dial, upstream):
    back = {"to": "front", "when": "Paid.", "decide": "model"}
    client = await dial(desk({"private": True, "outcome": "They paid.", "routes": [back]}))
    upstream.replies += [Reply(call="handoff_to_billing"), Reply("Card number?")]
    upstream.replies += [Reply(call="handoff_to_front"), Reply("Anything else?")]
    upstream.transcripts.append("It is 4111.")
    await client.write("I want to pay.")
    assert await client.answer() == "Card number?"
    await client.speak()
    assert await client.answer() == "Anything else?"
    inside, after = (str(asked.history) for asked in upstream.asked[-2:])
    assert "audio" in inside and "They paid." in after and "I want to pay." in after
    assert not any(secret in after for secret in ("audio", "4111", "Card number?"))


async def test_another_voice_is_spoken_by_text_to_speech(dial, upstream, fake):
    upstream.replies += [Reply("Forty two.")]
    client = await dial(desk(voice="en-US-AvaNeural", greeting="Welcome."))
    assert await client.answer() == "Welcome."
    await client.speak()
    assert await client.answer() == "Forty two."
    (asked,) = upstream.asked
    assert asked.response["output_modalities"] == ["text"]
    assert [role for role, _ in asked.history] == ["assistant", "audio"]
    assert [request.body["input"] for request in fake.requests] == ["Welcome.", "Forty two."]


async def test_a_client_tool_and_its_result(dial, upstream):
    upstream.replies += [Reply(call="lookup"), Reply("Found.")]
    client = await dial(desk(), text=True)
    await client.write("Find me.")
    (call,) = (await client.response())["output"]
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "42"}
    await client.send("conversation.item.create", item=result)
    await client.send("response.create")
    assert await client.answer() == "Found."
    assert upstream.asked[1].history == [("user", "Find me."), ("call", "lookup"), ("output", "42")]
    assert "conversation.item.delete" not in upstream.sessions[0].kinds("conversation")


async def test_barge_in_truncates_the_upstreams_audio(dial, upstream):
    upstream.replies += [Reply("word " * 100, seconds=100), Reply("Yes?")]
    client = await dial(desk())
    await client.write("Tell me a story.")
    while len(client.of("response.output_audio.delta")) < 2:
        event = await client.until("response.output_audio.delta")
    await asyncio.sleep(1.2)  # A whole word must have been heard.
    await client.speak()
    cut = await client.response()
    assert (cut["status"], cut["output"][0]["id"]) == ("cancelled", event["item_id"])
    assert await client.answer() == "Yes?"
    words = len(cut["output"][0]["content"][0]["transcript"].split())
    _, (role, kept_ms), (last, _) = upstream.asked[-1].history
    assert (role, last) == ("assistant", "audio") and 0 < words < 100
    assert kept_ms == pytest.approx(words * 1000, abs=300)


async def test_the_caller_gets_an_apology_while_the_upstream_is_down(dial, upstream):
    upstream.status = 503
    client = await dial(desk(apology="Sorry."))
    await client.write("Hello?")
    failed = await client.response()
    assert "HTTP 503" in failed["status_details"]["error"]["message"]
    assert await client.answer() == "Sorry." and LEVEL not in levels(client)
    upstream.status = None
    await client.write("Hello?")
    assert await client.answer() == "Okay."


async def test_without_the_pipeline_or_the_setting_nothing_changes(serve, dial, upstream, fake):
    for client in (await dial(desk(pipeline="cascade")), await (await serve(desk())).call()):
        await client.write("Hi.")
        assert await client.answer() == "Okay." and "model_substituted" in warnings(client)
    assert not upstream.sessions


async def test_a_second_segue_as_the_upstream(serve, fake, tmp_path):
    inner = await serve({"name": "inner"}, data_dir=tmp_path / "inner")
    realtime = {"url": f"{inner.url}/v1", "key": KEY, "model": "inner"}
    agent = desk({"voice": "cedar"}, {"announce": "One moment."}, greeting="Welcome.")
    fake.defaults["transcriptions"] = lambda _: hears("Find me.")
    fake.chat += [calls("lookup"), says("Found."), calls("handoff_to_billing", id="call_2")]
    fake.chat += [says("Billing here.")]
    client = await (await serve(agent, realtime=realtime)).call()
    assert await client.answer() == "Welcome."
    assert warnings(client) == ["provider_fallback"]  # It has no out-of-band responses.
    await client.speak()
    (call,) = (await client.response())["output"]
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "42"}
    await client.send("conversation.item.create", item=result)
    await client.send("response.create")
    assert await client.answer() == "Found."
    await client.write("My bill.")
    assert [await client.answer(), await client.answer()] == ["One moment.", "Billing here."]

    last = [request.body for request in fake.requests if "messages" in request.body][-1]
    assert [tool["function"]["name"] for tool in last["tools"]] == ["charge"]
    system, *history = [message["content"] for message in last["messages"]]
    assert "BILLING" in system and "handoff_to_billing" not in json.dumps(last)
    assert history[:6] == ["Welcome.", "Find me.", "", "42", "Found.", "My bill."]
    assert fake.requests[-1].body["voice"] == "cedar"


async def test_an_answer_that_comes_as_text_is_read_aloud(dial, upstream):
    upstream.replies += [Reply("It is $42.", written=True), Reply("Bye.")]
    client = await dial(desk())
    await client.write("My balance?")
    assert await client.answer() == "It is $42." and levels(client) == {LEVEL}
    assert upstream.asked[1].response["instructions"].endswith("It is forty-two dollars.")
    await client.write("Thanks.")
    assert await client.answer() == "Bye." and len(upstream.asked) == 3
    assert [role for role, _ in upstream.asked[2].history] == ["user", "assistant", "user"]


async def test_an_answer_that_is_never_spoken_is_not_completed(dial, upstream):
    upstream.replies.append(written := Reply("It is open.", written=True))
    upstream.readings += [written, written]
    client = await dial(desk(apology="Sorry."))
    await client.write("Are you open?")
    failed = await client.response()
    assert "answered in text" in failed["status_details"]["error"]["message"]
    assert await client.answer() == "Sorry."
