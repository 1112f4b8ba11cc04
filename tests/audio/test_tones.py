import numpy as np
import pytest

from segue.audio import codec, tones
from tests.server.client import SPEECH


def beeps(samples):
    detector = tones.BeepDetector()
    heard = codec.decode(
        codec.encode(np.append(samples, np.zeros(800)).astype(np.int16), "pcmu"), "pcmu"
    )
    return sum(detector.push(heard[at : at + 160]) for at in range(0, len(heard), 160))


def sine(hertz, ms):
    noise = np.random.default_rng(0).normal(0, 100, ms * 8)
    return 3000 * np.sin(2 * np.pi * hertz * np.arange(ms * 8) / 8000) + noise


@pytest.mark.parametrize("hertz", [620, 850, 1000, 1400, 2000])
def test_a_beep_is_found_once(hertz):
    assert beeps(sine(hertz, 200)) == beeps(sine(hertz, 1500)) == 1


def test_speech_keys_ringing_and_a_click_are_no_beep():
    others = SPEECH.at(8000).samples, tones.dtmf("159#"), sine(425, 1000), sine(1000, 60)
    assert [beeps(each) for each in others] == [0, 0, 0, 0]
