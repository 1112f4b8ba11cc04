"""Analysis and memory, through real sockets and a real database."""

import asyncio
import json
from datetime import timedelta
from uuid import uuid4

import pytest
from sqlalchemy import func, select, update

from segue.analytics.export import CSV_COLUMNS, csv_row
from segue.server.after_call import worker
from segue.server.after_call.question import TOOL
from segue.store.after_call_tables import analyses, memories
from segue.store.columns import now
from tests.providers.fake_service import STALL, Answer, calls, fails, says
from tests.server.phone.carrier import until

pytestmark = pytest.mark.timeout(120)

ANALYSIS = {
    "success": "Was a visit booked?",
    "fields": {
        "job": {"type": "choice", "options": ["Repair", "Service"]},
        "urgent": "yes_no",
        "rooms": "integer",
        "day": "date",
    },
}
AGENT = {"channel": "text", "analysis": ANALYSIS}
REPORT = {
    "summary": "=A furnace is broken.",
    "outcome": "success",
    "outcome_rationale": "It was booked.",
    "fields": {"job": "Repair", "urgent": False, "rooms": 3.0, "day": None, "other": 1},
}
FIELDS = {"job": "Repair", "urgent": False, "rooms": 3, "day": None}
CARD = "4242 4242 4242 4242"


def analyst(fake, *answers):
    """Answers each analysis in turn, and then as the last time. Returns the requests."""
    asked, left = [], list(answers)

    def answer(request):
        if TOOL not in json.dumps(request.body):
            return says("Okay.")
        asked.append(request.body)
        given = left.pop(0) if len(left) > 1 else left[0]
        return calls(TOOL, given) if isinstance(given, dict) else given

    fake.defaults["chat"] = answer
    return asked


async def chat(server, *messages, end=True, **options):
    id = (await server.api("POST", "/v1/chats", {"agent_id": "desk", **options}))["id"]
    for text in messages or ["My heating is off."]:
        message = {"client_message_id": str(uuid4()), "message": text}
        await server.api("POST", f"/v1/chats/{id}/messages", message)
    if end:
        await server.api("POST", f"/v1/chats/{id}/end")
    return id


async def finished(server):
    while True:
        if not await server.hosted.runtime.store.analyses.next_due():
            return
        await asyncio.sleep(0.02)


async def change(server, statement):
    await server.hosted.runtime.store.database.write(lambda db: db.execute(statement))


def last_prompt(fake):
    asked = (json.dumps(each.body) for each in reversed(fake.requests))
    return next(body for body in asked if TOOL not in body)


async def test_a_result_is_stored_reported_searched_counted_exported_and_billed(
    exchange, receiver, fake, database_url
):
    server = await exchange(AGENT, database_url=database_url)
    other = REPORT | {"summary": "Other.", "outcome": "failure", "fields": {"rooms": 6}}
    asked = analyst(fake, REPORT, other)
    id = await chat(server)
    news = await receiver.event("call.ended")
    await chat(server)
    await finished(server)
    result = news["analysis"]
    assert (result["status"], result["outcome"], result["fields"]) == (
        "completed",
        "success",
        FIELDS,
    )
    assert (news["summary"], len(asked)) == (REPORT["summary"], 2)
    assert [turn["text"] for turn in news["transcript"]] == ["My heating is off.", "Okay."]
    for path in (f"/v1/chats/{id}", f"/v1/calls/{id}", f"/v1/calls/{id}/timeline"):
        shown = await server.api("GET", path)
        assert shown["analysis"] == result
    assert shown["bill"]["lines"][0]["amounts"] == {"input": 20, "output": 10}
    runtime = server.hosted.runtime
    stored = await runtime.store.calls.get(id), await runtime.store.calls.entries(id)
    row = dict(zip(CSV_COLUMNS, csv_row(await runtime.analytics.timeline(*stored)), strict=True))
    assert (row["analysis_summary"][:2], json.loads(row["analysis_fields"])) == ("'=", FIELDS)

    async def found(query):
        return [c["id"] for c in (await server.api("GET", f"/v1/analytics/calls?{query}"))["items"]]

    for wanted in ("outcome:success", "fields.job:repair", "fields.urgent:false", "fields.rooms:3"):
        assert await found(f"result={wanted}") == [id]
    assert await found("q=furnace") == [id]
    assert (await server.http("GET", "/v1/analytics/calls?result=job")).is_client_error
    funnel = await server.api("GET", "/v1/analytics/funnel")
    counted = {each["name"]: each for each in funnel["results"]}
    assert (counted["fields.rooms"]["mean"], counted["outcome"]["calls"]) == (4.5, 2)
    assert await found(counted["fields.job"]["values"]["Repair"]["query"]) == [id]
    assert funnel["bill"]["lines"][0]["amounts"] == {"input": 40, "output": 20}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (REPORT | {"fields": {"rooms": "three"}}, "fields.rooms"),
        (REPORT | {"fields": {"job": "Painting"}}, "fields.job"),
        (REPORT | {"fields": {"day": "2027-02-30"}}, "fields.day"),
        (says("It went well."), "not a JSON object"),
        (fails(400), "400"),
    ],
)
async def test_a_failure_is_retried_and_then_reported(exchange, receiver, fake, answer, cause):
    server = await exchange(AGENT, analysis={"retry_after_s": [0]}, webhooks={"summary": False})
    asked = analyst(fake, answer)
    await chat(server)
    result = (await receiver.event("call.ended"))["analysis"]
    assert (result["status"], result["fields"], len(asked)) == ("failed", {}, 2)
    assert cause in result["error"]


