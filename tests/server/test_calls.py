import asyncio
import io

import pytest
import soundfile
from sqlalchemy import insert
from websockets.exceptions import ConnectionClosedOK, InvalidStatus

from segue.store.tables import entries
from tests.call.sim import desk
from tests.providers.fake_service import calls, says

TEXT = desk(channel="text")


def resuming(id):
    return {"extra_query": {"agent_session_id": id}}


async def reach_billing(server, fake, **options):
    call = await server.call(**options)
    fake.chat += [calls("handoff_to_billing"), says("Which bill?")]
    await call.write("My \0 bill.")
    await call.answer()
    return call, call.events[0]["session"]["id"]


async def test_a_call_is_stored_listed_and_deleted(serve, fake, database_url):
    server = await serve(TEXT, database_url=database_url, predict=False)
    call, id = await reach_billing(server, fake, extra_query={"userdata": '{"tier": "gold"}'})
    assert (await server.api("GET", "/v1/calls?status=ended"))["items"] == []
    await server.hang_up(call)
    [row] = (await server.api("GET", "/v1/calls?status=ended&agent_id=desk&start=2020-01-01"))[
        "items"
    ]
    assert (row["id"], row["close_reason"], row["agent"]["version"]) == (id, "hung_up", 1)
    detail = await server.api("GET", f"/v1/calls/{id}")
    assert [turn["text"] for turn in detail["transcript"]] == ["My \0 bill.", "Which bill?"]
    assert detail["userdata"] == {"tier": "gold"}
    assert [entry["seq"] for entry in detail["log"]] == list(range(1, len(detail["log"]) + 1))
    assert "HandoffCompleted" in [entry["kind"] for entry in detail["log"]]
    await server.api("GET", f"/v1/calls/{id}/recording", status=404)
    await server.api("DELETE", f"/v1/calls/{id}")
    await server.api("GET", f"/v1/calls/{id}", status=404)


async def test_another_worker_resumes_the_version_stage_and_history(serve, fake, database_url):
    first = await serve(TEXT, database_url=database_url, predict=False)
    second = await serve(
        {**TEXT, "instructions": "NEWER"}, database_url=database_url, predict=False
    )
    await first.api("POST", "/v1/agents/desk/versions/1/rollback")
    old, id = await reach_billing(first, fake)
    await first.api("GET", f"/v1/calls/{id}")
    await first.api("POST", "/v1/agents/desk/versions/2/rollback")
    await first.api("PATCH", "/v1/agents/desk", {"config": {"name": "renamed"}})
    new = await second.call(**resuming(id))
    await new.write("The last one.")
    await new.answer()
    sent = [message.get("content") for message in fake.requests[-1].body["messages"]]
    assert sent[0].startswith("SHARED\n\nBILLING")
    assert (sent[1], sent[-2:]) == ("My \0 bill.", ["Which bill?", "The last one."])
    with pytest.raises(ConnectionClosedOK, match="moved"):
        await old.write("From the old socket.")
        await old.until("never")
    detail = await second.api("GET", f"/v1/calls/{id}")
    assert detail["session"]["status"] == "running" and "old socket" not in str(detail)


async def test_only_its_own_key_or_an_admin_resumes_a_call(serve, fake):
    server = await serve(TEXT, predict=False)
    mine, other = await server.key("call"), await server.key("call")
    old, id = await reach_billing(server, fake, key=mine)
    with pytest.raises(InvalidStatus, match="404"):
        await server.call(key=other, **resuming(id))
    again = await server.call(key=mine, **resuming(id))
    with pytest.raises(ConnectionClosedOK, match="moved"):
        await old.until("never")
    await server.hang_up(again)
    call = await server.call(**resuming(id))
    assert call.of("session.updated")[-1]["session"]["handoff"]["active_node_id"] == "billing"
    await server.hang_up(call)
    with pytest.raises(InvalidStatus, match="409"):
        await (await serve(TEXT, resume_window_s=0, warm=False)).call(**resuming(id))


