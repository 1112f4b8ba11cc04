"""What an earlier release stored opens whole. Each release that changes a format adds a dump."""

import json
import sqlite3
from contextlib import closing
from uuid import uuid4

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, NullPool, create_engine, insert, select

from segue.server.chats import status
from tests.server.client import DATA

CALL = "sess_01a2af453f377d86bbea04724214dd0d"
CHAT = "sess_01a2af4546aa78819f788cecf26de16f"
PHONE = "sess_5e34153bf33c33f1aef601d7b4b44055"
AGES = 10**9


@pytest.fixture
def dump():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((DATA / "stored-0.1.0.sql").read_text(encoding="utf-8"))
        yield database


def restore(dump, url):
    """The released migrations make its tables, and the dump fills them with its rows as stored."""
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "segue.store:migrations")
        command.upgrade(config, "0002")
        released = MetaData()
        released.reflect(connection, only=lambda name, _: name != "alembic_version")
        source = create_engine("sqlite://", creator=lambda: dump)
        for table in released.sorted_tables:
            with source.connect() as reading:
                rows = reading.execute(select(table)).mappings().all()
            connection.execute(insert(table), rows)
        command.upgrade(config, "0003")


@pytest.fixture
async def server(serve, dump, database_url, tmp_path, monkeypatch):
    """Today's server on that database, however long ago it was written."""
    if database_url.startswith("sqlite"):
        (tmp_path / "data").mkdir()
        with closing(sqlite3.connect(tmp_path / "data" / "segue.db")) as copy:
            dump.backup(copy)
    else:
        restore(dump, database_url)
    monkeypatch.setattr(status, "EXPIRY_S", AGES)
    patient = {"resume_window_s": AGES, "limits": {"call_s": AGES}}
    return await serve(database_url=database_url, warm=False, predict=False, **patient)


def holds(new, old):
    """A later release may add keys, and nothing else."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def last_prompt(fake):
    # Lines are rendered in the background, so a speech request may come last.
    chats = [each.body for each in fake.requests if "messages" in each.body]
    return [message.get("content") for message in chats[-1]["messages"]]


@pytest.mark.parametrize(
    ("name", "format"),
    [("desk", "native"), ("garage", "foundry"), ("shop", "talqing"), ("store", "talkifai")],
)
async def test_both_versions_of_an_agent_read_back_and_answer(server, dump, fake, name, format):
    agent = await server.api("GET", f"/v1/agents/{name}")
    assert (agent["format"], agent["published_version"]) == (format, 2)
    assert (await server.api("POST", f"/v1/agents/{name}/validate"))["errors"] == []
    query = "SELECT source FROM versions WHERE definition_id = ? AND number = ?"
    for number, words in ((1, "OLDER"), (2, "NEWER")):
        [(source,)] = dump.execute(query, (agent["id"], number))
        version = await server.api("GET", f"/v1/agents/{name}/versions/{number}")
        assert holds(version["config"], json.loads(source)["document"])
        call = await server.call(name, "sg_caller", True, extra_query={"agent_version": number})
        await call.write("Hello.")
        await call.answer()
        assert words in last_prompt(fake)[0]


async def test_an_old_draft_can_be_renamed_replaced_and_restored(server):
    before = await server.api("GET", "/v1/agents/desk")
    await server.api("PATCH", "/v1/agents/desk", {"config": {"name": "lobby"}})
    assert (await server.api("GET", "/studio/api/agents/desk"))["draft_name"] == "lobby"
    after = await server.api("POST", f"/v1/agents/desk/drafts/{before['revision']}/restore")
    assert (after["config"], after["draft_name"]) == (before["config"], "desk")


async def test_keys_keep_their_scope_and_stay_revoked(server):
    await server.api("GET", "/v1/agents", status=403, key="sg_caller")
    await server.api("GET", "/v1/agents", status=401, key="sg_revoked")


async def test_every_entry_of_every_log_reads_back(server, dump):
    query = "SELECT seq, kind, fields FROM entries WHERE call_id = ? ORDER BY seq"
    for id in (CALL, CHAT, PHONE):
        stored = [
            {"seq": seq, "kind": kind, "fields": json.loads(fields)}
            for seq, kind, fields in dump.execute(query, (id,))
        ]
        assert stored and holds((await server.api("GET", f"/v1/calls/{id}"))["log"], stored)
    timeline = await server.api("GET", f"/v1/calls/{CALL}/timeline")
    assert [stay["stage"] for stay in timeline["stages"]] == ["front", "pay", "billing"]
    response = next(event["id"] for event in timeline["events"] if event.get("has_view"))
    view = await server.api("GET", f"/v1/calls/{CALL}/responses/{response}/view")
    assert view["messages"][0]["text"] == "My \0 bill, café."


async def test_the_stored_summaries_are_what_the_logs_give_today(server):
    stored = await server.api("GET", "/v1/analytics/funnel")
    assert [stored[cell]["calls"] for cell in ("calls", "completed", "dropped")] == [3, 1, 2]
    assert await server.hosted.runtime.analytics.indexer.rebuild() == 3
    assert await server.api("GET", "/v1/analytics/funnel") == stored


async def test_usage_with_no_model_is_unpriced(server):
    for path in (f"/v1/calls/{CALL}", "/v1/analytics/funnel"):
        bill = (await server.api("GET", path))["bill"]
        chat = bill["lines"][0]
        assert (chat["provider"], chat["cost"]) == (None, None) and chat["amounts"]["input"] > 0
        assert bill["total"] == {"amount": 0, "unpriced": True}
    assert bill["speech"]["unpriced"]  # The phone call's was not recorded.


async def test_a_call_resumes_with_its_token(server, fake):
    call = await server.call(key="sgt_browser", extra_query={"agent_session_id": CALL})
    await call.write("Still there?")
    await call.answer()
    instructions, *history = last_prompt(fake)
    assert instructions.startswith("OLDER\n\nBILLING South")
    assert "A receipt, please." in history and history[-1] == "Still there?"
    detail = await server.api("GET", f"/v1/calls/{CALL}")
    assert detail["userdata"] == {"tier": "gold", "verified": True, "seen": True}
    assert detail["session"]["metadata"] == {"order": 7}


async def test_a_chat_goes_on_with_its_stored_tool(server, fake):
    message = {"client_message_id": str(uuid4()), "message": "Again."}
    assert (await server.api("POST", f"/v1/chats/{CHAT}/messages", message))["status"] == "done"
    assert last_prompt(fake)[-2:] == ["Hello there.", "Again."]
    assert [tool["function"]["name"] for tool in fake.requests[-1].body["tools"]] == ["mark"]
    assert (await server.api("GET", f"/v1/chats/{CHAT}"))["userdata"] == {"marked": True}
    assert (await server.api("GET", "/v1/tools/mark"))["published_version"] == 1
