import numpy as np
import pytest

from segue.audio.alignment import Alignment
from segue.audio.pcm import Pcm, Resampler


@pytest.mark.parametrize(
    ("written", "sent", "reported", "over"),
    [
        ("**Yes**, yes. ", "Yes, yes.", ["yes", "YES."], ["**Yes**,", "**Yes**, yes."]),
        ("Pay $5 now", "Pay five dollars now", ["Pay five", "dollars"], ["Pay", "Pay $5"]),
        # The service words a figure itself, and "one" must not match the inside of "phone".
        ("Dial 1 by phone", "Dial 1 by phone", ["Dial", "one", "by"], ["Dial", None, "Dial 1 by"]),
        ("はい、そうです", "はい、そうです", ["は", "い", "そう"], ["は", "はい、", "はい、そう"]),
    ],
)
def test_each_word_is_found_in_the_written_text(written, sent, reported, over):
    alignment = Alignment()
    alignment.add(written, sent)
    assert [(end := alignment.locate(word)) and written[:end] for word in reported] == over


def test_a_stream_keeps_its_length_when_another_voice_has_another_rate():
    resampler = Resampler(8000)
    pieces = [resampler.push(Pcm(np.ones(rate, np.int16), rate)) for rate in (24000, 8000, 22050)]
    assert sum(map(len, [*pieces, resampler.flush()])) == 3 * 8000
