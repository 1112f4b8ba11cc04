"""Workers are killed and drained, and the database crashes, under live calls."""

import asyncio
import json
import os
import random
import re
import signal

import psutil
import pytest

from tests.production import soak
from tests.production.caller import calling, crowd, faults_of
from tests.production.rig import python, segue_serve, until
from tests.server.client import KEY
from tests.server.phone.receiver import Receiver

pytestmark = pytest.mark.services


async def test_calls_survive_workers_being_killed(world, postgres, tmp_path):
    settings = {"database_url": postgres.new_database(), "commit_wait_s": 10}
    async with segue_serve(world, tmp_path, "--workers", 2, **settings) as server:
        async with crowd(server.url, 6) as callers:
            for number in (1, 2, 1):
                await asyncio.sleep(random.Random(number).uniform(0.5, 2))
                await server.kill_worker(number)
        assert all(caller.resumes for caller in callers)
        assert not await faults_of(callers, server.url, world)
        metrics = (await server.get("/metrics")).text
        assert re.findall(r'segue_live_calls\{worker="(\d)"', metrics) == ["1", "2"]
        os.killpg(server.process.pid, signal.SIGINT)  # As Ctrl-C does.
        assert await server.process.wait() == 0
        assert "Traceback" not in server.output


async def test_a_drained_worker_hands_its_calls_to_the_other(world, tmp_path):
    async with segue_serve(world, tmp_path, "--workers", 2, drain_s=0) as server:
        async with crowd(server.url, 3) as callers:
            for number, pid in server.workers.items():
                os.kill(pid, signal.SIGTERM)
                await until(lambda number=number, pid=pid: server.workers[number] != pid)
        assert all(caller.resumes for caller in callers)
        assert not await faults_of(callers, server.url, world)
        server.process.terminate()
        assert await server.process.wait() == 0
        assert "Traceback" not in server.output


async def test_workers_show_the_key_once_and_go_with_their_supervisor(world, tmp_path):
    async with segue_serve(world, tmp_path, "--workers", 2, api_key="") as server:
        assert (server.output.count("API key"), server.output.count("Studio:")) == (1, 1)
        workers = list(map(psutil.Process, server.workers.values()))
        server.process.kill()
        await until(lambda: not any(map(_runs, workers)))


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_sigterm_lets_a_live_call_finish(world, tmp_path):
    async with segue_serve(world, tmp_path, drain_s=3600) as server:
        async with calling(server.url) as caller:
            await caller.turn("chat")
            server.process.terminate()
            await server.shows("Draining")
            assert (await server.get("/readyz")).json() == {"status": "draining"}
            assert "paid" in await caller.turn("pay")
        assert await server.process.wait() == 0


async def test_a_database_crash_drops_no_call(world, postgres, tmp_path):
    async with segue_serve(world, tmp_path, database_url=postgres.new_database()) as server:
        async with crowd(server.url, 4) as callers, calling(server.url, "own") as caller:
            assert "paid" in await caller.turn("pay")
            await asyncio.to_thread(postgres.stop)
            try:
                assert (await server.get("/readyz")).json() == {"status": "database unavailable"}
                await caller.turn("go", "east")
                assert "paid" not in await caller.turn("pay")
            finally:
                await asyncio.to_thread(postgres.start)
            while (await server.get("/readyz")).is_error:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            assert "paid" in await caller.turn("pay")
        assert [ref for ref in world.payments if "own" in ref] == ["ownx1", "ownx4"]
        assert not any(each.resumes for each in [caller, *callers])
        assert not await faults_of([caller, *callers], server.url, world)


async def test_a_webhook_outlives_a_killed_server_and_a_database_crash(world, postgres, tmp_path):
    async with Receiver() as receiver:
        receiver.statuses += [503] * 21
        hooks = receiver.settings | {"retry_after_s": [3] * 20}
        settings = {"database_url": postgres.new_database(), "webhooks": json.dumps(hooks)}
        async with segue_serve(world, tmp_path, **settings) as first:
            async with calling(first.url) as caller:
                await caller.turn("go", "east")
                await asyncio.to_thread(postgres.stop)
            await asyncio.to_thread(postgres.start)
            await first.shows("will be tried again")
        sent = len(receiver.attempts)
        receiver.statuses.clear()
        async with segue_serve(world, tmp_path, **settings):
            await until(lambda: len(receiver.attempts) > sent)
    assert len({(headers["webhook-id"], body) for headers, body in receiver.attempts}) == 1
    assert [at["stage"] for at in receiver.news[-1]["stage_path"]] == ["north", "east"]


async def test_abrupt_hang_ups_leave_nothing_behind(world, tmp_path):
    async with soak.weighed_server(world, tmp_path) as server:
        await soak.short_calls(server.url, range(60), at_once=6)
        before = await soak.weigh(server)
        await soak.short_calls(server.url, range(60, 260), at_once=6)
        after = await soak.weigh(server)
        assert "Traceback" not in server.output
    assert after["calls"] == 0
    # The pools of connections vary a little. A leak would add hundreds.
    assert after["tasks"] < before["tasks"] + 10
    assert after["descriptors"] < before["descriptors"] + 30
    assert after["megabytes"] < before["megabytes"] + 40


async def test_segue_chat_outlives_its_server(world, tmp_path):
    async with segue_serve(world, tmp_path) as first:
        command = ("-m", "segue", "chat", "desk", "--url", first.url)
        async with python(command, tmp_path, {"SEGUE_API_KEY": KEY}, ready="") as chat:
            chat.process.stdin.write(b"go one east\n")
            await chat.shows("answers one")
            # The new server may take longer to start than the client would wait.
            chat.process.send_signal(signal.SIGSTOP)
            first.process.kill()
            await first.process.wait()
            async with segue_serve(world, tmp_path, "--port", first.url.rpartition(":")[2]):
                chat.process.send_signal(signal.SIGCONT)
                chat.process.stdin.write(b"chat two\n")
                await chat.shows("Here east answers two")
                assert "the call has resumed" in chat.output
