"""What `redact` names is in nothing that the server keeps or sends on, and the call still works."""

import logging
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import pytest
import soundfile

from segue.agent.model import Agent
from segue.agent.rules import check
from segue.audio.pcm import SPEECH_RATE
from segue.call.redaction.mask import REDACTED
from segue.call.redaction.redactor import Redactor
from segue.call.runner.recorder import Recorder
from tests.providers.fake_service import Answer, calls, fails, hears, says
from tests.server.phone.receiver import Receiver

CARD = "4539 1488 0343 6467"
CARDS = {"card_numbers": True}


def verifying(fake, **top):
    fake.defaults["check"] = lambda _: Answer([b'{"ok": true}'], content_type="application/json")
    check = {"url": f"{fake.url}/check", "body": {"code": "{{collected.pin}}"}}
    stage = {
        "collect": {
            "pin": {"type": "digits", "length": 6, "ask": "Your PIN?"},
            "size": {"type": "choice", "options": ["small", "large"], "ask": "Which size?"},
        },
        "confirm": "That is {{collected.pin}}, {{collected.size}}. Right?",
        "hooks": {"on_collected": [{"http": check}, {"handoff": "help"}]},
    }
    stages = {"verify": stage, "help": {"instructions": "Help."}}
    return {"redact": {"fields": ["pin"]}, "stages": stages, **top}


def stored_bytes(tmp_path):
    return b"".join(path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())


