"""Smooth-edged shapes on a transparent image. Pillow's own have stepped edges."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageChops, ImageDraw

Point = tuple[float, float]
Box = tuple[int, int, int, int]

OVERSAMPLING = 4


def curve(*points: Point) -> list[Point]:
    """Cubic Bézier segments: a start, then two control points and an end for each."""
    t = np.linspace(0, 1, 24)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
    segments = (weights @ np.array(points[at : at + 4]) for at in range(0, len(points) - 1, 3))
    return [(x, y) for segment in segments for x, y in segment]


def oval(x: float, y: float, across: float, down: float) -> list[Point]:
    angles = np.linspace(0, 2 * np.pi, 96)
    return list(zip(x + across * np.cos(angles), y + down * np.sin(angles), strict=True))


def mirrored(points: Sequence[Point]) -> list[Point]:
    return [(-x, y) for x, y in points]


def symmetric(half: Sequence[Point]) -> list[Point]:
    return [*half, *reversed(mirrored(half))]


class Canvas:
    """Covers `box`, and is drawn on in the box's own coordinates."""

    def __init__(self, box: Box, background: str | None = None) -> None:
        self._left, self._top = box[:2]
        size = ((box[2] - box[0]) * OVERSAMPLING, (box[3] - box[1]) * OVERSAMPLING)
        self._image = Image.new("RGBA", size, background or 0)

    def fill(self, shape: Sequence[Point], colour: str, within: Sequence[Point] = ()) -> None:
        if within:
            self._image.paste(colour, mask=ImageChops.darker(self._mask(shape), self._mask(within)))
        else:
            ImageDraw.Draw(self._image).polygon(self._scaled(shape), colour)

    def stroke(self, line: Sequence[Point], colour: str, width: float) -> None:
        draw, points = ImageDraw.Draw(self._image), self._scaled(line)
        draw.line(points, colour, round(width * OVERSAMPLING))
        for point in points:
            draw.circle(point, width * OVERSAMPLING / 2 - 0.5, colour)

    def image(self) -> Image.Image:
        """With premultiplied alpha, to which Pillow would otherwise convert for each rotation."""
        return self._image.convert("RGBa").reduce(OVERSAMPLING)

    def _mask(self, shape: Sequence[Point]) -> Image.Image:
        mask = Image.new("L", self._image.size)
        ImageDraw.Draw(mask).polygon(self._scaled(shape), 255)
        return mask

    def _scaled(self, points: Sequence[Point]) -> list[Point]:
        return [
            ((x - self._left) * OVERSAMPLING, (y - self._top) * OVERSAMPLING) for x, y in points
        ]
