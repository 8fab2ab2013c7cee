"""Normalized cuts (Shi and Malik, 2000) on small dense graphs."""

import math

import numpy as np

from ..kernels import inner_kernel, kernel

_ITERATIONS = 10
# For a node that is joined to nothing.
_LEAST_PIVOT = 1e-100


@kernel
def affinities(features: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """w_ij = m_i m_j exp(-|f_i - f_j|^2), for features (n, k) already divided by their sigmas.

    Position is among the features. Weights beyond three sigmas are 0, which makes the graph's radius.
    """
    n = len(masses)
    weights = np.zeros((n, n), np.float32)
    for i in range(n):
        weights[i, i] = masses[i] * masses[i]
        for j in range(i):
            distance = np.float32(0)
            for k in range(features.shape[1]):
                distance += (features[i, k] - features[j, k]) ** 2
            if distance < 9:
                weights[i, j] = weights[j, i] = masses[i] * masses[j] * math.exp(-distance)
    return weights


@kernel
def cut_value(weights: np.ndarray, side: np.ndarray) -> float:
    """cut / assoc(A) + cut / assoc(B), where `side` is 1 on A and 0 on B."""
    cut = first = second = 0.0
    for i in range(len(side)):
        for j in range(len(side)):
            if side[i]:
                first += weights[i, j]
                cut += weights[i, j] * (1 - side[j])
            else:
                second += weights[i, j]
    return cut / first + cut / second if first > 0 and second > 0 else 2.0


@kernel
def bisect(weights: np.ndarray, least_share: float) -> tuple[np.ndarray, float]:
    """The two-way cut at the best threshold on the second eigenvector: each node's side, and the value.

    Each side gets at least `least_share` of the total weight. The value is 2 when no such cut exists.
    """
    n = len(weights)
    degrees = np.zeros(n)
    total = 0.0
    for i in range(n):
        for j in range(n):
            degrees[i] += weights[i, j]
        total += degrees[i]
    order = _ranking(_second_eigenvector(weights, degrees))

    # cuts[k] parts the first k nodes from the rest. Weights are only added, so a tiny cut stays exact.
    cuts = np.zeros(n)
    for rank in range(n):
        row, beyond = weights[order[rank]], 0.0
        for count in range(n - 1, rank, -1):
            beyond += row[order[count]]
            cuts[count] += beyond
    first, best, best_count = 0.0, 2.0, 0
    for count in range(1, n):
        first += degrees[order[count - 1]]
        value = cuts[count] * (1 / first + 1 / (total - first))
        if min(first, total - first) >= least_share * total and value < best:
            best, best_count = value, count
    side = np.zeros(n, np.uint8)
    for count in range(best_count):
        side[order[count]] = 1
    return side, best


@inner_kernel
def _second_eigenvector(weights: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Solves (D - W) y = lambda D y by inverse iteration, with the constant vector projected out.

    Eliminating a node joins its neighbours, and each pivot is a sum of weights (Grassmann, Taksar and
    Heyman, 1985). Nothing is subtracted, so a graph that is nearly in pieces is solved as well as any.
    """
    n = len(degrees)
    upper, pivots, y = np.empty((n, n)), np.empty(n), np.empty(n)
    for i in range(n):
        y[i] = i / n + math.sin(1.7 * i * i)
        for j in range(n):
            upper[i, j] = weights[i, j]
    for k in range(n):
        row = upper[k, k + 1 :]
        pivot = _LEAST_PIVOT
        for j in range(len(row)):
            pivot += row[j]
        # The last node is held at 0, which takes away the freedom to add a constant.
        pivots[k] = 1 / pivot if len(row) else 0.0
        for i in range(len(row)):
            if row[i] > 0:
                share = row[i] * pivots[k]
                source, target = row[i + 1 :], upper[k + 1 + i, k + 2 + i :]
                for j in range(len(target)):
                    target[j] += share * source[j]

    for _ in range(_ITERATIONS):
        mean = total = size = 0.0
        for i in range(n):
            mean += degrees[i] * y[i]
            total += degrees[i]
            size = max(size, abs(y[i]))
        for i in range(n):
            y[i] = degrees[i] * (y[i] - mean / total) / (size + 1e-300)
        for k in range(n):
            row, rest, share = upper[k, k + 1 :], y[k + 1 :], y[k] * pivots[k]
            for j in range(len(row)):
                rest[j] += share * row[j]
        for k in range(n - 1, -1, -1):
            row, rest, value = upper[k, k + 1 :], y[k + 1 :], y[k]
            for j in range(len(row)):
                value += row[j] * rest[j]
            y[k] = value * pivots[k]
    return y


@inner_kernel
def _ranking(values: np.ndarray) -> np.ndarray:
    """An insertion argsort: the graphs are small, and NumPy's takes seconds to compile."""
    order = np.empty(len(values), np.int64)
    for i in range(len(values)):
        j = i
        while j > 0 and values[order[j - 1]] > values[i]:
            order[j] = order[j - 1]
            j -= 1
        order[j] = i
    return order
