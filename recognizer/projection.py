"""Plain projection onto an eigenspace, and the way back."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import inner_kernel
from .vectors import LANES, lane_sum, load, load_first, splat, store_first


class Spaces(NamedTuple):
    """All eigenspaces of a model, padded to one dimension k, a multiple of four.

    Coefficients are scaled here so that their prior is the standard normal and the basis is orthogonal.
    """

    mean: np.ndarray  # (spaces, features)
    gain: np.ndarray  # (spaces, features) 1 / noise
    basis: np.ndarray  # (spaces, k, features)
    energy: np.ndarray  # (spaces, k) squared length of each basis vector
    grams: np.ndarray  # (spaces, cells, k (k + 1) / 2) each cell's share of the Gram matrix, lower triangle
    peaks: np.ndarray  # (spaces, cells) log density of a cell that fits exactly
    constants: np.ndarray  # (spaces, 4): sum of peaks, log volume, mean and deviation of the log aspect
    dimensions: np.ndarray  # (spaces,) each one's own k, before it was padded to match the others
    log_prior: np.ndarray  # (spaces,)
    column: np.ndarray  # (spaces,) index of the label, or -1 for clutter


@inner_kernel
def standardise(features: np.ndarray, mean: np.ndarray, gain: np.ndarray, out: np.ndarray) -> float:
    """out = (features - mean) * gain; returns its squared length."""
    total = splat(0)
    for i in range(0, len(mean), LANES):
        rest = len(mean) - i
        values = (load_first(features, i, rest) - load_first(mean, i, rest)) * load_first(gain, i, rest)
        store_first(out, i, rest, values)
        total += values * values
    return float(lane_sum(total))


@inner_kernel
def project(basis: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """out = basis @ values, four rows at a time."""
    width = basis.shape[1]
    rest = width % LANES
    whole = width - rest
    for row in range(0, len(basis), 4):
        at, part = row * width + whole, load_first(values, whole, rest)
        a, b = part * load_first(basis, at, rest), part * load_first(basis, at + width, rest)
        c, d = part * load_first(basis, at + 2 * width, rest), part * load_first(basis, at + 3 * width, rest)
        for vector in range(width // LANES):
            at, part = row * width + vector * LANES, load(values, vector * LANES)
            a += part * load(basis, at)
            b += part * load(basis, at + width)
            c += part * load(basis, at + 2 * width)
            d += part * load(basis, at + 3 * width)
        out[row], out[row + 1], out[row + 2], out[row + 3] = (
            lane_sum(a),
            lane_sum(b),
            lane_sum(c),
            lane_sum(d),
        )


@inner_kernel
def combine(basis: np.ndarray, point: np.ndarray, out: np.ndarray) -> None:
    """out = point @ basis, for an even number of rows."""
    width = basis.shape[1]
    for i in range(0, width, LANES):
        even = odd = splat(0)
        for pair in range(len(basis) // 2):
            even += point[2 * pair] * load_first(basis, 2 * pair * width + i, width - i)
            odd += point[2 * pair + 1] * load_first(basis, (2 * pair + 1) * width + i, width - i)
        store_first(out, i, width - i, even + odd)


@inner_kernel
def cell_products(first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
    """out = first * second, summed over each cell's channels."""
    cells = len(out)
    channels = len(first) // cells
    for cell in range(0, cells, LANES):
        total, rest = splat(0), cells - cell
        for channel in range(channels):
            at = channel * cells + cell
            total += load_first(first, at, rest) * load_first(second, at, rest)
        store_first(out, cell, rest, total)


@inner_kernel
def cell_errors(
    basis: np.ndarray, values: np.ndarray, point: np.ndarray, residual: np.ndarray, out: np.ndarray
) -> None:
    """residual = values - point @ basis; out = its squares, summed over each cell's channels."""
    combine(basis, point, residual)
    for i in range(0, len(residual), LANES):
        rest = len(residual) - i
        store_first(residual, i, rest, load_first(values, i, rest) - load_first(residual, i, rest))
    cell_products(residual, residual, out)


@inner_kernel
def heavy_tailed(squared: float | np.float32, dimensions: int) -> float:
    """Log density of Student's kind: -squared / 2 where that is typical, and far kinder beyond."""
    return -dimensions * (math.log((1 + max(squared, 0.0) / dimensions) / 2) + 0.5)
