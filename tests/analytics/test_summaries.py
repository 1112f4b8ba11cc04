import asyncio
from datetime import timedelta
from uuid import uuid4

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine, select, text, update

from segue.agent.outline import last_stages
from segue.analytics import indexer
from segue.call.log.end_reasons import EndReason
from segue.store.columns import now
from segue.store.summary_tables import DERIVED
from segue.store.tables import calls, entries
from tests.analytics.shop import age, dial, get, listed, obey, whole_call
from tests.call.sim import agent_of, desk


async def line_of(server, id):
    [call] = [c for c in (await get(server, "/v1/analytics/calls"))["items"] if c["id"] == id]
    return call["outcome"], call["end_reason"], [step["stage"] for step in call["path"]]


async def derived_rows(server):
    def read(db):
        return [sorted(map(repr, db.execute(select(table)))) for table in DERIVED]

    return await server.hosted.runtime.store.database.read(read)


async def test_a_call_resumed_on_another_worker_counts_once(open_shop, database_url):
    first, second = [await open_shop(database_url=database_url) for _ in range(2)]
    id = await whole_call(first, ">cart")
    assert await line_of(first, id) == ("dropped", "hung_up", ["front", "cart"])
    caller = await dial(second, resume=id)
    assert await line_of(first, id) == ("live", None, ["front", "cart"])
    await (await caller.say(">pay", ">done")).hang_up()
    for funnel in await asyncio.gather(*(get(s, "/v1/analytics/funnel") for s in (first, second))):
        assert [(s["reached"]["calls"], s["dropped"]["calls"]) for s in funnel["stages"]] == [
            (1, 0)
        ] * 4

    before = await derived_rows(first)
    assert await first.hosted.runtime.analytics.indexer.rebuild() == 1
    assert await derived_rows(first) == before
    await first.api("DELETE", f"/v1/calls/{id}")
    assert await derived_rows(first) == [[]] * len(DERIVED)


def after_the_next_read(worker, monkeypatch, action):
    """Run `action` once, after the worker's indexer has read a call and before it writes."""
    own = worker.hosted.runtime.analytics.indexer
    actions, visit_infos = [action], own.visit_infos

    async def delayed(*arguments):
        if actions:
            await actions.pop()()
        return await visit_infos(*arguments)

    monkeypatch.setattr(own, "visit_infos", delayed)


@pytest.fixture
async def workers(open_shop, database_url, monkeypatch):
    """Two workers that summarize only when they are read from."""
    monkeypatch.setattr(indexer.Indexer, "work_off", lambda *_: asyncio.Event().wait())
    return [await open_shop(database_url=database_url) for _ in range(2)]


async def test_a_call_that_changes_while_it_is_summarized_is_not_served_stale(workers, monkeypatch):
    first, second = workers
    id = await whole_call(first, ">cart")
    assert await line_of(first, id) == ("dropped", "hung_up", ["front", "cart"])
    caller = await dial(second, resume=id)

    async def move_on():
        await caller.say(">pay")
        await second.hosted.runtime.calls.entries(id)

    after_the_next_read(first, monkeypatch, move_on)
    assert await line_of(first, id) == ("live", None, ["front", "cart"])
    assert await line_of(first, id) == ("live", None, ["front", "cart", "pay"])


@pytest.mark.parametrize("changes_again", [False, True])
async def test_a_slow_worker_does_not_overwrite_a_newer_summary(
    workers, monkeypatch, changes_again
):
    first, second = workers
    id, newer = await whole_call(first, ">cart"), []

    async def overtake():
        await (await (await dial(second, resume=id)).say(">pay")).hang_up()
        await second.hosted.runtime.analytics.indexer.catch_up()
        newer.append(await derived_rows(second))
        if changes_again:
            await second.hosted.runtime.store.calls.change(id, lambda _: {})

    after_the_next_read(first, monkeypatch, overtake)
    await first.hosted.runtime.analytics.indexer.catch_up()
    assert [await derived_rows(first)] == newer


