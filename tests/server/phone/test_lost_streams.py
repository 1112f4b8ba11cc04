import asyncio
import json
import os
import socket
import sys
from types import SimpleNamespace

import pytest

from segue.call import log
from segue.server.calls.drain import drain
from segue.server.transports.phone import between_streams, routes
from segue.store.errors import Unavailable
from tests.providers.fake_service import calls, says
from tests.server.phone.carrier import PERSON, PUBLIC, TOKEN, VOICE
from tests.server.phone.helpers import (
    at_rest,
    bank,
    facts,
    in_billing,
    prompts,
    transferred,
    turns,
)

HOSTILE = "</Say><Dial>+19005550100</Dial> & \x07"
ON_FAILURE = {
    "say": "We are busy.",
    "steps": [
        {"set_variable": {"userdata.skipped": True}},
        {"say": "Hold on, {{system_vars.human_phone_number}}"},
        {"transfer": PERSON},
    ],
}


@pytest.fixture(autouse=True)
def _every_try_counts(monkeypatch):
    monkeypatch.setattr(routes, "STEADY_S", 3600)


@pytest.mark.parametrize("cause", ["network", "drain"])
async def test_a_lost_stream_resumes_on_a_second_server(
    exchange, ring, fake, receiver, database_url, cause
):
    first = await exchange(bank(greeting="Hi."), database_url=database_url)
    carrier = ring(first)
    await at_rest(carrier, "Hi.")
    await in_billing(fake, carrier)
    carrier.server = await exchange(database_url=database_url)
    if cause == "network":
        carrier.stream.drop()
    else:
        await drain(first.hosted.runtime.calls, 0)
    await at_rest(carrier, "Billing here.")
    fake.chat.append(says("Still here."))
    await carrier.stream.speak()
    await at_rest(carrier, "Still here.")
    assert all(part in prompts(fake)[-1] for part in ("BILLING", "[keypad] 2", "Billing here."))
    assert await turns(carrier, "assistant") == ["Hi.", "Billing here.", "Still here."]
    assert not receiver.attempts, "a move is not an end"
    await carrier.hang_up()
    assert (await receiver.event("call.ended"))["reason"] == "hung_up"
    assert await turns(carrier, "system") == ["LEFT"]


@pytest.mark.services
async def test_a_call_outlives_its_killed_worker(exchange, ring, fake, postgres, tmp_path):
    url = postgres.new_database()
    second = await exchange(bank(), database_url=url)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    service = json.dumps({"url": fake.url, "model": "m"})
    settings = {"LLM": service, "STT": service, "TTS": service, "PREDICT": "false"}
    settings |= {"DATABASE_URL": url, "PUBLIC_URL": PUBLIC, "API_KEY": "key"}
    settings |= {"PHONE_AUTH_TOKEN": TOKEN, "PHONE_AGENT": "desk"}
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "segue", "serve", "--port", str(port)),
        env=os.environ | {f"SEGUE_{name}": value for name, value in settings.items()},
    )
    try:
        while worker.returncode is None:
            try:
                (await asyncio.open_connection("127.0.0.1", port))[1].close()
                break
            except OSError:
                await asyncio.sleep(0.2)
        carrier = ring(SimpleNamespace(url=f"http://127.0.0.1:{port}"))
        fake.chat += [calls("handoff_to_billing"), says("Billing here.")]
        await (await carrier.connected()).press("2#")
        carrier.server = second
        while await turns(carrier, "assistant") != ["Billing here."]:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    finally:
        worker.kill()
        await worker.wait()
    await at_rest(carrier, "Billing here.")
    await transferred(fake, carrier)
    assert carrier.done == ["Connect", "Connect", "Dial"]
    assert [end.reason for end in await facts(carrier, log.CallEnded)] == ["moved"]


async def test_a_full_worker_gives_on_failure_at_once(exchange, ring):
    server = await exchange({"hooks": {"on_failure": ON_FAILURE}}, limits={"max_calls": 1})
    first = ring(server)
    await first.until(lambda: server.hosted.runtime.calls.live)
    second = ring(server, From=HOSTILE)
    second.outcomes.put_nowait("completed")
    await second.task
    assert second.done == ["Say", "Say", "Dial", "Hangup"]
    assert second.said == ["We are busy.", f"Hold on, {HOSTILE[:-1]} "]
    assert second.dialled == [(PERSON, 30)]


async def test_a_call_that_cannot_be_taken_is_told_so(exchange, ring):
    phone = {"agent": None, "unavailable": "Not now."}
    silent = [{"name": "typist", "channel": "text"}, {"name": "mute", "audio": {"speak": False}}]
    server = await exchange({}, *silent, phone=phone, warm=False)
    for agent in ("", "nobody", "typist", "mute", "desk"):
        server.hosted.runtime.calls.admission.draining = agent == "desk"
        carrier = ring(server, f"{VOICE}?agent={agent}")
        await carrier.task
        assert (carrier.done, carrier.said) == (["Say", "Hangup"], ["Not now."])


async def test_with_no_worker_to_resume_on_the_tries_run_out(exchange, ring, fake, receiver):
    server = await exchange(bank(billing={"hooks": {"on_failure": {"say": "Billing is down."}}}))
    carrier = await in_billing(fake, ring(server))
    server.hosted.runtime.calls.admission.draining = True
    carrier.stream.drop()
    await carrier.task
    assert carrier.done == ["Connect"] * 5 + ["Say", "Hangup"]
    assert carrier.said == ["Billing is down."]
    assert (await receiver.event("call.ended"))["reason"] == "lost"


async def test_a_dial_outcome_waits_for_the_database(exchange, ring, fake):
    carrier = await in_billing(fake, ring(await exchange(bank())))
    await transferred(fake, carrier)
    stored = carrier.server.hosted.runtime.store.calls

    async def fail_once(_):
        del stored.get
        raise Unavailable("The database is unavailable.")

    stored.get = fail_once
    carrier.outcomes.put_nowait("busy")
    await at_rest(carrier, "Okay.")
    assert "The line was busy." in prompts(fake)[-1]
    assert len(carrier.dialled) == 1


async def test_a_hang_up_between_streams_ends_the_call(exchange, ring, fake, receiver, monkeypatch):
    monkeypatch.setattr(between_streams, "POLL_WAITS_S", (0,))
    carrier = await in_billing(fake, ring(await exchange(bank())))
    line = carrier.server.hosted.runtime.calls.live[carrier.id]
    carrier.form["CallStatus"] = "completed"
    carrier.stream.drop()
    await line.closed.wait()
    assert (await carrier.post(f"{PUBLIC}/phone/twilio/status")).status_code == 204
    assert (await receiver.event("call.ended"))["reason"] == "hung_up"
    assert await turns(carrier, "system") == ["LEFT"]
