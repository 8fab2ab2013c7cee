"""The colour palettes that cameras commonly use, and the way back from a colour to its level."""

from functools import cache

import cv2
import numpy as np

# Level, red, green, blue.
_IRONBOW = np.array(
    [
        (0, 0, 0, 0),
        (10, 0, 0, 80),
        (30, 30, 0, 135),
        (64, 130, 0, 157),
        (96, 190, 15, 142),
        (128, 225, 70, 40),
        (160, 243, 120, 0),
        (192, 254, 178, 0),
        (224, 255, 225, 50),
        (255, 255, 255, 245),
    ]
)
# Codecs keep brightness at full resolution and blur the rest, so it counts for more.
_BRIGHTNESS_WEIGHT = 2.5
# From blue, green and red to brightness, blue difference and red difference.
_TO_COLOUR_SPACE = np.array(
    [(0.114, 0.587, 0.299), (0.5, -0.331, -0.169), (-0.081, -0.419, 0.5)], np.float32
).T * np.array([_BRIGHTNESS_WEIGHT, 1, 1], np.float32)


@cache
def named_palette(name: str) -> np.ndarray:
    """(256, 3) of blue, green and red, from cold to hot."""
    levels = np.arange(256, dtype=np.uint8)
    if name == "ironbow":
        channels = [np.interp(levels, _IRONBOW[:, 0], _IRONBOW[:, channel]) for channel in (3, 2, 1)]
        return np.column_stack(channels).round().astype(np.uint8)
    colours = cv2.applyColorMap(levels, getattr(cv2, f"COLORMAP_{name.upper()}")).reshape(256, 3)
    # OpenCV's rainbow starts at red.
    return colours[::-1] if name == "rainbow" else colours


def colour_points(colours: np.ndarray) -> np.ndarray:
    """Blue, green and red as points whose distances tell how far apart a codec leaves them."""
    return colours.astype(np.float32) @ _TO_COLOUR_SPACE


def nearest(points: np.ndarray, curve: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of (n, 3) points, the index of the closest on the curve, and the distance to it."""
    index = np.empty(len(points), np.intp)
    for start in range(0, len(points), 4096):
        closeness = points[start : start + 4096] @ curve.T - (curve * curve).sum(axis=1) / 2
        index[start : start + 4096] = closeness.argmax(axis=1)
    return index, np.linalg.norm(points - curve[index], axis=1)


class Inverse:
    """Turns the pictures of one palette into its levels. Each colour is worked out when it first appears."""

    def __init__(self, colours: np.ndarray, levels: np.ndarray | None = None) -> None:
        """Without `levels`, the colours are those of the levels 0 to 255."""
        self._curve = colour_points(colours)
        self._levels = np.arange(256) if levels is None else levels
        # Where brightness alone tells the level, blurred colour would only mislead.
        rising = (np.diff(self._curve[::16, 0]) > 0).all()
        self._trust = np.array([1, 0.25, 0.25] if rising else [1, 1, 1], np.float32)
        # By colour, to 7 bits a channel. Zero is "not yet known", so the levels start at 1.
        self._table = np.zeros(1 << 24, np.uint8)

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        keys = cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA).view("<u4")[..., 0] & 0xFEFEFE
        levels = self._table.take(keys)
        if not levels.all():
            new = np.unique(keys[levels == 0]).astype("<u4")
            colours = new.view(np.uint8).reshape(-1, 4)[:, :3] + 0.5
            index, _ = nearest(colour_points(colours) * self._trust, self._curve * self._trust)
            self._table[new] = np.maximum(self._levels[index], 1)
            levels = self._table.take(keys)
        return levels

    def misfit(self, colours: np.ndarray) -> float:
        """How far (n, 3) colours lie from the palette on average. Burnt-in text counts only so far."""
        return float(np.minimum(nearest(colour_points(colours), self._curve)[1], 50).mean())