async def test_a_call_that_the_agent_ended_stays_ended(serve, fake):
    server = await serve({"channel": "text", "tools": {"bye": {"steps": ["end_call"]}}})
    call = await server.call()
    fake.chat.append(calls("bye"))
    await call.write("Bye.")
    with pytest.raises(ConnectionClosedOK):
        await call.until("never")
    with pytest.raises(InvalidStatus, match="409"):
        await server.call(**resuming(await server.hang_up(call)))


async def test_a_team_given_with_a_token(serve, fake):
    server = await serve(
        {"channel": "text", "routes": [{"to": "team:Sales", "when": "Buying."}]}, predict=False
    )
    sales = {"channel": "text", "instructions": "SALES"}
    members = [{"name": "Front", "agent_id": "desk"}, {"name": "Sales", "agent": sales}]
    made = await server.api("POST", "/v1/calls/token", {"agent_team": {"members": members}})
    call = await server.call(key=made["participant_token"])
    fake.chat += [calls("handoff_to_sales"), says("What would you like?")]
    await call.write("To buy.")
    await call.answer()
    call = await server.call(key=made["participant_token"], **resuming(await server.hang_up(call)))
    await call.write("Two.")
    await call.answer()
    assert fake.requests[-1].body["messages"][0]["content"].startswith("SALES")


async def test_a_recording_has_a_channel_for_each_side(serve, tmp_path):
    server = await serve({"recording": True}, recordings_dir=tmp_path / "tapes")
    call = await server.call()
    await call.speak()
    await call.answer()
    path = f"/v1/calls/{call.events[0]['session']['id']}"
    await server.api("GET", f"{path}/recording", status=409)
    await server.hang_up(call)
    audio, _ = soundfile.read(io.BytesIO((await server.http("GET", f"{path}/recording")).content))
    caller, agent = (abs(audio) > 0.02).mean(axis=0) * len(audio) / 24000
    assert caller > 0.3 and 0.2 < agent < 0.32
    await server.api("DELETE", path)
    assert list((tmp_path / "tapes").iterdir()) == []


async def test_speech_that_runs_into_a_private_stage_is_not_recorded(serve, fake, monkeypatch):
    monkeypatch.setattr("segue.call.engine.input.turn_detector.STALLED_MS", 60_000)
    agent = desk(recording=True)
    agent["stages"]["billing"]["private"] = True
    agent["stages"]["front"]["hooks"] = {
        "on_enter": [{"handoff": {"to": "billing", "delay_ms": 1500}}]
    }
    server = await serve(agent, predict=False, early_start=False)
    call = await server.call()
    await call.speak(silence_s=0)
    if not call.of("session.handoff.completed"):
        await call.until("session.handoff.completed")
    await call.speak()
    await call.answer()
    reply = await server.http("GET", f"/v1/calls/{await server.hang_up(call)}/recording")
    assert not soundfile.read(io.BytesIO(reply.content))[0][:, :1].any()


async def test_a_private_stage_is_silence_on_the_recording(serve, fake):
    agent = desk(recording=True)
    agent["stages"]["billing"]["private"] = True
    server = await serve(agent, predict=False, early_start=False)
    call = await server.call()
    fake.chat += [calls("handoff_to_billing"), says("Your card?"), says("Anything else?")]
    fake.chat += [calls("handoff_to_front", id="call_2"), says("Welcome back.")]
    await call.write("To pay.")
    await call.answer()
    await call.speak()
    assert await call.answer() == "Anything else?"
    await call.write("No.")
    assert await call.answer() == "Welcome back."
    reply = await server.http("GET", f"/v1/calls/{await server.hang_up(call)}/recording")
    caller, agent = (abs(soundfile.read(io.BytesIO(reply.content))[0]) > 0.02).sum(axis=0) / 24000
    assert caller == 0 and 0.2 < agent < 0.32, "of three replies, only the last is there"


