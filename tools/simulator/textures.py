"""Random patterns from which ground, clouds and leaves are made."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .sensor import blur


def smooth_noise(shape: tuple[int, ...], grain_px: float, rng: np.random.Generator) -> np.ndarray:
    """Float32 of unit variance, with features about `grain_px` across."""
    step = max(grain_px / 3, 1)
    coarse = rng.standard_normal([int(side / step) + 3 for side in shape], np.float32)
    noise = cv2.resize(blur(coarse, grain_px / step / 3), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return (noise - noise.mean()) / max(float(noise.std()), 1e-6)


def polygon_mask(shape: tuple[int, ...], polygons: Iterable[ArrayLike]) -> np.ndarray:
    """Float32 share of each pixel that lies in any of the polygons."""
    scale = 4
    mask = np.zeros([side * scale for side in shape], np.uint8)
    for polygon in polygons:
        corners = np.clip(np.asarray(polygon, float) * scale - 0.5, -1e6, 1e6)
        cv2.fillPoly(mask, [np.round(corners).astype(np.int32)], (255,))
    return cv2.resize(mask, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 255
