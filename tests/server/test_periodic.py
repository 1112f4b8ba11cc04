import asyncio
from datetime import timedelta

import pytest

from segue.server.calls.orphans import close_orphans
from segue.server.runtime import periodic
from segue.store.columns import now
from segue.store.errors import Conflict, Unavailable
from tests.call.sim import desk


async def test_a_job_outlives_its_failures_and_each_outage_is_logged_once(caplog):
    script, done = ["first", "again", None, "second"], asyncio.Event()

    async def job():
        if not script:
            done.set()
        elif failure := script.pop(0):
            raise Unavailable(failure)

    async with periodic(0, "It failed", job):
        await asyncio.wait_for(done.wait(), 60)
    assert caplog.messages == ["It failed: first", "It failed: second"]


@pytest.mark.parametrize("error", [Conflict, Unavailable])
async def test_an_orphan_that_cannot_be_closed_does_not_stop_the_rest(serve, monkeypatch, error):
    server = await serve(desk(channel="text"), warm=False)
    runtime = server.hosted.runtime
    for _ in range(2):
        await server.call()
    ids = list(runtime.calls.live)
    for id in ids:
        await runtime.calls.entries(id)
        await runtime.store.calls.change(id, lambda _: {"updated_at": now() - timedelta(hours=2)})
    failures, append = [error("No.")], runtime.calls.append

    async def fail_once(*arguments):
        if failures:
            raise failures.pop()
        await append(*arguments)

    monkeypatch.setattr(runtime.calls, "append", fail_once)
    await close_orphans(runtime.settings, runtime.store, runtime.calls)
    assert {(await runtime.store.calls.get(id)).end_reason for id in ids} == {None, "lost"}
