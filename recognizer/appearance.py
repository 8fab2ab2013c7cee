"""From a window's pixels to the features that the eigenspaces see.

Features are laid out as (channel, cell row, cell column). Robust sampling keeps or drops a cell with all
of its channels. The silhouette's channels come last, so that they can be left out where there is none.
"""

import math
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels import borrowing_kernel, inner_kernel
from . import filters as learnt

# Raised whenever `describe` changes its output, so that stored models are refitted from their views.
VERSION = 1

RAW, UNIT_ENERGY, STANDARDISED = 0, 1, 2


class Appearance(NamedTuple):
    """Which features describe a window. The default is blind to gain and level."""

    size: int = 32  # side of the resampled window, in pixels
    grid: int = 8  # cells along a side; must divide `size`
    margin: float = 0.0  # context on each side, as a fraction of the box
    intensities: int = 1  # intensity samples along a side of a cell; 0 for none
    scaling: int = STANDARDISED  # RAW suits calibrated radiance, whose level is information
    orientations: int = 8  # gradient channels; 0 for none
    silhouette: bool = False
    filters: bytes = b""  # learnt weights (filters.py), which replace intensities and orientations

    @classmethod
    def with_filters(cls, weights: learnt.Weights, margin: float) -> "Appearance":
        return cls(learnt.SIZE, learnt.GRID, margin, 0, STANDARDISED, 0, True, weights.to_bytes())

    @property
    def silhouette_channels(self) -> int:
        return self.silhouette * (learnt.SILHOUETTE_CHANNELS if self.filters else 1)

    @property
    def channels(self) -> int:
        image = learnt.IMAGE_CHANNELS if self.filters else self.intensities**2 + self.orientations
        return image + self.silhouette_channels

    @property
    def linear(self) -> bool:
        """Whether features are linear in radiance, so that heat moves them along a straight line."""
        return self.scaling == RAW and self.orientations == 0 and not self.filters

    def draw(self, features: np.ndarray) -> np.ndarray:
        """A picture of `features`: their intensities or, where there are none, their edge strength."""
        grid, samples = self.grid, self.intensities
        planes = features.reshape(-1, grid, grid)
        if self.filters:
            return np.linalg.norm(planes[: learnt.IMAGE_CHANNELS], axis=0)
        if samples == 0:
            return planes[: self.orientations].sum(axis=0)
        blocks = planes[: samples**2].reshape(samples, samples, grid, grid)
        return blocks.transpose(2, 0, 3, 1).reshape(grid * samples, -1)

    def workspace(self) -> np.ndarray:
        """Scratch memory for `describe`."""
        if self.filters:
            sizes = self.size, self.grid, len(self.filters) / 4
            if sizes != (learnt.SIZE, learnt.GRID, learnt.WEIGHT_COUNT) or not (
                np.isfinite(np.frombuffer(self.filters, "<f4")).all()
            ):
                raise InputError("the model's filters are damaged or of another release: train it anew")
            return learnt.workspace(self.filters)
        return np.zeros((5, self.size * self.size), np.float32)


@borrowing_kernel
def describe(appearance: Appearance, patches: np.ndarray, work: np.ndarray, out: np.ndarray) -> None:
    """Write to `out` the features of `patches`, (2, size, size) float32: intensity and silhouette."""
    patch, silhouette = patches[0], patches[1]
    if len(appearance.filters):
        learnt.pool_edges(patch, silhouette, work)
        learnt.apply_filters(appearance.silhouette, work, out)
        return
    size, grid = appearance.size, appearance.grid
    pixels = patch.reshape(size * size)
    start = appearance.intensities**2 * grid * grid
    if appearance.intensities:
        _block_means(patch, grid, appearance.intensities, work[0], out)
        _scale(pixels, appearance.scaling, out[:start])
    if appearance.orientations:
        _orientation_channels(pixels, size, grid, appearance.orientations, work, out[start:])
        start += appearance.orientations * grid * grid
    if appearance.silhouette:
        _block_means(silhouette, grid, np.int64(1), work[0], out[start:])  # type: ignore[arg-type]


