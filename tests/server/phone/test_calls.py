import asyncio
import json

import numpy as np
import pytest

from segue.audio import codec
from segue.call import log
from segue.server.transports.phone import playout, routes
from tests.providers.fake_service import calls, hears, says, tone
from tests.server.phone.carrier import CALLER, LINE, PERSON, VOICE
from tests.server.phone.helpers import (
    at_rest,
    bank,
    entries,
    facts,
    in_billing,
    outcomes,
    prompts,
    transferred,
    turns,
)


async def test_a_call_with_a_handoff_a_barge_in_keys_and_a_transfer(exchange, ring, fake, receiver):
    greeting = "Hello {{system_vars.human_phone_number}}"
    carrier = ring(await exchange(bank(greeting=greeting)))
    stream = await carrier.connected()
    await at_rest(carrier, f"Hello {CALLER}")
    heard = codec.decode(bytes(stream.audio), "pcmu")
    assert np.abs(np.fft.rfft(heard, 8000)).argmax() == 220, "the tone, in µ-law at 8 kHz"

    # The carrier falls behind, so only its marks can tell what the caller heard.
    carrier.stall_at_ms = stream.played_ms + 399
    fake.transcriptions += [hears("About my bill."), hears("Wait, stop.")]
    fake.chat += [calls("handoff_to_billing"), says("You owe ten pounds. It is due on Friday.")]
    fake.speech += [tone(0.4), tone(30)]
    await stream.speak()
    await carrier.until(lambda: len(stream.audio) > (carrier.stall_at_ms + 900) * 8)
    await carrier.until(lambda: stream.played_ms >= carrier.stall_at_ms)
    await carrier.until(lambda: not isinstance(stream.buffer[0], str))
    fake.chat.append(says("Your account number?"))
    await stream.speak()
    await at_rest(carrier, "Your account number?")
    assert (await turns(carrier, "assistant"))[1].strip() == "You owe ten pounds."
    assert "Friday" not in prompts(fake)[-1]

    fake.chat.append(calls("person", id="call_2"))
    await stream.press("4711#")
    await carrier.until(lambda: carrier.dialled)
    assert (carrier.dialled, list(stream.buffer)) == ([(PERSON, 20)], [])
    assert await turns(carrier, "user") == ["About my bill.", "Wait, stop.", "[keypad] 4711"]
    assert receiver.kinds == ["call.transferring"], "it came before the phone rang"
    news = await receiver.event("call.transferring")
    assert (news["to"], news["summary"], news["userdata"]) == (
        PERSON,
        "A summary.",
        {"tier": "gold"},
    )
    assert [stay["stage"] for stay in news["stage_path"]] == ["front", "billing"]

    carrier.outcomes.put_nowait("answered")
    assert (await receiver.event("call.ended"))["reason"] == "transferred"
    carrier.outcomes.put_nowait("completed")
    await carrier.task
    assert carrier.done == ["Connect", "Dial", "Hangup"]
    assert (await outcomes(carrier), await turns(carrier, "system")) == ([None], ["LEFT"])
    assert [each.status for each in await facts(carrier, log.ToolReturned)] == ["ok", "ok"]
    assert receiver.kinds == ["call.transferring", "call.ended"]


@pytest.mark.parametrize("private", [False, True])
async def test_after_no_answer_the_stage_keeps_the_call_on_another_worker(
    exchange, ring, fake, receiver, private
):
    first = await exchange(bank(billing={"private": private}))
    carrier = await in_billing(fake, ring(first))
    await transferred(fake, carrier)
    carrier.server = await exchange()
    fake.chat.append(says("Nobody is in."))
    carrier.outcomes.put_nowait("no-answer")
    await at_rest(carrier, "Nobody is in.")
    assert "BILLING" in prompts(fake)[-1]
    assert "Nobody answered." in prompts(fake)[-1]
    assert "say that again" not in prompts(fake)[-1]
    assert await outcomes(carrier) == ["Nobody answered."]
    assert [each.status for each in await facts(carrier, log.ToolReturned)] == ["ok", "error"]
    assert not await facts(carrier, log.HookRan), "the stage has not been left"
    assert receiver.kinds == ["call.transferring"]
    await carrier.hang_up()
    assert (await receiver.event("call.ended"))["reason"] == "hung_up"


@pytest.mark.parametrize(
    ("on_failure", "status", "outcome", "reason"),
    [
        ("end_call", "in-progress", "busy", "ended"),
        ("continue", "completed", "canceled", "hung_up"),
        ("continue", "in-progress", "completed", "transferred"),
    ],
)
async def test_dialling_that_ends_the_call(
    exchange, ring, fake, receiver, on_failure, status, outcome, reason
):
    carrier = await in_billing(fake, ring(await exchange(bank({"on_failure": on_failure}))))
    await transferred(fake, carrier)
    carrier.form["CallStatus"] = status
    carrier.outcomes.put_nowait(outcome)
    await carrier.task
    assert (await receiver.event("call.ended"))["reason"] == reason
    assert (carrier.done.count("Connect"), bool(carrier.said)) == (1, reason == "ended")
    assert (await turns(carrier, "system")).count("LEFT") == 1