async def test_a_volunteered_card_reaches_the_tool_and_nothing_else(serve, fake, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    fake.defaults["pay"] = lambda request: fails(402, f"Declined: {request.body['card']}")
    pay = {
        "parameters": {"type": "object", "properties": {"card": {"type": "string"}}},
        "steps": [
            {"set_variable": {"userdata.card": "{{args.card}}"}},
            {"http": {"url": f"{fake.url}/pay", "body": {"card": "{{args.card}}"}}},
        ],
    }
    async with Receiver() as receiver:
        agent = {"redact": CARDS, "tools": {"pay": pay}}
        server = await serve(agent, webhooks=receiver.settings, tools={"allow": "127.0.0.1"})
        call = await server.call(text=True)
        fake.chat += [calls("pay", {"card": CARD.replace(" ", "")}), says(f"{CARD} was declined.")]
        await call.write(f"Just put it on {CARD}, please.")
        assert await call.answer() == f"{CARD} was declined."
        id = await server.hang_up(call)
        sent_on = await receiver.event("call.ended")
    assert [r.body for r in fake.requests if "card" in r.body] == [{"card": "4539148803436467"}]
    detail = await server.api("GET", f"/v1/calls/{id}")
    assert [turn["text"] for turn in detail["transcript"]] == [
        f"Just put it on {REDACTED}, please.",
        f"{REDACTED} was declined.",
    ]
    summaries = repr([r.body for r in fake.requests[3:]])
    everything = f"{stored_bytes(tmp_path)!r} {sent_on} {summaries} {caplog.text}"
    assert "45391488" not in everything and "4539 1488" not in everything


async def test_a_named_field_is_used_but_not_stored(serve, fake, tmp_path):
    server = await serve(verifying(fake), tools={"allow": "127.0.0.1"}, predict=False)
    call = await server.call(text=True)
    await call.greeted()
    await call.write("Large, and my PIN is seven three one nine five eight.")
    assert await call.answer() == "That is 731958, large. Right?"
    fake.chat.append(says("I have 731 958 here."))
    await call.write("Yes.")
    await call.answer()
    await call.write("So 73-19-58 works?")
    await call.answer()
    detail = await server.api("GET", f"/v1/calls/{await server.hang_up(call)}")
    assert {"code": "731958"} in [request.body for request in fake.requests]
    assert detail["collected"] == {"pin": REDACTED, "size": "large"}
    assert [turn["text"] for turn in detail["transcript"]][1:-1] == [
        REDACTED,
        f"That is {REDACTED}, large. Right?",
        REDACTED,
        f"I have {REDACTED} here.",
        f"So {REDACTED} works?",
    ]
    assert b"731958" not in stored_bytes(tmp_path)


async def test_a_value_is_masked_in_the_language_that_the_call_changes_to(serve, tmp_path):
    stage = {
        "collect": {"born": {"type": "date", "ask": "Your date of birth?"}},
        "confirm": {"en": "Is it {{collected.born}}?", "es": "¿Es el {{collected.born}}?"},
    }
    agent = {"languages": ["en", "es"], "redact": {"fields": ["born"]}, "stages": {"ask": stage}}
    server = await serve(agent, predict=False)
    call = await server.call(text=True)
    await call.greeted()
    await call.write("I was born on March 12, 1980.")
    assert await call.answer() == "Is it March 12, 1980?"
    await call.write("Spanish, please.")
    assert await call.answer() == "¿Es el 12 de marzo de 1980?"
    await server.hang_up(call)
    assert b"marzo" not in stored_bytes(tmp_path)


async def test_a_card_is_found_in_a_language_that_only_a_step_names(serve):
    server = await serve({"redact": CARDS, "hooks": {"on_enter": [{"set_language": "es"}]}})
    call = await server.call(text=True)
    await call.write("cuarenta y cinco treinta y nueve catorce ochenta y ocho 0343 6467")
    await call.answer()
    detail = await server.api("GET", f"/v1/calls/{await server.hang_up(call)}")
    assert detail["transcript"][0]["text"] == REDACTED


async def test_a_resumed_call_keeps_the_rules_of_an_agent_that_it_has_left(serve):
    def passing(name, to, **top):
        hooks = {"on_user_turn_completed": [{"handoff": f"agent:{to}"}]}
        return {"name": name, "hooks": hooks, **top}

    agents = passing("desk", "pay"), passing("pay", "last", redact=CARDS), {"name": "last"}
    server = await serve(*agents, predict=False)
    call = await server.call(text=True)
    for line in ("Hello.", "Go on."):
        await call.write(line)
        await call.answer()
    assert len(call.of("session.handoff.completed")) == 2
    again = await server.call(
        text=True, extra_query={"agent_session_id": await server.hang_up(call)}
    )
    await again.write(CARD)
    await again.answer()
    detail = await server.api("GET", f"/v1/calls/{await server.hang_up(again)}")
    assert CARD not in repr(detail)


async def test_a_resumed_call_asks_again_for_a_redacted_value(serve, fake):
    server = await serve(verifying(fake), predict=False)
    call = await server.call(text=True)
    await call.greeted()
    await call.write("731958")
    assert await call.answer() == "Which size?"
    again = await server.call(extra_query={"agent_session_id": await server.hang_up(call)})
    await again.greeted()
    assert "Your PIN?" in repr(again.of("response.done"))


@pytest.mark.parametrize(
    ("caller", "agent", "recorded"),
    [
        (hears("Hello."), "Okay.", [True, True]),
        (hears(f"It is {CARD}."), "Okay.", [False, True]),
        (hears("Hello."), f"Is it {CARD}?", [True, False]),
    ],
)
async def test_the_recording_leaves_out_whoever_says_a_card(
    serve, fake, tmp_path, caller, agent, recorded
):
    fake.defaults |= {"transcriptions": lambda _: caller, "chat": lambda _: says(agent)}
    server = await serve({"redact": CARDS, "recording": True})
    call = await server.call()
    await call.speak(packet=960)
    await call.answer()
    await server.hang_up(call)
    [path] = (tmp_path / "data").rglob("*.wav")
    audio, rate = soundfile.read(path, dtype="int16")
    loud_s = (np.abs(audio) > 1000).sum(axis=0) / rate
    assert (loud_s > 0.1).tolist() == recorded


def test_sound_between_utterances_is_not_recorded_since_it_has_no_transcript():
    """A line's echo of a card that the agent reads back is such a sound."""
    agent = Agent.model_validate({"name": "desk", "redact": CARDS, "recording": True})
    call = SimpleNamespace(active=SimpleNamespace(agent=agent, privacy=None), caller_privacy=None)
    written, now = [], 0
    sink = SimpleNamespace(write=lambda _, audio, __: written.append(int(audio.samples[0])))
    recorder = Recorder(call, sink, Redactor(agent), lambda: now)
    for tenth in range(30):
        now += 100
        recorder.caller(np.full(SPEECH_RATE // 10, tenth, np.int16), in_utterance=tenth >= 28)
    assert written == []
    recorder.utterance_closed("item", private=False)
    recorder.transcribed("item", "Hello.")
    assert written == [25, 26, 27, 28, 29]


async def test_a_chat_gets_its_own_reply_whole(serve, fake):
    server = await serve({"channel": "text", "redact": CARDS})
    id = (await server.api("POST", "/v1/chats", {"agent_id": "desk"}))["id"]
    fake.chat.append(says(f"Is it {CARD}?"))
    message = {"message": CARD, "client_message_id": str(uuid4())}
    turn = await server.api("POST", f"/v1/chats/{id}/messages", message)
    assert [item["text"] for item in turn["items"]] == [f"Is it {CARD}?"]
    assert "4539 1488" not in repr(await server.api("GET", f"/v1/chats/{id}/items"))


def test_a_field_that_no_stage_collects_cannot_be_redacted(fake):
    agent = Agent.model_validate({"name": "desk", **verifying(fake, redact={"fields": ["pim"]})})
    [problem] = check(agent)
    assert problem.place == ("redact", "fields", 0) and "'pin'" in problem.message
