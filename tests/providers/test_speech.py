import io
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from segue.audio.pcm import Pcm
from segue.audio.wav import wav_bytes
from segue.providers import Hints, ProviderError, Voice
from segue.providers.local.sources import VOICES
from segue.providers.openai_compat.pcm_stream import PcmStream
from tests.providers.fake_service import CUT, STALL, Answer, fails, hears, tone

RAMP = np.arange(-500, 500, dtype=np.int16) * 30


async def say(providers, voice=None):
    return [piece async for piece in providers.speak("Hello.", voice or Voice(), None)]


def joined(pieces):
    return np.concatenate([piece.samples for piece in pieces if piece])


async def test_each_request_for_a_transcript_is_metered_unless_it_fails(fake, hosted):
    fake.transcriptions.extend([hears("One"), fails(400)])
    providers = hosted()
    turn = providers.listen(Hints())
    for _ in range(3):
        turn.push(np.tile(RAMP, 16))
        with suppress(ProviderError):
            await turn.transcript()
    await turn.transcript()  # With no new audio, nothing is sent.
    await turn.aclose()
    assert [use.amounts for use in providers.take_transcribed()] == [{"audio_ms": 1000 + 3000}]
    assert len(fake.requests) == 3 and not providers.take_transcribed()


async def test_transcribes_all_the_audio_so_far(fake, hosted):
    fake.transcriptions.extend([hears(" One "), hears("One two")])
    turn = hosted().listen(Hints(language="en-US", keywords=("Segue",), prompt="A bank."))
    assert await turn.transcript() == ""
    turn.push(np.tile(RAMP, 8))
    assert await turn.transcript() == await turn.transcript() == "One"
    turn.push(RAMP)
    assert await turn.transcript() == "One two"
    await turn.aclose()
    _, second = (request.body for request in fake.requests)
    assert (second["model"], second["language"], second["prompt"]) == ("m", "en", "A bank. Segue.")
    samples, rate = soundfile.read(io.BytesIO(second["file"]), dtype="int16")
    assert rate == 16000 and np.array_equal(samples, np.tile(RAMP, 9))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (fails(503), "HTTP 503"),
        (Answer([b"{}"], content_type="application/json"), "no transcript"),
        (Answer([b"<html>"], content_type="text/html"), "no transcript"),
        (Answer([STALL]), "sent nothing"),
    ],
)
async def test_transcription_failures(fake, hosted, answer, cause):
    fake.transcriptions.append(answer)
    turn = hosted(timeout_s=0.5 if cause == "sent nothing" else None).listen(Hints())
    turn.push(RAMP)
    with pytest.raises(ProviderError, match=f"transcription provider.*{cause}"):
        await turn.transcript()


async def test_a_busy_recogniser_with_no_fallback_is_asked_again(fake, hosted):
    busy = replace(fails(429), headers={"retry-after-ms": "20"})
    fake.transcriptions += [busy, hears("Yes.")]
    turn = hosted().listen(Hints())
    turn.push(RAMP)
    assert await turn.transcript() == "Yes."


async def test_an_endless_turn_is_refused(hosted):
    turn = hosted().listen(Hints())
    for _ in range(11):
        turn.push(np.zeros(60 * 16000, np.int16))
    with pytest.raises(ProviderError, match="limit of 600 seconds"):
        await turn.transcript()


async def test_speech_is_streamed(fake, hosted):
    data = RAMP.tobytes()
    fake.speech.append(Answer([data[:301], data[301:]], content_type="audio/pcm"))
    pieces = await say(hosted(), Voice(name="marin", speed=1.5))
    assert np.array_equal(joined(pieces), RAMP) and pieces[0].rate == 24000
    assert fake.requests[0].body == {
        "model": "m",
        "voice": "marin",
        "input": "Hello.",
        "speed": 1.5,
        "response_format": "pcm",
    }


def float_stereo():
    file = io.BytesIO()
    soundfile.write(file, np.stack([RAMP / 32768] * 2, axis=1), 22050, "FLOAT", format="WAVEX")
    return file.getvalue()


WAV = wav_bytes(Pcm(RAMP, 22050))


