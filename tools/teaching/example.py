"""One picture of one object, wherever it came from."""

import math
from dataclasses import dataclass, field

import numpy as np

Box = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Example:
    image: np.ndarray
    box: Box
    """x, y, width and height in `image`."""
    label: str
    track: str
    """Examples of one track are near copies of each other, so they are held out together."""
    mask: np.ndarray | None = None
    category: str | None = None
    pose: tuple[float, float] = (math.nan, math.nan)
    """Azimuth and elevation in degrees."""
    heats: dict[str, float] = field(default_factory=dict)
    """By part, from 0 for cold to 1 for fully warm."""
    kelvin_per_level: float = math.nan
    rendered: bool = False
    bystander: bool = False
    """It only moved near what was asked for, and bears the name that the base model gave it."""


def surroundings(box: Box) -> tuple[tuple[slice, slice], Box]:
    """The window of a picture that training looks at, half a box on every side, and the box within it."""
    x, y, width, height = box
    left, top = max(math.floor(x - width / 2), 0), max(math.floor(y - height / 2), 0)
    window = np.s_[top : math.ceil(y + 1.5 * height), left : math.ceil(x + 1.5 * width)]
    return window, (x - left, y - top, width, height)


def inside(box: Box, shape: tuple[int, ...]) -> Box | None:
    """The part of a box that lies in a picture, or None if that is under a pixel."""
    x, y, width, height = box
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, shape[1]), min(y + height, shape[0])
    return (left, top, right - left, bottom - top) if right - left >= 1 and bottom - top >= 1 else None
