"""One call's providers against the strict fake: whatever went before, the model gets the view."""

import asyncio
import random
import time
from contextlib import AsyncExitStack, aclosing

import numpy as np
import pytest

from segue.agent.model import Agent
from segue.errors import SegueError
from segue.providers import Finish, Hints, Message, ProviderError, ToolCall, View, Voice
from tests.providers.fake_upstream import KEY, FakeUpstream, Reply

AGENT = Agent(name="a", pipeline="realtime")
HI = Message("user", "Hi.")
LOUD = (4000 * np.sin(np.arange(16000) / 5)).astype(np.int16)


@pytest.fixture
async def connect(catalog, upstream, fake):
    async with AsyncExitStack() as stack:

        async def make(agent=AGENT, settings=None, **changes):
            told = []
            realtime = upstream.settings | changes
            made = catalog(realtime=realtime, tts={"url": fake.url}, **(settings or {}))
            providers = made.for_call(lambda code, message: told.append((code, message)))
            await stack.enter_async_context(aclosing(providers))
            providers.traits = await providers.prepare(agent, "main", speech=True)
            providers.told = told
            return providers

        yield make


async def say(providers, *messages, **fields):
    chunks = [chunk async for chunk in providers.generate(View("Be kind.", messages, **fields))]
    assert isinstance(chunks[-1], Finish)
    return "".join(chunk for chunk in chunks if isinstance(chunk, str))


async def turn(providers, item_id, samples=LOUD):
    async with aclosing(providers.listen(Hints(item_id))) as heard:
        heard.push(samples)
        return Message("user", await heard.transcript(), id=item_id)


async def test_any_run_of_views_is_mirrored(connect, upstream):
    rng, providers = random.Random(4), await connect()
    blocks = []
    for step in range(40):
        for _ in range(rng.randrange(3)):
            call = ToolCall(f"call_{step}_{rng.random()}" * rng.choice((1, 3)), "lookup", "{}")
            tool = (Message("assistant", "", (call,)), Message("tool", str(step), id=call.id))
            line = (Message(rng.choice(("user", "assistant", "system")), rng.choice("abc")),)
            blocks.insert(rng.randint(0, len(blocks)), rng.choice((tool, line, line)))
        if rng.random() < 0.3:
            blocks.append((await turn(providers, f"turn_{step}"),))
        blocks = [block for block in blocks if rng.random() < 0.9]
        messages = [message for block in blocks for message in block]
        answer = await say(providers, *messages)
        expected = [
            ("call", "lookup") if m.tool_calls else (m.role.replace("tool", "output"), m.text)
            for m in messages
        ]
        heard = [("user", "Hi.") if h[0] == "audio" else h for h in upstream.asked[-1].history]
        assert heard == expected
        if rng.random() < 0.7:
            blocks.append((Message("assistant", answer),))
    assert len(upstream.sessions) == 1


async def test_hidden_turns_and_discarded_drafts_are_deleted(connect, upstream):
    providers = await connect()
    upstream.transcripts += ["Hello.", "My card is 4111.", "Mm-hm."]
    upstream.replies += [Reply("Noted 4111."), Reply("A draft", then="hang")]
    public, private = await turn(providers, "a"), await turn(providers, "b", LOUD[:8000])
    await say(providers, public, private, voice=Voice())
    async with aclosing(providers.generate(View("", (public, private)))) as draft:
        assert await anext(draft) == "A draft"
    await turn(providers, "c")
    await say(providers, public, Message("system", "Paid."))
    assert upstream.asked[-1].history == [("audio", 1000), ("system", "Paid.")]
    assert len(upstream.sessions) == 1


async def test_a_turn_deleted_before_its_transcript_still_gets_one(connect, upstream, monkeypatch):
    monkeypatch.setattr("segue.providers.realtime.session.LAST_WORDS_S", 0)
    providers = await connect()
    upstream.transcripts += [asyncio.Event(), "Lost.", "Found."]
    await say(providers, HI)
    heard = asyncio.create_task(turn(providers, "a"))
    await asyncio.sleep(0)
    await say(providers, HI)
    assert (await heard).text == "Found." and upstream.asked[-1].history == [("user", "Hi.")]


