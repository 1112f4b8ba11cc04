"""The real embedded models."""

import asyncio
import json
import os
import signal
import sys
from contextlib import aclosing, asynccontextmanager

import httpx2
import numpy as np
import psutil
import pytest
import pytest_asyncio

from segue.agent.model import Agent
from segue.providers import Hints, Message, ProviderError, ToolCall, ToolSpec, View, Voice
from segue.providers.catalog import Catalog
from segue.providers.control_tokens import ControlTokenEscaper
from segue.providers.local import sources
from segue.providers.local.llama import Llama
from segue.providers.openai_compat.request import chat_request
from segue.settings import Service, Settings
from tests.providers.fake_service import FakeService, fails

pytestmark = [pytest.mark.models, pytest.mark.asyncio(loop_scope="module")]

BANK = "You answer for Northside Bank. Speak briefly."
NUMBER = {"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]}
FIND = ToolSpec("find_customer", "Look the caller up by account number.", NUMBER)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def embedded():
    catalog = Catalog(
        Settings(llm=Service(threads=1), stt=Service(threads=1), tts=Service(threads=1))
    )
    yield catalog
    await catalog.aclose()


@pytest.fixture
def providers(embedded):
    return embedded.for_call(lambda *_: None)


@asynccontextmanager
async def small_model(starter=True, **service):
    path = await asyncio.to_thread(sources.pull, Settings().models_dir, "llm", sources.STARTERS[2])
    # Its threads spin while they wait for each other, which is very slow on a busy machine.
    llama = Llama(path, Service(threads=1, **service), starter=starter)
    await llama.start()
    try:
        async with httpx2.AsyncClient(
            base_url=llama.process.url,
            headers={"Authorization": f"Bearer {llama.process.key}"},
            trust_env=False,
            timeout=60,
        ) as http:
            yield llama, http
    finally:
        await llama.aclose()


async def run(model, view):
    return [chunk async for chunk in model.generate(view)]


def text_of(chunks):
    return "".join(chunk for chunk in chunks if isinstance(chunk, str))


async def spoken(providers, text, **voice):
    pieces = [piece async for piece in providers.speak(text, Voice(**voice), None)]
    return np.concatenate([piece.at(8000).at(16000).samples for piece in pieces])


async def heard(providers, samples, **hints):
    turn = providers.listen(Hints(**hints))
    turn.push(samples)
    return (await turn.transcript()).lower()


@pytest.mark.parametrize("name", sources.VOICES)
async def test_no_voice_babbles_on_one_word(providers, name):
    lengths = [len(await spoken(providers, "Yes.", name=name)) / 16000 for _ in range(5)]
    assert np.median(lengths) < 1.3


async def test_traits_and_the_language_warning(embedded):
    told = []
    providers = embedded.for_call(lambda code, _: told.append(code))
    traits = await providers.prepare(Agent(name="a", language="de-DE"), "main", speech=True)
    assert (traits.picks_routes, traits.context_tokens, traits.shares_cpu) == (False, 4096, True)
    assert told == ["language_unsupported"]


async def test_the_starter_calls_a_tool_and_uses_its_result(providers):
    ask = Message("user", "Please look up my account, the number is 48213. What is my balance?")
    call, _ = await run(providers, View(BANK, (ask,), (FIND,), temperature=0))
    assert (call.name, json.loads(call.arguments)) == ("find_customer", {"number": "48213"})
    history = (
        ask,
        Message("assistant", "", (call,)),
        Message("tool", '{"balance": 42}', id=call.id),
    )
    answer = text_of(await run(providers, View(BANK, history, (FIND,), temperature=0)))
    assert "42" in answer and "{" not in answer

    chunks = await run(providers, View(BANK, (ask,), (FIND,), "none", temperature=0))
    assert "tool_call" not in text_of(chunks) and chunks[-1].usage.cached_tokens > 100
    assert not any(isinstance(chunk, ToolCall) for chunk in chunks)


async def test_a_forced_call_keeps_to_its_schema(providers):
    schema = {
        "type": "object",
        "properties": {"mood": {"enum": ["m1", "m2"]}},
        "required": ["mood"],
    }
    tools = (FIND, ToolSpec("note", "Note the caller's mood.", schema))
    chunks = await run(providers, View(BANK, (Message("user", "Hello!"),), tools, "note"))
    call, _ = chunks
    assert call.name == "note" and json.loads(call.arguments)["mood"] in ("m1", "m2")


async def test_stage_prompts_stay_cached_across_stages_and_calls(embedded):
    model = f"local/{sources.STARTERS[2]}"
    prompts = [f"{BANK * 6} {f'You handle {topic}. ' * 5}" for topic in ("cards", "loans", "fraud")]
    for prompt in prompts:
        await embedded.prime(View(prompt, model=model))
    for opening in ("Hello", "Good day"):
        providers = embedded.for_call(lambda *_: None)
        for prompt in prompts:
            for text in (opening, "A long story. " * 80):
                view = View(prompt, (Message("user", text),), model=model, max_output_tokens=2)
                usage = (await run(providers, view))[-1].usage
                assert text != opening or usage.input_tokens - usage.cached_tokens <= 10


def stage(topic, *history):
    return View(f"You handle {topic}. {BANK * 4}", history, max_output_tokens=1)


async def unread(model, view):
    usage = (await run(model, view))[-1].usage
    return usage.input_tokens - usage.cached_tokens


async def test_reading_ahead_leaves_only_the_new_turn_and_evicts_no_active_stage():
    history = (Message("user", "a long story " * 20), Message("assistant", "I see."))
    turn = Message("user", "Hello")
    async with small_model(context_tokens=512) as (llama, _):
        await run(llama, stage("cards", history[0]))
        for topic in range(10):  # Together they are more than the cache holds.
            await llama.preread(stage(topic, *history, Message("system", "Go on.")))
        assert await unread(llama, stage(9, *history, turn)) <= 10
        assert await unread(llama, stage("cards", *history, turn)) <= 20


async def test_reading_ahead_and_cancelled_drafts_stop_early():
    async with small_model() as (llama, _):
        child = psutil.Process(llama.process.pid)
        for topic in ("preread", "draft"):
            view = stage(topic, Message("user", "a long story " * 300))
            idle = sum(child.cpu_times()[:2])
            work = asyncio.create_task(
                run(llama, view) if topic == "draft" else llama.preread(view)
            )
            while sum(child.cpu_times()[:2]) < idle + 0.2:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            if topic == "draft":
                work.cancel()
            await run(llama, stage("cards", Message("user", topic)))
            assert work.done()
            # Had it gone on, the same request would wait for it, and find all of it read.
            assert await unread(llama, view) > 600


@pytest.mark.skipif(sys.platform != "linux", reason="It is paused only on Linux.")
async def test_a_reply_stands_still_during_speech_and_then_goes_on(monkeypatch):
    monkeypatch.setattr("segue.providers.local.llama.usable_cores", lambda: 1)
    view = View(BANK, (Message("user", "Hello"),), max_output_tokens=3)
    async with small_model() as (llama, _):
        child = psutil.Process(llama.process.pid)
        with llama._priority.speech():
            reply = asyncio.create_task(run(llama, view))
            with llama._priority.speech():
                pass
            await asyncio.sleep(0.5)
            assert child.status() == psutil.STATUS_STOPPED and not reply.done()
        assert text_of(await reply)


async def test_the_embedded_model_as_a_fallback():
    async with FakeService() as down:
        down.chat.append(fails(503))
        llm = {"url": down.url, "fallback": [f"local/{sources.STARTERS[2]}"]}
        made = Catalog(Settings(llm=llm))
        async with aclosing(made):
            history = (Message("user", "word " * 9000), Message("assistant", "Hm."))
            view = View(BANK, (*history, Message("user", "Hello")), max_output_tokens=3)
            assert text_of(await run(made.for_call(lambda *_: None), view))


@pytest.mark.parametrize("starter", [True, False])
async def test_no_text_becomes_a_control_token(starter):
    async with small_model(starter) as (llama, http):
        special = llama.process.control_tokens
        assert {"<|im_end|>", "<repo_name>"} <= set(special)

        async def count(text, defuser):
            call = ToolCall("c", "find_customer", json.dumps({"number": text}))
            history = (
                Message("user", text),
                Message("assistant", text, (call,)),
                Message("tool", text, id="c"),
                Message("system", text),
            )
            body = chat_request(View(text, history, (FIND,)), defuser, strict_roles=not starter)
            prompt = (await http.post("/apply-template", json=body)).json()["prompt"]
            request = {"content": prompt, "parse_special": True, "with_pieces": True}
            tokens = (await http.post("/tokenize", json=request)).json()["tokens"]
            return sum(token["piece"] in special for token in tokens)

        text = "".join(special)
        plain = await count("Hello", ControlTokenEscaper())
        assert await count(text, llama._chat._escaper) == plain
        assert (
            await count(text, ControlTokenEscaper()) > plain
        )  # So the model's own list is what did it.


async def test_the_server_is_private_and_restarts():
    view = View(BANK, (Message("user", "Hello"),), max_output_tokens=3)
    async with small_model() as (llama, http):
        wrong = {"Authorization": "Bearer wrong"}
        assert (await http.post("/v1/chat/completions", json={}, headers=wrong)).status_code == 401
        assert (await http.get("/")).status_code == 404
        first = llama.process
        os.kill(first.pid, signal.SIGKILL)
        await first.ended()
        assert text_of(await run(llama, view))
        assert llama.process.pid != first.pid
    assert not llama.process.alive


PARENT = """
import asyncio, sys
from pathlib import Path
from segue.providers.local.llama import Llama
from segue.settings import Service

async def main():
    llama = Llama(Path(sys.argv[1]), Service(), starter=True)
    await llama.start()
    llama.process.pause(sys.argv[2] == "paused")
    print(llama.process.url, flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""


@pytest.mark.parametrize("state", ["running", "paused"])
async def test_the_server_dies_with_its_parent(state):
    path = await asyncio.to_thread(sources.pull, Settings().models_dir, "llm", sources.STARTERS[2])
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", PARENT, path, state, stdout=asyncio.subprocess.PIPE
    )
    url = httpx2.URL((await parent.stdout.readline()).decode().strip())
    parent.kill()
    await parent.wait()
    with pytest.raises(ConnectionError):
        async with asyncio.timeout(60):
            while True:
                _, writer = await asyncio.open_connection(url.host, url.port)
                writer.close()
                await asyncio.sleep(0.1)


async def test_a_prompt_over_the_context_fails_cleanly():
    async with small_model() as (llama, _):
        with pytest.raises(ProviderError, match="context"):
            await run(llama, View(BANK, (Message("user", "word " * 9000),)))


@pytest.mark.parametrize("voice", sources.VOICES)
async def test_each_voice_is_understood_over_a_phone_line(providers, voice):
    samples = await spoken(providers, "I would like an appointment on Tuesday morning.", name=voice)
    assert "morning" in await heard(providers, samples)


async def test_speed(providers):
    text = "This sentence is spoken at two different speeds."
    slow, fast = [len(await spoken(providers, text, speed=speed)) for speed in (0.7, 1.5)]
    assert slow > 1.3 * fast


@pytest.mark.parametrize("level", [0, 100, 6000])
async def test_noise_has_no_words(providers, level):
    noise = np.random.default_rng(0).normal(0, level, 48000).astype(np.int16)
    assert await heard(providers, noise, keywords=("Northside",)) == ""


async def test_a_turn_over_thirty_seconds(providers):
    days = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
    parts = [await spoken(providers, f"We could also meet on {day} after lunch.") for day in days]
    samples = np.concatenate([np.pad(part, (0, 48000)) for part in parts])
    text = await heard(providers, samples)
    assert len(samples) > 30 * 16000 and all(day in text for day in days), text


async def test_languages(providers):
    samples = await spoken(providers, "Good morning, I would like to open an account.")
    assert "account" in await heard(providers, samples, language="auto")
    with pytest.raises(ProviderError, match="does not know the language 'xx'"):
        await heard(providers, samples, language="xx")
