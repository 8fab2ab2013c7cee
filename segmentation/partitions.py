"""Two-way partitions of motion regions, by normalized cuts on a graph of their cells."""

import math

import numpy as np

from ..kernels import inlined_kernel, inner_kernel
from .background import CELL_PX, Motion
from .block_matching import best_shift
from .normalized_cuts import affinities, bisect, cut_value
from .regions import BOX, cell_span

_PART = np.dtype([*BOX, ("area", "f8"), ("dx", "f8"), ("dy", "f8")])

PARTITION = np.dtype([("cut", "f8"), ("parts", _PART, 2)])
"""cut: the normalized cut's value, 0 for parts that don't touch. dx, dy: each part's shift in this frame."""

UPRIGHT, LYING = 2.2, 0.6
"""Stretches of the graph's x axis. Upright objects part best side by side, and long ones lane by lane."""

_NODES = 40
_SAMPLES = 64
_LEAST_SHARE = 0.15
# In blocks, and in least differences. One object has warm and cold parts, so level says little.
_POSITION_SIGMA, _DIFFERENCE_SIGMA = 1.2, 5.0


@inlined_kernel
def cut_region(
    motion: Motion, owners: np.ndarray, seeds: np.ndarray, n: int, stretch: float, out: np.void
) -> bool:
    """Describe in `out` the best way to part region n in two. False if it is too small to part."""
    cells, weights, _ = _graph(motion, owners, seeds, n, n, stretch)
    if len(weights) < 4:
        return False
    side, out["cut"] = bisect(weights, _LEAST_SHARE)
    return out["cut"] < 2 and _describe(motion, cells, side, seeds[n], out)


@inlined_kernel
def cut_between(motion: Motion, owners: np.ndarray, seeds: np.ndarray, n: int, m: int, out: np.void) -> bool:
    """Describe in `out` the partition of two regions' cells as it stands. False if either is empty."""
    cells, weights, side = _graph(motion, owners, seeds, n, m, 1.0)
    out["cut"] = cut_value(weights, side)
    return out["cut"] < 2 and _describe(motion, cells, side, seeds[n], out)


@inner_kernel
def _graph(
    motion: Motion, owners: np.ndarray, seeds: np.ndarray, n: int, m: int, stretch: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Blocks of the cells of regions n and m as nodes, alike where near and of like difference.

    Returns the cells as rows of (row, column, node), the weights, and which nodes are of region m.
    """
    one, other = cell_span(seeds[n], 8.0, owners.shape), cell_span(seeds[m], 8.0, owners.shape)
    left, top = min(one[0], other[0]), min(one[1], other[1])
    right, bottom = max(one[2], other[2], left), max(one[3], other[3], top)
    cells = np.empty(((right - left) * (bottom - top), 3), np.int32)
    count = 0
    for j in range(top, bottom):
        for i in range(left, right):
            owner = owners[j, i]
            if (owner == n or owner == m) and motion.still[j, i] <= seeds[owner]["fresh_seconds"]:  # noqa: SIM109
                cells[count, 0], cells[count, 1] = j, i
                count += 1

    block = math.sqrt(count / _NODES)
    block_x, block_y = max(1, round(block / math.sqrt(stretch))), max(1, round(block * math.sqrt(stretch)))
    slots = np.zeros((2, (bottom - top) // block_y + 1, (right - left) // block_x + 1), np.int32)
    features, masses = np.zeros((count, 3), np.float32), np.zeros(count, np.float32)
    side = np.zeros(count, np.uint8)
    nodes = 0
    for k in range(count):
        j, i = cells[k, 0], cells[k, 1]
        slot = (int(owners[j, i] != n), (j - top) // block_y, (i - left) // block_x)
        if slots[slot] == 0:
            nodes += 1
            slots[slot] = nodes
        cells[k, 2] = node = slots[slot] - 1
        side[node] = slot[0]
        y, x = CELL_PX * j + CELL_PX // 2, CELL_PX * i + CELL_PX // 2
        difference = (motion.picture[y, x] - motion.background[y, x]) / motion.contrast
        mass = motion.area[j, i] / CELL_PX**2
        masses[node] += mass
        features[node, 0] += mass * i
        features[node, 1] += mass * j
        features[node, 2] += mass * min(max(difference, -4.0), 4.0)
    sigma = _POSITION_SIGMA * max(block, 1.0)
    for node in range(nodes):
        features[node, 0] *= math.sqrt(stretch) / (sigma * masses[node])
        features[node, 1] /= math.sqrt(stretch) * sigma * masses[node]
        features[node, 2] /= _DIFFERENCE_SIGMA * masses[node]
    return cells[:count], affinities(features[:nodes], masses[:nodes]), side[:nodes]


@inner_kernel
def _describe(motion: Motion, cells: np.ndarray, side: np.ndarray, seed: np.void, out: np.void) -> bool:
    """Each side's box, area and shift."""
    for which in range(2):
        part = out["parts"][which]
        left, top, right, bottom, area = 1 << 30, 1 << 30, 0, 0, 0
        for k in range(len(cells)):
            if side[cells[k, 2]] == which:
                j, i = cells[k, 0], cells[k, 1]
                left, top, right, bottom = min(left, i), min(top, j), max(right, i + 1), max(bottom, j + 1)
                area += motion.area[j, i]
        if area == 0:
            return False
        part["left"], part["top"] = CELL_PX * left, CELL_PX * top
        part["right"], part["bottom"], part["area"] = CELL_PX * right, CELL_PX * bottom, area
        back_x, back_y, _ = best_shift(
            motion.previous,
            _samples(motion, cells, side, which, area),
            (-seed["dx"], -seed["dy"]),
            np.int64(3),
            2 * motion.contrast,
        )
        part["dx"], part["dy"] = -back_x, -back_y
    return True


@inner_kernel
def _samples(motion: Motion, cells: np.ndarray, side: np.ndarray, which: int, area: int) -> np.ndarray:
    """Masked pixels of one side's cells: a lattice that gives about `_SAMPLES` of its `area`."""
    samples, taken = np.empty((4 * _SAMPLES, 3), np.float32), 0
    mask, picture = motion.mask, motion.picture
    stride = max(round(math.sqrt(area / _SAMPLES)), 1)
    for k in range(len(cells)):
        if side[cells[k, 2]] == which:
            top, left = CELL_PX * cells[k, 0], CELL_PX * cells[k, 1]
            for y in range(top + -top % stride, top + CELL_PX, stride):
                for x in range(left + -left % stride, left + CELL_PX, stride):
                    if mask[y, x] and taken < len(samples):
                        samples[taken, 0], samples[taken, 1], samples[taken, 2] = x, y, picture[y, x]
                        taken += 1
    return samples[:taken]
