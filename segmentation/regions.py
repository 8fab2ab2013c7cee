"""Shares the motion mask's cells among the objects that were predicted, and gathers the rest into regions."""

import numpy as np

from ..kernels import inlined_kernel, inner_kernel, kernel
from .background import CELL_PX, Motion, edge_gain

BOX = [("left", "f8"), ("top", "f8"), ("right", "f8"), ("bottom", "f8")]

SEED = np.dtype([*BOX, ("dx", "f8"), ("dy", "f8"), ("fresh_seconds", "f8"), ("handicap", "f8")])
"""A predicted object, in working pixels. dx, dy: its shift since the last frame. fresh_seconds: cells that
have been still for longer cannot be its outline. handicap: added to its cost when a cell is contested."""

REGION = np.dtype([*BOX, ("area", "f8"), ("strength", "f8"), ("stir", "f8")])
"""area: pixels. strength: their mean difference, in least differences. stir: the share lately changed."""

NOBODY = -1
_NEW_SECONDS = 0.1
_STIR_SECONDS = 1.0
_MIN_NEW_AREA_PX = 12
# How a cell has moved says more about its owner than where in a box it lies.
_FLOW_WEIGHT = 4.0
_MARGIN_PX, _MARGIN_SHARE = 5.0, 0.3
# A box leaves out this share of the difference at each end, with no pixel counting for more than this many
# least differences; also ends fainter than the first share (blur) or, below, the second (a mirroring road).
_TRIM, _MOST_WEIGHT = 0.01, 4.0
_BLUR_SHARE, _MIRROR_SHARE = 0.2, 0.4


@inlined_kernel
def find_regions(motion: Motion, seeds: np.ndarray, owners: np.ndarray, regions: np.ndarray) -> int:
    """Fill `owners` (a region's number for each cell) and `regions`, and return how many there are.

    Region n belongs to seed n and may be empty. New regions follow, as far as `regions` has room.
    """
    rows, columns = owners.shape
    queue = np.empty(owners.size, np.int32)
    queued = _claim(motion, seeds, owners, queue)
    _spread(motion, seeds, owners, queue, queued)
    count = len(seeds)
    for j in range(rows):
        for i in range(columns):
            if (
                motion.area[j, i]
                and owners[j, i] == NOBODY
                and motion.still[j, i] == 0
                and count < len(regions)
            ):
                count += _gather(motion, owners, queue, j, i, count)

    extents = np.zeros((count, 4), np.int32)
    for n in range(count):
        extents[n, 0], extents[n, 1] = columns, rows
    for j in range(rows):
        for i in range(columns):
            if owners[j, i] != NOBODY:
                extent = extents[owners[j, i]]
                extent[0], extent[1] = min(extent[0], i), min(extent[1], j)
                extent[2], extent[3] = max(extent[2], i + 1), j + 1
    for n in range(count):
        fresh_seconds = seeds[n]["fresh_seconds"] if n < len(seeds) else _NEW_SECONDS
        _measure(motion, owners, n, extents[n], fresh_seconds, regions[n])
    return count


@kernel
def cell_span(box: np.void, margin: float, shape: tuple[int, int]) -> tuple[int, int, int, int]:
    """The first and end column and row of the cells whose centres lie within `margin` of a box."""
    return (
        max(round((box["left"] - margin) / CELL_PX), 0),
        max(round((box["top"] - margin) / CELL_PX), 0),
        min(round((box["right"] + margin) / CELL_PX), shape[1]),
        min(round((box["bottom"] + margin) / CELL_PX), shape[0]),
    )


@kernel
def sample_region(
    motion: Motion, owners: np.ndarray, n: int, region: np.void, fresh_seconds: float, samples: np.ndarray
) -> int:
    """Fill `samples` with x, y and level of pixels spread evenly over region n, and return how many."""
    left, top, right, bottom = cell_span(region, 2.0, owners.shape)
    areas, stills, mask, picture = motion.area, motion.still, motion.mask, motion.picture
    area, share = int(region["area"]), len(samples)
    taken = due = 0
    for j in range(top, bottom):
        for i in range(left, right):
            if owners[j, i] != n or stills[j, i] > fresh_seconds:
                continue
            if due + areas[j, i] * share < area:
                due += areas[j, i] * share
                continue
            for y in range(CELL_PX * j, CELL_PX * (j + 1)):
                for x in range(CELL_PX * i, CELL_PX * (i + 1)):
                    due += mask[y, x] * share
                    if mask[y, x] and due >= area and taken < share:
                        samples[taken, 0], samples[taken, 1], samples[taken, 2] = x, y, picture[y, x]
                        taken, due = taken + 1, due % area
    return taken


