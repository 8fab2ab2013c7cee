"""From a frame to square patches, in two steps.

A region's *surroundings* are cut from the frame once, binned to at most twice the patch's resolution. The
many windows tried for that region are then resampled from them, at a cost that its size doesn't change.
"""

import math
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels import kernel
from .appearance import Appearance, describe
from .borrowing import borrowing_kernel

REACH = 0.25  # how far a searched window's edge may lie outside its box, as a fraction of the box
_MAX_SAMPLES = 4  # along a side of a bin; wider bins are sampled evenly

_NO_MASK = np.zeros((1, 1), np.uint8)


class Surroundings(NamedTuple):
    """The pixels around some regions."""

    planes: np.ndarray  # (regions, 2, side, side) float32: intensity, silhouette
    layout: np.ndarray  # (regions, 2, 3) int64: along x and y, the first frame pixel, bin width and bins

    @classmethod
    def empty(cls, appearance: Appearance, regions: int) -> "Surroundings":
        side = _side(appearance)
        return cls(np.zeros((regions, 2, side, side), np.float32), np.zeros((regions, 2, 3), np.int64))

    def cut(
        self,
        appearance: Appearance,
        image: np.ndarray,
        boxes: np.ndarray,
        mask: np.ndarray | None,
        mask_step: int,
        reach: float,
    ) -> None:
        """Fill the first `len(boxes)` regions. Beyond the frame, its edge is repeated."""
        if not _lay_out(boxes, appearance.size, float(appearance.margin), reach, self.layout):
            raise InputError(f"the boxes {boxes.tolist()} are not all finite with a positive size: mend them")
        _bin(_read_only(image), 1, self.layout[: len(boxes)], self.planes, 0)
        if appearance.silhouette:
            mask = _NO_MASK if mask is None else mask
            _bin(_read_only(mask), mask_step, self.layout[: len(boxes)], self.planes, 1)


class Window(NamedTuple):
    """One window's pixels and features, and the scratch memory that makes them."""

    patches: np.ndarray  # (2, size, size): intensity, silhouette
    features: np.ndarray
    taps: np.ndarray  # (2, size) first bin under each patch pixel, along x and y
    weights: np.ndarray  # (2, size, 3)
    rows: np.ndarray  # (size, bins) after resampling along y
    work: np.ndarray

    @classmethod
    def empty(cls, appearance: Appearance) -> "Window":
        size = appearance.size
        return cls(
            np.zeros((2, size, size), np.float32),
            np.zeros(appearance.channels * appearance.grid**2, np.float32),
            np.zeros((2, size), np.uint32),
            np.zeros((2, size, 3), np.float32),
            np.zeros((size, _side(appearance)), np.float32),
            appearance.workspace(),
        )


@borrowing_kernel
def look(
    appearance: Appearance, planes: np.ndarray, layout: np.ndarray, box: np.ndarray, window: Window
) -> None:
    """Resample one region's surroundings under `box` (x, y, width, height) and describe the result."""
    size, taps, weights, rows = appearance.size, window.taps, window.weights, window.rows
    for axis in range(2):
        origin, step, bins = layout[axis, 0], layout[axis, 1], layout[axis, 2]
        start = (box[axis] - appearance.margin * box[axis + 2] - origin) / step
        pitch = (1 + 2 * appearance.margin) * box[axis + 2] / (step * size)
        # A box filter: linear interpolation when enlarging, an area average when shrinking.
        width = min(max(pitch, 1.0), 2.0)
        for i in range(size):
            low = min(max(start + (i + 0.5) * pitch - width / 2, 0.0), bins - 3.0)
            first = int(low)
            taps[axis, i] = first
            weights[axis, i, 0] = (first + 1 - low) / width
            weights[axis, i, 2] = max(low + width - first - 2, 0.0) / width
            weights[axis, i, 1] = 1 - weights[axis, i, 0] - weights[axis, i, 2]
    for plane in range(1 + appearance.silhouette):
        for y in range(size):
            top = np.int64(taps[1, y])
            upper, middle, lower = planes[plane, top], planes[plane, top + 1], planes[plane, top + 2]
            first_weight, second_weight, third_weight = weights[1, y, 0], weights[1, y, 1], weights[1, y, 2]
            for x in range(layout[0, 2]):
                rows[y, x] = first_weight * upper[x] + second_weight * middle[x] + third_weight * lower[x]
        for x in range(size):
            left = np.int64(taps[0, x])
            first_weight, second_weight, third_weight = weights[0, x, 0], weights[0, x, 1], weights[0, x, 2]
            for y in range(size):
                window.patches[plane, y, x] = (
                    first_weight * rows[y, left]
                    + second_weight * rows[y, left + 1]
                    + third_weight * rows[y, left + 2]
                )
    describe(appearance, window.patches[0], window.patches[1], window.work, window.features)


