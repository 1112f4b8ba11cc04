import asyncio
from uuid import uuid4

import pytest
from openai import InvalidWebhookSignatureError
from sqlalchemy import update

from segue.call import log
from segue.errors import SegueError
from segue.server.webhooks import dispatcher
from segue.settings import load_settings
from segue.store.columns import now
from segue.store.errors import Unavailable
from segue.store.tables import deliveries
from tests.providers.fake_service import STALL, Answer, calls, fails, says
from tests.server.phone.carrier import PERSON, until
from tests.server.phone.helpers import bank, in_billing, prompts, transferred


async def talk(server):
    call = await server.call(text=True)
    await call.write("Where is my parcel?")
    await call.answer()
    return call


async def hurry(server):
    """Make every stored delivery due, as time would."""
    change = update(deliveries).values(due_at=now())
    await server.hosted.runtime.store.database.write(lambda db: db.execute(change))


async def stop_at_once(server):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatcher, "CLOSE_TIMEOUT_S", 0)
        patch.setattr(dispatcher, "RELEASE_TIMEOUT_S", 120)
        await server.hosted.runtime.webhooks.aclose()


async def away(*_):
    raise Unavailable("Away.")


def attempts_under_way():
    return [task for task in asyncio.all_tasks() if task.get_name().startswith("msg_")]


async def test_a_delivery_is_retried_with_one_id_and_one_body(exchange, receiver, fake):
    server = await exchange({}, webhooks={"retry_after_s": [0, 0, 0]})
    receiver.statuses += [500, 302]
    id = await server.hang_up(await talk(server))
    await until(lambda: len(receiver.attempts) == 3)
    await server.hosted.runtime.webhooks.aclose()
    assert len(receiver.attempts) == 3
    assert len({(headers["webhook-id"], body) for headers, body in receiver.attempts}) == 1
    for headers, body in receiver.attempts:
        receiver.verify(headers, body)
    with pytest.raises(InvalidWebhookSignatureError):
        receiver.verify(headers, body + b" ")
    news = await receiver.event("call.ended")
    assert (news["call_id"], news["kind"], news["summary"]) == (id, "socket", "A summary.")
    assert news["stage_path"] == [{"agent": "desk", "version": 1, "stage": "main"}]
    [asked] = prompts(fake, summaries=True)
    assert "Where is my parcel?" in asked


async def test_a_chats_standing_is_not_given_out_as_its_metadata(exchange, receiver):
    server = await exchange({"channel": "text"})
    id = (await server.api("POST", "/v1/chats", {"agent_id": "desk"}))["id"]
    message = {"client_message_id": str(uuid4()), "message": "Hello."}
    await server.api("POST", f"/v1/chats/{id}/messages", message)
    await server.api("POST", f"/v1/chats/{id}/end")
    news = await receiver.event("call.ended")
    [listed] = (await server.api("GET", "/v1/calls"))["items"]
    assert (news["reason"], news["metadata"], listed["metadata"]) == ("ended_by_client", {}, {})


async def test_an_internal_error_is_reported_as_an_end(exchange, receiver, monkeypatch):
    call = await (await exchange({})).call(text=True)
    monkeypatch.setattr("segue.call.engine.output.planner.build_view", None)
    await call.write("Hello.")
    assert (await receiver.event("call.ended"))["reason"] == "server_error"


async def test_a_receiver_that_stalls_is_given_up(exchange, receiver, caplog):
    server = await exchange({}, webhooks={"retry_after_s": [0], "timeout_s": 0.1})
    receiver.statuses += [None] * 3
    await server.hang_up(await talk(server))
    await until(lambda: "is given up" in caplog.text)
    assert caplog.text.count("took more than 0.1 s") == 2


async def test_it_goes_without_a_summary_if_the_model_fails(exchange, receiver, fake):
    server = await exchange({})
    call = await talk(server)
    fake.defaults["chat"] = lambda _: fails(400)
    await server.hang_up(call)
    assert (await receiver.event("call.ended"))["summary"] is None


async def test_neither_a_slow_model_nor_a_slow_receiver_holds_up_dialling(
    exchange, ring, receiver, fake
):
    server = await exchange(bank(), webhooks={"transfer_wait_s": 0.2, "timeout_s": 120})
    carrier = await in_billing(fake, ring(server))
    fake.defaults["chat"] = lambda _: Answer([STALL])
    receiver.statuses.append(None)
    await transferred(fake, carrier)
    assert (await receiver.event("call.transferring"))["summary"] is None
    await stop_at_once(server)
    assert not attempts_under_way()


async def test_deliveries_past_the_bound_wait_their_turn(exchange, receiver, monkeypatch):
    monkeypatch.setattr(dispatcher, "MAX_AT_ONCE", 2)
    server = await exchange({}, webhooks={"summary": False}, warm=False)
    ids = [await server.hang_up(await talk(server)) for _ in range(5)]
    receiver.open.clear()
    await server.hosted.runtime.warm()
    await until(lambda: len(receiver.attempts) == 2)
    assert len(attempts_under_way()) == 2
    receiver.open.set()
    await until(lambda: len(receiver.attempts) == 5)
    assert sorted(news["call_id"] for news in receiver.news) == sorted(ids)
    assert {news["summary"] for news in receiver.news} == {None}


async def test_another_worker_takes_over_a_retry(exchange, receiver, fake, database_url):
    first = await exchange({}, database_url=database_url, webhooks={"retry_after_s": [3600]})
    receiver.statuses.append(503)
    await first.hang_up(await talk(first))
    await first.hosted.runtime.webhooks.aclose()
    await hurry(first)
    second = await exchange(database_url=database_url)
    await second.hosted.runtime.webhooks.aclose()
    (headers, body), (later, again) = receiver.attempts
    assert (later["webhook-id"], again) == (headers["webhook-id"], body)
    receiver.verify(later, again)
    assert await second.hosted.runtime.store.deliveries.next_due() is None


