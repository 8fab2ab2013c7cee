"""Features from learnt filters over a window's edges.

Edge strength in 16 directions is pooled on an 8x8 grid. Each 3x3 block of that grid is one cell: a bank of
rectified filters reads it, and their responses are mixed down to the cell's channels. The filters are learnt
on simulated views so that eigenspaces tell the classes apart (docs/default-model.md).
"""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from ..kernels import kernel

SIZE = 36  # pixels along a side of the window
POOLS = 8  # along a side, 4 pixels apart and 8 wide
GRID = POOLS - 2
CELLS = GRID * GRID
DIRECTIONS = 16
INPUTS = 9 * DIRECTIONS
FILTERS = 48
IMAGE_CHANNELS, SILHOUETTE_CHANNELS = 10, 2
CHANNELS = IMAGE_CHANNELS + SILHOUETTE_CHANNELS

_PIXELS = SIZE * SIZE
_PLANES = DIRECTIONS + 1  # the silhouette is the last
_SPAN = math.cos(2.5 * math.pi / DIRECTIONS)  # an edge counts for directions within this cosine of its own
_SIDE = SIZE // 4  # in blocks of 4x4 pixels
_BLOCKS = 96  # _SIDE squared, padded to a whole number of vectors
_STRIDE = POOLS * _SIDE  # between planes of pools, whose rows keep a spare ninth column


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
    work = np.zeros((4, WEIGHT_COUNT), np.float32)
    weights = np.frombuffer(stored, "<f4")
    work[0, : len(weights)] = weights
    return work


def pools_of(work: np.ndarray) -> np.ndarray:
    """What `pool_edges` found, as (DIRECTIONS + 1, POOLS, POOLS)."""
    return work[1, : _PLANES * _STRIDE].reshape(_PLANES, POOLS, _SIDE)[:, :, :POOLS]


