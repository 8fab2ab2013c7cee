"""What any cell looks like, whatever it belongs to.

This density explains the cells that an eigenspace gives up as outliers, and is what every likelihood is
measured against. Plain cells are likely under it, so an object earns nothing for matching empty ground.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import inner_kernel
from .nearest_points import cluster, group_means
from .vectors import LANES, larger, load_first, splat, store_first

_KINDS = 7
_MOST_CELLS = 8000


class Background(NamedTuple):
    """A mixture of Gaussians over one cell's channels. The last is broad, for cells unlike any seen."""

    shares: np.ndarray  # (kinds,)
    means: np.ndarray  # (kinds, channels)
    deviations: np.ndarray  # (kinds, channels)
    floor: np.ndarray  # (channels,) least variance of a feature, here and in every eigenspace


class CellDensity(NamedTuple):
    """`Background` as the kernel wants it."""

    peaks: np.ndarray  # (kinds,) log density at the mean
    means: np.ndarray  # (kinds, channels)
    gains: np.ndarray  # (kinds, channels) 1 / deviation

    @classmethod
    def of(cls, background: Background, channels: int) -> "CellDensity":
        gains = 1 / background.deviations[:, :channels]
        peaks = np.log(background.shares) + np.log(gains).sum(axis=1)
        return cls(peaks, np.ascontiguousarray(background.means[:, :channels]), gains)


def fit_background(features: np.ndarray, channels: int, noise: float, rng: np.random.Generator) -> Background:
    """Fit the cells of `features` (samples, channels x cells)."""
    stacked = features.reshape(len(features), channels, -1)
    cells = stacked[
        rng.integers(len(stacked), size=_MOST_CELLS), :, rng.integers(stacked.shape[2], size=_MOST_CELLS)
    ]
    cells = cells.astype(float)
    variance = cells.var(axis=0)
    # Flat or identical pictures have no variance of their own to take a share of.
    variance += 0.05 * np.median(variance) + 1e-10 * (cells**2).mean() + 1e-6
    kind = cluster(cells / np.sqrt(variance), _KINDS, rng)
    means = group_means(cells, kind)
    spreads = group_means((cells - means[kind]) ** 2, kind) + noise * variance
    arrays = (
        np.append(0.95 * np.bincount(kind) / len(kind), 0.05),
        np.vstack([means, cells.mean(axis=0)]),
        np.sqrt(np.vstack([spreads, (4 + noise) * variance])),
        noise * variance,
    )
    return Background(*(array.astype(np.float32) for array in arrays))


@inner_kernel
def log_background(density: CellDensity, features: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> float:
    """Write each cell's log density under its likeliest kind, less the 2 pi terms, and return their sum."""
    cells = len(out)
    for cell in range(0, cells, LANES):
        rest, best, squares = cells - cell, splat(-np.inf), splat(0)
        for kind in range(len(density.peaks)):
            squares = splat(0)
            for channel in range(density.means.shape[1]):
                values = load_first(features, channel * cells + cell, rest)
                error = (values - density.means[kind, channel]) * density.gains[kind, channel]
                squares += error * error
            best = larger(best, density.peaks[kind] - 0.5 * squares)
        store_first(out, cell, rest, best)
        store_first(scratch, cell, rest, squares)
    total, channels = np.float32(0), np.float32(density.means.shape[1])
    for cell in range(cells):
        if scratch[cell] > channels:
            # The broad kind stretches to fit, or a hot spot would count as endless evidence of an object.
            stretched = density.peaks[-1] - channels / 2 * (1 + np.log(scratch[cell] / channels))
            out[cell] = max(out[cell], stretched)
        total += out[cell]
    return np.float64(total)
