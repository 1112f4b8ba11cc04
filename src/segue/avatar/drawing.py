"""Draws the embedded character. x is 0 down the middle of the picture, and y is 0 at its top.

Each part is drawn once for each of its few shapes, so a frame only has to put them together.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segue.avatar.canvas import Box, Canvas, curve, mirrored, oval, symmetric

SIZE = 480
MOUTH_STEPS, LID_STEPS = 6, 3
TILT_STEPS = 8
"""In a degree. Rotating the whole head is most of a frame's cost, so each step is kept."""

_PICTURE: Box = (-SIZE // 2, 0, SIZE // 2, SIZE)
_HEAD: Box = (-142, 54, 142, 348)
_EYES: Box = (-72, 170, 72, 240)
_MOUTH: Box = (-36, 274, 36, 320)
_NECK_Y = 320

_WALL, _HALO = "#dfe9fb", "#eef4ff"
_SKIN, _SHADE, _BLUSH, _NOSE = "#eab48f", "#d69a75", "#eca184", "#cf8c68"
_HAIR, _HAIR_BEHIND, _SHINE = "#4a3040", "#38232f", "#654456"
_TOP, _COLLAR = "#4763d6", "#ffffff"
_HEADSET, _CUSHION = "#f8faff", "#4763d6"
_INK, _IRIS = "#2b1a24", "#6b4331"
_LIP, _THROAT, _TONGUE = "#a8474b", "#5a1f2c", "#e8797b"


@dataclass(frozen=True, slots=True)
class Pose:
    mouth: int = 0
    """From 0, closed, to `MOUTH_STEPS`."""
    spread: int = 0
    """-1 for rounded lips, and 1 for wide ones."""
    lids: int = 0
    """From 0, open, to `LID_STEPS`."""
    gaze: int = 0
    brows: int = 0
    """Pixels above their rest."""
    tilt: float = 0
    """Degrees."""
    nod: int = 0
    """Pixels down."""


def draw(pose: Pose) -> NDArray[np.uint8]:
    tilt = round(pose.tilt * TILT_STEPS) / TILT_STEPS
    picture = _body().copy()
    for box, part in (
        (_HEAD, _tilted_head(tilt)),
        (_EYES, _tilted(_eyes(pose.lids, pose.gaze, pose.brows), _EYES, tilt)),
        (_MOUTH, _tilted(_mouth(pose.mouth, pose.spread), _MOUTH, tilt)),
    ):
        picture.paste(part, (box[0] - _PICTURE[0], box[1] + pose.nod), part)
    return np.asarray(picture)


def _tilted(part: Image.Image, box: Box, tilt: float) -> Image.Image:
    return part.rotate(tilt, Image.Resampling.BILINEAR, center=(-box[0], _NECK_Y - box[1]))


@lru_cache(64)
def _tilted_head(tilt: float) -> Image.Image:
    return _tilted(_head(), _HEAD, tilt)


@cache
def _body() -> Image.Image:
    canvas = Canvas(_PICTURE, _WALL)
    canvas.fill(oval(0, 250, 206, 206), _HALO)
    hair = curve((0, 120), (70, 120), (112, 170), (116, 240), (118, 290), (146, 384), (70, 392))
    canvas.fill(symmetric([*hair, (0, 392)]), _HAIR_BEHIND)
    shoulder = curve(
        (40, 372), (70, 388), (128, 388), (150, 424), (160, 440), (165, 460), (168, 481)
    )
    canvas.fill(symmetric([*shoulder, (0, 481)]), _TOP)
    neck = symmetric(
        curve((33, 290), (33, 340), (31, 360), (44, 376), (36, 400), (16, 414), (0, 420))
    )
    canvas.fill(neck, _SKIN)
    canvas.fill(oval(0, 312, 62, 48), _SHADE, within=neck)
    collar = curve((38, 366), (36, 392), (18, 408), (0, 418), (10, 428), (24, 440), (36, 440))
    collar += curve((36, 440), (54, 428), (66, 402), (64, 382), (56, 378), (46, 372), (38, 366))
    canvas.fill(collar, _COLLAR)
    canvas.fill(mirrored(collar), _COLLAR)
    return canvas.image().convert("RGBA").convert("RGB")


@cache
def _head() -> Image.Image:
    canvas = Canvas(_HEAD)
    crown = curve((0, 66), (74, 66), (120, 118), (119, 200), (119, 220), (116, 236), (100, 240))
    canvas.fill(symmetric(crown), _HAIR)
    face = symmetric(
        curve((0, 104), (60, 104), (94, 140), (94, 218), (94, 292), (50, 338), (0, 338))
    )
    canvas.fill(face, _SKIN)
    for side in (-1, 1):
        canvas.fill(oval(side * 59, 262, 18, 12), _BLUSH)
    canvas.stroke(curve((-9, 255), (-5, 262), (5, 262), (9, 255)), _NOSE, 4)
    fringe = curve((-99, 222), (-92, 176), (-20, 172), (34, 124), (52, 160), (88, 168), (99, 222))
    fringe += curve((99, 222), (116, 130), (70, 84), (0, 84), (-70, 84), (-116, 130), (-99, 222))
    canvas.fill([(x, y + 6) for x, y in fringe], _SHADE, within=face)
    canvas.fill(fringe, _HAIR)
    canvas.stroke(curve((-84, 146), (-72, 114), (-44, 96), (-12, 93)), _SHINE, 5)
    band = curve((-113, 204), (-120, 120), (-72, 70), (0, 70), (72, 70), (120, 120), (113, 204))
    canvas.stroke(band, _CUSHION, 10)
    canvas.stroke(curve((108, 244), (108, 284), (92, 302), (66, 304)), _HEADSET, 5)
    canvas.stroke([(56, 304), (66, 304)], _CUSHION, 14)
    for side in (-1, 1):
        canvas.stroke([(side * 112, 214), (side * 112, 236)], _HEADSET, 30)
        canvas.stroke([(side * 99, 204), (side * 99, 246)], _CUSHION, 16)
    return canvas.image()


@cache
def _eyes(lids: int, gaze: int, brows: int) -> Image.Image:
    canvas, y = Canvas(_EYES), 219
    for side in (-1, 1):
        x, top = side * 40, y - 21 + lids * 32 / LID_STEPS
        lid = curve((x - 17, y + 3), (x - 13, top), (x + 13, top), (x + 17, y + 3))
        if lids < LID_STEPS:
            eye = lid + curve((x + 17, y + 3), (x + 13, y + 15), (x - 13, y + 15), (x - 17, y + 3))
            middle = x - side + gaze
            canvas.fill(eye, "white")
            canvas.fill(oval(middle, y - 1, 12, 13), _IRIS, within=eye)
            canvas.fill(oval(middle, y - 1, 7.5, 8), _INK, within=eye)
            canvas.fill(oval(middle + 4, y - 6, 3.4, 3.4), "white", within=eye)
        canvas.stroke(lid, _INK, 3.5)
        canvas.stroke([(x + side * 17, y + 3), (x + side * 21, y + 2)], _INK, 3)
        brow = curve((25, 189), (34, 183), (48, 182), (58, 190))
        canvas.stroke([(side * across, down - brows) for across, down in brow], _HAIR, 4.5)
    return canvas.image()


@cache
def _mouth(step: int, spread: int) -> Image.Image:
    canvas, y = Canvas(_MOUTH), 283
    if not step:
        canvas.stroke(curve((-26, y), (-14, y + 16), (14, y + 16), (26, y)), _LIP, 4.5)
        return canvas.image()
    opening = step / MOUTH_STEPS
    half = 25 + (3 * spread if spread > 0 else 7 * spread * math.sqrt(opening)) - 2 * opening
    upper, lower = y + 6 - 7 * opening, y + 15 + 24 * opening
    corner, arch = (y + 9 * opening, half) if spread < 0 else (y, half / 2)
    lips = curve((-half, corner), (-arch, upper), (arch, upper), (half, corner))
    lips += curve((half, corner), (half * 0.9, lower), (-half * 0.9, lower), (-half, corner))
    canvas.fill(lips, _THROAT)
    canvas.fill(oval(0, lower - 3, 15, 7 + 7 * opening), _TONGUE, within=lips)
    canvas.fill(oval(0, upper - 3, 30, 9 + opening), "white", within=lips)
    canvas.stroke(lips, _LIP, 3)
    return canvas.image()
