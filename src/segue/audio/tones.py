"""Telephone tones: the keypad's, and an answering machine's beep."""

import numpy as np

from segue.audio.pcm import Samples

RATE = 8000
KEY_MS, GAP_MS = 160, 100
_PAUSES_MS = {"w": 500, "W": 1000}
_KEYPAD = "123A456B789C*0#D"
_ROWS_HZ, _COLUMNS_HZ = (697, 770, 852, 941), (1209, 1336, 1477, 1633)
_LEVEL = 8000

_FRAME = 256
_WINDOW = np.hanning(_FRAME)
_BEEP_HZ = (500, 2500)
"""Ringing and busy tones lie below this, and so does the pitch of a voice."""
_MIN_BEEP_FRAMES = 4
_MIN_RMS = 200
_MIN_PURITY = 0.9


def dtmf(keys: str) -> Samples:
    pieces = []
    seconds = np.arange(KEY_MS * RATE // 1000) / RATE
    for key in keys:
        if key not in _PAUSES_MS:
            row, column = divmod(_KEYPAD.index(key), 4)
            waves = np.sin(2 * np.pi * np.outer((_ROWS_HZ[row], _COLUMNS_HZ[column]), seconds))
            pieces.append(_LEVEL * waves.sum(axis=0))
        pieces.append(np.zeros(_PAUSES_MS.get(key, GAP_MS) * RATE // 1000))
    return np.concatenate(pieces).astype(np.int16)


class BeepDetector:
    """Finds one steady, pure tone of about 130 ms or more. It holds the tone in progress."""

    def __init__(self) -> None:
        self._rest: Samples = np.empty(0, np.int16)
        self._bin: int | None = None
        self._frames = 0

    def push(self, samples: Samples) -> bool:
        """Whether a beep has ended within this audio."""
        samples, ended = np.concatenate([self._rest, samples]), False
        whole = len(samples) - len(samples) % _FRAME
        self._rest = samples[whole:]
        for frame in samples[:whole].reshape(-1, _FRAME):
            found = _pure_tone(frame)
            if found and self._bin and abs(found - self._bin) <= 1:
                self._frames += 1
            else:
                ended |= self._frames >= _MIN_BEEP_FRAMES
                self._bin, self._frames = found, int(bool(found))
        return ended


def _pure_tone(frame: Samples) -> int | None:
    """The frequency bin that holds nearly all of the frame's power, if one does."""
    if np.sqrt(np.mean(np.square(frame, dtype=np.float64))) < _MIN_RMS:
        return None
    power = np.abs(np.fft.rfft(frame * _WINDOW)) ** 2
    peak = int(power.argmax())
    in_range = _BEEP_HZ[0] <= peak * RATE / _FRAME <= _BEEP_HZ[1]
    return (
        peak if in_range and power[peak - 1 : peak + 2].sum() >= _MIN_PURITY * power.sum() else None
    )
