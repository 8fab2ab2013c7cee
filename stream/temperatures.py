"""The temperatures of tracked objects, for radiometric sources."""

import math
from collections.abc import Sequence

import numpy as np

from ..kernels import kernel
from .frame import Calibration
from .messages import DetectedObject, Temperature


def add_temperatures(
    objects: Sequence[DetectedObject],
    pixels: np.ndarray,
    calibration: Calibration,
    mask: np.ndarray,
    step: int,
) -> None:
    """Set each object's temperature, unless its counts are outside the calibration's range."""
    counts = _peaks_and_means(pixels, np.array([found.box for found in objects]), mask, step)
    for found, (peak, mean) in zip(objects, calibration.celsius(counts).tolist(), strict=True):
        if math.isfinite(peak + mean):
            found.temperature = Temperature(round(peak, 1), round(mean, 1))


@kernel
def _peaks_and_means(pixels: np.ndarray, boxes: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
    """Over each box's silhouette or, for an object that stands in the background, its middle.

    Counts at either end of the scale come from stuck pixels, and are left out.
    """
    counts = np.zeros((len(boxes), 2))
    full_scale = np.iinfo(pixels.dtype).max
    for n in range(len(boxes)):
        left, top, width, height = boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3]
        for masked in (True, False):
            peak = total = used = 0.0
            inset_x, inset_y = (0, 0) if masked else (width // 6, height // 6)
            for y in range(top + inset_y, top + height - inset_y):
                silhouette = mask[min(y // step, mask.shape[0] - 1)]
                for x in range(left + inset_x, left + width - inset_x):
                    if 0 < pixels[y, x] < full_scale and (
                        not masked or silhouette[min(x // step, len(silhouette) - 1)]
                    ):
                        peak, total, used = max(peak, pixels[y, x]), total + pixels[y, x], used + 1
            counts[n, 0], counts[n, 1] = peak if used else np.nan, total / used
            if used >= 0.2 * width * height:
                break
    return counts
