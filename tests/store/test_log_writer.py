import asyncio
import time

import pytest

from segue.call import log
from segue.settings import Settings
from segue.store import log_writer, open_store
from segue.store.calls import CallRow
from segue.store.errors import Conflict, NotFound, Unavailable

AWKWARD = "nul \0, half \ud83d, marker \uffff0041, 100% \\ 'é🙂'"


async def begin(store, id="sess_1", lost=lambda: None, **columns):
    await store.calls.add(CallRow(id, "socket", "voice", "desk", None, 1, {}, "key", id, **columns))
    return store.log_writer.journal(id, 0, lost)


def turn(seq, text="Hello."):
    return log.Entry(seq, seq * 10, log.TurnAdded(f"item_{seq}", "user", text))


async def test_many_calls_share_a_commit(store, monkeypatch):
    journals = [await begin(store, f"sess_{n}") for n in range(20)]
    commits, write = [], store.database.write
    monkeypatch.setattr(store.database, "write", lambda work: commits.append(1) or write(work))
    entries = [turn(1), turn(2), log.Entry(3, 30, log.CallEnded("ended"))]
    for entry in entries:
        for each in journals:
            each.append(entry)
    await asyncio.gather(*(each.flush() for each in journals))
    assert (len(commits), store.log_writer.buffered) == (1, 0)
    assert await store.calls.entries("sess_7") == entries
    assert len(await store.calls.page(50, ended=True, end_reason="ended")) == 20


async def test_any_text_is_stored_and_found(store):
    writer = await begin(store, contact=AWKWARD, metadata={AWKWARD: AWKWARD})
    entries = [turn(1, AWKWARD), log.Entry(2, 2, log.UserdataSet({"\0": [AWKWARD]}), AWKWARD)]
    for entry in entries:
        writer.append(entry)
    await writer.flush()
    assert await store.calls.entries("sess_1") == entries
    [call] = await store.calls.page(5, contact=AWKWARD)
    assert (call.contact, call.metadata) == (AWKWARD, {AWKWARD: AWKWARD})
    await store.agents.create(AWKWARD, {"z": 1, "a": AWKWARD})
    assert list((await store.agents.get(AWKWARD)).draft.items()) == [("z", 1), ("a", AWKWARD)]
    with pytest.raises(NotFound):
        await store.calls.get("\0")


async def test_an_old_owner_writes_nothing_and_is_told(store, settings):
    told = []
    old = await begin(store, lost=lambda: told.append(1))
    old.append(turn(1))
    await old.flush()
    async with open_store(settings) as other:
        call, entries = await other.calls.take_over("sess_1", lambda _: None)
        assert (call.epoch, entries) == (1, [turn(1)])
        old.append(turn(2, "Late."))
        old.append(log.Entry(3, 30, log.CallEnded("hung_up")))
        with pytest.raises(Conflict, match="resumed elsewhere"):
            await old.flush()
        other.log_writer.journal("sess_1", 1, lambda: None).append(turn(2, "New."))
    assert await store.calls.entries("sess_1") == [turn(1), turn(2, "New.")]
    assert (told, (await store.calls.get("sess_1")).ended_at) == ([1], None)


async def test_a_full_buffer_leaves_a_log_with_no_gap(store, monkeypatch):
    monkeypatch.setattr(log_writer, "MAX_BUFFERED_BYTES", 2000)
    writer = await begin(store)
    for entry in (turn(1), turn(2, "x" * 3000), turn(3), log.Entry(4, 4, log.CallEnded("ended"))):
        writer.append(entry)
    with pytest.raises(Unavailable):
        await writer.flush()
    await store.log_writer.aclose()
    assert await store.calls.entries("sess_1") == [turn(1)]
    assert (await store.calls.get("sess_1")).end_reason == "ended"


async def test_a_row_that_cannot_be_stored_costs_only_its_own_call(store):
    bad, good = await begin(store), await begin(store, "sess_2")
    bad.append(log.Entry(1, 10**30, log.CallEnded("ended")))
    good.append(turn(1))
    await good.flush()
    assert bad.failure and store.log_writer.buffered == 0
    assert await store.calls.entries("sess_2") == [turn(1)]


@pytest.mark.services
async def test_entries_wait_out_a_database_restart(postgres, monkeypatch):
    async with open_store(Settings(database_url=postgres.new_database())) as store:
        writer = await begin(store)
        await asyncio.to_thread(postgres.stop)
        try:
            writer.append(turn(1))
            monkeypatch.setattr(log_writer, "FLUSH_TIMEOUT_S", 0.3)
            with pytest.raises(Unavailable):
                await writer.flush()
            assert not await store.database.answers()
            writer.append(turn(2))
        finally:
            await asyncio.to_thread(postgres.start)
        monkeypatch.setattr(log_writer, "FLUSH_TIMEOUT_S", 120)
        await writer.flush()
        assert await store.calls.entries("sess_1") == [turn(1), turn(2)]


@pytest.mark.services
async def test_entries_wait_while_a_failover_leaves_the_server_read_only(postgres):
    import psycopg

    url = postgres.new_database()
    name = url.rpartition("/")[2]
    with psycopg.connect(url, autocommit=True) as admin:
        async with open_store(Settings(database_url=url)) as store:
            writer = await begin(store)
            admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
            others = "FROM pg_stat_activity WHERE datname = %s AND pid <> pg_backend_pid()"
            admin.execute(f"SELECT pg_terminate_backend(pid, 60000) {others}", (name,))
            writer.append(turn(1))
            with pytest.raises(Unavailable):
                await begin(store, "sess_2")
            # Only a new connection sees this, as only a new one would reach the promoted server.
            admin.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
            await writer.flush()
            assert await store.calls.entries("sess_1") == [turn(1)]


@pytest.mark.services
async def test_a_transaction_that_a_frozen_worker_has_lost_can_be_tried_again(postgres):
    def freeze(db):
        db.exec_driver_sql("SET idle_in_transaction_session_timeout = 10")
        time.sleep(0.5)
        db.exec_driver_sql("SELECT 1")

    async with open_store(Settings(database_url=postgres.new_database())) as store:
        with pytest.raises(Unavailable):
            await store.database.write(freeze)
