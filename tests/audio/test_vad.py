import asyncio
from contextlib import closing

import numpy as np
import pytest

from segue.audio.codec import Decoder
from segue.audio.pcm import FRAME
from segue.audio.vad import SETTLE_FRAMES, Vad, VadState
from tests.server.client import SPEECH


def framed(samples):
    return samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)


WORDS = framed(SPEECH.at(16000).samples)


@pytest.fixture
def vad():
    with closing(Vad()) as made:
        yield made


async def stream(vad, frames, size=1, state=None):
    state = state or VadState()
    pieces = [frames[start : start + size] for start in range(0, len(frames), size)]
    return [score for piece in pieces for score in await vad.score(state, piece)]


async def test_calls_in_one_batch_do_not_affect_each_other(vad):
    calls = [(np.roll(WORDS, 7 * n, axis=0) // (n + 1), 1 + n % 3) for n in range(6)]
    alone = [await stream(vad, frames, 100) for frames, _ in calls]
    together = await asyncio.gather(*(stream(vad, *call) for call in calls))
    assert np.abs(np.array(alone) - together).max() < 1e-3


@pytest.mark.parametrize(
    ("encoding", "rate", "byte"), [("pcm", 24000, 0), ("pcmu", 8000, 0xFF), ("pcma", 8000, 0xD5)]
)
async def test_a_muted_line_is_not_scored_and_speech_after_it_is(vad, encoding, rate, byte):
    silence = framed(Decoder(encoding, rate, 16000).push(bytes([byte]) * rate * 6))
    state = VadState()
    await stream(vad, WORDS, 8, state)
    scores = await stream(vad, silence, 1, state)
    assert set(scores[SETTLE_FRAMES + 8 :]) == {0} and 0 < scores[SETTLE_FRAMES - 1] < 0.1
    after = np.array(await stream(vad, WORDS, 8, state)) > 0.5
    fresh = np.array(await stream(vad, WORDS, 8)) > 0.5
    assert abs(after.argmax() - fresh.argmax()) <= 1 and (after == fresh).mean() > 0.9


async def test_a_soft_voice_on_a_hissing_line_is_found_as_soon_as_without_skipping(vad):
    hiss = np.random.default_rng(0).normal(0, 60, (100 + len(WORDS), FRAME))
    hiss[100:] += WORDS / 16
    line = hiss.astype(np.int16)
    skipping, whole = [np.array(await stream(vad, line, size)) for size in (1, len(line))]
    assert (skipping[50:100] == 0).all()
    assert 100 <= (skipping > 0.5).argmax() <= (whole > 0.5).argmax() + 1


async def test_a_call_that_hangs_up_while_waiting_costs_the_others_nothing(vad):
    first, gone, last = (asyncio.create_task(vad.score(VadState(), WORDS[:1])) for _ in range(3))
    await asyncio.sleep(0)
    gone.cancel()
    assert await first == pytest.approx(await last, abs=1e-4)
