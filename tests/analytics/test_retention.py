import asyncio

from segue.analytics.outcome import given_up_before
from segue.store.retention import expire
from tests.analytics.shop import age, dial, get, listed
from tests.call.sim import desk


async def test_old_calls_and_recordings_go_and_the_rest_stay(serve, database_url):
    retention = {"calls_days": 30, "recordings_days": 7}
    agent = desk(recording=True)
    server = await serve(agent, database_url=database_url, retention=retention, warm=False)
    runtime = server.hosted.runtime
    stuck, ancient, old, new = [await (await dial(server, "desk")).hang_up() for _ in range(4)]
    live = await dial(server, "desk")
    await runtime.calls.entries(live.id)
    for id, days in ((stuck, 50), (ancient, 40), (old, 10)):
        await age(server, id, days=days)
    began = (await runtime.store.calls.get(stuck)).started_at
    await runtime.store.calls.change(live.id, lambda _: {"started_at": began})
    path = runtime.store.recordings.path
    path(stuck).unlink()
    path(stuck).mkdir()

    cutoff = given_up_before(runtime.settings)
    await asyncio.gather(*(expire(runtime.settings, runtime.store, cutoff) for _ in range(2)))
    assert set(await listed(server)) == {stuck, old, new, live.id}
    assert [path(id).exists() for id in (ancient, old, new, live.id)] == [False, False, True, True]
    assert not (await get(server, f"/v1/calls/{old}/timeline"))["call"]["recorded"]
    assert await runtime.store.calls.entries(ancient) == []


async def test_a_server_sweeps_unasked(open_shop):
    first = await open_shop()
    id = await (await dial(first)).hang_up()
    await age(first, id, days=2)
    await open_shop(retention={"calls_days": 1})
    async with asyncio.timeout(60):
        while await listed(first):  # noqa: ASYNC110 - it has no event
            await asyncio.sleep(0.05)
