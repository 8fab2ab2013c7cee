"""Normalized cuts (Shi and Malik, 2000) on small dense graphs."""

import math

import numpy as np

from ..kernels import inner_kernel, kernel

_ITERATIONS = 12
# Keeps the shifted Laplacian positive definite in float32, yet well under the eigenvalues that matter.
_SHIFT = 1e-3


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
    degrees = np.zeros(n, np.float32)
    total = 0.0
    for i in range(n):
        for j in range(n):
            degrees[i] += weights[i, j]
        total += degrees[i]
    order = _ranking(_second_eigenvector(weights, degrees))

    # Move the nodes across one by one, keeping the cut up to date.
    side = np.zeros(n, np.uint8)
    cut = first = 0.0
    best, best_count = 2.0, 0
    for count in range(1, n):
        node = order[count - 1]
        inward = np.float32(0)
        for j in range(n):
            inward += weights[node, j] * side[j]
        cut += degrees[node] - weights[node, node] - 2 * inward
        first += degrees[node]
        side[node] = 1
        if min(first, total - first) >= least_share * total:
            value = max(cut, 0.0) * (1 / first + 1 / (total - first))
            if value < best:
                best, best_count = value, count
    for count in range(best_count, n):
        side[order[count]] = 0
    return side, best


@inner_kernel
def _second_eigenvector(weights: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Solves (D - W) y = lambda D y by inverse iteration, with the constant vector projected out."""
    n = len(degrees)
    lower = np.zeros((n, n), np.float32)
    for i in range(n):
        row = lower[i]
        for j in range(i + 1):
            other = lower[j]
            rest = np.float32((1 + _SHIFT) * degrees[i] if i == j else 0) - weights[i, j]
            for k in range(j):
                rest -= row[k] * other[k]
            row[j] = math.sqrt(max(rest, 1e-6 * degrees[i])) if i == j else rest / other[j]

    y = np.empty(n, np.float32)
    for i in range(n):
        y[i] = i / n + math.sin(1.7 * i * i)
    for _ in range(_ITERATIONS):
        mean = total = size = 0.0
        for i in range(n):
            mean += degrees[i] * y[i]
            total += degrees[i]
            size = max(size, abs(y[i]))
        for i in range(n):
            rest = np.float32(degrees[i] * (y[i] - mean / total) / (size + 1e-30))
            for k in range(i):
                rest -= lower[i, k] * y[k]
            y[i] = rest / lower[i, i]
        for i in range(n - 1, -1, -1):
            y[i] = solved = y[i] / lower[i, i]
            for k in range(i):
                y[k] -= lower[i, k] * solved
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
