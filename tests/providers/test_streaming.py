"""A user's own streaming providers, through the public protocols."""

import asyncio
from contextlib import aclosing

import numpy as np
import pytest

from segue.audio.text_stream import TextStream
from segue.call.meter import Meter
from segue.providers import Hints, Pcm, ProviderError, Transcript, Voice, Word
from segue.providers.streaming import recognition

SECOND = np.ones(16000, np.int16)


class Stream:
    def __init__(self, hints, on_flush):
        self.hints, self.closed, self.queue = hints, False, asyncio.Queue()
        self.loud, self._on_flush = 0, on_flush

    def push(self, samples):
        self.loud += int(samples.sum())

    def flush(self):
        for each in self._on_flush(self):
            self.queue.put_nowait(each)

    async def results(self):
        while isinstance(result := await self.queue.get(), Transcript):
            yield result
        raise result

    async def aclose(self):
        self.closed = True


class Service:
    """Its recogniser says how many loud seconds it has had. Its voice takes a second a word."""

    streams, failures = (), 0

    def on_flush(self, stream):
        return [Transcript(f"{stream.loud // 16000} s", final=True, end_s=stream.loud / 16000)]

    async def open_recognition(self, hints):
        self.streams += (Stream(hints, lambda stream: self.on_flush(stream)),)
        return self.streams[-1]

    async def open_synthesis(self, voice, language):
        return self

    async def speak(self, text):
        count = 0
        async for piece in text:
            for word in piece.split():
                yield Word(word, count := count + 1)
                if word == "three" and self.failures:
                    self.failures -= 1
                    raise ProviderError("it dropped")
                yield Pcm(SECOND * len(word), 16000)

    async def aclose(self):
        pass


@pytest.fixture
async def rig(catalog, monkeypatch):
    service, settings = Service(), {"factory": "segue.providers:under_test"}
    monkeypatch.setattr("segue.providers.under_test", lambda: service, raising=False)
    for name in ("WAIT_FOR_FINAL_S", "WAIT_FOR_FIRST_S"):
        monkeypatch.setattr(recognition, name, 0.1)
    async with aclosing(catalog(stt=settings, tts=settings).for_call(lambda *_: None)) as call:
        yield service, call
    assert all(stream.closed for stream in service.streams)


async def turn(providers, **hints):
    async with aclosing(providers.listen(Hints(**hints))) as heard:
        heard.push(SECOND)
        return await heard.transcript()


async def test_a_stream_is_kept_until_the_hints_or_the_privacy_change(rig):
    service, providers = rig
    assert [await turn(providers, item_id=id) for id in "ab"] == ["1 s", "2 s"]
    for hints in ({"private": "pay"}, {}, {"language": "de"}):
        assert await turn(providers, **hints) == "1 s"
    assert len(service.streams) == 4


async def test_a_result_that_comes_too_late_reaches_no_later_turn(rig):
    service, providers = rig
    service.on_flush = lambda _: [Transcript("four one")]
    assert await turn(providers) == "four one"
    service.streams[0].queue.put_nowait(Transcript("four one one one", final=True))
    del service.on_flush
    assert await turn(providers) == "1 s"


async def test_a_final_result_for_only_the_start_of_the_turn_does_not_end_it(rig):
    service, providers = rig
    service.on_flush = lambda _: [Transcript("Yes.", final=True, end_s=0.3)]
    reading = asyncio.create_task(turn(providers))
    while not (service.streams and service.streams[0].loud):  # noqa: ASYNC110
        await asyncio.sleep(0)
    await asyncio.sleep(0.01)
    service.streams[0].queue.put_nowait(Transcript("No.", final=True, end_s=0.9))
    assert await reading == "Yes. No."


async def test_a_stream_that_keeps_dropping_fails_the_turn_with_its_cause(rig):
    service, providers = rig
    service.on_flush = lambda _: [ProviderError("it dropped")]
    with pytest.raises(
        ProviderError, match=r"^The transcription provider 'stt' failed: it dropped"
    ):
        await turn(providers)
    assert len(service.streams) == 1 + recognition.MAX_RECONNECTS


async def test_speech_goes_on_from_the_first_word_without_audio(rig):
    service, providers = rig
    service.failures = 1
    audio = [piece async for piece in providers.speak("a to three four", Voice(), None)]
    assert [piece.samples[0] for piece in audio] == [1, 2, 5, 4]
    service.failures = 2
    with pytest.raises(ProviderError, match="it dropped"):
        _ = [piece async for piece in providers.speak("a to three four", Voice(), None)]


@pytest.mark.parametrize("untimed_s", [0, 1])
async def test_speech_that_stops_early_goes_on_unless_only_its_timings_stopped(rig, untimed_s):
    service, providers = rig
    asked = []

    async def speak(text):
        asked.append(await anext(text))
        yield Pcm(np.tile(SECOND, 1 + untimed_s), 16000)
        yield Word(asked[-1].split()[0], 1)

    service.speak = speak
    _ = [piece async for piece in providers.speak("Good afternoon, everyone.", Voice(), None)]
    assert asked[1:] == ([] if untimed_s else ["afternoon, everyone."])


async def test_a_missing_plugin_names_its_package(catalog):
    with pytest.raises(ProviderError, match=r"pip install livekit-plugins-no-such$"):
        await catalog(llm={"url": "http://127.0.0.1:9/v1"}, stt={"plugin": "no_such"}).warm([])


async def test_a_streams_audio_and_a_repeated_texts_characters_are_metered(rig):
    service, call = rig
    for _ in range(2):
        async with aclosing(call.listen(Hints())) as turn:
            turn.push(SECOND)
            assert await turn.transcript()
        (use,) = call.take_transcribed()
        assert 1000 <= use.amounts["audio_ms"] < 2000  # Silence follows until the result comes.
    service.failures, meter, text = 1, Meter(), "one two three four"
    async for _ in call.synthesize(TextStream(text, closed=True), Voice(), None, meter):
        pass
    assert [use.amounts for use in meter.take()] == [{"characters": len(text + "three four")}]
