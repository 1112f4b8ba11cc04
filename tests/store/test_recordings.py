import numpy as np
import soundfile

from segue.audio.pcm import Pcm
from segue.store.recordings import RATE, WavRecording


def level(value, seconds, rate=RATE):
    return Pcm(np.full(int(seconds * rate), value, np.int16), rate)


async def test_each_side_keeps_its_channel_and_its_time_across_a_resume(tmp_path):
    path = tmp_path / "calls" / "one.wav"
    tape = WavRecording(path)
    tape.write("agent", level(2000, 1), 500)
    tape.write("agent", level(3000, 0.5), 600)
    for n in range(50):  # With jitter, which must leave no gaps.
        tape.write("caller", level(1000, 0.02, 8000), n * 20 + n % 3 * 10)
    await tape.aclose()
    tape = WavRecording(path)
    tape.write("caller", level(4000, 0.5), 3000)
    await tape.aclose()
    audio, rate = soundfile.read(path, dtype="int16")
    assert (rate, audio.shape) == (RATE, (3.5 * RATE, 2))
    assert abs(audio[RATE // 10 : RATE * 9 // 10, 0] - 1000).max() < 20
    moments = [audio[int(at * RATE)].tolist() for at in (1.25, 1.75, 2.5, 3.25)]
    assert moments == [[0, 2000], [0, 3000], [0, 0], [4000, 0]]


async def test_a_folder_that_cannot_be_written_does_not_stop_the_call(tmp_path, caplog):
    (tmp_path / "file").touch()
    tape = WavRecording(tmp_path / "file" / "one.wav")
    tape.write("caller", level(1, 1), 0)
    await tape.aclose()
    assert "the recording has stopped" in caplog.text
