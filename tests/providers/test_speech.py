import io

import numpy as np
import pytest
import soundfile

from segue.audio.pcm import Pcm
from segue.audio.wav import wav_bytes
from segue.providers import Hints, ProviderError, Voice
from segue.providers.openai_compat.pcm_stream import PcmStream
from tests.providers.fake_service import CUT, STALL, Answer, fails, hears

RAMP = np.arange(-500, 500, dtype=np.int16) * 30


async def say(providers, voice=None):
    return [piece async for piece in providers.speak("Hello.", voice or Voice(), None)]


def joined(pieces):
    return np.concatenate([piece.samples for piece in pieces if piece])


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
