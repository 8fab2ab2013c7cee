"""Trees that hide what passes behind them, and whose leaves move in the wind."""

import math

import cv2
import numpy as np

from .radiometry import Environment, band_radiance
from .renderer import Sprite
from .sensor import blur
from .textures import smooth_noise

_CLUMPS = 40
_SWAY = 0.025  # of the tree's height, at its top, in a wind of 1
_FLUTTER = 0.006


class Tree:
    """Stands with its foot at pixel `foot` of a picture of `shape`. `wind` is 0 when calm, 1 when strong."""

    def __init__(
        self,
        shape: tuple[int, ...],
        foot: tuple[float, float],
        height_px: float,
        *,
        wind: float,
        range_m: float,
        environment: Environment,
        rng: np.random.Generator,
    ) -> None:
        self._wind, self._range_m = wind, range_m
        self._phase = rng.uniform(0, 2 * math.pi)
        self._x, right = (int(np.clip(foot[0] + side * 0.5 * height_px, 0, shape[1])) for side in (-1, 1))
        self._y, bottom = (int(np.clip(row, 0, shape[0])) for row in (foot[1] - 1.1 * height_px, foot[1] + 1))
        self.in_view = right - self._x > 1 and bottom - self._y > 1
        if not self.in_view:
            return
        self._rows, self._columns = np.mgrid[: bottom - self._y, : right - self._x].astype(np.float32)
        across = (self._columns + self._x - float(foot[0])) / float(height_px)
        up = (float(foot[1]) - self._rows - self._y) / float(height_px)
        self._coverage, kelvin = _grow(across, up, height_px, environment, rng)
        self._radiance = np.asarray(
            environment.through_air(band_radiance(kelvin, environment.band), range_m), np.float32
        )
        self._bend = np.float32(_SWAY * height_px) * up**2
        reach = np.float32(_FLUTTER * height_px) * np.clip(4 * up - 0.8, 0, 1)
        self._flutter = [reach * smooth_noise(up.shape, max(height_px / 8, 2), rng) for _ in range(3)]

    def sprite(self, time: float) -> Sprite:
        radiance: np.ndarray = self._radiance
        coverage = self._coverage
        if self._wind:
            time += 10 * self._phase
            gust = self._wind * (0.7 + 0.3 * math.sin(0.37 * time))
            sway = gust * (math.sin(2.3 * time) + 0.4 * math.sin(5.1 * time))
            first, second, third = self._flutter
            columns = self._columns + sway * self._bend + gust * math.sin(8.3 * time) * first
            columns += gust * math.sin(12.7 * time) * second
            rows = self._rows + gust * math.sin(9.9 * time) * third
            radiance, coverage = (
                cv2.remap(layer, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                for layer in (radiance, coverage)
            )
        return Sprite(
            x=self._x,
            y=self._y,
            radiance=radiance,
            coverage=coverage,
            glow=np.zeros_like(coverage),
            box=(self._x, self._y, coverage.shape[1], coverage.shape[0]),
            range_m=self._range_m,
        )


def _grow(
    across: np.ndarray, up: np.ndarray, height_px: float, environment: Environment, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Coverage and apparent temperature at positions given in tree heights from the foot."""
    density = np.zeros_like(up)
    lit = np.zeros_like(up)
    for _ in range(_CLUMPS):
        angle, radius = rng.uniform(0, 2 * math.pi), math.sqrt(rng.uniform())
        x, z = 0.27 * radius * math.cos(angle), 0.63 + 0.3 * radius * math.sin(angle)
        clump = np.exp(-((across - x) ** 2 + 1.5 * (up - z) ** 2) / rng.uniform(0.05, 0.1) ** 2)
        lit += (np.clip((up - z) / 0.06, -1, 1) - lit) * np.minimum(2 * clump, 1)
        density = np.maximum(density, clump)
    leaves = smooth_noise(up.shape, max(height_px / 45, 1.5), rng)
    crown = np.clip(5 * (density * (1 + 0.45 * leaves) - 0.3), 0, 1)
    half_width = 0.028 - 0.02 * up
    off_centre = np.abs(across - 0.012 * np.sin(6 * up))
    trunk = np.clip((half_width - off_centre) * float(height_px) + 0.5, 0, 1) * (up < 0.7)
    # The tops of the clumps face the sky, or the sun; wood keeps the day's warmth.
    leaf_k = (3.0 * environment.sun - 1.0) * lit + 0.5 * leaves
    bark_k = 2.0 + 0.3 * leaves
    kelvin = environment.air_k + np.where(trunk > crown, bark_k, leaf_k)
    return blur(np.maximum(crown, trunk).astype(np.float32), 0.4), kelvin
