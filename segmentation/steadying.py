"""Takes out the shake of a mast, by matching landmarks of the background."""

import math

import numpy as np

from ..kernels import inlined_kernel
from .block_matching import best_shift, sample_edges
from .levelling import Levels

_MAX_SHAKE_PX = 4
# Resampling blurs, so a shift too small to matter is left alone.
_LEAST_SHAKE_PX = 0.2


def find_landmarks(background: np.ndarray) -> np.ndarray:
    """Samples of the background's edges, from all over it."""
    height, width = background.shape
    margin = _MAX_SHAKE_PX + 1
    samples = np.zeros((144, 3), np.float32)
    sample_edges(background, (margin, margin, width - margin, height - margin), samples)
    return samples


@inlined_kernel
def find_shake(raw: np.ndarray, landmarks: np.ndarray, levels: Levels) -> tuple[float, float]:
    """Where the raw picture lies against the background, in pixels."""
    if levels.spread <= 2 * levels.texture + 1:
        return 0.0, 0.0
    samples = np.empty(landmarks.shape, np.float32)
    for n in range(len(samples)):
        samples[n, 0], samples[n, 1] = landmarks[n, 0], landmarks[n, 1]
        samples[n, 2] = levels.gain * landmarks[n, 2] + levels.offset
    dx, dy, cost = best_shift(raw, samples, (0.0, 0.0), np.int64(_MAX_SHAKE_PX), 10 * levels.texture + 1)
    if cost > 0.7 or max(abs(dx), abs(dy)) < _LEAST_SHAKE_PX:
        return 0.0, 0.0
    return dx, dy


@inlined_kernel
def align(raw: np.ndarray, shake: tuple[float, float], levels: Levels, out: np.ndarray) -> None:
    """out(x, y) = (raw(x + dx, y + dy) - offset) / gain, bilinear. Pixels out of view keep their level."""
    height, width = raw.shape
    dx, dy = math.floor(shake[0]), math.floor(shake[1])
    fx, fy = shake[0] - dx, shake[1] - dy
    right, below = int(fx > 0), int(fy > 0)
    a, b = np.float32((1 - fx) * (1 - fy) / levels.gain), np.float32(fx * (1 - fy) / levels.gain)
    c, d = np.float32((1 - fx) * fy / levels.gain), np.float32(fx * fy / levels.gain)
    level = np.float32(levels.offset / levels.gain)
    left, end = max(0, -dx), min(width, width - dx - right)
    for y in range(max(0, -dy), min(height, height - dy - below)):
        upper, upper_next = raw[y + dy, left + dx :], raw[y + dy, left + dx + right :]
        lower, lower_next = raw[y + dy + below, left + dx :], raw[y + dy + below, left + dx + right :]
        row = out[y, left:end]
        for x in range(len(row)):
            row[x] = a * upper[x] + b * upper_next[x] + c * lower[x] + d * lower_next[x] - level
