import json

from tests.analytics.clinic import BOOKING, CLINIC, PIN, VAULT, visit
from tests.analytics.shop import dial, get, listed
from tests.analytics.test_funnel import cells
from tests.providers.fake_service import says
from tests.server.phone.receiver import Receiver

COUNTS = ("asked", "answered", "reasked", "gave_up")
DAY, TOO_EARLY = "9 March 2031", "9 March 2001"


def counts(stage):
    return {field["name"]: [field[each]["calls"] for each in COUNTS] for field in stage["fields"]}


async def test_the_funnel_shows_the_field_at_which_callers_give_up(serve, database_url):
    server = await serve(CLINIC, database_url=database_url, predict=False)
    at_name = await visit(server)
    at_day = await visit(server, "Dana")
    spent = await visit(server, "Dana", TOO_EARLY, TOO_EARLY)
    at_read_back = await visit(server, "Dana", DAY, "No.")
    booked = await visit(server, "Dana", TOO_EARLY, DAY, "Yes.")
    live = await dial(server, "clinic")
    await get(server, f"/v1/calls/{live.id}/timeline")  # Its log is now stored.

    funnel = await get(server, "/v1/analytics/funnel", agent="clinic")
    [stage] = funnel["stages"]
    assert list(counts(stage).items()) == [
        ("name", [6, 4, 0, 1]),
        ("day", [4, 2, 2, 2]),
        ("(read-back)", [2, 1, 1, 1]),
    ]
    assert stage["gave_up_at"] == "day"
    gave_up = [set(await listed(server, each["gave_up"]["query"])) for each in stage["fields"]]
    assert gave_up == [{at_name}, {at_day, spent}, {at_read_back}]
    # The stage has no way out, and yet only the confirmed call is complete.
    assert await listed(server, outcome="completed") == [booked]
    for cell in cells(funnel):
        assert len(await listed(server, cell["query"])) == cell["calls"], cell
    [unnamed] = (await get(server, "/v1/analytics/funnel"))["stages"]
    assert counts(unnamed) == counts(stage)


async def test_the_record_the_timeline_and_the_webhook_say_where_collecting_stopped(serve):
    async with Receiver() as receiver:
        server = await serve(CLINIC, webhooks=receiver.settings | {"summary": False})
        id = await visit(server, "Dana", TOO_EARLY)
        news = await receiver.event("call.ended")
    stopped = {"status": "open", "field": "day"}
    for each in (news, await get(server, f"/v1/calls/{id}")):
        assert each["collected"] == {"name": "Dana"}
        assert each["collections"] == [{"agent": "clinic", "stage": "booking", **stopped}]
    timeline = await get(server, f"/v1/calls/{id}/timeline")
    assert timeline["collected"] == {"name": "Dana"}
    assert timeline["stages"][0]["collection"] == stopped
    assert [
        (each["type"], each.get("values") or each["field"], each.get("reason"))
        for each in timeline["events"]
        if each["type"].startswith("field")
    ] == [
        ("field_asked", "name", None),
        ("fields_set", {"name": "Dana"}, None),
        ("field_asked", "day", None),
        ("field_missed", "day", "below_min"),
        ("field_asked", "day", None),
    ]


async def test_values_outlast_their_stage_and_a_cleared_one_opens_it_again(serve, fake):
    fake.defaults["chat"] = lambda _: says("Goodbye.")
    taken = {"if": "collected.day == '2031-03-09'", "then": [{"clear": ["day"]}]}
    hooks = {"on_collected": [taken | {"else": [{"handoff": "done"}]}]}
    server = await serve(CLINIC | {"stages": {"booking": BOOKING | {"hooks": hooks}, "done": {}}})
    id = await visit(server, "Dana", DAY, "Yes.")
    call = await get(server, f"/v1/calls/{id}")
    assert (call["collected"], call["collections"][0]["field"]) == ({"name": "Dana"}, "day")
    id = await visit(server, "Dana", DAY, "Yes.", "10 March 2031", "Yes.")
    call = await get(server, f"/v1/calls/{id}")
    assert call["collected"] == {"name": "Dana", "day": "2031-03-10"}
    assert [(each["status"], each["field"]) for each in call["collections"]] == [
        ("confirmed", None)
    ]


async def test_a_call_that_is_ended_for_spent_attempts_has_failed(serve):
    hooks = {"on_collect_failed": [{"clear": ["name"]}, {"say": "Goodbye."}, {"end_call": True}]}
    server = await serve(CLINIC | {"stages": {"booking": BOOKING | {"hooks": hooks}}})
    id = await visit(server, "Dana", TOO_EARLY, TOO_EARLY)
    timeline = await get(server, f"/v1/calls/{id}/timeline")
    assert timeline["stages"][0]["collection"] == {"status": "failed", "field": "day"}
    assert (timeline["call"]["end_reason"], timeline["call"]["outcome"]) == ("ended", "failed")


async def test_a_private_stage_is_counted_and_its_values_go_nowhere(serve):
    async with Receiver() as receiver:
        server = await serve(VAULT, webhooks=receiver.settings | {"summary": False})
        id = await visit(server, PIN, agent="vault")
        news = await receiver.event("call.ended")
    paths = (f"/v1/calls/{id}", f"/v1/calls/{id}/timeline", f"/studio/api/calls/{id}/scenario")
    replies = [await get(server, path) for path in paths]
    assert PIN not in json.dumps([news, replies])
    assert (news["collected"], news["collections"][0]["field"]) == ({}, "born")
    [stage] = (await get(server, "/v1/analytics/funnel", agent="vault"))["stages"]
    assert counts(stage) == {"pin": [1, 1, 0, 0], "born": [1, 0, 0, 1]}


async def test_what_a_hook_clears_in_a_private_stage_was_not_answered(serve):
    server = await serve(VAULT)
    await visit(server, "12", "13", "14", agent="vault")
    [stage] = (await get(server, "/v1/analytics/funnel", agent="vault"))["stages"]
    assert (counts(stage)["pin"][1:3], counts(stage)["born"]) == ([0, 1], [0, 0, 0, 0])
    assert stage["gave_up_at"] == "pin"
