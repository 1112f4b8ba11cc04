import asyncio
from uuid import uuid4

import pytest
from openai import InvalidWebhookSignatureError

from segue.errors import SegueError
from segue.server.webhooks import dispatcher
from segue.settings import load_settings
from tests.phone.carrier import until
from tests.phone.helpers import bank, in_billing, prompts, transferred
from tests.providers.fake_service import STALL, Answer, fails


async def talk(server):
    call = await server.call(text=True)
    await call.write("Where is my parcel?")
    await call.answer()
    return call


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
    monkeypatch.setattr("segue.call.plans.build_view", None)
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
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatcher, "CLOSE_TIMEOUT_S", 0)
        await server.hosted.runtime.webhooks.aclose()
    assert not [task for task in asyncio.all_tasks() if task.get_name().startswith("msg_")]


async def test_waiting_deliveries_are_bounded(exchange, receiver, monkeypatch, caplog):
    monkeypatch.setattr(dispatcher, "MAX_PENDING", 1)
    server = await exchange({}, webhooks={"retry_after_s": [3600], "summary": False})
    receiver.statuses.append(503)
    await server.hang_up(await talk(server))
    assert (await receiver.event("call.ended"))["summary"] is None
    await server.hang_up(await talk(server))
    assert "is dropped" in caplog.text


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
