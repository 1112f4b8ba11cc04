import time
from email.utils import formatdate

import numpy as np
import pytest

from segue.agent.model import Agent
from segue.errors import SegueError
from segue.providers import Hints, Message, ProviderError, View, Voice
from segue.providers.guarded.errors import Busy
from segue.providers.guarded.fallback import Fallback, Health
from tests.providers.fake_service import (
    CUT,
    STALL,
    Answer,
    FakeService,
    delta,
    fails,
    fragment,
    hears,
    says,
)

FAULTS = {
    "429": fails(429),
    "500": fails(500),
    "stall": Answer([STALL], content_type="audio/pcm"),
    "cut": Answer([CUT], content_type="audio/pcm"),
}


@pytest.fixture
async def backup():
    async with FakeService() as service:
        yield service


@pytest.fixture
def settings(fake, backup):
    def make(spare=None, **changes):
        service = {"url": fake.url, "model": "m", "fallback": ["backup"], **changes}
        providers = {"backup": {"url": backup.url, "model": "b", **(spare or {})}}
        return {"llm": service, "stt": service, "tts": service, "providers": providers}

    return make


async def chat(providers, view=None):
    return [chunk async for chunk in providers.generate(view or View(""))][:-1]


async def transcriptions(providers):
    turn = providers.listen(Hints())
    turn.push(np.ones(8000, np.int16))
    turn.push(np.ones(8000, np.int16))
    return await turn.transcript()


async def speech(providers, name=None):
    return [piece async for piece in providers.speak("Hi.", Voice(name=name), None)]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("ask", [chat, transcriptions, speech])
async def test_the_next_provider_takes_over_and_later_calls_do_not_wait(
    catalog, settings, fake, backup, ask, fault
):
    fake.defaults[ask.__name__] = lambda _: FAULTS[fault]
    made = catalog(**settings(timeout_s=0.3 if fault == "stall" else 60))
    asked = []
    for _ in range(2):
        told = []
        assert await ask(made.for_call(lambda *said, told=told: told.append(said)))
        ((code, message),) = told
        assert code == "provider_fallback" and "'backup'" in message
        asked.append(len(fake.requests))
    assert asked[0] == asked[1] and "a moment ago" in message
    assert [request.body["model"] for request in backup.requests] == ["b", "b"]
    if ask is transcriptions:
        assert len(backup.requests[0].body["file"]) == 44 + 32000


async def test_half_a_tool_call_is_not_yet_output(catalog, settings, fake):
    fake.chat.append(Answer([fragment(0, "c", "charge", '{"amou'), CUT]))
    assert await chat(catalog(**settings()).for_call(lambda *_: None)) == ["Okay."]


async def test_a_stream_cut_after_words_is_not_said_twice(catalog, settings, fake, backup):
    fake.chat.append(Answer([delta(content="Your balance"), CUT]))
    providers = catalog(**settings()).for_call(lambda *_: None)
    with pytest.raises(ProviderError, match="'llm' failed"):
        await chat(providers)
    assert not backup.requests
    assert await chat(providers) == ["Okay."] and len(backup.requests) == 1


async def test_one_bad_request_moves_no_other(catalog, settings, fake, backup):
    fake.chat += [fails(400), says("First.")]
    providers = catalog(**settings()).for_call(lambda *_: None)
    assert [await chat(providers), await chat(providers)] == [["Okay."], ["First."]]


async def test_resting_providers_are_tried_when_no_other_is_left(catalog, settings, fake, backup):
    fake.chat += [fails(500), says("Back.")]
    backup.chat.append(fails(503))
    providers = catalog(**settings()).for_call(lambda *_: None)
    with pytest.raises(ProviderError, match="'backup' failed: HTTP 503"):
        await chat(providers)
    assert await chat(providers) == ["Back."]


def test_a_rest_doubles_and_ends_with_one_trial():
    now = 0
    health = Health(lambda: now)
    health.failed("a")
    health.failed("a")  # Requests that fail together are one failure.
    for rest in (30, 60, 120, 240, 300, 300):
        now += rest - 1
        assert not health.admits("a") and health.admits("b")
        now += 1
        assert health.admits("a") and not health.admits("a")
        health.failed("a")
    health.worked("a")
    assert health.admits("a") and health.admits("a")


def busy(headers, status=429):
    return fails(status, "Slow down.", headers)


@pytest.mark.parametrize("fallback", [["backup"], []])
@pytest.mark.parametrize(
    "answer",
    [
        busy({"retry-after-ms": "20", "retry-after": "60"}),
        busy({"retry-after-ms": "soon", "retry-after": "0.02"}, 503),
        busy({"retry-after": formatdate(0, usegmt=True)}),
    ],
)
@pytest.mark.parametrize("ask", [chat, speech])
async def test_a_short_wait_is_honoured(catalog, settings, fake, backup, ask, answer, fallback):
    getattr(fake, ask.__name__).append(answer)
    providers = catalog(**settings(fallback=fallback, timeout_s=60)).for_call(lambda *_: None)
    assert await ask(providers) and await ask(providers)
    assert (len(fake.requests), len(backup.requests)) == (3, 0)


