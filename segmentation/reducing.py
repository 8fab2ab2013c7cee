"""From a frame's counts to the working picture: block means, and a median against stuck pixels."""

from typing import NamedTuple

import numpy as np

from ..kernels import borrowing_kernel, inner_kernel

_LEAST_STEPS = 16


class Reducer(NamedTuple):
    step: int
    """Frame pixels along a block's side."""
    wide: bool
    """Whether a count has two bytes."""
    zero: int
    quantum: int
    sums: np.ndarray
    """Scratch: the blocks' sums, with a border of one."""
    rows: np.ndarray
    """Scratch: three rows as long as the frame's."""

    @classmethod
    def of(cls, pixels: np.ndarray, step: int, shape: tuple[int, ...]) -> "Reducer":
        """For frames like this one, and a working picture of this shape."""
        sums, rows = (
            np.zeros((shape[0] + 2, shape[1] + 2), np.int32),
            np.zeros((3, step * shape[1] + 2), np.int32),
        )
        return cls(step, pixels.itemsize == 2, *count_scale(pixels), sums, rows)


def count_scale(pixels: np.ndarray) -> tuple[int, int]:
    """A count in the middle of a frame, and the step between counts: 8 or 14 bits often come padded to 16.

    Levels are measured from the first in steps of the second, so rounding is alike at any depth.
    """
    counts = np.unique(pixels[::2, ::2])
    # The ends may be stuck or clipped, and a few counts may share a divisor by chance.
    steps = np.diff(counts[1:-1])
    return int(counts[len(counts) // 2]), int(np.gcd.reduce(steps)) if len(steps) >= _LEAST_STEPS else 1


def counts_of(pixels: np.ndarray) -> np.ndarray:
    """A frame as read-only bytes, so that one compiled kernel serves every depth."""
    counts = np.ascontiguousarray(pixels).view(np.uint8)
    counts.flags.writeable = False
    return counts


@borrowing_kernel
def reduce(counts: np.ndarray, reducer: Reducer, raw: np.ndarray) -> tuple[float, float]:
    """Fill `raw` with the 3x3 median of the blocks' mean levels, and return its least and greatest."""
    (height, width), sums, step = raw.shape, reducer.sums, reducer.step
    for y in range(height):
        columns, blocks = reducer.rows[0, : step * width], sums[y + 1, 1:-1]
        for x in range(len(columns)):
            columns[x] = 0
        for row in range(step * y, step * (y + 1)):
            if reducer.wide:
                _add(counts[row].view(np.uint16), columns)
            else:
                _add(counts[row], columns)
        # A constant step lets the loop vectorise.
        if step == 1:
            _add_blocks(columns, 1, blocks)
        elif step == 2:
            _add_blocks(columns, 2, blocks)
        else:
            _add_blocks(columns, step, blocks)
        sums[y + 1, 0], sums[y + 1, -1] = blocks[0], blocks[-1]

    zero, share = np.int32(reducer.zero * step**2), np.float32(1 / (reducer.quantum * step**2))
    least, middle, most = reducer.rows[0], reducer.rows[1], reducer.rows[2]
    low, high = np.int32(2**31 - 1), np.int32(0)
    for y in range(height):
        above, own, below, out = sums[max(y, 1)], sums[y + 1], sums[min(y + 2, height)], raw[y]
        for x in range(width + 2):
            a, b, c = above[x], own[x], below[x]
            least[x], middle[x], most[x] = min(a, b, c), _median(a, b, c), max(a, b, c)
        for x in range(width):
            level = _median(
                max(least[x], least[x + 1], least[x + 2]),
                _median(middle[x], middle[x + 1], middle[x + 2]),
                min(most[x], most[x + 1], most[x + 2]),
            )
            low, high = min(low, level), max(high, level)
            out[x] = np.float32(np.int32(level - zero)) * share
    return float(np.float32(low - zero) * share), float(np.float32(high - zero) * share)


@inner_kernel
def _add(row: np.ndarray, columns: np.ndarray) -> None:
    for x in range(len(columns)):
        columns[x] += row[x]


@inner_kernel
def _add_blocks(columns: np.ndarray, step: int, blocks: np.ndarray) -> None:
    for x in range(len(blocks)):
        total = np.int32(0)
        for i in range(step):
            total = np.int32(total + columns[np.uint64(step * x + i)])
        blocks[x] = total


@inner_kernel
def _median(a: np.int32, b: np.int32, c: np.int32) -> np.int32:
    return max(min(a, b), min(max(a, b), c))
