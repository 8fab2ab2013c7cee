"""Coefficients from the cells that belong to the object (Leonardis and Bischof, 2000)."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import kernel
from .projection import Spaces, cell_errors, project

_SUBSET_SHARE = 0.45  # just under half, so that one subset lies clear of anything that hides a half
_TRIM_FLOOR = 0.3  # share of the cells below which trimming stops
_FEW_OUTLIERS = 0.08  # up to this share, the plain fit is near enough to grow from
_MOST_GROWTH_STEPS = 3


class Fit(NamedTuple):
    """The state of fitting one eigenspace to one window."""

    values: np.ndarray  # (features,) standardised features
    residual: np.ndarray  # (features,)
    errors: np.ndarray  # (cells,) squared residuals
    limits: np.ndarray  # (cells,) the error above which a cell is an outlier
    keep: np.ndarray  # (cells,) 1 for the cells that the fit uses, else 0
    point: np.ndarray  # (k,) coefficients
    precision: np.ndarray  # (k, k) of the coefficients' prior
    pull: np.ndarray  # (k,) precision @ prior mean
    triangle: np.ndarray  # (k (k + 1) / 2,) scratch
    factor: np.ndarray  # (k, k) scratch

    @classmethod
    def empty(cls, features: int, cells: int, k: int) -> "Fit":
        shapes = (features, features, cells, cells, cells, k, (k, k), k, k * (k + 1) // 2, (k, k))
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))


def draw_subsets(grid: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random subsets of the cells, (count, cells). Occluders are compact, so each is one side of a line."""
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.15, 0.15, count)) / max(count, 1)
    rows, columns = np.indices((grid, grid)).reshape(2, -1)
    depth = np.outer(np.cos(angles), columns) + np.outer(np.sin(angles), rows)
    return (depth.argsort(axis=1).argsort(axis=1) < _SUBSET_SHARE * grid * grid).astype(np.float32)


@kernel
def sample_robustly(spaces: Spaces, space: int, subsets: np.ndarray, fit: Fit) -> None:
    """From the plain projection in `fit`, find the inliers and their coefficients.

    Each subset gives a hypothesis. Only the one with the shortest description is trimmed and grown.
    """
    cells = len(fit.keep)
    outliers = 0
    for cell in range(cells):
        outliers += fit.errors[cell] > fit.limits[cell]
    if outliers > _FEW_OUTLIERS * cells:
        best, best_saving = -1, _saving(fit.errors, fit.limits)
        for index in range(len(subsets)):
            for cell in range(cells):
                fit.keep[cell] = subsets[index, cell]
            refit(spaces, space, fit)
            saving = _saving(fit.errors, fit.limits)
            if saving > best_saving:
                best, best_saving = index, saving
        if best != len(subsets) - 1:
            for cell in range(cells):
                fit.keep[cell] = subsets[best, cell] if best >= 0 else 1
            refit(spaces, space, fit)
        while _trim(fit.errors, fit.limits, fit.keep):
            refit(spaces, space, fit)
    for _ in range(_MOST_GROWTH_STEPS):
        if take_compatible(fit.errors, fit.limits, fit.keep) <= cells // 32:
            break
        refit(spaces, space, fit)


@kernel
def refit(spaces: Spaces, space: int, fit: Fit) -> float:
    """Solve (Gram matrix of the kept cells + precision) point = projection + pull, and update the errors.

    Returns the log determinant of that matrix.
    """
    triangle, factor, keep, point, masked = fit.triangle, fit.factor, fit.keep, fit.point, fit.residual
    cells, dimensions = len(keep), len(point)
    for start in range(0, len(masked), cells):
        source, target = fit.values[start:], masked[start:]
        for cell in range(cells):
            target[cell] = source[cell] * keep[cell]
    project(spaces.basis[space], masked, point)

    # The whole Gram matrix is diagonal, so only the dropped cells cost anything.
    for i in range(len(triangle)):
        triangle[i] = 0
    for cell in range(cells):
        if keep[cell] == 0:
            gram = spaces.grams[space, cell]
            for i in range(len(triangle)):
                triangle[i] += gram[i]
    index = np.uint64(0)
    for i in range(dimensions):
        for j in range(i + 1):
            factor[i, j] = fit.precision[i, j] - triangle[index]
            index += np.uint64(1)
        factor[i, i] += spaces.energy[space, i]
        point[i] += fit.pull[i]
    log_determinant = _solve(factor, point)
    cell_errors(spaces.basis[space], fit.values, point, fit.residual, fit.errors)
    return log_determinant


