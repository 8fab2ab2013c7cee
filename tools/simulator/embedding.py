"""Painting simulated objects into a picture so that they share its contrast, blur and noise."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from .radiometry import Environment
from .renderer import Sprite
from .sensor import blur

_SHOULDER = 0.6  # of the way from the ground's level to black or white


@dataclass(frozen=True, slots=True)
class Look:
    """How a picture shows the world. Noise is in levels."""

    levels_per_kelvin: float
    """Negative for black-hot."""
    blur_px: float = 0.0
    grain: float = 0.0
    """Noise that stays from frame to frame."""
    flicker: float = 0.0
    """Noise that changes from frame to frame."""
    compressed: bool = False
    """8 bits from automatic gain, which rolls off towards black and white instead of clipping."""
    ground_level: float | None = None
    """The level of bare road, where it is known. Otherwise it is read from each frame."""


class Embedder:
    """`foreground` is the share of each pixel that belongs to something in front of every sprite."""

    def __init__(
        self,
        look: Look,
        environment: Environment,
        foreground: np.ndarray,
        horizon_row: float,
        rng: np.random.Generator,
    ) -> None:
        height, width = foreground.shape
        top = int(np.clip(horizon_row + 0.05 * height, 0, 0.8 * height))
        self._ground = np.s_[top :: max(height // 40, 1), :: max(width // 50, 1)]
        self._look, self._rng = look, rng
        self._ground_radiance = float(environment.ground_radiance)
        self._gain = look.levels_per_kelvin / float(environment.radiance_per_kelvin)
        # Real ground is a mix of road, grass and shade, so on average halfway between road and air.
        self._road_above_ground = self._gain * (environment.ground_radiance - environment.air_radiance) / 2
        self._open = 1 - blur(foreground, look.blur_px)
        self._grain = look.grain * rng.standard_normal(foreground.shape, np.float32)

    def paint(self, levels: np.ndarray, sprites: list[Sprite]) -> list[float]:
        """Paint far to near, in place. Returns the share of each sprite that nothing hides."""
        ground_level = self._look.ground_level
        if ground_level is None:
            # The middle half follows the camera's gain, but not the traffic.
            samples = np.sort(levels[self._ground], axis=None)
            ground_level = float(samples[len(samples) // 4 : len(samples) * 3 // 4 + 1].mean())
            ground_level += self._road_above_ground
        order = sorted(range(len(sprites)), key=lambda index: -sprites[index].range_m)
        for index in order:
            self._paint(levels, sprites[index], ground_level)
        return [
            self._visible(sprite, [sprites[nearer] for nearer in order[order.index(index) + 1 :]])
            for index, sprite in enumerate(sprites)
        ]

    def _paint(self, levels: np.ndarray, sprite: Sprite, ground_level: float) -> None:
        look = self._look
        margin = math.ceil(3 * look.blur_px)
        height, width = sprite.coverage.shape
        top, left = min(margin, sprite.y), min(margin, sprite.x)
        bottom = min(margin, levels.shape[0] - sprite.y - height)
        right = min(margin, levels.shape[1] - sprite.x - width)
        window = np.s_[
            sprite.y - top : sprite.y + height + bottom, sprite.x - left : sprite.x + width + right
        ]

        def spread(layer: np.ndarray) -> np.ndarray:
            padded = cv2.copyMakeBorder(layer, top, bottom, left, right, cv2.BORDER_CONSTANT)
            return blur(padded, look.blur_px) * self._open[window]

        # Blurring colour and coverage together, premultiplied, is what leaves no seam.
        coverage = spread(sprite.coverage)
        colour = spread(self._tone(sprite.radiance, ground_level) * sprite.coverage)
        glow = spread(self._gain * sprite.glow * (1 - sprite.coverage))
        behind = 1 - coverage
        painted = levels[window] * behind + glow + colour
        if look.grain or look.flicker:
            noise = self._grain[window] + look.flicker * self._rng.standard_normal(behind.shape, np.float32)
            painted += noise * np.sqrt(np.maximum(1 - behind**2, 0))
        levels[window] = painted

    def _tone(self, radiance: np.ndarray, ground_level: float) -> np.ndarray:
        contrast = self._gain * (radiance - self._ground_radiance)
        if self._look.compressed:
            room = np.maximum(np.where(contrast > 0, 255 - ground_level, ground_level), 1).astype(np.float32)
            excess = np.maximum(np.abs(contrast) / room - _SHOULDER, 0)
            lost = excess - (1 - _SHOULDER) * np.tanh(excess / (1 - _SHOULDER))
            contrast -= np.sign(contrast) * room * lost
        return contrast + ground_level

    def _visible(self, sprite: Sprite, nearer: list[Sprite]) -> float:
        height, width = sprite.coverage.shape
        seen = sprite.coverage * self._open[sprite.y : sprite.y + height, sprite.x : sprite.x + width]
        for other in nearer:
            x, y = other.x - sprite.x, other.y - sprite.y
            cover = other.coverage[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)]
            seen[max(y, 0) :, max(x, 0) :][: cover.shape[0], : cover.shape[1]] *= 1 - cover
        return float(seen.sum() / max(sprite.coverage.sum(), 1e-6))
