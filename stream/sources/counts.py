"""From whatever a reader delivers to one channel of uint8 or uint16."""

import cv2
import numpy as np

from ..calibration import ZERO_CELSIUS_K
from .colour import Grey
from .picture import check_layout

_COUNTS_PER_DEGREE = 64
_MAX_COUNT = 65535


class Counts:
    """Converts the pictures of one source, all in the same way."""

    def __init__(self, palette: str) -> None:
        self._from_colour = Grey(palette.lower())
        self._scale: tuple[float, float] | None = None

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """A C-contiguous, writeable array in native byte order."""
        if pixels.ndim != 2 or pixels.dtype not in (np.uint8, np.uint16):
            check_layout(pixels.shape, pixels.dtype)
            if pixels.dtype != np.uint8:
                pixels = self._sixteen_bits(pixels)
            if pixels.ndim == 3:
                pixels = pixels[..., 0] if pixels.shape[2] < 3 else self._grey(pixels[..., :3])
        return np.require(pixels, requirements=("C", "W", "A"))

    def _grey(self, colour: np.ndarray) -> np.ndarray:
        # No camera draws a palette in 16 bits: three such channels are counts, saved as colour.
        return (
            self._from_colour(colour)
            if colour.dtype == np.uint8
            else cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
        )

    def _sixteen_bits(self, pixels: np.ndarray) -> np.ndarray:
        if np.can_cast(pixels.dtype, np.uint16):
            return pixels.astype(np.uint16, copy=False)
        with np.errstate(all="ignore"):
            # The first frame fixes the scale, or the background would seem to change with every frame.
            gain, offset = self._scale = self._scale or _scale_for(pixels)
            counts = (pixels.astype(np.float32) + offset) * gain + 0.5
            return np.fmin(np.fmax(counts, 0), _MAX_COUNT).astype(np.uint16)


def _scale_for(pixels: np.ndarray) -> tuple[float, float]:
    """The gain and offset that fit signed or floating-point values into 16 bits."""
    values = pixels[np.isfinite(pixels)]
    # Percentiles, because exports mark missing pixels with values such as -9999.
    low, high = np.percentile(values, [1, 99]).tolist() if values.size else (0.0, 0.0)
    if pixels.dtype.kind == "f" and low >= 0 and 0 < high <= 1:
        return _MAX_COUNT, 0.0
    if pixels.dtype.kind == "f" and low >= -ZERO_CELSIUS_K and high < 700:
        return _COUNTS_PER_DEGREE, ZERO_CELSIUS_K
    offset = max(32768.0, -2 * low) if low < 0 else 0.0
    return (1.0 if high + offset <= _MAX_COUNT else _MAX_COUNT / 2 / (high + offset)), offset