async def test_with_no_fallback_a_longer_wait_is_honoured(catalog, settings, fake):
    fake.chat.append(busy({"retry-after": "1.1"}))
    providers, began = catalog(**settings(fallback=[])).for_call(lambda *_: None), time.monotonic()
    assert await chat(providers) == ["Okay."] and time.monotonic() - began > 1


@pytest.mark.parametrize("hint", ["20", "1e9", "nan", "-1", "Thu, 99 Foo"])
async def test_a_wait_that_does_not_fit_the_turn_fails_at_once(catalog, settings, fake, hint):
    fake.chat.append(busy({"retry-after": hint}))
    with pytest.raises(ProviderError, match="HTTP 429: Slow down"):
        await chat(catalog(**settings(fallback=[])).for_call(lambda *_: None))
    assert len(fake.requests) == 1


@pytest.mark.parametrize(("hint_ms", "asked", "rests"), [("0", 4, False), ("200000", 1, True)])
async def test_a_busy_provider_rests_for_as_long_as_it_asks(
    catalog, settings, fake, backup, hint_ms, asked, rests
):
    fake.chat += [busy({"retry-after-ms": hint_ms})] * asked
    providers = catalog(**settings()).for_call(lambda *_: None)
    assert await chat(providers) == ["Okay."]
    assert (len(fake.requests), len(backup.requests)) == (asked, 1)
    await chat(providers)
    assert len(backup.requests) == 1 + rests


def test_a_rest_that_was_asked_for_ends_for_all_requests():
    now = 0
    health = Health(lambda: now)
    Fallback(health, print).failed("a", Busy("Slow down.", 2))
    assert not health.admits("a")
    now = 2
    assert health.admits("a") and health.admits("a")
    health.failed("a")
    now += 29
    assert not health.admits("a")


INAUDIBLE = {
    "newlines": ([], delta(content="\n")),
    "reasoning": ([], delta(reasoning_content="Hm. ")),
    "tagged reasoning": ([delta(content="<think>")], delta(content="Hm. ")),
    "a tool call": ([], fragment(0, "c", "find", " ")),
}


def endless(kind, *before):
    opening, piece = INAUDIBLE[kind]
    return Answer([*before, *opening, *[piece, 0.02] * 10_000])


@pytest.mark.parametrize("kind", INAUDIBLE)
async def test_a_reply_with_nothing_audible_gives_way(catalog, settings, fake, backup, kind):
    fake.chat.append(endless(kind))
    assert await chat(catalog(**settings(timeout_s=0.3)).for_call(lambda *_: None)) == ["Okay."]
    assert len(backup.requests) == 1


@pytest.mark.parametrize("before", [[], [delta(content="Well")]])
@pytest.mark.parametrize("kind", ["newlines", "reasoning"])
async def test_a_reply_with_nothing_more_audible_fails(hosted, fake, kind, before):
    fake.chat.append(endless(kind, *before))
    with pytest.raises(ProviderError, match="'llm' failed: it sent nothing"):
        await chat(hosted(timeout_s=0.3))
    for request in fake.requests:
        await request.ended.wait()


async def test_a_smaller_fallback_gets_the_newest_turns(catalog, settings, fake, backup):
    fake.chat.append(fails(500))
    roles = ("user", "assistant")
    history = tuple(Message(roles[n % 2], f"{n} " + "word " * 40) for n in range(41))
    made = catalog(**settings({"context_tokens": 512}))
    await chat(made.for_call(lambda *_: None), View("", history))
    sent = backup.requests[0].body["messages"]
    assert 1 < len(sent) < 10 and sent[0]["role"] == "user" and sent[-1]["content"][:2] == "40"


async def test_a_fallback_keeps_the_voice_if_it_has_it(catalog, settings, fake, backup):
    fake.defaults["speech"] = lambda _: fails(500)
    providers = catalog(**settings({"voices": ["ann", "bob"]})).for_call(lambda *_: None)
    for name in ("bob", "cy"):
        await speech(providers, name)
    assert [request.body["voice"] for request in backup.requests] == ["bob", "ann"]


async def test_a_provider_that_cannot_load_gives_way(catalog, settings):
    providers = catalog(**settings(url=None, factory="no_such:make")).for_call(lambda *_: None)
    await providers.prepare(Agent(name="a"), "main", speech=True)
    assert await chat(providers) == ["Okay."]


def test_local_is_needed_ahead_and_unknown_names_are_refused(catalog, settings):
    needs = catalog(**settings(fallback=["backup", "local"])).needs([Agent(name="a")])
    assert [target.provider for target in needs if target.role == "stt"] == [
        "stt",
        "backup",
        "local",
    ]
    with pytest.raises(SegueError, match=r"llm.fallback: 'bakup' is not one of: backup, local"):
        catalog(**settings(fallback=["bakup"]))
    with pytest.raises(SegueError, match="is not an embedded model"):
        catalog(**settings(fallback=["local/nothing"]))


async def test_a_whole_turn_with_every_role_down(serve, settings, fake, backup):
    fake.defaults = dict.fromkeys(fake.defaults, lambda _: fails(500))
    backup.defaults["transcriptions"] = lambda _: hears("Anyone there?")
    client = await (await serve({}, **settings())).call()
    await client.speak()
    assert await client.answer() == "Okay." and client.of("response.output_audio.delta")
    assert {event["warning"]["code"] for event in client.of("warning")} == {"provider_fallback"}
