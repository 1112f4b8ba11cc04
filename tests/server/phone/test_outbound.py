import asyncio

import numpy as np
import pytest

from segue.audio import codec
from segue.server.api import outbound
from segue.server.calls.unanswered import close_unreported
from tests.cli.helpers import segue
from tests.providers.fake_service import hears
from tests.server.client import KEY
from tests.server.phone.carrier import CALLER, LINE, TOKEN, Carrier, until
from tests.server.phone.helpers import at_rest, bank, turns

pytestmark = pytest.mark.timeout(180)

ASKED = {"agent_id": "desk", "to": CALLER, "vars": {"who": "Al"}, "userdata": {"visit": 7}}
ONCE = {"Idempotency-Key": "reminder-7"}


def reminder(**top):
    hooks = {"on_voicemail": "Ring us, {{vars.who}}."}
    who = {"who": {"required": True}}
    return bank(**{"greeting": "Hi {{vars.who}}.", "vars": who, "hooks": hooks, **top})


async def place(server, status=201, headers=None, **changes):
    return await server.api("POST", "/v1/calls", ASKED | changes, status, headers=headers)


async def test_a_person_hears_the_greeting_with_its_vars(exchange, ring, api, receiver):
    server = await exchange(reminder(), phone=api.settings)
    placed = await place(server)
    [asked] = api.requests
    assert (asked["To"], asked["From"], asked["Timeout"]) == (CALLER, LINE, "30")
    assert asked["MachineDetection"] == "DetectMessageEnd"
    carrier = ring(server, asked["Url"], **api.form(AnsweredBy="human"))
    await at_rest(carrier, "Hi Al.")
    await carrier.hang_up()
    ended = await receiver.event("call.ended")
    assert (ended["call_id"], ended["reason"]) == (placed["session_id"], "hung_up")
    assert (ended["contact_key"], ended["userdata"]) == (CALLER, {"visit": 7})


async def test_each_unanswered_call_has_its_reason_and_one_webhook(exchange, api, receiver):
    server = await exchange(reminder(), phone=api.settings)
    wanted = {}
    for form, reason in (
        ({"CallStatus": "busy"}, "busy"),
        ({"CallStatus": "no-answer"}, "no_answer"),
        ({"CallStatus": "failed"}, "failed"),
        ({"CallStatus": "completed", "AnsweredBy": "machine_end_other"}, "voicemail"),
    ):
        wanted[(await place(server))["session_id"]] = reason
        carrier = Carrier(server, **api.form(**form))
        for _ in range(2):
            assert (await carrier.post(api.requests[-1]["StatusCallback"])).status_code == 204
        assert [verb.tag for verb in await carrier.fetch(api.requests[-1]["Url"])] == ["Hangup"]
    await until(lambda: len(receiver.news) >= len(wanted))
    assert sorted((each["call_id"], each["reason"]) for each in receiver.news) == sorted(
        wanted.items()
    )


async def test_the_carriers_verdict_leaves_the_message(exchange, ring, api, receiver):
    server = await exchange(reminder(), phone=api.settings)
    await place(server)
    carrier = ring(server, api.requests[0]["Url"], **api.form(AnsweredBy="machine_end_beep"))
    await carrier.task
    assert (await receiver.event("call.ended"))["reason"] == "voicemail"
    assert await turns(carrier, "assistant") == ["Ring us, Al."]
    assert carrier.last.played_ms > 0 and carrier.done == ["Connect", "Hangup"]


async def test_with_no_verdict_the_words_and_the_beep_do(exchange, ring, api, fake, monkeypatch):
    monkeypatch.setattr("segue.call.engine.input.pickup.NO_BEEP_MS", 10**6)
    monkeypatch.setattr("segue.call.engine.input.pickup.MAX_BEEP_WAIT_MS", 10**6)
    monkeypatch.setattr("segue.call.engine.input.pickup.FIRST_WORDS_MS", 10**6)
    server = await exchange(reminder(), phone=api.settings | {"machine_detection": False})
    await place(server)
    assert "MachineDetection" not in api.requests[0]
    carrier = ring(server, api.requests[0]["Url"], **api.form())
    fake.transcriptions.append(hears("This is Al. Please speak after the tone."))
    fake.defaults["transcriptions"] = lambda _: hears("")
    stream = await carrier.connected()
    await stream.speak()
    await carrier.until(lambda: not fake.transcriptions)
    assert not stream.audio
    beep = 8000 * np.sin(2 * np.pi * 1000 * np.arange(3200) / 8000)
    await stream.play(np.concatenate([beep, np.zeros(8000)]).astype(np.int16))
    await carrier.task
    assert await turns(carrier, "assistant") == ["Ring us, Al."]


