"""A line that returns the agent's voice, in virtual time."""

import numpy as np
import pytest

from segue.audio.echo import EchoDetector
from segue.audio.pcm import FRAME, FRAME_MS, SPEECH_RATE, Pcm
from tests.server.client import SPEECH

VOICE = SPEECH.at(SPEECH_RATE).samples.astype(float)
PER_MS = SPEECH_RATE // 1000


def passed(delay_ms=160, echo_db=-30, caller_db=None, caller_at_s=4, seconds=7):
    """The times, in seconds, of the frames that are above the noise and not taken for echo."""
    count, chance = seconds * SPEECH_RATE, np.random.default_rng(1)
    agent = np.resize(VOICE, count)
    line = np.pad(agent, (delay_ms * PER_MS, 0))[:count] * 10 ** (echo_db / 20)
    line += chance.normal(0, 4, count)
    if caller_db is not None:
        start = round(caller_at_s * SPEECH_RATE)
        line[start : start + len(VOICE)] += VOICE[::-1] * 10 ** (caller_db / 20)
    detector, sent_ms, found = EchoDetector(), 0, []
    for n, frame in enumerate(line[: count // FRAME * FRAME].astype(np.int16).reshape(-1, FRAME)):
        now = (n + 1) * FRAME_MS + chance.uniform(0, 30)
        while sent_ms < n * FRAME_MS + 200:
            chunk = agent[sent_ms * PER_MS : (sent_ms + 100) * PER_MS].astype(np.int16)
            detector.played(Pcm(chunk, SPEECH_RATE), max(0, sent_ms - 200))
            sent_ms += 100
        if not detector.echoes(frame[None], now)[0] and frame.std() > 12:
            found.append(now / 1000)
    return found


@pytest.mark.parametrize("delay_ms", [20, 160, 400, 700])
@pytest.mark.parametrize("echo_db", [-45, -30, -20])
def test_echo_alone_is_never_the_caller(delay_ms, echo_db):
    assert passed(delay_ms, echo_db) == []


def test_a_louder_echo_is_learned():
    assert max(passed(echo_db=-10, seconds=14)) < 10


@pytest.mark.parametrize(
    ("echo_db", "caller_db", "at_s"), [(-30, 0, 0.2), (-30, -10, 0.2), (-30, -18, 4), (-99, -35, 4)]
)
def test_a_caller_is_heard_over_it_and_a_quiet_one_on_a_clean_line(echo_db, caller_db, at_s):
    found = passed(echo_db=echo_db, caller_db=caller_db, caller_at_s=at_s)
    assert len(found) * FRAME_MS > 400 and at_s < found[0] < at_s + 0.8
