"""Whisper's input features, without a matrix product.

numpy runs a matrix product on threads that then spin, on the cores that the encoder needs.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]

HOP = 160
_SIZE = 400
_HANN = np.hanning(_SIZE + 1)[:-1].astype(np.float32)


def log_mel(wave: Floats, length: int, filters: Floats) -> Floats:
    """The features of `wave` padded with silence to `length` samples."""
    padded = np.pad(np.pad(wave, (0, length - len(wave))), _SIZE // 2, "reflect")
    sounding = min(length, len(wave) + _SIZE) // HOP
    frames = sliding_window_view(padded, _SIZE)[::HOP][:sounding]
    power = np.abs(np.fft.rfft(frames * _HANN)).T ** 2
    mel = np.zeros((len(filters), length // HOP), np.float32)
    for row, weights in zip(mel, filters, strict=True):
        bins = weights.nonzero()[0]
        row[:sounding] = (weights[bins, None] * power[bins]).sum(axis=0)
    level = np.log10(np.maximum(mel, 1e-10))
    features: Floats = (np.maximum(level, level.max() - 8) + 4) / 4
    return features