@inner_kernel
def _block_means(patch: np.ndarray, grid: int, samples: int, row: np.ndarray, out: np.ndarray) -> None:
    """Average `patch` down to `samples` x `samples` values a cell, one channel for each."""
    size = patch.shape[0]
    block = size // (grid * samples)
    weight = np.float32(1 / (block * block))
    for y in range(grid * samples):
        for x in range(size):
            row[x] = 0
        for line in range(block):
            source = patch[y * block + line]
            for x in range(size):
                row[x] += source[x]
        for sample in range(samples):
            target = out[((y % samples * samples + sample) * grid + y // samples) * grid :]
            for column in range(grid):
                total = np.float32(0)
                for x in range(block):
                    total += row[np.uint64((column * samples + sample) * block + x)]
                target[column] = total * weight


@inner_kernel
def _scale(pixels: np.ndarray, scaling: int, values: np.ndarray) -> None:
    if scaling == RAW:
        return
    level = np.float32(0)
    if scaling == STANDARDISED:
        for i in range(len(pixels)):
            level += pixels[i] - pixels[0]
        level = pixels[0] + level / np.float32(len(pixels))
    energy = np.float32(0)
    for i in range(len(pixels)):
        energy += (pixels[i] - level) * (pixels[i] - level)
    gain = np.float32(0.3 / math.sqrt(energy / len(pixels) + 1e-6 + 1e-10 * level * level))
    for i in range(len(values)):
        values[i] = (values[i] - level) * gain


@inner_kernel
def _orientation_channels(
    pixels: np.ndarray, size: int, grid: int, orientations: int, work: np.ndarray, out: np.ndarray
) -> None:
    """Gradient strength by unsigned direction, pooled over overlapping cells and normalised in each."""
    across, down, floor, plane, pooled = work[0], work[1], work[2], work[3], work[4]
    count, cells, cell = size * size, grid * grid, size // grid
    left, right, below = pixels[size - 1 :], pixels[size + 1 :], pixels[2 * size :]
    inner_across, inner_down = across[size:], down[size:]
    for i in range(count - 2 * size):
        inner_across[i] = right[i] - left[i]
        inner_down[i] = below[i] - pixels[i]
    for i in range(size):
        for edge in (i, count - 1 - i, i * size, i * size + size - 1):
            across[edge] = down[edge] = 0
    overlap = np.float32(math.cos(1.25 * math.pi / orientations))
    for i in range(count):
        floor[i] = overlap * np.sqrt(across[i] * across[i] + down[i] * down[i])

    tent = work[4, count - 2 * cell :]
    for i in range(2 * cell):
        tent[i] = 1 - abs(i + 0.5 - cell) / cell
    for channel in range(orientations):
        cos = np.float32(math.cos(math.pi * channel / orientations))
        sin = np.float32(math.sin(math.pi * channel / orientations))
        for i in range(count):
            plane[i] = max(abs(cos * across[i] + sin * down[i]) - floor[i], np.float32(0))
        for row in range(grid):
            for x in range(size):
                pooled[x] = 0
            top = row * cell - cell // 2
            for y in range(max(top, 0), min(top + 2 * cell, size)):
                source, weight = plane[y * size :], tent[y - top]
                for x in range(size):
                    pooled[x] += weight * source[x]
            for column in range(grid):
                first = column * cell - cell // 2
                total = np.float32(0)
                for x in range(max(first, 0), min(first + 2 * cell, size)):
                    total += tent[np.uint64(x - first)] * pooled[np.uint64(x)]
                out[channel * cells + row * grid + column] = total

    # Each cell is divided by its own strength plus a share of the window's, so faint texture stays faint.
    strength = work[0]
    for i in range(cells):
        strength[i] = 0
    for channel in range(orientations):
        values = out[channel * cells :]
        for i in range(cells):
            strength[i] += values[i]
    total = np.float32(0)
    for i in range(cells):
        total += strength[i]
    damping = np.float32(0.5 * total / cells + 1e-2)
    for channel in range(orientations):
        values = out[channel * cells :]
        for i in range(cells):
            values[i] = np.sqrt(values[i] / (strength[i] + damping))