@pytest.mark.parametrize("step", [1, 7, 10_000])
@pytest.mark.parametrize(
    "data",
    [RAMP.tobytes(), WAV + b"LIST\2\0\0\0ab", WAV[:40] + bytes(4) + WAV[44:], float_stereo()],
    ids=["raw", "wav with tags", "wav of unknown size", "float stereo"],
)
def test_audio_cut_at_any_byte(data, step):
    stream = PcmStream("audio/pcm;rate=22050" if data[:4] != b"RIFF" else "audio/wav", 24000)
    pieces = [stream.push(data[at : at + step]) for at in range(0, len(data), step)]
    assert np.allclose(joined(pieces), RAMP, atol=1)
    assert {piece.rate for piece in pieces if piece} == {22050}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (fails(400, "No such voice"), "No such voice"),
        (Answer([b"ID3\4abcd"], content_type="audio/mpeg"), "compressed"),
        (Answer([b"{}"], content_type="application/json"), "in place of audio"),
        (Answer([], content_type="audio/pcm"), "no audio"),
        (Answer([bytes(8), CUT], content_type="audio/pcm"), "connection failed"),
        (Answer([bytes(8), STALL], content_type="audio/pcm"), "sent nothing"),
    ],
)
async def test_speech_failures(fake, hosted, answer, cause):
    fake.speech.append(answer)
    with pytest.raises(ProviderError, match=f"speech provider.*{cause}"):
        await say(hosted(timeout_s=0.5 if cause == "sent nothing" else None))


async def transcribe(providers, hints):
    turn = providers.listen(hints)
    turn.push(RAMP)
    return await turn.transcript()


async def test_gpt_transcribe_takes_lists(fake, hosted):
    hints = Hints(language="de-DE", keywords=("<Segue>\n2",), prompt="A bank.")
    await transcribe(hosted(model="gpt-transcribe"), hints)
    await transcribe(hosted(model="mine", options={"languages": ["fr"]}), hints)
    listed, own = (request.body for request in fake.requests)
    assert (listed["languages[]"], listed["keywords[]"]) == ("de", "Segue 2")
    assert listed["prompt"] == "A bank." and own["languages[]"] == "fr"
    assert "language" not in listed | own


async def test_another_vendors_url_keeps_the_old_default_models(fake, hosted):
    providers = hosted(model=None)
    await transcribe(providers, Hints())
    await say(providers)
    assert [(request.path, request.body["model"]) for request in fake.requests] == [
        ("/v1/audio/transcriptions", "whisper-1"),
        ("/v1/audio/speech", "tts-1"),
    ]


def has_only(*voices):
    return lambda request: (
        tone() if request.body["voice"] in voices else fails(400, f"No {request.body['voice']}.")
    )


async def test_a_piper_name_is_kept_only_where_the_service_takes_it(fake, catalog):
    fake.defaults["speech"] = has_only("nova", "onyx", VOICES[2])
    made, told = catalog(tts={"url": fake.url}), []
    for _ in range(2):
        providers = made.for_call(lambda _, message: told.append(message))
        for name in VOICES[:3]:
            assert await say(providers, Voice(name=name))
    sent = [request.body["voice"] for request in fake.requests]
    assert sent == [VOICES[0], "nova", VOICES[1], "onyx", VOICES[2], "nova", "onyx", VOICES[2]]
    assert len(told) == 2 and f"'{VOICES[1]}' is not available; using onyx" in told[1]


async def test_a_refusal_for_another_reason_changes_no_voice(fake, hosted):
    providers, voice = hosted(), Voice(name=VOICES[0])
    fake.speech.extend([fails(400, "First."), fails(400, "Second."), tone(), fails(400, "Third.")])
    with pytest.raises(ProviderError, match="First"):
        await say(providers, voice)
    await say(providers, voice)
    with pytest.raises(ProviderError, match="Third"):
        await say(providers, voice)
    assert [request.body["voice"] for request in fake.requests[2:]] == [VOICES[0]] * 2


async def test_an_example_speaks_with_only_a_url_set(serve, fake):
    fake.defaults["speech"] = has_only("alloy", "echo", "fable", "onyx", "nova", "shimmer")
    agent = {"voice": VOICES[0], "greeting": "Welcome."}
    client = await (await serve(agent, tts={"url": fake.url})).call()
    assert await client.answer() == "Welcome."
    assert [event["warning"]["code"] for event in client.of("warning")] == ["voice_substituted"]
