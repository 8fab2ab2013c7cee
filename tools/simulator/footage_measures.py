"""The contrast, blur and noise of real footage, so that simulated objects can be given the same."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from ...stream.frame import Frame
from .radiometry import Environment
from .sensor import blur

_PROBE_SIGMA_PX = 1.5
_EDGE_OPERATOR_VARIANCE = 0.42  # px2: the pixel's own area and the central difference widen any edge
_SHARPEST_PX = 0.5  # edges look sharper than this only where the camera has enhanced them
_SPAN_AT_NIGHT_K = 25.0
_SPAN_ADDED_BY_SUN_K = 10.0


def levels_per_kelvin(frame: Frame, environment: Environment) -> float:
    """Exact for a radiometric frame. Otherwise the scene is taken to span what outdoor scenes usually do."""
    low, middle, high = np.percentile(frame.pixels, (0.1, 50, 99.9))
    if frame.calibration is not None:
        colder, warmer = frame.calibration.celsius(np.array([int(middle), int(middle) + 10]))
        if warmer > colder:
            return float(10 / (warmer - colder))
    return float(max(high - low, 25) / (_SPAN_AT_NIGHT_K + _SPAN_ADDED_BY_SUN_K * environment.sun))


def blur_px(image: np.ndarray) -> float:
    """The Gaussian width of the sharper strong edges, from how much a known blur lowers their slope."""
    slope, blurred = (_slope(picture) for picture in (image, blur(image, _PROBE_SIGMA_PX)))
    # Choosing edges in the blurred picture keeps noise and stuck pixels out.
    ridges = blurred >= np.maximum(cv2.blur(blurred, (3, 3)), np.percentile(blurred, 98))
    ridges &= blurred > 0
    if not ridges.any():
        return _SHARPEST_PX
    ratio = max(float(np.percentile(slope[ridges] / blurred[ridges], 70)), 1.05)
    return math.sqrt(max(_PROBE_SIGMA_PX**2 / (ratio**2 - 1) - _EDGE_OPERATOR_VARIANCE, _SHARPEST_PX**2))


def grain(image: np.ndarray) -> float:
    """The standard deviation of the white noise in one picture (Immerkaer, 1996), made robust to edges."""
    second_difference = np.array([1, -2, 1], np.float32)
    return _robust_deviation(cv2.sepFilter2D(image, -1, second_difference, second_difference)) / 6


def flicker(images: Sequence[np.ndarray]) -> float:
    """The standard deviation of a still pixel from frame to frame."""
    steps = [later - earlier for earlier, later in pairwise(images)]
    return float(np.median([_robust_deviation(step - step.mean()) for step in steps])) / math.sqrt(2)


def _slope(image: np.ndarray) -> np.ndarray:
    return np.hypot(*np.gradient(image))


def _robust_deviation(values: np.ndarray) -> float:
    # The mean of the smallest nine tenths; a median would jump between whole levels.
    sizes = np.sort(np.abs(values[::2, ::2]), axis=None)
    return float(sizes[: max(len(sizes) * 9 // 10, 1)].mean()) / 0.6573
