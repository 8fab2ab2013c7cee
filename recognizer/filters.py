"""Features from learnt filters over a window's edges.

Edge strength in 16 directions is pooled on an 8x8 grid. Each 3x3 block of that grid is one cell: a bank of
rectified filters reads it, and their responses are mixed down to the cell's channels. The filters are learnt
on simulated views so that eigenspaces tell the classes apart (docs/default-model.md).
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import inner_kernel
from .vectors import (
    LANES,
    lane_sum,
    larger,
    load,
    load_first,
    padded,
    root,
    splat,
    store,
    store_first,
    transpose,
    whole_vectors,
)

SIZE = 36  # pixels along a side of the window
POOLS = 8  # along a side, 4 pixels apart and 8 wide
GRID = POOLS - 2
CELLS = GRID * GRID
DIRECTIONS = LANES  # a pool is one vector
INPUTS = 9 * DIRECTIONS
FILTERS = 48
IMAGE_CHANNELS, SILHOUETTE_CHANNELS = 10, 2
CHANNELS = IMAGE_CHANNELS + SILHOUETTE_CHANNELS

_PIXELS = SIZE * SIZE
_SPAN = math.cos(2.5 * math.pi / DIRECTIONS)  # an edge counts for directions within this cosine of its own
_ANGLES = 2 * np.pi * np.arange(DIRECTIONS) / DIRECTIONS
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
_TENT = np.array([1, 3, 5, 7, 7, 5, 3, 1], np.float32) / 32  # a pool's weights along either axis
_WIDE = whole_vectors(CELLS)
_SHAPE = POOLS * POOLS * DIRECTIONS  # where the silhouette's pools start, after those of the edges


class Weights(NamedTuple):
    """Stored one after the other, as little-endian float32."""

    filters: np.ndarray  # (FILTERS, INPUTS)
    thresholds: np.ndarray  # (FILTERS, CELLS)
    mixing: np.ndarray  # (CHANNELS, FILTERS)
    outline: np.ndarray  # (SILHOUETTE_CHANNELS, 10): the silhouette's 3x3 block, and a constant

    def to_bytes(self) -> bytes:
        return b"".join(array.astype("<f4").tobytes() for array in self)


SHAPES = (FILTERS, INPUTS), (FILTERS, CELLS), (CHANNELS, FILTERS), (SILHOUETTE_CHANNELS, 10)
_THRESHOLDS, _MIXING, _OUTLINE, WEIGHT_COUNT = np.cumsum(np.prod(SHAPES, axis=1)).tolist()


def workspace(stored: bytes) -> np.ndarray:
    """Rows of scratch memory: the weights, the pools, and two for whatever a step needs."""
    work = padded(4, whole_vectors(WEIGHT_COUNT))
    weights = np.frombuffer(stored, "<f4")
    work[0, :WEIGHT_COUNT] = weights
    # The kernels keep directions and filters along the last axis.
    work[0, :_THRESHOLDS] = weights[:_THRESHOLDS].reshape(FILTERS, DIRECTIONS, 9).T.ravel()
    work[0, _THRESHOLDS:_MIXING] = weights[_THRESHOLDS:_MIXING].reshape(FILTERS, CELLS).T.ravel()
    return work


def pools_of(work: np.ndarray) -> np.ndarray:
    """What `pool_edges` found, as (POOLS, POOLS, DIRECTIONS + 1). The silhouette is the last."""
    edges, shape = work[1, :_SHAPE], work[1, _SHAPE : _SHAPE + POOLS * POOLS]
    return np.dstack([edges.reshape(POOLS, POOLS, DIRECTIONS), shape.reshape(POOLS, POOLS)])


@inner_kernel
def pool_edges(patch: np.ndarray, silhouette: np.ndarray, work: np.ndarray) -> None:
    """Pool edges and silhouette into `work`, from 0 to 1 and blind to gain, level and polarity."""
    pools, gradients, strips = work[1], work[2], work[3]
    _gradients(patch, gradients)
    sign = _polarity(patch)
    cos, sin = sign * load(_COS, 0), sign * load(_SIN, 0)
    for y in range(SIZE):
        rising = splat(0)
        for block in range(POOLS + 1):  # of four pixels: the far half of one pool, the near half of the next
            pool, rising = rising, splat(0)
            for x in range(4):
                at = y * SIZE + 4 * block + x
                edge = cos * gradients[at] + (sin * gradients[_PIXELS + at] + gradients[2 * _PIXELS + at])
                edge = larger(edge, splat(0))
                rising += _TENT[x] * edge
                pool += _TENT[4 + x] * edge
            store(strips, (y * (POOLS + 1) + block) * LANES, pool)
    for row in range(POOLS):
        for column in range(POOLS):
            pool = splat(0)
            for y in range(8):
                pool += _TENT[y] * load(strips, ((4 * row + y) * (POOLS + 1) + column + 1) * LANES)
            store(pools, (row * POOLS + column) * LANES, pool)
    _normalise(pools)
    _pool_silhouette(silhouette, strips, pools[_SHAPE:])


@inner_kernel
def apply_filters(silhouette: bool, work: np.ndarray, out: np.ndarray) -> None:
    """Write to `out` the features of what `pool_edges` left in `work`."""
    weights, pools, by_cell, by_filter = work[0], work[1], work[2], work[3]
    _respond(weights, pools, by_cell)
    for cell in range(0, CELLS, LANES):
        for index in range(0, FILTERS, LANES):
            transpose(by_cell, cell * FILTERS + index, FILTERS, by_filter, index * _WIDE + cell, _WIDE)
    channels = CHANNELS if silhouette else IMAGE_CHANNELS
    for channel in range(channels):
        first = second = third = splat(0)
        for index in range(FILTERS):
            weight = weights[_MIXING + channel * FILTERS + index]
            first += weight * load(by_filter, index * _WIDE)
            second += weight * load(by_filter, index * _WIDE + LANES)
            third += weight * load(by_filter, index * _WIDE + 2 * LANES)
        store(out, channel * CELLS, first)
        store(out, channel * CELLS + LANES, second)
        store_first(out, channel * CELLS + 2 * LANES, CELLS - 2 * LANES, third)
    for channel in range(IMAGE_CHANNELS, channels):
        outline = weights[_OUTLINE + 10 * (channel - IMAGE_CHANNELS) :]
        for row in range(GRID):
            at = channel * CELLS + row * GRID
            total = load_first(out, at, GRID) + outline[9]
            for place in range(9):
                total += outline[place] * load(pools, _SHAPE + (row + place // 3) * POOLS + place % 3)
            store_first(out, at, GRID, larger(total, splat(0)))


@inner_kernel
def _respond(weights: np.ndarray, pools: np.ndarray, out: np.ndarray) -> None:
    """The rectified responses, (CELLS, FILTERS). Two cells of three vectors fit any processor's registers."""
    for cell in range(0, CELLS, 2):
        a = b = c = d = e = f = splat(0)
        for row in range(3):
            corner = ((cell // GRID + row) * POOLS + cell % GRID) * LANES
            for i in range(3 * DIRECTIONS):
                at = (row * 3 * DIRECTIONS + i) * FILTERS
                first, second, third = (
                    load(weights, at),
                    load(weights, at + LANES),
                    load(weights, at + 2 * LANES),
                )
                left, right = pools[np.uint64(corner + i)], pools[np.uint64(corner + i + LANES)]
                a, b, c = a + left * first, b + left * second, c + left * third
                d, e, f = d + right * first, e + right * second, f + right * third
        at = cell * FILTERS
        for response in (a, b, c, d, e, f):
            store(out, at, larger(response - load(weights, _THRESHOLDS + at), splat(0)))
            at += LANES


@inner_kernel
def _gradients(patch: np.ndarray, out: np.ndarray) -> None:
    """Three planes: the differences across and down, and minus `_SPAN` times their length."""
    for y in range(SIZE):
        row, above, below = y * SIZE, max(y - 1, 0) * SIZE, min(y + 1, SIZE - 1) * SIZE
        for x in (0, LANES, SIZE - LANES):
            store(out, _PIXELS + row + x, load(patch, below + x) - load(patch, above + x))
        for x in (0, LANES, SIZE - LANES - 2):
            store(out, row + x + 1, load(patch, row + x + 2) - load(patch, row + x))
        out[row], out[row + SIZE - 1] = patch[y, 1] - patch[y, 0], patch[y, SIZE - 1] - patch[y, SIZE - 2]
    for i in range(0, _PIXELS, LANES):
        across, down = load(out, i), load(out, _PIXELS + i)
        store(out, 2 * _PIXELS + i, -_SPAN * root(across * across + down * down))


@inner_kernel
def _polarity(patch: np.ndarray) -> np.float32:
    """The sign that makes the lower middle, where wheels and legs are, brighter than the whole."""
    level, whole, middle = patch[0, 0], splat(0), splat(0)
    for i in range(0, _PIXELS, LANES):
        whole += load(patch, i) - level
    rest = np.float32(0)
    for y in range(16, 32):  # and x from 9 to 26
        middle += load(patch, y * SIZE + 9) - level
        rest += (patch[y, 25] - level) + (patch[y, 26] - level)
    return np.float32(1 if (lane_sum(middle) + rest) * _PIXELS >= lane_sum(whole) * (16 * 18) else -1)


@inner_kernel
def _normalise(pools: np.ndarray) -> None:
    """Divide each pool by its own strength plus a share of the window's, so faint texture stays faint."""
    total = splat(0)
    for i in range(0, _SHAPE, LANES):
        total += load(pools, i)
    damping = np.float32(0.5 * lane_sum(total) / (POOLS * POOLS) + 1e-6)
    for i in range(0, _SHAPE, LANES):
        pool = load(pools, i)
        store(pools, i, root(pool / (lane_sum(pool) + damping)))


@inner_kernel
def _pool_silhouette(silhouette: np.ndarray, strips: np.ndarray, out: np.ndarray) -> None:
    for row in range(POOLS):
        for x in (0, LANES, SIZE - LANES):
            total = splat(0)
            for y in range(8):
                total += _TENT[y] * load(silhouette, (4 * row + y) * SIZE + x)
            store(strips, row * SIZE + x, total)
    tent = load_first(_TENT, 0, 8)
    for pool in range(POOLS * POOLS):
        out[pool] = lane_sum(tent * load_first(strips, pool // POOLS * SIZE + 4 * (pool % POOLS), 8))