async def test_a_hook_that_redials_a_busy_line_for_ever_is_stopped(exchange, ring, fake, receiver):
    fake.defaults["chat"] = lambda _: calls("person")
    steps = [{"transfer": PERSON}]
    agent = {"hooks": {"on_enter": steps}, "tools": {"person": {"steps": steps}}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routes, "STEADY_S", 3600)
        carrier = ring(await exchange(agent))
        for _ in range(20):
            carrier.outcomes.put_nowait("busy")
        await carrier.task
    assert "The line was busy." in prompts(fake)[0]
    assert (len(carrier.dialled), carrier.done[-2:]) == (5, ["Say", "Hangup"])
    assert (await receiver.event("call.ended"))["reason"] == "lost"


@pytest.mark.parametrize("confirmed", [True, False])
async def test_a_goodbye_is_played_before_the_line_closes(
    exchange, ring, receiver, monkeypatch, confirmed
):
    if not confirmed:
        monkeypatch.setattr(playout, "PLAYED_TIMEOUT_S", 0.1)
    carrier = ring(await exchange({"hooks": {"on_enter": [{"say": "Closed."}, "end_call"]}}))
    carrier.stall_at_ms = 0
    assert (await receiver.event("call.ended"))["reason"] == "ended"
    if confirmed:
        await asyncio.sleep(0.2)
        assert carrier.stream
        carrier.stall_at_ms = None
    await carrier.task
    assert carrier.done == ["Connect", "Hangup"]
    assert round(carrier.last.played_ms) == (300 if confirmed else 0)


async def test_keys_interrupt_and_end_with_a_pause(exchange, ring, fake):
    server = await exchange({"greeting": "A long menu"}, phone={"keypad_pause_s": 0.2})
    fake.defaults["speech"] = lambda request: tone(0.1 if "Okay" in request.body["input"] else 60)
    carrier = ring(server)
    stream = await carrier.connected()
    await carrier.until(lambda: stream.audio)
    await stream.press("*")
    await at_rest(carrier, "Okay.")
    assert (await turns(carrier, "user"), stream.clears) == (["[keypad] *"], 1)


async def test_keys_in_a_private_stage_reach_only_its_model(exchange, ring, fake, receiver):
    carrier = await in_billing(fake, ring(await exchange(bank(billing={"private": True}))))
    fake.chat.append(says("Got 9876543210."))
    await carrier.stream.press("9876543210#")
    await at_rest(carrier, "Got 9876543210.")
    assert "[keypad] 9876543210" in prompts(fake)[-1]
    await transferred(fake, carrier)
    news = await receiver.event("call.transferring")
    assert (news["summary"], news["userdata"]) == ("A summary.", {})
    kept = [await entries(carrier), prompts(fake, summaries=True), receiver.attempts]
    assert "9876543210" not in repr(kept)


async def test_a_client_tool_is_refused_at_once(exchange, ring, fake):
    carrier = ring(await exchange({"tools": {"lookup": {"timeout_s": 300}}}))
    fake.chat += [calls("lookup"), says("I cannot.")]
    await (await carrier.connected()).press("#")
    await at_rest(carrier, "I cannot.")
    assert "this call has none" in json.loads(prompts(fake)[-1])[-1]["content"]


async def test_who_answers_and_what_they_know(exchange, ring):
    agents = [{"name": name, "greeting": "Hi."} for name in ("desk", "sales")]
    server = await exchange(*agents, phone={"numbers": {LINE: "sales"}})
    outbound = {"Direction": "outbound-api", "From": LINE, "To": PERSON}
    cases = {
        ring(server, To="+15550109999"): ("desk", "inbound", CALLER, "+15550109999"),
        ring(server): ("sales", "inbound", CALLER, LINE),
        ring(server, f"{VOICE}?agent=desk"): ("desk", "inbound", CALLER, LINE),
        ring(server, **outbound): ("sales", "outbound", PERSON, LINE),
    }
    for carrier, expected in cases.items():
        await at_rest(carrier, "Hi.")
        [started] = await facts(carrier, log.CallStarted)
        names = ("direction", "human_phone_number", "agent_phone_number")
        assert (started.position.agent, *map(started.system_vars.get, names)) == expected


async def test_a_call_at_its_time_limit_is_hung_up(exchange, ring, receiver):
    carrier = ring(await exchange({}, limits={"call_s": 0.1}))
    await carrier.task
    assert carrier.done == ["Connect", "Hangup"]
    assert (await receiver.event("call.ended"))["reason"] == "time_limit"


async def test_a_phone_gets_turn_detection_whatever_the_agent_leaves_to_clients(exchange, ring):
    carrier = ring(await exchange({"audio": {"turn_detection": None}}))
    await (await carrier.connected()).speak()
    await at_rest(carrier, "Okay.")


async def test_a_phone_call_fills_a_field_from_the_keypad_and_agrees_by_voice(exchange, ring, fake):
    stage = {
        "collect": {"code": {"type": "digits", "length": 4, "ask": "Which code?"}},
        "confirm": "{{collected.code}}?",
        "hooks": {"on_collected": [{"say": "Done."}]},
    }
    carrier = ring(await exchange({"name": "desk", "stages": {"ask": stage}}))
    stream = await carrier.connected()
    await at_rest(carrier, "Which code?")
    await stream.press("0417")
    await at_rest(carrier, "0 4 1 7?")
    fake.transcriptions.append(hears("Yes."))
    await stream.speak()
    await at_rest(carrier, "Done.")
    assert (await facts(carrier, log.FieldsSet), prompts(fake)) == (
        [log.FieldsSet({"code": "0417"})],
        [],
    )
