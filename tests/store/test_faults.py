"""A database that is locked or frozen, and a webhook backlog that only grows."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing, suppress

import pytest

from segue.settings import Settings
from segue.store import calls, database, open_store
from segue.store.columns import now
from segue.store.deliveries import Delivery, enqueue
from segue.store.errors import Unavailable
from tests.store.test_log_writer import begin


async def test_a_locked_database_is_not_ready_and_stores_no_refused_call(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "CHECK_EVERY_S", 0)
    async with open_store(Settings(data_dir=tmp_path)) as store:
        assert await store.database.answers()
        with (
            closing(sqlite3.connect(tmp_path / "segue.db")) as other,
            monkeypatch.context() as short,
        ):
            short.setattr(calls, "ADD_TIMEOUT_S", 0.3)
            short.setattr(database, "CHECK_TIMEOUT_S", 0.3)
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(Unavailable):
                await begin(store)
            assert not await store.database.answers()
        assert await store.database.answers()
        assert await store.calls.page(10) == []


@asynccontextmanager
async def freezable(port):
    """A proxy that can go silent and keep its connections, as a stopped process does."""
    running, tasks = asyncio.Event(), set()

    async def copy(reader, writer):
        with closing(writer), suppress(ConnectionError):
            while data := await reader.read(65536):
                await running.wait()
                writer.write(data)

    async def accept(reader, writer):
        upstream = await asyncio.open_connection("127.0.0.1", port)
        tasks.update(
            map(asyncio.create_task, (copy(reader, upstream[1]), copy(upstream[0], writer)))
        )

    running.set()
    with closing(await asyncio.start_server(accept, "127.0.0.1", 0)) as server:
        yield server.sockets[0].getsockname()[1], running.clear
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


@pytest.mark.services
async def test_a_worker_can_stop_while_postgresql_is_frozen(postgres, monkeypatch):
    monkeypatch.setattr(database, "CHECK_TIMEOUT_S", 0.3)
    monkeypatch.setattr(database, "CLOSE_TIMEOUT_S", 0.3)
    async with freezable(postgres.port) as (port, freeze), asyncio.timeout(60):
        url = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")
        async with open_store(Settings(database_url=url)) as store:
            freeze()
            assert not await store.database.answers()


async def test_a_backlog_loses_what_has_failed_most_often(store):
    await begin(store)
    waiting = [
        Delivery("sess_1", seq, now(), failures) for seq, failures in enumerate([0, 3, 1, 0])
    ]
    await store.database.write(lambda db: enqueue(db, waiting))
    assert [await store.deliveries.trim(4), await store.deliveries.trim(2)] == [(4, 0), (2, 2)]
    assert {each.seq for each in await store.deliveries.claim(10, 60)} == {0, 3}
