"""Whole calls on LiveKit's real plugins, against stand-ins for the vendors."""

import asyncio
import base64

import pytest

from tests.call.sim import desk
from tests.providers.fake_service import DONE, Answer, calls, delta, says
from tests.providers.plugins.vendors import KEY, RATE, seconds_of, until

pytestmark = pytest.mark.services

TRANSCRIPTION = "conversation.item.input_audio_transcription"
QUESTION = "I have a question about my bill."
BILL = "Your bill for $75 is DUE NOW. It was sent LAST WEEK. Shall I READ ALL OF IT OUT?"
VOICES = ("elevenlabs", "cartesia")


@pytest.fixture
def call_on(serve, vendors, fake):
    async def start(tts, stt="deepgram", agent=None, **both):
        roles = {"stt": stt, "tts": tts}
        settings = {role: vendors.settings[plugin] | both for role, plugin in roles.items()}
        settings["providers"] = {"backup": {"url": fake.url, "model": "m"}}
        server = await serve(agent or desk(), predict=False, early_start=False, **settings)
        vendors.contexts.clear()
        return server, await server.call()

    return start


def heard(call):
    return [event["transcript"] for event in call.of(f"{TRANSCRIPTION}.completed")]


def audio_s(call):
    sent = call.of("response.output_audio.delta")
    return sum(len(base64.b64decode(event["delta"])) for event in sent) / 2 / RATE


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("tts", VOICES)
async def test_a_call_with_a_handoff_and_an_interruption(call_on, vendors, fake, tts, cut):
    agent = desk()
    agent["stages"]["billing"] |= {"language": "en-GB", "keywords": ["Northside"]}
    server, call = await call_on(tts, agent=agent)
    vendors.lines += [QUESTION, "Stop, I paid it yesterday."]
    vendors.cut_listening, vendors.cut_before = int(cut), ["dollars"] * cut
    fake.chat += [calls("handoff_to_billing"), says(BILL), says("Thank you.")]

    await call.speak()
    await call.until("session.handoff.completed")
    while audio_s(call) < 3.2:
        item = (await call.until("response.output_audio.delta"))["item_id"]
    vendors.cut_listening = int(cut)
    await call.speak()
    assert (await call.response())["status"] == "cancelled"
    # This is inside "NOW". At an even pace, it would be in the next sentence.
    await call.send("conversation.item.truncate", item_id=item, content_index=0, audio_end_ms=3100)
    assert await call.answer() == "Thank you."
    await call.send("conversation.item.retrieve", item_id=item)
    kept = (await call.until("conversation.item.retrieved"))["item"]["content"][0]["transcript"]

    assert kept == "Your bill for $75 is DUE"
    assert heard(call) == [QUESTION, "Stop, I paid it yesterday."]
    assert "".join(e["delta"] for e in call.of(f"{TRANSCRIPTION}.delta")) == "".join(heard(call))
    assert {context.voice for context in vendors.contexts} == {"bob"}
    first, last = vendors.listens[0], vendors.listens[-1]
    assert ("keyterm" in first, last["keyterm"], last["language"]) == (False, "Northside", "en-GB")
    assert len(vendors.listens) == (4 if cut else 2)
    assert not call.of("warning")
    await server.hang_up(call)
    await until(lambda: not vendors.sockets)


@pytest.mark.parametrize("tts", VOICES)
async def test_speech_starts_while_the_model_is_writing(call_on, vendors, fake, tts):
    _, call = await call_on(tts)
    go_on = asyncio.Event()
    parts = [delta(content="Yes. We"), go_on, delta(content=" do."), delta("stop"), DONE]
    fake.chat += [Answer(parts), says("One. Two. Three.")]
    await call.write("Do you?")
    await call.until("response.output_audio.delta")
    go_on.set()
    assert await call.answer() == "Yes. We do."
    await call.write("Count.")
    await call.answer()
    assert vendors.contexts[-1].pieces == ["One.", "Two.", "Three."]


@pytest.mark.parametrize("tts", VOICES)
async def test_cut_speech_goes_on_from_the_last_word(call_on, vendors, fake, tts):
    _, call = await call_on(tts)
    text = "One two three four. Five six seven eight."
    vendors.cut_before = ["seven"]
    fake.chat.append(says(text))
    await call.write("Count.")
    assert await call.answer() == text
    # The plugin may lose the word that it had not yet passed on, which is then said again.
    assert vendors.contexts[-1].words in (text.split()[n:] for n in (4, 5, 6))
    assert audio_s(call) >= sum(map(seconds_of, text.split())) - 0.01


async def test_streams_that_keep_failing_fall_back_within_the_turn(call_on, vendors, fake):
    _, call = await call_on("cartesia", fallback=["backup"])
    vendors.lines.append(QUESTION)
    vendors.cut_listening, vendors.cut_before = 3, ["Four", "Four"]
    fake.chat.append(says("One two three. Four five."))
    await call.speak()
    assert await call.answer() == "One two three. Four five."
    assert heard(call) == ["Hello."]
    rest = " ".join(each.body["input"] for each in fake.requests if each.path.endswith("speech"))
    assert rest in ("Four five.", "three. Four five.")
    assert [event["warning"]["code"] for event in call.of("warning")] == ["provider_fallback"] * 2


async def test_a_stream_that_says_nothing_is_replaced(call_on, vendors):
    _, call = await call_on("cartesia")
    vendors.lines.append(QUESTION)
    vendors.deaf = 1
    await call.speak()
    await call.answer()
    assert heard(call) == [QUESTION]


@pytest.mark.parametrize("stt", ["deepgram", "deepgram:STTv2"])
async def test_turns_share_a_stream_and_need_no_silence_from_the_client(call_on, vendors, stt):
    _, call = await call_on("cartesia", stt)
    await call.update(audio={"input": {"turn_detection": None}})
    vendors.lines += [QUESTION, "And one more."]
    for _ in range(2):
        await call.speak(silence_s=0)
        await call.send("input_audio_buffer.commit")
        await call.until(f"{TRANSCRIPTION}.completed")
    assert (heard(call), len(vendors.listens)) == ([QUESTION, "And one more."], 1)


async def test_the_services_own_end_of_turn_is_used(call_on, vendors):
    _, call = await call_on("cartesia", "deepgram:STTv2")
    await call.update(audio={"input": {"turn_detection": {"type": "semantic_vad"}}})
    vendors.lines.append("It is about my bill and")  # Segue itself would wait for more.
    await call.speak(silence_s=0.45)
    await until(lambda: not vendors.lines)
    await call.answer()
    assert heard(call) == ["It is about my bill and"]
    assert call.of("input_audio_buffer.speech_stopped")[0]["audio_end_ms"] < 2300


async def test_a_wrong_key_is_named_and_not_shown(call_on, caplog):
    _, call = await call_on("elevenlabs", key="wrong-" + KEY)
    await call.speak()
    failure = (await call.until(f"{TRANSCRIPTION}.failed"))["error"]["message"]
    apology = (await call.response())["status_details"]["error"]["message"]
    assert "HTTP 401: check the key" in failure and "HTTP 401: check the key" in apology
    assert KEY not in caplog.text + str(call.events)
