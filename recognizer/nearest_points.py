"""Exact nearest neighbours, by a k-d tree where it beats a matrix product."""

import numpy as np
from scipy.spatial import KDTree

_BLOCK = 1024  # queries in one product, which bounds its memory


def nearest_points(points: np.ndarray, queries: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Distances to, and indices of, the `count` nearest points, each (queries, count), nearest first."""
    search = by_tree if tree_wins(*points.shape) else by_product
    return search(points, queries, count)


def tree_wins(points: int, dimensions: int) -> bool:
    """The crossover that the experiment `tree_search` measures (docs/experiments.md)."""
    return points >= 500 * dimensions**0.5


def by_tree(points: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    return KDTree(points).query(queries, range(1, count + 1))


def by_product(points: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    half_norms = (points**2).sum(axis=1) / 2
    indices = np.empty((len(queries), count), np.intp)
    for start in range(0, len(queries), _BLOCK):
        cost = half_norms - queries[start : start + _BLOCK] @ points.T
        for rank in range(count):
            best = indices[start : start + _BLOCK, rank] = cost.argmin(axis=1)
            cost[np.arange(len(cost)), best] = np.inf
    return np.linalg.norm(points[indices] - queries[:, None], axis=2), indices


def cluster(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The k-means cluster of each point, numbered from 0 with none empty."""
    centres = points[rng.choice(len(points), min(count, len(points)), replace=False)]
    for _ in range(12):
        member = np.unique(nearest_points(centres, points)[1][:, 0], return_inverse=True)[1]
        centres = group_means(points, member)
    return member


def group_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The mean row of `values` in each group; groups are numbered from 0 with none empty."""
    sizes = np.bincount(group)
    sums = np.add.reduceat(values[np.argsort(group, kind="stable")], np.cumsum(sizes) - sizes)
    return sums / sizes.reshape(-1, *[1] * (values.ndim - 1)).astype(values.dtype)
