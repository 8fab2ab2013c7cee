"""Coefficients from the cells that belong to the object (Leonardis and Bischof, 2000)."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import inner_kernel
from .projection import Spaces, cell_errors, cell_products, heavy_tailed, project
from .vectors import padded

OUTLIER_COST = 2.0  # log odds against a cell being an outlier
WHOLE = -1  # the hypothesis that nothing is hidden

_SUBSET_SHARE = 0.45  # just under half, so that one subset lies clear of anything that hides a half
_TRIM_FLOOR = 0.3  # share of the cells below which trimming stops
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
    by_cell: np.ndarray  # (k + 1, cells) scratch

    @classmethod
    def empty(cls, features: int, cells: int, k: int) -> "Fit":
        vectors = [(length,) for length in (features, features, cells, cells, cells, k)]
        shapes = *vectors, (k, k), (k,), (k * (k + 1) // 2,), (k, k), (k + 1, cells)
        return cls(*(padded(*shape) for shape in shapes))


class Subsets(NamedTuple):
    """Random subsets of the cells. They are drawn once, so each least-squares problem is solved once."""

    members: np.ndarray  # (hypotheses, cells) 1 or 0
    solvers: np.ndarray  # (spaces, hypotheses, k, k) inverse of (Gram matrix + prior precision)
    constants: np.ndarray  # (spaces, hypotheses) the part of the log evidence that no window changes

    @classmethod
    def draw(cls, spaces: Spaces, count: int, rng: np.random.Generator) -> "Subsets":
        """Occluders are compact, so each subset is one side of a line, and the lines go all the way round."""
        grid, k = math.isqrt(spaces.peaks.shape[1]), spaces.energy.shape[1]
        angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.05, 0.05, count)) / max(count, 1)
        rows, columns = np.indices((grid, grid)).reshape(2, -1)
        depth = np.outer(np.cos(angles), columns) + np.outer(np.sin(angles), rows)
        members = (depth.argsort(axis=1).argsort(axis=1) < _SUBSET_SHARE * grid * grid).astype(np.float32)
        rows, columns = np.tril_indices(k)
        matrices = np.zeros((len(spaces.grams), count, k, k))
        matrices[..., rows, columns] = matrices[..., columns, rows] = members @ spaces.grams
        matrices += np.eye(k)
        constants = spaces.peaks @ members.T - np.linalg.slogdet(matrices)[1] / 2
        constants -= OUTLIER_COST * (1 - members).sum(axis=1)
        return cls(members, np.linalg.inv(matrices).astype(np.float32), constants.astype(np.float32))


@inner_kernel
def best_hypothesis(
    spaces: Spaces,
    subsets: Subsets,
    space: int,
    first: int,
    last: int,
    background: np.ndarray,
    whole_evidence: float,
    fit: Fit,
) -> tuple[int, float]:
    """Which of the subsets `first` to `last` describes the window most briefly, the rest being outliers.

    Returns it and the nats that it saves over the whole window, or `WHOLE` and 0. The last subset's
    coefficients are left in `fit`.
    """
    by_cell, basis, cells = fit.by_cell, spaces.basis[space], len(fit.keep)
    dimensions, channels = len(basis), len(fit.values) // cells
    for row in range(dimensions + 1):
        cell_products(basis[row] if row < dimensions else fit.values, fit.values, by_cell[row])

    best, best_saving = WHOLE, 0.0
    projection, point = fit.pull, fit.point
    for index in range(first, last):
        members = subsets.members[index]
        project(by_cell[:dimensions], members, projection)
        project(subsets.solvers[space, index], projection, point)
        error = distance = count = explained = np.float32(0)
        for cell in range(cells):
            error += members[cell] * by_cell[dimensions, cell]
            explained += members[cell] * background[cell]
            count += members[cell]
        for i in range(dimensions):
            error -= point[i] * (projection[i] + point[i])
            distance += point[i] * point[i]
        evidence = heavy_tailed(error, int(count) * channels) + heavy_tailed(
            distance, spaces.dimensions[space]
        )
        saving = evidence + subsets.constants[space, index] - explained - whole_evidence
        if saving > best_saving:
            best, best_saving = index, saving
    return best, best_saving


@inner_kernel
def find_inliers(spaces: Spaces, subsets: Subsets, space: int, hypothesis: int, fit: Fit) -> None:
    """From the plain projection in `fit` and the best hypothesis, trim the kept cells and let them grow."""
    cells, dimensions = len(fit.keep), len(fit.point)
    for i in range(dimensions):
        fit.pull[i] = 0
        for j in range(dimensions):
            fit.precision[i, j] = i == j
    stale = hypothesis != WHOLE
    if stale:
        for cell in range(cells):
            fit.keep[cell] = subsets.members[hypothesis, cell]
    else:
        cell_errors(spaces.basis[space], fit.values, fit.point, fit.residual, fit.errors)
    growths = 0
    while True:
        if stale:
            refit(spaces, space, fit)
        stale = True
        if growths == 0 and _trim(fit.errors, fit.limits, fit.keep):
            continue
        if growths == _MOST_GROWTH_STEPS or take_compatible(fit.errors, fit.limits, fit.keep) <= cells // 32:
            return
        growths += 1


@inner_kernel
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


@inner_kernel
def take_compatible(errors: np.ndarray, limits: np.ndarray, keep: np.ndarray) -> int:
    """Keep exactly the cells within their limit; returns how many changed sides."""
    changes = 0
    for cell in range(len(keep)):
        compatible = np.float32(errors[cell] <= limits[cell])
        changes += compatible != keep[cell]
        keep[cell] = compatible
    return changes


@inner_kernel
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
            low = float(cut)
        elif step == 0:
            return False
        else:
            high = float(cut)
    for cell in range(len(keep)):
        if errors[cell] > np.float32(low) * limits[cell]:
            keep[cell] = 0
    return True


@inner_kernel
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
                product *= float(pivot)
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
