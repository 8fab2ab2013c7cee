"""From a frame to square patches, in two steps.

A region's *surroundings* are cut from the frame once, binned to at most twice the patch's resolution. The
many windows tried for that region are then resampled from them, at a cost that its size doesn't change.
"""

import math
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels import borrowing_kernel, inner_kernel
from .appearance import Appearance, describe
from .vectors import LANES, any_zero, load, padded, splat, store, transpose, whole_vectors

REACH = 0.25  # how far a searched window's edge may lie outside its box, as a fraction of the box
_MAX_SAMPLES = 4  # along a side of a bin; wider bins are sampled evenly
_STRIP = 9 * LANES  # pixels summed at a time

_NO_MASK = np.frombuffer(bytes(1), np.uint8).reshape(1, 1)


class Surroundings(NamedTuple):
    """The pixels around some regions."""

    planes: np.ndarray  # (regions, 2, side, side) float32: intensity, silhouette; indexed by x, then y
    layout: np.ndarray  # (regions, 2, 3) int64: along x and y, the first frame pixel, bin width and bins
    columns: np.ndarray  # (_MAX_SAMPLES, side) scratch, as are the next two
    strip: np.ndarray  # (LANES, _STRIP)
    turned: np.ndarray  # (_STRIP, LANES)

    @classmethod
    def empty(cls, appearance: Appearance, regions: int) -> "Surroundings":
        side = _side(appearance)
        return cls(
            padded(regions, 2, side, side),
            np.zeros((regions, 2, 3), np.int64),
            np.zeros((_MAX_SAMPLES, side), np.int64),
            padded(LANES, _STRIP),
            padded(_STRIP, LANES),
        )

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
        mask, step = _NO_MASK if mask is None else _read_only(mask), mask_step * appearance.silhouette
        if not _cut(
            _read_only(image), mask, step, boxes, appearance.size, float(appearance.margin), reach, self
        ):
            raise InputError(f"the boxes {boxes.tolist()} are not all finite with a positive size: mend them")


class Window(NamedTuple):
    """One window's pixels and features, and the scratch memory that makes them."""

    patches: np.ndarray  # (2, size, size): intensity, silhouette
    features: np.ndarray
    taps: np.ndarray  # (2, size) first bin under each patch pixel, along x and y
    weights: np.ndarray  # (2, size, 3)
    columns: np.ndarray  # (size, bins) after resampling along x, both in whole vectors
    rows: np.ndarray  # the same, transposed
    work: np.ndarray

    @classmethod
    def empty(cls, appearance: Appearance) -> "Window":
        size = appearance.size
        return cls(
            padded(2, size, size),
            padded(appearance.channels * appearance.grid**2),
            np.zeros((2, size), np.int64),
            np.zeros((2, size, 3), np.float32),
            padded(whole_vectors(size), _side(appearance)),
            padded(_side(appearance), whole_vectors(size)),
            appearance.workspace(),
        )


def look(appearance: Appearance, around: Surroundings, box: np.ndarray, window: Window) -> None:
    """Resample the first region's surroundings under `box` and describe the result."""
    resample(appearance, around.planes[0], around.layout[0], box, window)
    describe(appearance, window.patches, window.work, window.features)


@borrowing_kernel
def resample(
    appearance: Appearance, planes: np.ndarray, layout: np.ndarray, box: np.ndarray, window: Window
) -> None:
    """Fill the window's patches from one region's surroundings under `box` (x, y, width, height)."""
    size, taps, weights, patches = appearance.size, window.taps, window.weights, window.patches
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
    wide, side = window.columns.shape
    top, bottom = taps[1, 0] // LANES * LANES, taps[1, size - 1] + 3
    for plane in range(1 + appearance.silhouette):
        _mix_rows(planes[plane], taps[0], weights[0], top, bottom, window.columns)
        for x in range(0, size, LANES):
            for y in range(top, bottom, LANES):
                transpose(window.columns, x * side + y, side, window.rows, y * wide + x, wide)
        _mix_rows(window.rows, taps[1], weights[1], np.int64(0), size, patches[plane])  # type: ignore[arg-type]