async def test_a_retry_is_told_its_fault_and_both_attempts_are_billed(exchange, receiver, fake):
    server = await exchange(AGENT, analysis={"retry_after_s": [0]})
    written = says(f"```json\n{json.dumps(REPORT)}\n```")
    asked = analyst(fake, REPORT | {"fields": {"urgent": "no"}}, written)
    id = await chat(server)
    result = (await receiver.event("call.ended"))["analysis"]
    assert (result["fields"], result["error"]) == (FIELDS, None)
    assert "fields.urgent" in asked[1]["messages"][-1]["content"]
    bill = (await server.api("GET", f"/v1/calls/{id}"))["bill"]
    assert bill["lines"][0]["amounts"]["input"] == 30


async def test_one_other_worker_finishes_what_a_dead_one_had_claimed(
    exchange, receiver, fake, database_url, monkeypatch
):
    monkeypatch.setattr(worker, "POLL_EVERY_S", 0.05)
    first = await exchange(AGENT, database_url=database_url)
    asked = analyst(fake, Answer([STALL]), REPORT)
    await chat(first)
    await until(lambda: asked)
    monkeypatch.setattr(first.hosted.runtime.store.analyses, "release", lambda _: asyncio.sleep(0))
    await first.hosted.runtime.analyses.aclose()
    others = [await exchange(database_url=database_url) for _ in range(2)]
    assert (len(asked), receiver.attempts) == (1, [])
    await change(first, update(analyses).values(due_at=now()))
    assert (await receiver.event("call.ended"))["analysis"]["fields"] == FIELDS
    for each in others:
        await each.hosted.runtime.analyses.aclose()
    assert len(asked) == 2


async def test_nothing_private_or_redacted_is_analysed_or_remembered(exchange, fake):
    def keeps(name, value):
        return {"set_variable": {f"userdata.{name}": value}}

    pay = {"private": True, "hooks": {"on_enter": [keeps("pin", "swordfish")]}}
    ask = [keeps("card", CARD), keeps("name", "Dana"), {"handoff": "pay"}]
    stages = {"ask": {"hooks": {"on_user_turn_completed": ask}}, "pay": pay}
    secretive = {"redact": {"card_numbers": True}, "memory": {"userdata": "all"}, "stages": stages}
    server, asked = await exchange(AGENT | secretive), analyst(fake, REPORT)
    await chat(server, f"My card is {CARD}.", "The word is swordfish.", contact_key="a/b")
    await finished(server)
    record = json.dumps(asked)
    assert "My card is" in record
    assert "4242" not in record
    assert "swordfish" not in record
    [kept] = (await server.api("GET", "/v1/contacts/a/b/memory"))["items"]
    assert (kept["userdata"], kept["summary"]) == ({"name": "Dana"}, REPORT["summary"])