async def test_an_edited_turn_goes_as_text(connect, upstream):
    providers = await connect()
    await turn(providers, "a")
    await say(providers, Message("user", "[removed]", id="a"))
    assert upstream.asked[-1].history == [("user", "[removed]")]


async def test_a_draft_cancelled_before_the_upstream_began_it(connect, upstream):
    providers = await connect()
    await say(providers, HI)
    upstream.replies += [Reply("Never heard", then="hang")]
    draft = asyncio.create_task(say(providers, HI))
    await asyncio.sleep(0)
    draft.cancel()
    assert await say(providers, HI) == "Okay."
    assert [asked.history for asked in upstream.asked] == [[("user", "Hi.")]] * 3


async def test_an_early_transcript_then_silence_then_more_words(connect, upstream):
    providers = await connect()
    upstream.transcripts += ["Four one", "Four one one one."]
    async with aclosing(providers.listen(Hints("a"))) as heard:
        heard.push(LOUD)
        assert await heard.transcript() == "Four one"
        await say(providers, Message("user", "", id="a"))
        heard.push(LOUD[:8000] // 100)
        assert await heard.transcript() == "Four one"
        heard.push(LOUD // 4)
        await say(providers, Message("user", "", id="a"))
        assert await heard.transcript() == "Four one one one."
    assert [asked.history for asked in upstream.asked] == [[("audio", 1000)], [("audio", 2500)]]


async def test_overlapping_turns_keep_their_own_audio(connect, upstream):
    providers = await connect()
    await say(providers, HI)
    dropped, first, second = (providers.listen(Hints(name)) for name in "xab")
    dropped.push(LOUD)
    await dropped.aclose()
    second.push(LOUD[:8000])
    first.push(LOUD[:800])
    await first.transcript()
    second.push(LOUD)
    await say(providers, Message("user", "", id="a"), Message("user", "", id="b"))
    assert upstream.asked[-1].history == [("audio", 200), ("audio", 1500)]


async def test_a_socket_that_drops_before_any_output_is_not_noticed(connect, upstream):
    providers = await connect()
    upstream.transcripts += [asyncio.Event(), "Lost.", "Found."]
    upstream.replies += [Reply(then="drop"), Reply("Here.")]
    heard = providers.listen(Hints("a"))
    heard.push(LOUD)
    work = heard.transcript(), say(providers, HI, Message("user", "", id="a"))
    assert await asyncio.gather(*work) == ["Found.", "Here."]
    assert upstream.asked[-1].history == [("user", "Hi."), ("audio", 1000)]
    assert len(upstream.sessions) == 2 and not providers.told


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply("Half", then="drop"), "connection dropped"),
        (Reply(then="fail"), "rate_limit_exceeded"),
        (Reply(then="mute"), "sent nothing"),
    ],
)
async def test_a_failed_reply_leaves_the_next_one_whole(connect, upstream, reply, why):
    providers = await connect(timeout_s=2 if reply.then == "mute" else 60)
    upstream.replies.append(reply)
    with pytest.raises(ProviderError, match=f"speech-to-speech provider.*{why}"):
        await say(providers, HI)
    assert await say(providers, HI) == "Okay."
    assert upstream.asked[-1].history == [("user", "Hi.")]


async def test_a_refused_edit_is_mended_by_a_new_session(connect, upstream):
    providers = await connect()
    await say(providers, Message("user", "Private."))
    upstream.refuse.append("conversation.item.delete")
    upstream.replies += [Reply("Leaked."), Reply("Clean.")]
    assert await say(providers, HI) == "Clean."
    assert upstream.asked[-1].history == [("user", "Hi.")]


async def test_sessions_that_expire(connect, upstream, monkeypatch):
    providers = await connect()
    first = await turn(providers, "a")
    await upstream.sessions[0].expire()
    await say(providers, first)
    assert upstream.asked[-1].history == [("user", "Hi.")] and len(upstream.sessions) == 2
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 3550)
    await say(providers, first, await turn(providers, "b"))
    assert upstream.asked[-1].history == [("user", "Hi."), ("audio", 1000)]
    await upstream.sessions[1].closed.wait()
    assert len(upstream.sessions) == 3


