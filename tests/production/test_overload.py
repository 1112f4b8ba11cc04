"""A worker whose event loop lags refuses new calls, and keeps those that it has."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from segue.server.calls.loop_lag import LoopLag
from segue.server.calls.overload import MIN_CALLS, Overload
from tests.production.rig import until
from tests.production.sockets import AGENT, first, opening, refusal
from tests.server.client import KEY


@asynccontextmanager
async def starved(runtime):
    async def use_the_cpu():
        while True:
            time.sleep(0.1)  # noqa: ASYNC251
            await asyncio.sleep(0)

    task = asyncio.create_task(use_the_cpu())
    try:
        await until(lambda: runtime.shared.lag.seconds > 0.01)
        yield
    finally:
        task.cancel()


async def test_only_new_calls_are_refused_and_only_while_the_loop_lags(serve, caplog):
    typed = AGENT | {"name": "typed", "channel": "text"}
    server = await serve(AGENT, typed, predict=False, limits={"max_load": 0.6})
    runtime = server.hosted.runtime
    calls = [await opening(server.url) for _ in range(MIN_CALLS)]
    id = (await first(calls[0], "session.created"))["session"]["id"]
    async with starved(runtime):
        assert await refusal(server.url) == (503, "overloaded", True)
        await server.api("POST", "/v1/chats", {"agent_id": "typed"}, 503)
        assert await server.api("GET", "/readyz", None, 503) == {"status": "overloaded"}
        calls[0] = await opening(server.url, KEY, f"&agent_session_id={id}")
    assert (await first(calls[0], "session.created"))["session"]["id"] == id
    assert caplog.text.count("Overloaded, and refusing new calls: with 10 calls") == 1
    assert runtime.telemetry.metrics.registry.get_sample_value("segue_calls_shed_total") == 2
    await until(lambda: not runtime.calls.admission.overloaded)
    calls.append(await opening(server.url))
    for call in calls:
        await call.close()


@pytest.mark.parametrize(
    ("max_load", "busy", "lag_ms", "calls", "new", "refused"),
    [
        (0.6, 0.61, 0, 40, 0, True),
        (0.6, 0.2, 10, 40, 0, True),
        (0.6, 1, 20, MIN_CALLS - 1, 0, False),
        (0.6, 0.5, 1, 40, 4, False),
        (0.6, 0.5, 1, 40, 10, True),
        (0.6, 0.3, 1, 40, 40, False),
        (0, 1, 20, 400, 400, False),
    ],
)
def test_near_the_limit_calls_are_added_gradually(max_load, busy, lag_ms, calls, new, refused):
    lag = LoopLag()
    lag.busy, lag.seconds = busy, lag_ms / 1000
    assert Overload(lag, max_load).reached(calls, new) is refused
