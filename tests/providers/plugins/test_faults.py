"""The real plugins, against services that are slow, or that fail without saying so."""

import asyncio
from contextlib import aclosing
from types import SimpleNamespace

import numpy as np
import pytest

from segue.audio.text_stream import TextStream
from segue.providers import Hints, Pcm, ProviderError, Voice, Word
from segue.providers.streaming import recognition
from tests.providers.plugins.vendors import WORD_S, until

pytestmark = pytest.mark.services


@pytest.fixture
async def providers_on(catalog, vendors):
    opened = []

    def start(tts="cartesia", stt="deepgram"):
        settings = {"stt": vendors.settings[stt], "tts": vendors.settings[tts]}
        opened.append(catalog(**settings).for_call(lambda *_: None))
        return opened[-1]

    yield start
    for providers in opened:
        await providers.aclose()
    await until(lambda: not vendors.sockets)


def written(*pieces):
    text = TextStream(pieces[0], closed=False)
    for piece in (*pieces[1:], None):
        text.write(piece)
    return text


async def said(providers, text):
    return [output async for output in providers.synthesize(text, Voice(), None)]


def seconds(outputs):
    return sum(output.seconds for output in outputs if isinstance(output, Pcm))


async def test_timings_that_start_again_with_each_sentence_are_joined(providers_on):
    outputs = await said(providers_on("elevenlabs"), written("YES.", "It is DUE now.", "Pay it."))
    words = [output for output in outputs if isinstance(output, Word)]
    assert " ".join(word.text.strip() for word in words) == "YES. It is DUE now. Pay it."
    for word, end_s in zip(words, [1.5, 1.7, 1.9, 3.4, 3.6, 3.8, 4.0], strict=True):
        assert end_s - 0.02 <= word.end_s <= end_s + 0.22


async def test_speech_that_an_error_frame_ends_early_goes_on(providers_on, vendors):
    vendors.refuse_before = ["four"]
    outputs = await said(providers_on(), written("One two three four five six seven."))
    assert vendors.contexts[-1].pieces == ["four five six seven."]
    assert seconds(outputs) == pytest.approx(7 * WORD_S, abs=0.05)


async def test_speech_survives_the_loss_of_every_idle_connection(providers_on, vendors):
    providers, texts = providers_on(), [TextStream("One.", closed=False) for _ in range(3)]
    drafts = asyncio.gather(*(said(providers, text) for text in texts))
    await until(lambda: len(vendors.contexts) == 3)
    for text in texts:
        text.write(None)
    await drafts
    await vendors.drop_all()
    assert seconds(await said(providers, written("Two."))) == pytest.approx(WORD_S, abs=0.05)


async def test_an_interrupted_voice_connects_again_before_the_next_reply(providers_on, vendors):
    providers = providers_on()
    speech = providers.synthesize(TextStream("One two.", closed=False), Voice(), None)
    async with aclosing(speech):
        await anext(speech)
    await until(lambda: vendors.handshakes == 2)
    await said(providers, written("Three."))
    assert vendors.handshakes == 2


async def test_a_cough_that_the_service_noticed_is_not_taken_for_a_failure(
    providers_on, monkeypatch
):
    monkeypatch.setattr(recognition, "WAIT_FOR_FAILURE_S", 600)
    async with asyncio.timeout(60), aclosing(providers_on().listen(Hints())) as turn:
        turn.push(np.full(1600, 1000, np.int16))
        assert await turn.transcript() == ""


async def test_a_preflight_result_with_only_the_last_phrase_loses_no_words():
    from livekit.agents import stt

    from segue.providers.livekit.recognition import _Stream

    class Events:
        start_time_offset = 0

        async def __aiter__(self):
            for kind, text in (("interim", "My bill. It is late"), ("preflight", "It is late")):
                words = stt.SpeechData("en", text)
                yield stt.SpeechEvent(stt.SpeechEventType(f"{kind}_transcript"), "", [words])

    stream = _Stream(SimpleNamespace(stream=lambda **_: Events()), ends_turns=True)
    results = [(result.text, result.likely_final) async for result in stream.results()]
    assert results == [("My bill. It is late", False), ("My bill. It is late", True)]


async def test_a_short_answer_to_a_host_that_never_answers_is_a_failure(
    providers_on, vendors, monkeypatch
):
    monkeypatch.setattr("segue.providers.livekit.recognition.CONNECT_S", 2.8)
    monkeypatch.setattr(recognition, "MAX_RECONNECTS", 0)
    monkeypatch.setattr(recognition, "WAIT_FOR_FAILURE_S", 60)
    vendors.hanging = True
    async with aclosing(providers_on().listen(Hints())) as turn:
        turn.push(np.full(4000, 1000, np.int16))
        with pytest.raises(ProviderError, match="failed to connect"):
            await turn.transcript()