RETURNING = {
    "channel": "text",
    "instructions": "Name=<{{userdata.name}}> Last=<{{remembered.summary}}> X=<{{userdata.x}}>",
    "memory": {"userdata": ["name", "verified"], "prefill": True, "days": 30},
    "tools": {"refund": {"description": "Refund.", "requires": "userdata.verified", "steps": []}},
}
KNOWN = {"contact_key": "+15550100001", "userdata": {"name": "Dana", "verified": True, "x": 1}}
FORGOTTEN = "Name=<> Last=<>"


async def test_a_returning_caller_is_known_but_opens_no_guard(exchange, fake, database_url):
    server = await exchange(RETURNING, RETURNING | {"name": "shop"}, database_url=database_url)
    analyst(fake, {"summary": "A leak."})
    await chat(server, **KNOWN)
    assert "refund" in last_prompt(fake)
    await finished(server)
    await chat(server, contact_key=KNOWN["contact_key"], end=False)
    assert "Name=<Dana> Last=<A leak.> X=<>" in last_prompt(fake)
    assert "refund" not in last_prompt(fake)
    for stranger in ({"contact_key": "other"}, {"contact_key": "+15550100001", "agent_id": "shop"}):
        await chat(server, end=False, **stranger)
        assert FORGOTTEN in last_prompt(fake)


@pytest.mark.parametrize("how", ["erased", "erased during the call", "deleted", "expired"])
async def test_a_caller_is_forgotten(exchange, fake, how):
    server, path = await exchange(RETURNING), "/v1/contacts/%2B15550100001/memory"
    store = server.hosted.runtime.store
    analyst(fake, {"summary": "A leak."})
    id = await chat(server, end=False, **KNOWN)
    if how == "erased during the call":
        await server.api("DELETE", path)
    await server.api("POST", f"/v1/chats/{id}/end")
    await finished(server)
    if how == "erased":
        await server.api("DELETE", path, status=403, key=await server.key("read"))
        assert await server.api("DELETE", path) == {"calls": 1}
    elif how == "deleted":
        await server.api("DELETE", f"/v1/calls/{id}")
    elif how == "expired":
        await change(server, update(memories).values(expires_at=now() - timedelta(seconds=1)))
        assert (await server.api("GET", path))["items"] == []
        await store.memories.expire()
    assert not await store.database.read(lambda db: db.scalar(select(func.count(memories.c.at))))
    await chat(server, contact_key=KNOWN["contact_key"], end=False)
    assert FORGOTTEN in last_prompt(fake)


@pytest.mark.parametrize(
    ("number", "rows"), [("+15550100001", 1), ("anonymous", 0), ("+266696687", 0)]
)
async def test_a_call_ends_at_the_agents_limit_and_a_withheld_number_is_not_remembered(
    exchange, ring, receiver, number, rows
):
    server = await exchange({"memory": True, "limits": {"max_duration_s": 1}})
    ring(server, From=number)
    news = await receiver.event("call.ended")
    assert (news["reason"], news["analysis"]["status"]) == ("time_limit", "skipped")
    count = select(func.count(memories.c.at))
    assert await server.hosted.runtime.store.database.read(lambda db: db.scalar(count)) == rows


async def test_a_call_that_is_resumed_days_later_reads_the_hours_of_then(exchange, fake):
    today = now().date()
    days = {str(today + timedelta(days=n)): "00:00-24:00" for n in (-1, 0, 1)}
    agent = {"hours": {"sale": {"holidays": days}}, "instructions": "Open=<{{hours.sale.open}}>"}
    server = await exchange(agent, webhooks={"summary": False}, limits={"call_s": 10**6})
    call = await server.call(text=True)
    await call.write("Hello.")
    await call.answer()
    assert "Open=<true>" in last_prompt(fake)
    id = await server.hang_up(call)
    earlier = {"started_at": now() - timedelta(days=3)}
    await server.hosted.runtime.store.calls.change(id, lambda _: earlier)
    call = await server.call(text=True, extra_query={"agent_session_id": id})
    await call.write("And now?")
    await call.answer()
    assert "Open=<false>" in last_prompt(fake)