@kernel
def pool_edges(patch: np.ndarray, silhouette: np.ndarray, work: np.ndarray) -> None:
    """Pool edges and silhouette into `work`, from 0 to 1 and blind to gain, level and polarity."""
    # Pixels are sorted by their place within a block, so that every loop below runs along the blocks.
    sorted_pixels = work[2, : 4 * 16 * _BLOCKS].reshape(4, 16, _BLOCKS)
    across, down, floor, outline = sorted_pixels[0], sorted_pixels[1], sorted_pixels[2], sorted_pixels[3]
    sign = _polarity(patch)
    for y in range(SIZE):
        above, below, row = patch[max(y - 1, 0)], patch[min(y + 1, SIZE - 1)], patch[y]
        for x in range(SIZE):
            place, block = np.uint64(y % 4 * 4 + x % 4), np.uint64(y // 4 * _SIDE + x // 4)
            across[place, block] = sign * (
                row[np.uint64(min(x + 1, SIZE - 1))] - row[np.uint64(max(x - 1, 0))]
            )
            down[place, block] = sign * (below[x] - above[x])
            outline[place, block] = silhouette[y, x]
    for i in range(16):
        for j in range(_BLOCKS):
            floor[i, j] = np.float32(_SPAN) * np.sqrt(across[i, j] ** 2 + down[i, j] ** 2)
    for plane in range(_PLANES):
        angle = 2 * math.pi * plane / DIRECTIONS
        cos, sin, pools = np.float32(math.cos(angle)), np.float32(math.sin(angle)), work[1, plane * _STRIDE :]
        if plane < DIRECTIONS:
            _pool(across, down, floor, (cos, sin, np.float32(1)), work[3], pools)
        else:
            _pool(outline, down, floor, (np.float32(1), np.float32(0), np.float32(0)), work[3], pools)
    _normalise(work[1], work[3])


@kernel
def apply_filters(silhouette: bool, work: np.ndarray, out: np.ndarray) -> None:
    """Write to `out` the features of what `pool_edges` left in `work`."""
    weights, pools = work[0], work[1]
    blocks = work[2, : INPUTS * CELLS].reshape(INPUTS, CELLS)
    for index in range(INPUTS):
        source = pools[index // 9 * _STRIDE + index % 9 // 3 * _SIDE + index % 3 :]
        for row in range(GRID):
            for column in range(GRID):
                blocks[index, row * GRID + column] = source[row * _SIDE + column]
    responses, thresholds = work[3, : FILTERS * CELLS], weights[_THRESHOLDS:]
    _multiply(weights[:_THRESHOLDS].reshape(FILTERS, INPUTS), blocks, responses.reshape(FILTERS, CELLS))
    for i in range(FILTERS * CELLS):
        responses[i] = max(responses[i] - thresholds[i], np.float32(0))
    channels = CHANNELS if silhouette else IMAGE_CHANNELS
    mixing = weights[_MIXING : _MIXING + channels * FILTERS].reshape(channels, FILTERS)
    _multiply(mixing, responses.reshape(FILTERS, CELLS), out[: channels * CELLS].reshape(channels, CELLS))
    shape = pools[DIRECTIONS * _STRIDE :]
    for channel in range(IMAGE_CHANNELS, channels):
        outline, target = weights[_OUTLINE + 10 * (channel - IMAGE_CHANNELS) :], out[channel * CELLS :]
        for cell in range(CELLS):
            total, corner = target[cell] + outline[9], shape[cell // GRID * _SIDE + cell % GRID :]
            for place in range(9):
                total += outline[place] * corner[place // 3 * _SIDE + place % 3]
            target[cell] = max(total, np.float32(0))


@kernel
def _multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """BLAS is several times as fast as any loop that Numba compiles."""
    np.dot(a, b, out)


# np.dot needs reference counts, which its callers in the cascade go without.
cast(Any, _multiply).targetoptions["_nrt"] = True


@kernel
def _pool(
    across: np.ndarray,
    down: np.ndarray,
    floor: np.ndarray,
    mix: tuple[np.float32, np.float32, np.float32],
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Pool the positive part of a mix of three planes under tents, each over 2x2 blocks."""
    cos, sin, cut = mix
    rising, falling = scratch[: 4 * _BLOCKS], scratch[4 * _BLOCKS :]
    a, b, c = across.reshape(4, 4 * _BLOCKS), down.reshape(4, 4 * _BLOCKS), floor.reshape(4, 4 * _BLOCKS)
    for i in range(4 * _BLOCKS):
        total = tilted = np.float32(0)
        for y in range(4):
            value = max(cos * a[y, i] + sin * b[y, i] - cut * c[y, i], np.float32(0))
            total += value
            tilted += np.float32((y + 0.5) / 4) * value
        rising[i], falling[i] = tilted, total - tilted
    for i in range(_STRIDE):
        total = np.float32(0)
        for x in range(4):
            left, share = i + x * _BLOCKS, np.float32((x + 0.5) / 4)
            total += share * (rising[left] + falling[left + _SIDE])
            total += (np.float32(1) - share) * (rising[left + 1] + falling[left + 1 + _SIDE])
        out[i] = total * np.float32(1 / 16)


@kernel
def _polarity(patch: np.ndarray) -> np.float32:
    """The sign that makes the lower middle, where wheels and legs are, brighter than the whole."""
    whole = middle = np.float32(0)
    for y in range(SIZE):
        for x in range(SIZE):
            whole += patch[y, x] - patch[0, 0]
    for y in range(16, 32):
        for x in range(9, 27):
            middle += patch[y, x] - patch[0, 0]
    return np.float32(1 if middle * _PIXELS >= whole * (16 * 18) else -1)


@kernel
def _normalise(pools: np.ndarray, strength: np.ndarray) -> None:
    """Divide each pool by its own strength plus a share of the window's, so faint texture stays faint."""
    for pool in range(_STRIDE):
        own = np.float32(0)
        for direction in range(DIRECTIONS):
            own += pools[direction * _STRIDE + pool]
        strength[pool] = own
    total = np.float32(0)
    for row in range(POOLS):
        for column in range(POOLS):
            total += strength[row * _SIDE + column]
    damping = np.float32(0.5 * total / (POOLS * POOLS) + 1e-6)
    for direction in range(DIRECTIONS):
        plane = pools[direction * _STRIDE :]
        for pool in range(_STRIDE):
            plane[pool] = np.sqrt(max(plane[pool] / (strength[pool] + damping), np.float32(0)))
