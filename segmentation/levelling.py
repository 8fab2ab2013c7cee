"""Follows a camera's gain and level, which change with every hot object and every shutter event."""

from typing import NamedTuple

import numpy as np

from ..kernels import inner_kernel, kernel

_STRIDE_PX = 8
_LEAST_FREE = 0.25
_TONE_KNOTS = 24


class Levels(NamedTuple):
    """picture = gain * background + offset, and what the fit saw on the way, in the picture's units."""

    gain: float
    offset: float
    misfit: float
    """Typical distance of a pixel from the fit."""
    spread: float
    """Typical distance of a pixel from the picture's mean."""
    texture: float
    """Typical step between neighbouring pixels: noise and fine detail together."""

    @property
    def featureless(self) -> bool:
        """Whether the picture holds little but noise."""
        return self.spread <= 3 * self.texture + 1

    @property
    def structured(self) -> bool:
        """Whether the picture holds a scene that lasts from frame to frame, beyond rounding."""
        return self.spread > max(3 * self.misfit, 2.5)

    def undo(self, level: float) -> float:
        """A level of the picture in the background's units."""
        return (level - self.offset) / self.gain


@kernel
def fit_levels(
    picture: np.ndarray,
    span: tuple[float, float],
    background: np.ndarray,
    mask: np.ndarray,
    shift: tuple[int, int],
    gain: float,
) -> Levels:
    """A robust line through a grid of pixel pairs, on which objects have little say.

    span: the picture's least and greatest level; pixels at either may be clipped, and are left out.
    mask: where objects were last seen; the misfit is infinite when little else is left.
    shift: of the picture against the background. gain: the last fit's,
    which is kept when the scene is too uniform to tell.
    """
    height, width = picture.shape
    stride = max(1, min(_STRIDE_PX, min(height, width) // 16))
    size = (height // stride + 1) * (width // stride + 1)
    old, new, steps = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    n = free = visited = 0
    for y in range(stride // 2, height - 1, stride):
        v = min(max(y + shift[1], 0), height - 2)
        for x in range(stride // 2, width - 1, stride):
            u = min(max(x + shift[0], 0), width - 2)
            old[n], new[n] = background[y, x], picture[v, u]
            steps[n] = 0.5 * (abs(picture[v, u + 1] - new[n]) + abs(picture[v + 1, u] - new[n]))
            free += mask[y, x] == 0
            n += mask[y, x] == 0 and (span[0] < new[n] < span[1] or visited > 8 * (n + 8))
            visited += 1
    if free < _LEAST_FREE * visited or n == 0:
        return Levels(gain, 0.0, np.inf, 0.0, 0.0)
    texture = _typical(steps[:n], 8.0)

    weights, errors = np.ones(size, np.float32), np.empty(size, np.float32)
    last_gain, offset, misfit, mean_new = gain, 0.0, 0.0, 0.0
    for _ in range(4):
        total = sum_old = sum_new = 0.0
        for i in range(n):
            total += weights[i]
            sum_old += weights[i] * old[i]
            sum_new += weights[i] * new[i]
        mean_old, mean_new = sum_old / total, sum_new / total
        variance = covariance = 0.0
        for i in range(n):
            variance += weights[i] * (old[i] - mean_old) ** 2
            covariance += weights[i] * (old[i] - mean_old) * (new[i] - mean_new)
        # Under the noise and a count, a spread says nothing about the gain.
        ridge = total * ((0.5 * texture + 1) / last_gain) ** 2
        gain = max((covariance + ridge * last_gain) / (variance + ridge), 0.02 * last_gain)
        offset = mean_new - gain * mean_old
        for i in range(n):
            errors[i] = abs(new[i] - gain * old[i] - offset)
        misfit = _typical(errors[:n], 2.0)
        scale = np.float32(1 / (2 * misfit + 1e-3))
        for i in range(n):
            weights[i] = np.float32(1) / (np.float32(1) + (errors[i] * scale) ** 2) ** 2
    for i in range(n):
        errors[i] = abs(new[i] - mean_new)
    return Levels(gain, offset, misfit, _typical(errors[:n], 2.0), texture)


def fit_tones(picture: np.ndarray, background: np.ndarray, misfit: float) -> np.ndarray | None:
    """The background in the picture's tones, if a curve explains what a line with this `misfit` cannot.

    Gain controls that equalise the histogram bend the tones, and a change of palette may invert them.
    """
    old, new = background[::_STRIDE_PX, ::_STRIDE_PX].ravel(), picture[::_STRIDE_PX, ::_STRIDE_PX].ravel()
    if len(old) < 4 * _TONE_KNOTS:
        return None
    groups = old.argsort()[: len(old) // _TONE_KNOTS * _TONE_KNOTS].reshape(_TONE_KNOTS, -1)
    knots, tones = np.median(old[groups], axis=1), np.median(new[groups], axis=1)
    if np.median(np.abs(np.interp(old, knots, tones) - new)) > 0.35 * misfit:
        return None
    # Beyond the outer knots the curve goes on at its mean slope.
    slope = (tones[-1] - tones[0]) / max(knots[-1] - knots[0], 1e-6)
    return np.interp(background, knots, tones - slope * knots) + slope * background


@inner_kernel
def _typical(values: np.ndarray, cap: float) -> float:
    """The mean, with no value counting for more than `cap` times it."""
    limit, mean = np.float32(np.inf), np.float32(0)
    for _ in range(3):
        total = np.float32(0)
        for i in range(len(values)):
            total += min(values[i], limit)
        mean = total / np.float32(len(values))
        limit = np.float32(cap) * mean
    return np.float64(mean)