@pytest.mark.parametrize(
    ("frame", "sessions"),
    [("{", 2), ("[]", 2), ('{"type": "error"}', 2), ('{"type": "response.something_new"}', 1)],
)
async def test_only_a_broken_event_ends_the_session(connect, upstream, frame, sessions):
    providers = await connect()
    await say(providers, HI)
    await upstream.sessions[0].socket.send(frame)
    assert await say(providers, HI) == "Okay." and len(upstream.sessions) == sessions


async def test_a_failed_transcript(connect, upstream):
    upstream.transcripts.append(None)
    with pytest.raises(ProviderError, match="could not transcribe the turn: No such deployment"):
        await turn(await connect(), "a")


async def test_a_backup_upstream_takes_the_turn(connect, upstream):
    async with FakeUpstream() as backup:
        providers = await connect(
            settings={"providers": {"backup": backup.settings}}, fallback=["backup/mini"]
        )
        upstream.replies.append(Reply(then="fail"))
        heard = await turn(providers, "a")
        assert await say(providers, heard) == await say(providers, heard) == "Okay."
        assert (len(upstream.asked), len(backup.asked), backup.sessions[0].model) == (1, 2, "mini")
        assert [code for code, _ in providers.told] == ["provider_fallback"]


async def test_settings_and_limits_reach_the_upstream(connect, upstream):
    providers = await connect(
        Agent(name="a", pipeline="realtime", model="gpt-realtime"),
        key=None,
        headers={"api-key": KEY},
        model="my deployment",
        transcriber="my-whisper",
        options={"audio": {"input": {"noise_reduction": {"type": "far_field"}}}},
    )
    assert providers.traits.hears and providers.traits.speaks and not providers.told
    heard = providers.listen(Hints("a", language="de-DE", keywords=("Segue",)))
    heard.push(LOUD)
    await heard.transcript()
    limits = {"max_output_tokens": 9000, "temperature": 1, "voice": Voice(name="ava", speed=3)}
    await say(providers, HI, model="gpt-realtime", **limits)
    audio = upstream.asked[0].session["audio"]
    assert upstream.sessions[0].model == "my deployment"
    assert audio["input"]["noise_reduction"] == {"type": "far_field"}
    transcription = {"model": "my-whisper", "language": "de", "prompt": "Segue."}
    assert audio["input"]["transcription"] == transcription
    assert (audio["output"]["voice"], audio["output"]["speed"]) == ("marin", 1.5)
    codes = [code for code, _ in providers.told]
    assert codes == ["ignored_parameter", "ignored_parameter", "voice_substituted"]


async def test_a_wrong_key_is_named_but_not_shown(connect, caplog):
    caplog.set_level("DEBUG", "segue")
    with pytest.raises(ProviderError, match="HTTP 401: check the key"):
        await say(await connect(key="wrong-secret-key"), HI)
    assert "wrong-secret-key" not in caplog.text


async def test_a_cascade_agent_in_the_same_call_keeps_its_model(connect, upstream, fake):
    providers = await connect(settings={"llm": {"url": fake.url}})
    traits = await providers.prepare(Agent(name="b", model="chat"), "main", speech=False)
    await say(providers, HI, model="chat")
    assert not traits.hears and len(fake.requests) == 1 and not upstream.asked


async def test_a_realtime_agent_loads_no_embedded_model(catalog, upstream, tmp_path):
    made = catalog(realtime=upstream.settings)
    await made.warm([AGENT])
    await made.prime(View("Be kind."))
    assert [target.role for target in made.needs([AGENT])] == ["realtime"]
    assert not upstream.sessions and not (tmp_path / "models").exists()


@pytest.mark.parametrize(
    "realtime",
    [
        {"model": "m"},
        {"factory": "a:b"},
        {"url": "http://127.0.0.1:1", "fallback": ["local"]},
        {"url": "http://127.0.0.1:1", "options": {"audio": "loud"}},
    ],
)
def test_bad_settings(catalog, realtime):
    with pytest.raises(SegueError, match="setting realtime"):
        catalog(realtime=realtime)


async def test_an_echo_of_the_keywords_is_no_transcript(connect, upstream):
    providers, heard = await connect(), []
    upstream.transcripts += ["Segue, Northside, overdraft.", "Overdraft."]
    for item_id in "ab":
        listening = providers.listen(Hints(item_id, keywords=("<Segue>", "Northside", "overdraft")))
        listening.push(LOUD)
        heard.append(await listening.transcript())
    assert heard == ["", "Overdraft."]