@pytest.mark.services
async def test_a_live_call_outlasts_a_database_restart(serve, fake, postgres):
    server = await serve(TEXT, database_url=postgres.new_database(), predict=False)
    call = await server.call()
    await asyncio.to_thread(postgres.stop)
    try:
        await call.write("Still there?")
        assert await call.answer() == "Okay."
        await server.api("GET", "/readyz", status=503)
        await server.api("GET", "/v1/agents", status=503)
        with pytest.raises(InvalidStatus, match="503"):
            await server.call()
    finally:
        await asyncio.to_thread(postgres.start)
    detail = await server.api("GET", f"/v1/calls/{await server.hang_up(call)}")
    assert [turn["text"] for turn in detail["transcript"]] == ["Still there?", "Okay."]


async def test_a_fault_in_the_engine_closes_the_stored_call(serve, monkeypatch):
    server = await serve(TEXT, predict=False)
    call = await server.call()
    monkeypatch.setattr("segue.call.engine.output.planner.build_view", None)
    await call.write("Hello.")
    assert (await call.until("error"))["error"]["code"] == "server_error"
    call_id = call.events[0]["session"]["id"]
    entries = await server.hosted.runtime.calls.entries(call_id)
    assert [entry.seq for entry in entries] == list(range(1, len(entries) + 1))
    assert entries[-1].fact.reason == "server_error"


async def test_words_are_stored_though_the_caller_hangs_up_in_mid_turn(serve, fake):
    server = await serve(desk(), early_start=False)
    call = await server.call()
    await call.speak(silence_s=0)
    await call.until("input_audio_buffer.speech_started")
    detail = await server.api("GET", f"/v1/calls/{await server.hang_up(call)}")
    assert [turn["text"] for turn in detail["transcript"]] == ["Hello."]


@pytest.mark.parametrize(
    ("kind", "fields"), [("FromTheFuture", "{}"), ("DelegateEnded", '{"id": "a", "status": "new"}')]
)
async def test_a_log_from_a_newer_version_is_refused_and_left_alone(serve, kind, fields):
    server = await serve(desk())
    id, store = await server.hang_up(await server.call()), server.hosted.runtime.store
    row = {"call_id": id, "seq": 3, "at_ms": 0, "kind": kind, "fields": fields}
    await store.database.write(lambda db: db.execute(insert(entries).values(row)))
    before = await store.calls.get(id)
    with pytest.raises(AssertionError, match=f"'{kind}' entry .* A newer version"):
        await server.call(**resuming(id))
    assert (await store.calls.get(id)).epoch == before.epoch
    assert kind in (await server.api("GET", f"/v1/calls/{id}", status=409))["detail"]["message"]
    assert (await server.api("GET", "/v1/analytics/calls"))["total"] == 1


async def test_private_speech_that_runs_into_the_goodbye_is_not_recorded(serve, fake, monkeypatch):
    # The two clips must stay one utterance, however slow the machine is.
    monkeypatch.setattr("segue.call.engine.input.turn_detector.STALLED_MS", 60_000)
    document = desk({"delay_ms": 2000}, recording=True)
    document["audio"] = {"turn_detection": {"interrupt_response": False}}
    document["stages"]["front"]["private"] = True
    document["stages"]["billing"]["hooks"] = {"on_enter": [{"say": "Bye. " * 5}, "end_call"]}
    server = await serve(document, predict=False, early_start=False)
    call = await server.call()
    fake.chat.append(calls("handoff_to_billing"))
    await call.write("Pay.")
    await call.until("session.handoff.started")
    await call.speak(silence_s=0)
    await call.until("session.handoff.completed")
    await call.speak(silence_s=0)
    await call.response()
    recording = await server.http("GET", f"/v1/calls/{await server.hang_up(call)}/recording")
    samples, _ = soundfile.read(io.BytesIO(recording.content))
    assert samples[:, 1].any() and not samples[:, 0].any()
