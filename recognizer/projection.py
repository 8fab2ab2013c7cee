"""Plain projection onto an eigenspace, and the way back."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import kernel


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
    log_prior: np.ndarray  # (spaces,)
    column: np.ndarray  # (spaces,) index of the label, or -1 for clutter


@kernel
def standardise(features: np.ndarray, mean: np.ndarray, gain: np.ndarray, out: np.ndarray) -> float:
    """out = (features - mean) * gain; returns its squared length."""
    total = np.float32(0)
    for i in range(len(mean)):
        value = (features[i] - mean[i]) * gain[i]
        out[i] = value
        total += value * value
    return float(total)


@kernel
def project(basis: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """out = basis @ values, four rows at a time."""
    for row in range(0, len(basis), 4):
        a = b = c = d = np.float32(0)
        for i in range(basis.shape[1]):
            a += basis[row, i] * values[i]
            b += basis[row + 1, i] * values[i]
            c += basis[row + 2, i] * values[i]
            d += basis[row + 3, i] * values[i]
        out[row], out[row + 1], out[row + 2], out[row + 3] = a, b, c, d


@kernel
def add_combination(basis: np.ndarray, point: np.ndarray, sign: float, out: np.ndarray) -> None:
    """out += sign * point @ basis, four rows at a time."""
    factor = np.float32(sign)
    for row in range(0, len(basis), 4):
        a, b, c, d = point[row], point[row + 1], point[row + 2], point[row + 3]
        first, second, third, fourth = basis[row], basis[row + 1], basis[row + 2], basis[row + 3]
        for i in range(len(first)):
            out[i] += factor * (a * first[i] + b * second[i] + c * third[i] + d * fourth[i])


@kernel
def cell_errors(
    basis: np.ndarray, values: np.ndarray, point: np.ndarray, residual: np.ndarray, out: np.ndarray
) -> None:
    """residual = values - point @ basis; out = its squares, summed over each cell's channels."""
    for i in range(basis.shape[1]):
        residual[i] = values[i]
    add_combination(basis, point, -1.0, residual)
    cells = len(out)
    for cell in range(cells):
        out[cell] = 0
    for start in range(0, basis.shape[1], cells):
        channel = residual[start:]
        for cell in range(cells):
            out[cell] += channel[cell] * channel[cell]


@kernel
def heavy_tailed(squared: float | np.float32, dimensions: int) -> float:
    """Log density of Student's kind: -squared / 2 where that is typical, and far kinder beyond."""
    return -dimensions * (math.log((1 + max(squared, 0.0) / dimensions) / 2) + 0.5)