async def test_a_crashed_workers_call_is_live_until_it_cannot_be_resumed(any_shop, monkeypatch):
    id = await whole_call(any_shop, ">cart")

    def crash(db):
        db.execute(entries.delete().filter_by(kind="CallEnded"))
        db.execute(update(calls).values(ended_at=None, end_reason=None))

    await any_shop.hosted.runtime.store.database.write(crash)
    assert await line_of(any_shop, id) == ("live", None, ["front", "cart"])
    monkeypatch.setattr("segue.analytics.outcome.now", lambda: now() + timedelta(hours=2))
    assert await line_of(any_shop, id) == ("failed", "lost", ["front", "cart"])


async def test_a_reopened_chat_drops_where_it_went_quiet_and_makes_no_edge(open_shop):
    shop = await open_shop(chat_idle_s=0.05)
    id = (await shop.api("POST", "/v1/chats", {"agent_id": "shop"}))["id"]
    for line in (">cart #a", "!bye #b"):
        await shop.api(
            "POST", f"/v1/chats/{id}/messages", {"message": line, "client_message_id": str(uuid4())}
        )
        if window := shop.hosted.runtime.chats.live.get(id):
            await window.task
    assert await line_of(shop, id) == ("completed", "ended", ["front", "cart", "front"])
    funnel = await get(shop, "/v1/analytics/funnel", agent="shop")
    front, cart, *_ = funnel["stages"]
    assert (front["finished"]["calls"], front["loops"]["calls"], cart["dropped"]["calls"]) == (
        1,
        0,
        1,
    )
    assert len(funnel["edges"]) == 1


async def test_a_call_that_never_began_has_not_dropped(shop):
    id = (await shop.api("POST", "/v1/chats", {"agent_id": "shop"}))["id"]
    assert await line_of(shop, id) == ("live", None, [])
    await shop.hosted.runtime.chats.end(id, "ended_by_client")
    assert await line_of(shop, id) == ("failed", "ended_by_client", [])


@pytest.mark.parametrize(
    ("hook", "ending"),
    [
        ({"on_failure": {"after": 1, "steps": [{"end_call": True}]}}, ("failed", "ended")),
        ({"on_silence": {"after_s": 1, "reprompts": 0}}, ("dropped", "silence")),
    ],
)
async def test_an_agent_that_gives_up_has_not_completed(serve, fake, hook, ending):
    server = await serve(desk(channel="text", hooks=hook), warm=False, predict=False)
    obey(fake)
    caller = await dial(server, "desk")
    await caller.write("crash")
    assert await line_of(server, await caller.over()) == (*ending, ["front"])


async def test_a_call_that_the_server_cuts_off_has_not_dropped(shop):
    caller = await dial(shop)
    shop.hosted.runtime.calls.live[caller.id].end(EndReason.TIME_LIMIT)
    assert await line_of(shop, await caller.over()) == ("failed", EndReason.TIME_LIMIT, ["front"])


async def test_searching_and_paging(any_shop):
    shop = any_shop
    old = await whole_call(shop, "Die STRAßE is 100% wet")
    new = await whole_call(shop, "wet is the road", "a\0b")
    await age(shop, old, days=3)
    yesterday = (now() - timedelta(days=1)).isoformat()
    for params, expected in [
        ({"q": "wet"}, [new, old]),
        ({"q": "strasse WET"}, [old]),
        ({"q": '"wet is"'}, [new]),
        ({"q": "%"}, [old]),
        ({"q": "w_t"}, []),
        ({"q": "a\0b"}, [new]),
        ({"start": yesterday}, [new]),
        ({"end": yesterday}, [old]),
        ({"agent": "complaints"}, []),
        ({"agent": "shop", "version": 2}, []),
        ({"stage": "front", "cell": "dropped", "end_reason": "hung_up"}, [new, old]),
    ]:
        assert await listed(shop, **params) == expected, params
    for offset, ids, more in ((0, [new], True), (1, [old], False), (5, [], False)):
        page = await get(shop, "/v1/analytics/calls", limit=1, offset=offset)
        assert ([c["id"] for c in page["items"]], page["total"], page["has_more"]) == (ids, 2, more)