@pytest.mark.parametrize("ending", ["lapses", "is released"])
async def test_a_claim_keeps_other_workers_off_until_it_ends(
    exchange, receiver, database_url, ending
):
    first = await exchange({}, database_url=database_url, webhooks={"timeout_s": 120})
    receiver.statuses.append(None)
    id = await first.hang_up(await talk(first))
    await receiver.event("call.ended")
    await (await exchange(database_url=database_url)).hosted.runtime.webhooks.aclose()
    assert len(receiver.attempts) == 1
    others = await exchange(database_url=database_url, warm=False)
    await (hurry(first) if ending == "lapses" else stop_at_once(first))
    others.hosted.runtime.webhooks.start()
    await others.hosted.runtime.webhooks.aclose()
    assert [news["call_id"] for news in receiver.news] == [id, id]
    await stop_at_once(first)


async def test_a_backlog_waits_for_its_summaries(exchange, receiver, fake):
    server = await exchange({}, warm=False)
    for _ in range(9):
        await server.hang_up(await talk(server))
    written = asyncio.Event()
    fake.defaults["chat"] = lambda _: Answer([written, *says("A summary.").parts])
    server.hosted.runtime.webhooks.start()
    await until(lambda: len(prompts(fake, summaries=True)) == dispatcher.MAX_WRITING)
    assert len(attempts_under_way()) == dispatcher.MAX_WRITING, "the rest have no clock running"
    written.set()
    await until(lambda: len(receiver.attempts) == 9)
    assert {news["summary"] for news in receiver.news} == {"A summary."}


async def test_a_database_error_uses_up_no_retry(exchange, receiver, monkeypatch, caplog):
    server = await exchange({}, webhooks={"retry_after_s": []})
    with monkeypatch.context() as patch:
        patch.setattr(server.hosted.runtime.store.calls, "entries", away)
        await server.hang_up(await talk(server))
        await until(lambda: "Away." in caplog.text)
    await hurry(server)
    await server.hosted.runtime.webhooks.aclose()
    assert receiver.kinds == ["call.ended"]


async def test_a_transfer_is_announced_though_nothing_can_be_written(
    exchange, ring, receiver, fake, monkeypatch
):
    server = await exchange(bank())
    receiver.statuses.append(500)
    with monkeypatch.context() as patch:
        patch.setattr(server.hosted.runtime.store.deliveries, "put_off", away)
        await transferred(fake, await in_billing(fake, ring(server)))
    await hurry(server)
    await server.hosted.runtime.webhooks.aclose()
    assert receiver.kinds == ["call.transferring"] * 2


async def test_a_transfer_with_no_carrier_is_not_announced(exchange, receiver, fake):
    server = await exchange({"tools": {"person": {"steps": [{"transfer": PERSON}]}}})
    fake.chat.append(calls("person"))
    id = await server.hang_up(await talk(server))
    stored = await server.hosted.runtime.calls.entries(id)
    assert any(isinstance(entry.fact, log.TransferBegan) for entry in stored)
    await receiver.event("call.ended")
    await until(lambda: not attempts_under_way())
    await hurry(server)
    await server.hosted.runtime.webhooks.aclose()
    assert receiver.kinds == ["call.ended"]
    assert await server.hosted.runtime.store.deliveries.next_due() is None


async def test_workers_share_a_backlog_and_send_each_once(exchange, receiver, database_url):
    cold = await exchange({}, database_url=database_url, warm=False)
    others = [await exchange(database_url=database_url, warm=False) for _ in range(3)]
    ids = [await cold.hang_up(await talk(cold)) for _ in range(8)]
    await cold.api("DELETE", f"/v1/calls/{ids.pop()}")
    for server in others:
        server.hosted.runtime.webhooks.start()
    await until(lambda: len(receiver.attempts) >= len(ids))
    await asyncio.gather(*(server.hosted.runtime.webhooks.aclose() for server in others))
    assert sorted(news["call_id"] for news in receiver.news) == sorted(ids)


async def test_a_failed_transfer_webhook_is_stored_for_its_retry(exchange, ring, receiver, fake):
    server = await exchange(bank(), webhooks={"retry_after_s": [0]})
    receiver.statuses.append(500)
    await transferred(fake, await in_billing(fake, ring(server)))
    await until(lambda: len(receiver.attempts) == 2)
    assert receiver.kinds == ["call.transferring"] * 2
    assert receiver.news[0] == receiver.news[1]


async def test_without_a_url_nothing_is_queued(serve):
    server = await serve({})
    await server.hang_up(await talk(server))
    assert await server.hosted.runtime.store.deliveries.next_due() is None


async def test_an_owner_that_has_lost_the_call_reports_no_end(exchange, receiver):
    first, second = await exchange({}), await exchange()
    old = await talk(first)
    id = old.events[0]["session"]["id"]
    await first.hosted.runtime.calls.entries(id)
    await second.call(text=True, extra_query={"agent_session_id": id})
    await second.hosted.runtime.calls.entries(id)
    await first.hang_up(old)
    await first.hosted.runtime.webhooks.aclose()
    assert not receiver.attempts


@pytest.mark.parametrize("secret", [None, "whsec_c2hvcnQ=", "hunter2!" * 9])
def test_a_url_needs_a_secret_that_can_sign(secret):
    with pytest.raises(SegueError, match=r"setting webhooks: .*needs a secret") as caught:
        load_settings(webhooks={"url": "http://127.0.0.1:9/", "secret": secret})
    assert "hunter2" not in str(caught.value)
