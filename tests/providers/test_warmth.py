"""Cache hints, kept connections, and sharing the CPU."""

import asyncio
import os
import time

import numpy as np
import pytest

from segue.providers import Hints, Message, ToolSpec, View, Voice
from segue.providers.local import worker
from segue.providers.local.mel import log_mel
from segue.providers.local.priority import Priority
from segue.providers.openai_compat.chat import Chat
from segue.settings import Service
from tests.providers.fake_service import fails
from tests.server.client import SPEECH


async def run(providers, view):
    return [chunk async for chunk in providers.generate(view)]


async def test_a_stage_has_one_cache_key_in_all_calls(hosted, fake):
    tool = ToolSpec("pay", "", {})
    for view in (View("A", (Message("user", "Hi"),)), View("A"), View("B"), View("A", (), (tool,))):
        await run(hosted(cache_key=True), view)
    first, *others = (request.body["prompt_cache_key"] for request in fake.requests)
    assert first == others[0] and len(set(others)) == 3
    await run(hosted(), View("A"))
    assert "prompt_cache_key" not in fake.requests[-1].body


async def test_a_refused_cache_key_is_not_sent_again(hosted, fake):
    fake.chat += [fails(400, "Unknown: prompt_cache_key"), fails(400, "Use max_completion_tokens")]
    providers = hosted(cache_key=True)
    for _ in range(2):
        await run(providers, View("A", max_output_tokens=9))
    assert ["prompt_cache_key" in each.body for each in fake.requests] == [True] + [False] * 3
    assert fake.requests[-1].body["max_completion_tokens"] == 9


@pytest.mark.parametrize(
    ("host", "sent"),
    [
        ("eu.api.openai.com", True),
        ("x.openai.azure.com", True),
        ("api.mistral.ai", True),
        ("openrouter.ai", True),
        ("notapi.openai.com.test", False),
    ],
)
async def test_hosts_known_to_take_a_cache_key(host, sent):
    chat = Chat(Service(url=f"https://{host}/v1"))  # No request is made.
    await chat.aclose()
    assert chat._cache_key is sent


async def test_each_role_keeps_its_connection_between_turns(hosted, fake, monkeypatch):
    providers, clock = hosted(), time.monotonic
    for minutes in (0, 2):
        monkeypatch.setattr("time.monotonic", lambda minutes=minutes: clock() + 60 * minutes)
        turn = providers.listen(Hints())
        turn.push(np.ones(8000, np.int16))
        await turn.transcript()
        await run(providers, View(""))
        assert [piece async for piece in providers.speak("Hi.", Voice(), None)]
    assert (len(fake.requests), fake.connections_made) == (6, 3)


async def test_a_hosted_model_reads_nothing_ahead(hosted, fake):
    await hosted().preread(View("A"))
    assert not fake.requests


async def test_spare_work_waits_for_urgent_work_and_gives_way_to_it():
    priority, started = Priority(), asyncio.Event()

    async def endless():
        started.set()
        await asyncio.Event().wait()

    with priority.urgent():
        spare = asyncio.create_task(priority.when_free(endless))
        await asyncio.sleep(0.01)
        assert not started.is_set()
    await started.wait()
    with priority.urgent():
        assert await spare is None

    started.clear()
    spare = asyncio.create_task(priority.when_free(endless))
    await started.wait()
    spare.cancel()
    with pytest.raises(asyncio.CancelledError):
        await spare


@pytest.mark.parametrize(("quota", "threads"), [("max", 8), ("250000", 2), ("50000", 1)])
def test_threads_keep_to_a_containers_share(monkeypatch, tmp_path, quota, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(worker, "CPU_QUOTA", tmp_path / "cpu.max")
    worker.CPU_QUOTA.write_text(f"{quota} 100000\n")
    assert worker.thread_budget(8) == threads


@pytest.mark.parametrize("length", [1, 20_077, 160_000])
def test_features_equal_faster_whispers(length):
    theirs = pytest.importorskip("faster_whisper.feature_extractor").FeatureExtractor()
    wave = np.resize(SPEECH.at(16000).samples / 32768, length).astype(np.float32)
    expected = theirs(np.pad(wave, (0, 160_000 - length)), padding=0)
    features = log_mel(wave, 160_000, theirs.mel_filters)
    assert features.dtype == np.float32 and np.abs(features - expected).max() < 1e-3