def _side(appearance: Appearance) -> int:
    """The most bins that `_lay_out` can ask for."""
    return math.ceil(2 * appearance.size * (1 + 2 * REACH)) + 8


def _read_only(image: np.ndarray) -> np.ndarray:
    """Numba compiles writable and read-only arrays apart; this way it meets only one kind."""
    if image.ndim != 2 or image.size == 0:
        raise InputError(f"a frame or mask has shape {image.shape}: give a 2-D array")
    view = np.ascontiguousarray(image).view()
    view.flags.writeable = False
    return view


@kernel
def _lay_out(boxes: np.ndarray, size: int, margin: float, reach: float, layout: np.ndarray) -> bool:
    for region in range(len(boxes)):
        for axis in range(2):
            length = boxes[region, axis + 2] * (1 + 2 * margin)
            if not (0 < length < 1e7 and abs(boxes[region, axis]) < 1e7):
                return False
            step = math.ceil(length / (2 * size))
            start = math.floor(boxes[region, axis] - margin * boxes[region, axis + 2])
            before = math.ceil(reach * length / step) + 1
            layout[region, axis, 0] = start - before * step
            layout[region, axis, 1] = step
            layout[region, axis, 2] = math.ceil(length / step) + 2 * before + 2
    return True


@kernel
def _bin(image: np.ndarray, coarseness: int, layout: np.ndarray, planes: np.ndarray, plane: int) -> None:
    """Average `image`, one of whose pixels covers `coarseness` frame pixels a side, into each layout."""
    height, width = image.shape
    sixteen_bits = image.itemsize == 2
    columns = np.empty((_MAX_SAMPLES, planes.shape[3]), np.uint32)
    for region in range(len(layout)):
        left, step_x, bins_x = layout[region, 0, 0], layout[region, 0, 1], layout[region, 0, 2]
        top, step_y, bins_y = layout[region, 1, 0], layout[region, 1, 1], layout[region, 1, 2]
        samples_x = min((step_x + coarseness - 1) // coarseness, _MAX_SAMPLES)
        samples_y = min((step_y + coarseness - 1) // coarseness, _MAX_SAMPLES)
        for i in range(samples_x):
            first = left + _sample_offset(i, samples_x, step_x)
            for x in range(bins_x):
                columns[i, x] = min(max(first + x * step_x, 0) // coarseness, width - 1)
        weight = np.float32(1 / (samples_x * samples_y))
        for y in range(bins_y):
            out = planes[region, plane, y]
            for x in range(bins_x):
                out[x] = 0
            for j in range(samples_y):
                line = top + y * step_y + _sample_offset(j, samples_y, step_y)
                source = image[min(max(line, 0) // coarseness, height - 1)]
                for i in range(samples_x):
                    for x in range(bins_x):
                        column = np.int64(columns[i, x])
                        value = source[column]
                        if sixteen_bits and (value == 0 or value == 65535):
                            value = _unstuck(source, int(column))
                        out[x] += weight * np.float32(value)


@kernel
def _sample_offset(index: int, samples: int, step: int) -> int:
    """Spread over a bin and symmetric about its middle, which also meets odd and even pixels alike."""
    mirror = samples - 1 - index
    offset = (2 * min(index, mirror) + 1) * step // (2 * samples)
    return offset if index <= mirror else step - 1 - offset


@kernel
def _unstuck(row: np.ndarray, column: int) -> float:
    """The median of a pixel and two neighbours. In 16 bits, one stuck pixel outweighs a whole object."""
    last = len(row) - 1
    left, right = row[min(abs(column - 1), last)], row[max(last - abs(last - column - 1), 0)]
    return max(min(left, right), min(max(left, right), row[column]))
