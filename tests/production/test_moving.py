"""A call between two workers: what its client is told, and what becomes of it."""

import asyncio
import json
from datetime import timedelta

import pytest

from segue.call import log
from segue.errors import SegueError
from segue.server.calls.drain import drain
from segue.server.calls.orphans import close_orphans
from segue.store.columns import now
from segue.store.errors import Unavailable
from segue.testing.connection import dial
from tests.production.rig import until
from tests.production.sockets import AGENT, closing, first, message, opening, refusal
from tests.providers.fake_service import DONE, Answer, delta
from tests.server.client import KEY

TEXT = AGENT | {"channel": "text"}


def hold_writes(server, monkeypatch):
    """The worker's writes wait until the event is set."""
    database, released = server.hosted.runtime.store.database, asyncio.Event()
    write = database.write

    async def held(work):
        await released.wait()
        return await write(work)

    monkeypatch.setattr(database, "write", held)
    return released


async def test_a_client_is_not_told_of_a_turn_that_the_call_has_lost(serve, fake, monkeypatch):
    one, other = await serve(TEXT, commit_wait_s=10), await serve()
    async with opening(one.url) as call:
        id = (await first(call, "session.created"))["session"]["id"]
        await one.hosted.runtime.calls.live[id].flush()
        released = hold_writes(one, monkeypatch)
        await call.send(message("Hello."))
        await until(lambda: one.hosted.runtime.calls.live[id].runner._call.state.history)
        async with opening(other.url, KEY, f"&agent_session_id={id}") as again:
            await first(again, "session.created")
            released.set()
            assert [frame async for frame in call] == []
    assert (call.close_code, call.close_reason) == (1000, "moved")
    assert (await other.api("GET", f"/v1/calls/{id}"))["transcript"] == []


async def test_a_database_that_hangs_does_not_hold_a_call_up(serve, monkeypatch):
    server = await serve(TEXT, commit_wait_s=0.1)
    call = await server.call()
    released = hold_writes(server, monkeypatch)
    for _ in range(3):
        await call.write("Hello.")
        assert await call.answer() == "Okay."
    released.set()


async def test_draining_waits_for_the_end_of_a_reply(serve, fake, monkeypatch):
    monkeypatch.setattr("segue.server.calls.drain.QUIET_WAIT_S", 600)
    one, other, go_on = await serve(TEXT), await serve(), asyncio.Event()
    fake.chat.append(Answer([delta(content="One, "), go_on, delta("stop", content="two."), DONE]))
    async with opening(one.url) as call:
        id = (await first(call, "session.created"))["session"]["id"]
        for frame in (message("Count."), '{"type": "response.create"}'):
            await call.send(frame)
        await first(call, "response.output_text.delta")
        draining = asyncio.create_task(drain(one.hosted.runtime.calls, 0))
        for query in ("", f"&agent_session_id={id}"):
            assert await refusal(one.url, KEY, query) == (503, "draining", True)
        go_on.set()
        assert (await first(call, "response.done"))["response"]["status"] == "completed"
        assert await closing(call) == 1012
    await draining
    again = await other.call(extra_query={"agent_session_id": id})
    await again.write("More.")
    await again.answer()
    assert "One, two." in json.dumps(fake.requests[-1].body)


async def test_a_full_worker_leaves_a_call_with_the_one_that_has_it(serve):
    one, full = await serve(TEXT), await serve(limits={"max_calls": 1})
    call, _ = await one.call(), await full.call()
    query = f"&agent_session_id={call.events[0]['session']['id']}"
    assert (await refusal(full.url, KEY, query))[0] == 503
    await call.write("Still there?")
    assert await call.answer() == "Okay."


async def test_a_call_that_nobody_resumes_is_closed(serve):
    one, other = await serve(TEXT), await serve()
    runtime = other.hosted.runtime
    lost, live = [(await one.call()).events[0]["session"]["id"] for _ in range(2)]
    await one.hosted.runtime.calls.live[lost].flush()
    last = now() - timedelta(hours=2)
    await runtime.store.calls.change(lost, lambda _: {"updated_at": last})
    await asyncio.gather(
        *(close_orphans(runtime.settings, runtime.store, runtime.calls) for _ in "ab")
    )
    row = await runtime.store.calls.get(lost)
    assert (row.end_reason, row.ended_at) == ("lost", last)
    facts = [entry.fact for entry in await runtime.store.calls.entries(lost)]
    assert [fact for fact in facts if isinstance(fact, log.CallEnded)] == [log.CallEnded("lost")]
    assert (await runtime.store.calls.get(live)).end_reason is None


async def test_the_terminal_client_resumes_and_repeats_a_turn_only_once(serve, fake, monkeypatch):
    server = await serve(AGENT)
    calls = server.hosted.runtime.store.calls
    fake.chat.append(Answer([delta(content="Let me"), asyncio.Event()]))
    failures, take_over = [Unavailable("Away.")], calls.take_over

    async def flaky(*arguments):
        if failures:
            raise failures.pop()
        return await take_over(*arguments)

    monkeypatch.setattr(calls, "take_over", flaky)
    async with dial(server.url, KEY, "desk", patience_s=120) as call:
        await call.send(
            "session.update", session={"type": "realtime", "output_modalities": ["text"]}
        )
        await call.write("Hello.")
        async for event in call:
            if event.get("delta") == "Let me":
                call.socket.transport.abort()
            elif event["type"] == "response.done":
                break
        stored = await server.api("GET", f"/v1/calls/{call.call_id}")
    assert not failures
    assert [turn["text"] for turn in stored["transcript"] if turn["role"] == "user"] == ["Hello."]
    assert stored["transcript"][-1]["text"] == "Okay."


async def test_the_terminal_client_gives_up_on_a_call_that_is_gone(serve):
    server = await serve(TEXT)
    async with dial(server.url, KEY, "desk", patience_s=120) as call:
        with pytest.raises(SegueError, match="404"):
            async for _ in call:
                call.socket.transport.abort()
                await server.http("DELETE", f"/v1/calls/{call.call_id}")
