"""The running background: each pixel's mean and noise, compared with the picture and learnt from it."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import inlined_kernel, inner_kernel, kernel
from .levelling import Levels

CELL_PX = 4
HELD, HELD_FIRMLY = 1, 2
"""Marks of the cells in which the background is not learnt."""

# A difference must exceed the scene's least contrast, this many of the pixel's own deviations (large on
# leaves and water), and this share of the local gradient (edges flicker), added in quadrature.
_NOISE_SIGMAS, _EDGE_SHARE = 3.0, 0.3
_LEARN_SECONDS, _NOISE_SECONDS = 2.0, 4.0
# A still difference that no track holds is absorbed after the longer time, a ghost after the shorter.
_ABSORB_SECONDS, _GHOST_SECONDS = 1.0, 0.2


class Motion(NamedTuple):
    """The scene as motion difference sees it, in working pixels and the background's units."""

    picture: np.ndarray
    previous: np.ndarray
    background: np.ndarray
    mask: np.ndarray
    """uint8: 1 where the picture differs from the background."""
    area: np.ndarray
    """Per cell: how many of its pixels are in the mask; 0 for specks."""
    still: np.ndarray
    """Per cell: seconds since it last changed."""
    contrast: float
    """The least difference that counts."""
    focus: float = 1.0
    """How sharp the scene's edges are: 1 for a good lens, less if it is out of focus or enlarged."""

    @classmethod
    def of(cls, picture: np.ndarray) -> "Motion":
        """A scene whose background is this float32 picture. Its sides are multiples of a cell's."""
        cells = (picture.shape[0] // CELL_PX, picture.shape[1] // CELL_PX)
        mask, area = np.zeros(picture.shape, np.uint8), np.zeros(cells, np.uint8)
        return cls(
            picture.copy(), picture.copy(), picture.copy(), mask, area, np.zeros(cells, np.float32), 1.0
        )


class Memory(NamedTuple):
    """What the background knows beyond its mean."""

    variance: np.ndarray
    tolerance: np.ndarray
    """What each pixel needs on top of the least contrast."""
    anchor: np.ndarray
    """Each pixel's level when it last changed, so that a frame difference shows motion of any speed."""
    changed: np.ndarray
    trust: np.ndarray
    """Per cell: the longest that its background has been seen without a change, in seconds."""
    former: np.ndarray
    """The background that an absorbed difference has replaced."""
    former_trust: np.ndarray
    """Per cell; 0 where there is no former background, or it is out of date."""

    @classmethod
    def of(cls, motion: Motion) -> "Memory":
        variance, tolerance = np.zeros_like(motion.picture), np.zeros_like(motion.picture)
        anchor, changed, trust = motion.picture.copy(), motion.mask.copy(), motion.still.copy()
        return cls(variance, tolerance, anchor, changed, trust, anchor.copy(), trust.copy())


@inlined_kernel
def compare(motion: Motion, memory: Memory, span: tuple[float, float], seconds: float) -> None:
    """Fill the mask, and each cell's area and stillness. `span` is the picture's least and greatest level."""
    picture, background, mask = motion.picture.ravel(), motion.background.ravel(), motion.mask.ravel()
    tolerance, anchor, changed = memory.tolerance.ravel(), memory.anchor.ravel(), memory.changed.ravel()
    floor, low, high = np.float32(motion.contrast), np.float32(span[0]), np.float32(span[1])
    for i in range(len(picture)):
        level, last, limit = picture[i], anchor[i], floor + tolerance[i]
        # A background beyond the frame's range would be clipped by the camera too.
        mask[i] = abs(level - min(max(background[i], low), high)) > limit
        changed[i] = abs(level - last) > limit
        anchor[i] = level if abs(level - last) > limit else last

    # The four bytes of a cell's row are one word; multiplying by 0x01010101 sums them into its top byte.
    differing, changing = motion.mask.view(np.uint32), memory.changed.view(np.uint32)
    ones, elapsed = np.uint32(0x01010101), np.float32(seconds)
    for j in range(motion.area.shape[0]):
        y, area, still = CELL_PX * j, motion.area[j], motion.still[j]
        for i in range(len(area)):
            words = differing[y, i] + differing[y + 1, i] + differing[y + 2, i] + differing[y + 3, i]
            count = np.uint32(words * ones) >> 24
            area[i] = count if count >= 3 else 0
        for i in range(len(area)):
            words = changing[y, i] + changing[y + 1, i] + changing[y + 2, i] + changing[y + 3, i]
            still[i] = np.float32(0) if np.uint32(words * ones) >> 24 >= 2 else still[i] + elapsed


@inlined_kernel
def learn(
    motion: Motion, memory: Memory, held: np.ndarray, turn: tuple[int, int], seconds: float, age: float
) -> None:
    """Running mean and variance of the cells that are not held. A passing object teaches little.

    turn: the first row of cells and the stride. seconds: since these rows last had their turn.
    """
    height, width = motion.picture.shape
    mean_rate = np.float32(min(0.5, seconds / min(_LEARN_SECONDS, age)))
    noise_rate = np.float32(min(0.2, seconds / min(_NOISE_SECONDS, 1 + age)))
    floor, sigmas, edge_share = (
        np.float32(motion.contrast),
        np.float32(_NOISE_SIGMAS),
        np.float32(_EDGE_SHARE / 2),
    )
    free = np.empty(width, np.float32)
    for j in range(turn[0], held.shape[0], turn[1]):
        for x in range(width):
            free[x] = held[j, x // CELL_PX] == 0
        for y in range(CELL_PX * j, CELL_PX * (j + 1)):
            picture, mean = motion.picture[y], motion.background[y]
            variance, tolerance = memory.variance[y], memory.tolerance[y]
            for x in range(width):
                error, limit = picture[x] - mean[x], floor + tolerance[x]
                mean[x] += free[x] * mean_rate * (error if abs(error) <= limit else np.float32(0))
                # The last term keeps the variance of a constant pixel from decaying into slow denormals.
                variance[x] += (
                    free[x]
                    * noise_rate
                    * (min(error * error, limit * limit) - variance[x] + np.float32(1e-6))
                )
            above, below = motion.background[max(y - 1, 0), 1:], motion.background[min(y + 1, height - 1), 1:]
            after, inner, spread = mean[2:], tolerance[1:-1], variance[1:]
            for x in range(width - 2):
                edge = edge_share * (abs(after[x] - mean[x]) + abs(below[x] - above[x]))
                inner[x] = math.sqrt(floor * floor + edge * edge + sigmas * sigmas * spread[x]) - floor
            tolerance[0], tolerance[-1] = tolerance[1], tolerance[-2]


@inlined_kernel
def absorb(motion: Motion, memory: Memory, held: np.ndarray) -> None:
    """Take still differences into the background, and give back what they replaced once they have gone.

    A cell that is only `HELD` is taken once it has been still for much longer than its background ever
    was: that background was an object in view at start-up.
    """
    areas, stills, trust, former_trust = motion.area, motion.still, memory.trust, memory.former_trust
    for j in range(held.shape[0]):
        for i in range(held.shape[1]):
            still = stills[j, i]
            if areas[j, i] == 0:
                trust[j, i] = max(trust[j, i], still)
            elif former_trust[j, i] and held[j, i] != HELD_FIRMLY and _shows(motion, memory.former, j, i):
                trust[j, i], former_trust[j, i] = former_trust[j, i], 0
                _copy_cell(memory.former, motion.background, j, i)
            elif still >= _GHOST_SECONDS and (
                held[j, i] == HELD and still >= 2 * trust[j, i] + 0.1
                if held[j, i]
                else still >= min(trust[j, i], _ABSORB_SECONDS) or edge_gain(motion, j, i) < 0
            ):
                if trust[j, i] > former_trust[j, i]:
                    former_trust[j, i] = trust[j, i]
                    _copy_cell(motion.background, memory.former, j, i)
                trust[j, i] = still
                _copy_cell(motion.picture, motion.background, j, i)


@inner_kernel
def _shows(motion: Motion, former: np.ndarray, row: int, column: int) -> bool:
    differing = 0
    for y in range(CELL_PX * row, CELL_PX * (row + 1)):
        for x in range(CELL_PX * column, CELL_PX * (column + 1)):
            differing += abs(motion.picture[y, x] - former[y, x]) > motion.contrast
    return differing < 3


@inner_kernel
def _copy_cell(source: np.ndarray, target: np.ndarray, row: int, column: int) -> None:
    for y in range(CELL_PX * row, CELL_PX * (row + 1)):
        for x in range(CELL_PX * column, CELL_PX * (column + 1)):
            target[y, x] = source[y, x]


@kernel
def edge_gain(motion: Motion, row: int, column: int) -> float:
    """How much stronger a cell's edges are in the picture than in the background; negative on a ghost."""
    picture, behind = motion.picture, motion.background
    total = 0.0
    for y in range(CELL_PX * row, min(CELL_PX * (row + 1), picture.shape[0] - 1)):
        for x in range(CELL_PX * column, min(CELL_PX * (column + 1), picture.shape[1] - 1)):
            total += abs(picture[y, x + 1] - picture[y, x]) + abs(picture[y + 1, x] - picture[y, x])
            total -= abs(behind[y, x + 1] - behind[y, x]) + abs(behind[y + 1, x] - behind[y, x])
    return total


@kernel
def follow_print(
    motion: Motion, memory: Memory, raws: tuple[np.ndarray, np.ndarray, np.ndarray], then: Levels, now: Levels
) -> None:
    """Text and bars burnt into the picture ignore the gain. Where a pixel has, so does its background.

    raws: this raw picture, the last one, and the one at the levels `then`, which is brought up to date.
    """
    raw, last, earlier = raws[0].ravel(), raws[1].ravel(), raws[2].ravel()
    mask, background, anchor = motion.mask.ravel(), motion.background.ravel(), memory.anchor.ravel()
    slope = np.float32(1 / now.gain - 1 / then.gain)
    shift = np.float32(then.offset / then.gain - now.offset / now.gain)
    for i in range(len(raw)):
        constant = (raw[i] == earlier[i]) & (raw[i] == last[i]) & (mask[i] == 0)
        drift = slope * raw[i] + shift if constant else np.float32(0)
        background[i] += drift
        anchor[i] += drift
    for i in range(len(raw)):
        earlier[i] = raw[i]
