"""What a reader delivers, before it is timed and turned into a grey frame."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ..frame import Calibration

# Room for 4K video and 12-megapixel stills; the largest thermal sensors have under 4 megapixels.
MAX_PIXELS = 4096 * 4096
MAX_SIDE = 8192
# A frame of the greatest size in 8-bit colour with alpha: the most that one header may ask us to hold.
MAX_FRAME_BYTES = 4 * MAX_PIXELS


class Picture(NamedTuple):
    pixels: np.ndarray
    """(height, width) of any number type, or (height, width, channels) in OpenCV's order: blue first."""
    time: float | None = None
    """Seconds on the source's own clock, which may start anywhere and jump."""
    timestamp: float | None = None
    calibration: Calibration | None = None
    number: int | None = None
    """Set when the picture has been a frame before: then its number and time stand as they are."""


Pictures = Generator[Picture, None, None]


class Clip(NamedTuple):
    """A recording, opened. `pictures` raises EOFError if it ends in the middle of a frame."""

    pictures: Pictures
    frame_count: int | None = None
    fps: float | None = None


def check_size(width: int, height: int) -> None:
    """Call this on a header's word, before any memory is set aside for it."""
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and width * height <= MAX_PIXELS):
        raise InputError(
            f"a frame of {width}x{height} is outside the limits of 1 to {MAX_SIDE} pixels a side "
            f"and {MAX_PIXELS >> 20} megapixels"
        )


def check_layout(shape: tuple[int, ...], dtype: np.dtype) -> None:
    """The same for a header that gives an array's shape and type."""
    if len(shape) != 2 and not (len(shape) == 3 and 1 <= shape[2] <= 4):
        raise InputError(f"an array of shape {shape} is no picture; use (height, width)")
    if dtype.kind not in "uif":
        raise InputError(f"pixels of type {dtype} cannot be used; save them as uint8 or uint16")
    check_size(shape[1], shape[0])
    if math.prod(shape) * dtype.itemsize > MAX_FRAME_BYTES:
        raise InputError(f"a frame of {shape} {dtype} is over the limit of {MAX_FRAME_BYTES >> 20} MB")


def blue_first(pixels: np.ndarray) -> np.ndarray:
    """Grey as it is, and RGB or RGBA in the order of a `Picture`."""
    return pixels[..., 2::-1] if pixels.ndim == 3 and pixels.shape[2] >= 3 else pixels