@inner_kernel
def _claim(motion: Motion, seeds: np.ndarray, owners: np.ndarray, queue: np.ndarray) -> int:
    """Give each cell inside a seed's box to the seed that explains it best, and queue those cells."""
    owners.fill(NOBODY)
    queued = 0
    for n in range(len(seeds)):
        left, top, right, bottom = cell_span(seeds[n], 1.0, owners.shape)
        for j in range(top, bottom):
            for i in range(left, right):
                if motion.area[j, i] == 0:
                    continue
                rival = owners[j, i]
                if rival == NOBODY:
                    owners[j, i], queue[queued] = n, j * owners.shape[1] + i
                    queued += 1
                elif _cost(motion, seeds[n], j, i) < _cost(motion, seeds[rival], j, i):
                    owners[j, i] = n
    return queued


@inner_kernel
def _cost(motion: Motion, seed: np.void, row: int, column: int) -> float:
    """Low for a cell that is near the seed's centre and has moved as the seed has."""
    height, width = motion.picture.shape
    x, y = CELL_PX * column, CELL_PX * row
    across = (2 * x + CELL_PX - seed["left"] - seed["right"]) / (seed["right"] - seed["left"] + CELL_PX)
    down = (2 * y + CELL_PX - seed["top"] - seed["bottom"]) / (seed["bottom"] - seed["top"] + CELL_PX)
    u = min(max(x - round(seed["dx"]), 0), width - CELL_PX)
    v = min(max(y - round(seed["dy"]), 0), height - CELL_PX)
    cap, mismatch = np.float32(2 * motion.contrast), np.float32(0)
    for j in range(CELL_PX):
        for i in range(CELL_PX):
            mismatch += min(abs(motion.picture[y + j, x + i] - motion.previous[v + j, u + i]), cap)
    return across**2 + down**2 + _FLOW_WEIGHT * mismatch / (cap * CELL_PX**2) + seed["handicap"]


@inner_kernel
def _spread(motion: Motion, seeds: np.ndarray, owners: np.ndarray, queue: np.ndarray, queued: int) -> None:
    """Let each seed take the free cells that touch its own, up to a margin around its box."""
    columns = owners.shape[1]
    done = 0
    while done < queued:
        row, column = divmod(queue[done], columns)
        done += 1
        n = owners[row, column]
        seed = seeds[n]
        size = min(seed["right"] - seed["left"], seed["bottom"] - seed["top"])
        left, top, right, bottom = cell_span(seed, _MARGIN_PX + _MARGIN_SHARE * size, owners.shape)
        for j in range(max(row - 1, top), min(row + 2, bottom)):
            for i in range(max(column - 1, left), min(column + 2, right)):
                if motion.area[j, i] and owners[j, i] == NOBODY:
                    owners[j, i], queue[queued] = n, j * columns + i
                    queued += 1