async def test_keys_reach_a_menu_as_tones(exchange, ring, api, fake):
    hooks = {"on_voicemail": False, "on_enter": [{"send_dtmf": "8"}]}
    server = await exchange(reminder(hooks=hooks), phone=api.settings)
    await place(server)
    assert "MachineDetection" not in api.requests[0]
    carrier = ring(server, api.requests[0]["Url"], **api.form())
    stream = await carrier.connected()
    await stream.speak()
    await carrier.until(lambda: stream.played_ms)
    spectrum = np.abs(np.fft.rfft(codec.decode(bytes(stream.audio[:1280]), "pcmu"), 8000))
    assert (spectrum[:1000].argmax(), 1000 + spectrum[1000:].argmax()) == (852, 1336)


async def test_what_may_not_be_dialled_is_refused_with_its_cause(exchange, api):
    never = {"hours": {"never": {"weekly": {"mon": "closed"}}}, "calling_hours": "never"}
    agents = reminder(), reminder(name="shut", **never), {"name": "typed", "channel": "text"}
    server = await exchange(*agents, phone=api.settings | {"calls_per_minute": 1})
    for status, cause, changes in (
        (403, "allowed_prefixes", {"to": "+19005550100"}),
        (422, "to", {"to": "555 0100"}),
        (400, "vars.who", {"vars": {}}),
        (400, "not a voice agent", {"agent_id": "typed"}),
        (404, "nobody", {"agent_id": "nobody"}),
        (409, "calling hours", {"agent_id": "shut"}),
    ):
        assert cause in (await place(server, status, **changes))["detail"]["message"]
    await server.api("POST", "/v1/calls", ASKED, 403, key=await server.key("call"))
    assert not api.requests
    await place(server, headers=ONCE)
    limited = await server.http("POST", "/v1/calls", json=ASKED)
    assert limited.status_code == 429 and 0 < int(limited.headers["Retry-After"]) <= 60
    await place(server, headers=ONCE)
    await place(server, 409, headers=ONCE, vars={"who": "Bo"})
    assert len(api.requests) == 1


async def test_one_key_dials_once_across_workers_and_a_deletion(exchange, api, database_url):
    options = {"phone": api.settings, "database_url": database_url}
    workers = [await exchange(reminder(), **options) for _ in range(2)]
    replies = await asyncio.gather(*(place(each, None, ONCE) for each in workers * 3))
    [id] = {each["session_id"] for each in replies}
    await workers[0].api("DELETE", f"/v1/calls/{id}")
    assert (await place(workers[1], headers=ONCE))["session_id"] == id
    assert len(api.requests) == 1


async def test_a_carriers_fault_never_dials_again(exchange, ring, api, receiver, monkeypatch):
    monkeypatch.setattr(outbound, "REPORT_WAIT_S", -60)
    monkeypatch.setattr("segue.server.runtime.CLOSE_UNREPORTED_EVERY_S", 600)
    server = await exchange(reminder(), phone=api.settings)
    runtime, ids = server.hosted.runtime, []
    for count, (answer, code, status, cause) in enumerate(
        [(429, 502, "failed", "429"), (500, 504, "unknown", "500"), (None, 504, "unknown", "2 s")],
        1,
    ):
        api.statuses.append(answer)
        monkeypatch.setitem(vars(runtime.settings.phone), "api_timeout_s", 60 if answer else 2)
        key = {"Idempotency-Key": str(answer)}
        first = await place(server, code, key)
        assert first["status"] == status and cause in first["detail"]["message"]
        assert TOKEN not in str(first)
        assert (await place(server, code, key), len(api.requests)) == (first, count)
        ids.append(first["session_id"])
    assert (await receiver.event("call.ended"))["call_id"] == ids[0]

    # The carrier placed the last one after all, and is never heard from about the other.
    await at_rest(ring(server, api.requests[-1]["Url"], **api.form(AnsweredBy="human")), "Hi Al.")
    assert (await place(server, 201, key))["status"] == "placed"
    await close_unreported(runtime.store, runtime.registry, runtime.calls)
    reasons = [(await runtime.store.calls.get(id)).end_reason for id in ids]
    assert reasons == ["failed", "failed", None]


@pytest.mark.services
async def test_the_command_places_a_call_and_reports_its_end(exchange, api):
    server = await exchange(reminder(), phone=api.settings)
    command = ("call", "desk", CALLER, "--url", server.url)
    code, output = await segue(*command, SEGUE_API_KEY=KEY)
    assert code == 1 and "vars.who" in output
    flags = ("--var", "who=Al", "--userdata", "visit:=7", "--wait")
    running = asyncio.create_task(segue(*command, *flags, SEGUE_API_KEY=KEY))
    await until(lambda: api.requests)
    await Carrier(server, **api.form(CallStatus="busy")).post(api.requests[0]["StatusCallback"])
    code, output = await running
    id, status, reason = output.split()
    assert (code, status, reason) == (0, "placed", "busy")
    assert (await server.api("GET", f"/v1/calls/{id}"))["userdata"] == {"visit": 7}
