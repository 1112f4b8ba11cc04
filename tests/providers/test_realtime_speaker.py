"""Text-to-speech over the Realtime API, against the strict fake."""

import asyncio
import time
from contextlib import aclosing

import pytest

from segue.providers import ProviderError, Voice
from segue.providers.realtime import speaker
from segue.providers.realtime.reading import ReadingCheck
from tests.providers.fake_service import says
from tests.providers.fake_upstream import LEVEL, Reply
from tests.providers.test_realtime_calls import levels, warnings

MODEL = "gpt-realtime-2.1-mini"
LINE = "How can I help you today?"


@pytest.fixture
def calls(catalog, upstream):
    """Makes one server, and gives the function that starts a call on it."""

    def make(providers=None, **changes):
        tts = {**upstream.settings, "model": MODEL, **changes}
        made = catalog(tts=tts, providers=providers or {})
        return lambda: made.for_call(lambda *_: None)

    return make


async def say(providers, text=LINE, **voice):
    pieces = [piece async for piece in providers.speak(text, Voice(**voice), None)]
    return round(sum(piece.seconds for piece in pieces), 3)


def voices(upstream):
    return [session.config["audio"]["output"]["voice"] for session in upstream.sessions]


async def test_calls_share_a_connection_that_holds_nothing_of_them(calls, upstream):
    call = calls(options={"instructions": "Sound calm."})
    assert await say(call(), "Your card ends in four.", speed=1.25) == await say(call()) == 0.2
    (session,) = upstream.sessions
    first, second = upstream.asked
    assert session.model == MODEL and not session.items
    assert "card" not in str(second) and second.response["input"] == []
    assert second.response["instructions"].startswith("Sound calm.")
    assert [each.session["audio"]["output"]["speed"] for each in (first, second)] == [1.25, 1]


async def test_each_voice_has_its_own_connection(calls, upstream):
    providers = calls()()
    for name in ("marin", "cedar", "marin", None, "voice_123"):
        await say(providers, name=name)
    assert voices(upstream) == ["marin", "cedar", "alloy", {"id": "voice_123"}]


async def test_a_deployment_of_any_name(calls, upstream):
    await say(calls(model="mine", speech_api="realtime")())
    await say(calls(model=None, speech_api="realtime")())
    assert [session.model for session in upstream.sessions] == ["mine", MODEL]


async def test_connections_are_bounded(calls, upstream, monkeypatch):
    monkeypatch.setattr(speaker, "MAX_CONNECTIONS", 2)
    call = calls()
    assert await asyncio.gather(*(say(call()) for _ in range(6))) == [0.2] * 6
    assert len(upstream.sessions) == 2
    await say(call(), name="cedar")
    closing = [asyncio.create_task(each.closed.wait()) for each in upstream.sessions[:2]]
    _, (kept,) = await asyncio.wait(closing, return_when=asyncio.FIRST_COMPLETED)
    kept.cancel()


async def test_one_idle_connection_is_kept_for_a_voice(calls, upstream, monkeypatch):
    monkeypatch.setattr(speaker, "IDLE_S", 0)
    call = calls()
    streams = [call().speak(LINE, Voice(), None) for _ in range(2)]
    for stream in streams:
        await anext(stream)
    for stream in reversed(streams):
        assert not [piece async for piece in stream]
    await upstream.sessions[1].closed.wait()
    await say(call())
    assert len(upstream.sessions) == 2


async def test_a_cancelled_sentence_is_stopped_and_reaches_no_other_call(calls, upstream):
    call = calls()
    upstream.readings.append(Reply(LINE, seconds=3, then="hang"))
    async with aclosing(call().speak(LINE, Voice(), None)) as stream:
        await anext(stream)
    assert await say(call()) == 0.2
    await upstream.sessions[0].received("response.cancel")


async def test_a_stalled_connection_is_not_lent_again(calls, upstream):
    call = calls()
    await say(call())
    upstream.readings.append(Reply(then="mute"))
    stalled = asyncio.create_task(say(call()))
    await upstream.sessions[0].received("response.create", times=2)
    stalled.cancel()
    await asyncio.wait([stalled])
    assert await say(call()) == 0.2 and len(upstream.sessions) == 2