async def test_bad_questions_and_keys_are_refused(shop):
    for query, status, message in [
        ("agent=nobody", 404, "nobody"),
        ("cell=gone", 422, "cell"),
        ("name=x", 422, "name goes only with"),
        ("start=0001-01-01T00:00:00%2B10:00", 422, "start"),
        ("serach=x", 422, "serach: unknown key"),
    ]:
        refused = await shop.api("GET", f"/v1/analytics/calls?{query}", status=status)
        assert message in refused["detail"]["message"]
    reader, caller = await shop.key("read"), await shop.key("call")
    id = await whole_call(shop, "hello")
    for path in (
        "/v1/analytics/calls",
        "/v1/analytics/funnel",
        f"/v1/calls/{id}/timeline",
        "/metrics",
    ):
        statuses = [
            (await shop.http("GET", path, key)).status_code for key in (reader, caller, None)
        ]
        assert statuses == [200, 403, 401]


async def test_a_damaged_log_and_a_deleted_agent_stop_nothing(shop):
    damaged, whole = await whole_call(shop, ">cart"), await whole_call(shop, ">cart")
    agent_id = await shop.hosted.runtime.store.agents.identify("shop")
    spoil = update(entries).filter_by(call_id=damaged, kind="HandoffCompleted").values(fields="{")
    await shop.hosted.runtime.store.database.write(lambda db: db.execute(spoil))
    await shop.api("DELETE", "/v1/agents/shop")
    assert await listed(shop, agent=agent_id) == [whole, damaged]
    timeline = await get(shop, f"/v1/calls/{whole}/timeline")
    response = next(event for event in timeline["events"] if event["type"] == "response")
    refused = await shop.api(
        "GET", f"/v1/calls/{whole}/responses/{response['id']}/view", status=404
    )
    assert "has been deleted" in refused["detail"]["message"]


async def test_calls_from_before_the_migration_are_counted(open_shop, tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path}/old.db"
    engine = create_engine(url)
    with engine.begin() as db:
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", "segue.store:migrations")
        command.upgrade(config, "0001")
        for id in "abc":
            db.execute(text(OLD_CALL), {"id": id, "booking": '{"seats": [{"name": "old"}]}'})
    engine.dispose()
    monkeypatch.setattr(indexer.Indexer, "work_off", lambda *_: asyncio.Event().wait())
    shop = await open_shop(database_url=url)
    monkeypatch.setattr(indexer, "BEFORE_A_READ", 2)
    pages = [await get(shop, "/v1/analytics/calls", agent="old") for _ in range(2)]
    assert [(page["total"], page["pending"]) for page in pages] == [(2, 1), (3, 0)]


OLD_CALL = """
INSERT INTO calls (id, kind, channel, agent, owner, booking, metadata, conversation_id, version,
    epoch, listed, recorded, started_at, updated_at, ended_at, end_reason)
VALUES (:id, 'socket', 'text', 'old', 'key', :booking, '{}', :id, 0,
    0, 0, 0, '2020-01-01 00:00:00', '2020-01-01 00:00:00', '2020-01-01 00:00:00', 'server_error')
"""

ON = {"to": "end", "when": "Done."}
JUMP = [{"handoff": "end"}]


@pytest.mark.parametrize(
    ("agent", "middle", "last"),
    [
        ({}, {"routes": [ON]}, {"end"}),
        ({"tools": {"go": {"steps": JUMP}}}, {"tools": ["go"]}, {"end"}),
        ({}, {"hooks": {"on_enter": JUMP}}, {"end"}),
        ({"routes": [ON]}, {}, {"middle", "end"}),
    ],
)
def test_what_counts_as_a_way_out(agent, middle, last):
    first = {"routes": [{"to": "middle", "when": "Next."}]}
    stages = {"first": first, "middle": middle, "end": {}}
    assert last_stages(agent_of({**agent, "stages": stages})) == last