@inner_kernel
def _gather(motion: Motion, owners: np.ndarray, queue: np.ndarray, row: int, column: int, n: int) -> int:
    """Flood the free, changing cells around one as region n. Returns 0, and frees them, if they are few."""
    rows, columns = owners.shape
    owners[row, column], queue[0] = n, row * columns + column
    done, queued, area = 0, 1, 0
    while done < queued:
        row, column = divmod(queue[done], columns)
        done += 1
        area += motion.area[row, column]
        for j in range(max(row - 1, 0), min(row + 2, rows)):
            for i in range(max(column - 1, 0), min(column + 2, columns)):
                if motion.area[j, i] and owners[j, i] == NOBODY and motion.still[j, i] <= _NEW_SECONDS:
                    owners[j, i], queue[queued] = n, j * columns + i
                    queued += 1
    if area >= _MIN_NEW_AREA_PX:
        return 1
    for k in range(queued):
        owners[queue[k] // columns, queue[k] % columns] = NOBODY
    return 0


@inner_kernel
def _measure(
    motion: Motion,
    owners: np.ndarray,
    n: int,
    extent: np.ndarray,
    fresh_seconds: float,
    region: np.void,
) -> None:
    """The box that holds nearly all of a region's difference, so that faint halos and spurs stay out."""
    left, top, right, bottom = extent[0], extent[1], extent[2], extent[3]
    across = np.zeros((2, CELL_PX * max(right - left, 0)), np.float32)
    down = np.zeros((2, CELL_PX * max(bottom - top, 0)), np.float32)
    scale, cap = np.float32(1 / motion.contrast), np.float32(_MOST_WEIGHT)
    picture, background, mask = motion.picture, motion.background, motion.mask
    area, strength, stirring = 0, 0.0, 0
    for j in range(top, bottom):
        for i in range(left, right):
            if owners[j, i] != n:
                continue
            if motion.still[j, i] > fresh_seconds:
                continue
            area += motion.area[j, i]
            stirring += motion.area[j, i] * (motion.still[j, i] < _STIR_SECONDS)
            for y in range(CELL_PX * j, CELL_PX * (j + 1)):
                for x in range(CELL_PX * i, CELL_PX * (i + 1)):
                    difference = abs(picture[y, x] - background[y, x]) * scale * mask[y, x]
                    u, v = x - CELL_PX * left, y - CELL_PX * top
                    across[0, u] += min(difference, cap)
                    down[0, v] += min(difference, cap)
                    across[1, u], down[1, v] = max(across[1, u], difference), max(down[1, v], difference)
                    strength += difference
    region["area"], region["strength"], region["stir"] = (
        area,
        strength / max(area, 1),
        stirring / max(area, 1),
    )
    if area:
        first, end = _trimmed(across[0], across[1], _BLUR_SHARE)
        region["left"], region["right"] = CELL_PX * left + first, CELL_PX * left + end
        first, end = _trimmed(down[0], down[1], _MIRROR_SHARE)
        region["top"], region["bottom"] = CELL_PX * top + first, CELL_PX * top + end


@kernel
def outline(motion: Motion, owners: np.ndarray, n: int, box: np.void) -> tuple[float, float]:
    """Whether region n, which lies in a box, has an outline of its own.

    The first value is negative for a ghost, whose edges are in the background. The second is the steepest
    step over two pixels that the background lacks, as a share of what a sharp object would give: small for a
    cloud.
    """
    left, top, right, bottom = cell_span(box, 2.0, owners.shape)
    picture, background = motion.picture, motion.background
    edges = steepest = peak = 0.0
    for j in range(top, bottom):
        for i in range(left, right):
            if owners[j, i] != n:
                continue
            if motion.area[j, i] < CELL_PX**2:
                edges += edge_gain(motion, j, i)
            y = CELL_PX * j + CELL_PX // 2
            # Steadying leaves a seam along the sides.
            for x in range(
                max(CELL_PX * i - 2, CELL_PX), min(CELL_PX * (i + 1), picture.shape[1] - 2 - CELL_PX)
            ):
                peak = max(peak, abs(picture[y, x] - background[y, x]))
                step = picture[y, x + 2] - picture[y, x]
                steepest = max(steepest, min(abs(step), abs(step - background[y, x + 2] + background[y, x])))
    return edges, steepest / (motion.focus * peak + 1e-6)


@inner_kernel
def _trimmed(sums: np.ndarray, peaks: np.ndarray, faint_last: float) -> tuple[int, int]:
    """The span of a profile without the ends that hold little, or whose peaks are faint beside the rest."""
    total = typical = 0.0
    for k in range(len(sums)):
        total += sums[k]
        typical += sums[k] * peaks[k]
    typical /= total
    first, end = 0, len(sums)
    before, after = sums[first], sums[end - 1]
    while (before <= _TRIM * total or peaks[first] < _BLUR_SHARE * typical) and first < end - 1:
        first += 1
        before += sums[first]
    while (after <= _TRIM * total or peaks[end - 1] < faint_last * typical) and end > first + 1:
        end -= 1
        after += sums[end - 1]
    return first, end