@inner_kernel
def _mix_rows(
    source: np.ndarray, taps: np.ndarray, weights: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    """Each row of `out` mixes three of `source`. A last vector may spill into the row written next."""
    width = source.shape[1]
    for row in range(len(taps)):
        first, second, third = weights[row, 0], weights[row, 1], weights[row, 2]
        for i in range(start, stop, LANES):
            at = taps[row] * width + i
            mixed = first * load(source, at) + second * load(source, at + width)
            store(out, row * out.shape[1] + i, mixed + third * load(source, at + 2 * width))


def _side(appearance: Appearance) -> int:
    """The most bins that `_lay_out` can ask for."""
    return whole_vectors(math.ceil(2 * appearance.size * (1 + 2 * REACH)) + 8)


def _read_only(image: np.ndarray) -> np.ndarray:
    """Numba compiles writable and read-only arrays apart; this way it meets only one kind."""
    if image.ndim != 2 or image.size == 0:
        raise InputError(f"a frame or mask has shape {image.shape}: give a 2-D array")
    view = np.ascontiguousarray(image).view()
    view.flags.writeable = False
    return view


@borrowing_kernel
def _cut(
    image: np.ndarray,
    mask: np.ndarray,
    mask_step: int,
    boxes: np.ndarray,
    size: int,
    margin: float,
    reach: float,
    around: Surroundings,
) -> bool:
    """False if a box is impossible. With a `mask_step` of 0 the silhouettes are left as they are."""
    if not _lay_out(boxes, size, margin, reach, around.layout):
        return False
    _bin(image, np.int64(1), around, len(boxes), np.int64(0))  # type: ignore[arg-type]
    if mask_step:
        _bin(mask, mask_step, around, len(boxes), np.int64(1))  # type: ignore[arg-type]
    return True


@inner_kernel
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


@inner_kernel
def _bin(image: np.ndarray, coarseness: int, around: Surroundings, regions: int, plane: int) -> None:
    """Average `image`, one of whose pixels covers `coarseness` frame pixels a side, into each layout."""
    (height, width), (planes, layout, columns, strip, turned) = image.shape, around
    side, fineness = planes.shape[3], 1 / coarseness
    for region in range(regions):
        left, step_x, bins_x = layout[region, 0, 0], layout[region, 0, 1], layout[region, 0, 2]
        top, step_y, bins_y = layout[region, 1, 0], layout[region, 1, 1], layout[region, 1, 2]
        samples_x = min((step_x + coarseness - 1) // coarseness, _MAX_SAMPLES)
        samples_y = min((step_y + coarseness - 1) // coarseness, _MAX_SAMPLES)
        for i in range(samples_x):
            first = left + _sample_offset(i, samples_x, step_x)
            for x in range(bins_x):
                columns[i, x] = min(int((max(first + x * step_x, 0) + 0.5) * fineness), width - 1)
        weight = np.float32(1 / (samples_x * samples_y))
        # A strip of `LANES` bins down is summed along y, transposed, and summed along x.
        for strip_top in range(0, bins_y, LANES):
            start = stop = 0
            for x in range(bins_x):
                total = splat(0)
                for i in range(samples_x):
                    if not start <= columns[i, x] < stop:
                        start = columns[i, x]
                        stop = min(start + _STRIP, columns[samples_x - 1, bins_x - 1] + 1)
                        for j in range(samples_y):
                            first = top + strip_top * step_y + _sample_offset(j, samples_y, step_y)
                            for y in range(min(LANES, bins_y - strip_top)):
                                line = min(int((max(first + y * step_y, 0) + 0.5) * fineness), height - 1)
                                _add_line(image, line, start, stop, j > 0, strip[y])
                        for at in range(0, stop - start, LANES):
                            transpose(strip, at, _STRIP, turned, at * LANES, LANES)
                    total += load(turned, (columns[i, x] - start) * LANES)
                store(planes, ((2 * region + plane) * side + x) * side + strip_top, weight * total)


@inner_kernel
def _add_line(image: np.ndarray, line: int, start: int, stop: int, keep: bool, out: np.ndarray) -> None:
    """Put image[line, start:stop] in `out`, on top of what is there if `keep`."""
    for x in range(0, stop - start, LANES):
        source, total = line * image.shape[1] + start + x, load(out, x) if keep else splat(0)
        if source + LANES <= image.size:
            values = load(image, source)
            if image.itemsize != 2 or not any_zero(values * (values - 65535)):
                store(out, x, total + values)
                continue
        store(out, x, total)
        for lane in range(x, min(x + LANES, stop - start)):
            out[lane] += _unstuck(image, line, start + lane)


@inner_kernel
def _sample_offset(index: int, samples: int, step: int) -> int:
    """Spread over a bin and symmetric about its middle, which also meets odd and even pixels alike."""
    mirror = samples - 1 - index
    offset = (2 * min(index, mirror) + 1) * step // (2 * samples)
    return offset if index <= mirror else step - 1 - offset


@inner_kernel
def _unstuck(image: np.ndarray, line: int, column: int) -> float:
    """A pixel or, at either end of 16 bits, its median with two neighbours: it could outweigh an object."""
    row, last = image[line], image.shape[1] - 1
    if image.itemsize != 2 or 0 < row[column] < 65535:
        return row[column]
    left, right = row[min(abs(column - 1), last)], row[max(last - abs(last - column - 1), 0)]
    return max(min(left, right), min(max(left, right), row[column]))