async def test_a_kept_connection_that_is_dead_or_old_is_replaced(calls, upstream, monkeypatch):
    providers = calls()()
    await say(providers)
    upstream.readings.append(Reply(then="drop"))
    assert await say(providers) == 0.2 and len(upstream.sessions) == 2
    await upstream.sessions[1].expire()
    assert await say(providers) == 0.2 and len(upstream.sessions) == 3
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 3550)
    assert await say(providers) == 0.2 and len(upstream.sessions) == 4
    await upstream.sessions[2].closed.wait()


async def test_nothing_is_said_twice_after_a_drop(calls, upstream):
    providers = calls()()
    await say(providers)
    upstream.readings.append(Reply(LINE, then="drop"))
    with pytest.raises(ProviderError, match="connection dropped"):
        await say(providers)
    assert len(upstream.asked) == 2


async def test_an_answer_in_place_of_a_reading_is_never_heard(calls, upstream):
    upstream.readings.append(Reply("Oh, thanks for asking, but I am fine.", seconds=3))
    assert await say(calls()()) == 0.2 and len(upstream.asked) == 2


@pytest.mark.parametrize(
    ("reading", "why"),
    [(Reply("Nothing, thanks."), "other words"), (Reply(LINE, written=True), "no audio")],
)
async def test_a_second_wrong_reading_fails_or_falls_back(calls, upstream, fake, reading, why):
    upstream.readings += [reading] * 4
    with pytest.raises(ProviderError, match=f"speech provider.*{why}") as failure:
        await anext(calls()().speak(LINE, Voice(), None))
    assert "help" not in str(failure.value)
    providers = calls({"backup": {"url": fake.url}}, fallback=["backup"])()
    assert [await say(providers), await say(providers)] == [0.3, 0.2]


async def test_text_with_no_words_is_not_sent(calls, upstream):
    assert await say(calls()(), "...") == 0 and not upstream.sessions


def heard_as(text, transcript):
    check = ReadingCheck(text)
    for character in transcript:
        check.transcript += character
        if check.strayed:
            return False
    return check.faithful


@pytest.mark.parametrize(
    ("text", "transcript"),
    [
        ("Okay.", "OK."),
        ("Doctor Lee, is that right?", "Dr. Lee, is that right?"),
        ("That is forty-two dollars and ten cents.", "That is $42.10."),
        ("Your code is A- B- C- four, one, two.", "Your code is ABC412."),
        ("We will e-mail you at nine thirty a.m.", "We'll email you at 9:30 AM."),
        ("Se on 1250 euroa.", "Se on tuhat kaksisataa viisikymmentä euroa."),
        ("ご用件をお伺いします。", "ご用件をお伺いします"),
        ("आपका स्वागत है।", "आपका स्वागत है"),
        (LINE, ""),
    ],
)
def test_a_reading_may_be_spelled_another_way(text, transcript):
    assert heard_as(text, transcript)


@pytest.mark.parametrize(
    ("text", "transcript"),
    [
        ("What is your name?", "My name is Marin."),
        ("What is your name?", "I'm ChatGPT."),
        ("Thank you.", "You're welcome!"),
        ("Is that right?", "Yes, that's right."),
        ("What is your card number?", "Sorry, I can't help with that."),
        ("One moment.", "Sure, here is the line: One moment."),
        (LINE, f"{LINE} I know about bills, cards and loans."),
        ("Your visit is on Monday, and parking is free.", "Your visit is"),
        ("你好吗？", "我很好，谢谢你的关心。"),
    ],
)
def test_an_answer_a_refusal_or_a_part_is_not_a_reading(text, transcript):
    assert not heard_as(text, transcript)


async def test_a_call_with_piper_names_has_two_of_the_services_voices(serve, upstream, fake):
    route = {"to": "billing", "when": "A bill.", "decide": "model"}
    stages = {"front": {"routes": [route]}, "billing": {"voice": "en_US-john-medium"}}
    agent = {"voice": "en_US-ljspeech-medium", "greeting": "Welcome.", "stages": stages}
    client = await (await serve(agent, tts={**upstream.settings, "model": MODEL})).call()
    assert await client.answer() == "Welcome."
    fake.chat.append(says("It is open. ", "Anything else?"))
    await client.write("Are you open?")
    assert await client.answer() == "It is open. Anything else?"
    assert levels(client) == {LEVEL} and warnings(client) == ["voice_substituted"]
    assert set(voices(upstream)) == {"alloy", "cedar"}