@kernel
def take_compatible(errors: np.ndarray, limits: np.ndarray, keep: np.ndarray) -> int:
    """Keep exactly the cells within their limit; returns how many changed sides."""
    changes = 0
    for cell in range(len(keep)):
        compatible = np.float32(errors[cell] <= limits[cell])
        changes += compatible != keep[cell]
        keep[cell] = compatible
    return changes


@kernel
def _saving(errors: np.ndarray, limits: np.ndarray) -> float:
    """Description length saved: what the compatible cells would have cost as outliers, less their error."""
    total = np.float32(0)
    for cell in range(len(errors)):
        total += max(limits[cell] - errors[cell], np.float32(0))
    return total


@kernel
def _trim(errors: np.ndarray, limits: np.ndarray, keep: np.ndarray) -> bool:
    """Drop the worst quarter of the kept cells, unless fewer are incompatible or the floor is reached."""
    kept = 0
    for cell in range(len(keep)):
        kept += keep[cell] > 0
    if kept * 0.75 < _TRIM_FLOOR * len(keep):
        return False
    low, high = 1.0, 1e4  # bisection for the upper quartile of error / limit
    for step in range(10):
        cut = np.float32(math.sqrt(low * high) if step else low)
        above = 0
        for cell in range(len(keep)):
            above += errors[cell] * keep[cell] > cut * limits[cell]
        if 4 * above > kept:
            low = cut
        elif step == 0:
            return False
        else:
            high = cut
    for cell in range(len(keep)):
        if errors[cell] > np.float32(low) * limits[cell]:
            keep[cell] = 0
    return True


@kernel
def _solve(matrix: np.ndarray, vector: np.ndarray) -> float:
    """Solve in place by Cholesky's method, reading the lower triangle. Returns the log determinant.

    The size is a multiple of four. Four rows advance together, which keeps the processor's pipeline full.
    """
    size = len(vector)
    log_determinant = 0.0
    for top in range(0, size, 4):
        a, b, c, d = matrix[top], matrix[top + 1], matrix[top + 2], matrix[top + 3]
        product = 1.0
        for j in range(top + 4):
            sum_a, sum_b, sum_c, sum_d, sum_v = a[j], b[j], c[j], d[j], vector[j]
            for i in range(j):
                value = matrix[j, i]
                sum_a -= a[i] * value
                sum_b -= b[i] * value
                sum_c -= c[i] * value
                sum_d -= d[i] * value
                sum_v -= vector[i] * value
            if j >= top:
                pivot = sum_a if j == top else sum_b if j == top + 1 else sum_c if j == top + 2 else sum_d
                pivot = max(pivot, np.float32(1e-2))  # rounding can take it below zero when few cells remain
                product *= pivot
                inverse = np.float32(1) / np.sqrt(pivot)
                vector[j] = sum_v * inverse
            else:
                inverse = matrix[j, j]
            a[j], b[j], c[j], d[j] = sum_a * inverse, sum_b * inverse, sum_c * inverse, sum_d * inverse
            matrix[j, j] = inverse
        log_determinant += math.log(product)
    for j in range(size - 1, -1, -1):
        value = vector[j] = vector[j] * matrix[j, j]
        for i in range(j):
            vector[i] -= value * matrix[j, i]
    return log_determinant
