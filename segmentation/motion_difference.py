"""What differs from the background, and what has changed lately.

Works on a reduced picture, which is steadied and brought to the background's gain and level, so that one set
of rules serves every frame size and bit depth. Results are kept per pixel and per cell of 4x4 pixels.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from ..kernels import kernel
from .block_matching import best_shift, sample_edges
from .levelling import Levels, fit_levels, fit_tones

CELL_PX = 4
_MAX_WORKING_PIXELS = 150_000
_MAX_SHAKE_PX = 4
_LEARNING_TURNS = 4
# A shutter event lasts up to 3 s. After that, a picture that repeats is a scene where nothing happens.
_LONGEST_FREEZE_SECONDS = 3.5
# On real footage the misfit stays under 1.5 pixel steps, and a camera turned by 2 degrees exceeds 2.
_LOST_TEXTURES = 2.0


class MotionTuning(NamedTuple):
    """The constants of motion difference. None depends on the camera's units."""

    texture_floor: float = 2.5
    """An object differs from the background by at least this many of the scene's typical pixel steps."""
    noise_sigmas: float = 3.0
    """And by this many of the pixel's own deviations, which are large on leaves and water."""
    edge_share: float = 0.3
    """And by this share of the local gradient, since edges flicker when the camera trembles."""
    learn_seconds: float = 2.0
    noise_seconds: float = 4.0
    absorb_seconds: float = 1.0
    """A still difference that no track holds becomes background after this long."""
    overrule: float = 1.0
    held_seconds: float = 0.1
    ghost_seconds: float = 0.2
    """Or after this long, where it is the background that has the edges."""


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


class _Memory(NamedTuple):
    variance: np.ndarray
    tolerance: np.ndarray
    anchor: np.ndarray
    """Each pixel's level when it last changed, so that a frame difference shows motion of any speed."""
    changed: np.ndarray
    trust: np.ndarray
    """Per cell: seconds for which its background has been seen."""


class Sight(Enum):
    """Whether a frame says anything about the scene."""

    CLEAR = auto()
    FROZEN = auto()
    """It repeats the last one, as during a shutter event."""
    LOST = auto()
    """It has nothing in common with the background: a shutter, a covered lens or a turned camera."""


class MotionDifference:
    """A running background for one camera. Call `compare`, read `motion`, then call `learn`."""

    def __init__(self, pixels: np.ndarray, tuning: MotionTuning = MotionTuning()) -> None:  # noqa: B008
        self.step = math.ceil(math.sqrt(pixels.size / _MAX_WORKING_PIXELS))
        """Source pixels to a working pixel."""
        self.shake = (0.0, 0.0)
        """Where the frame lies against the background, in working pixels."""
        self._tuning = tuning
        cells = tuple(side // self.step // CELL_PX for side in pixels.shape)
        self._shape = shape = (cells[0] * CELL_PX, cells[1] * CELL_PX)
        self._raw, self._last_raw = np.empty(shape, np.float32), np.empty(shape, np.float32)
        self._reduce(pixels)
        first = self._raw
        mask, area = np.zeros(shape, np.uint8), np.zeros(cells, np.uint8)
        self._levels = fit_levels(first, self._span, first, mask, (0, 0), 1.0)
        self.motion = Motion(
            first.copy(), first.copy(), first.copy(), mask, area, np.zeros(cells, np.float32), 1.0
        )
        self._memory = _Memory(
            np.zeros(shape, np.float32),
            np.zeros(shape, np.float32),
            first.copy(),
            np.zeros(shape, np.uint8),
            np.zeros(cells, np.float32),
        )
        self._landmarks = _landmarks(first)
        self._print, self._printed, self._middle = first.copy(), self._levels, float(first.mean())
        self._frames, self._flowing = 0, False
        np.copyto(self._last_raw, first)
        self._age = self._seconds = 0.0

    @property
    def featureless(self) -> bool:
        """Whether the last clear frame held little but noise."""
        return self._levels.spread <= 3 * self._levels.texture

    @property
    def spread(self) -> float:
        """The last clear frame's contrast, in the camera's own levels."""
        return self._levels.spread

    def compare(self, pixels: np.ndarray, seconds: float) -> Sight:
        """Take a frame, `seconds` after the last clear one. `motion` is updated only if it is clear."""
        old = self.motion
        self._reduce(pixels)
        if seconds < _LONGEST_FREEZE_SECONDS and self._flowing and self._repeats():
            return Sight.FROZEN
        levels = self._level()
        if levels.misfit > _LOST_TEXTURES * levels.texture + 1:
            levels = self._retone(levels)
        if levels.misfit > _LOST_TEXTURES * levels.texture + 1 or (
            levels.misfit >= 0.7 * levels.spread and not self.featureless
        ):
            return Sight.LOST
        self._flowing = seconds < _LONGEST_FREEZE_SECONDS and not self._repeats() and levels.misfit > 0.05
        self._raw, self._last_raw = self._last_raw, self._raw
        self._levels, self._seconds = levels, seconds
        gain, offset = levels.gain, levels.offset
        # Below a count or two, a difference is rounding.
        noise = 7 * levels.misfit * math.sqrt(min(levels.misfit / (levels.spread + 1e-6), 1))
        contrast = max(self._tuning.texture_floor * levels.texture, noise, 2.5) / gain
        self.motion = Motion(old.previous, old.picture, *old[2:-1], contrast)
        _align(self._last_raw, self.shake, gain, offset, self.motion.picture)
        if (
            abs(gain / self._printed.gain - 1) * levels.spread
            + abs(offset - self._printed.offset + (gain - self._printed.gain) * self._middle)
            > 0.3 * contrast * gain
        ):
            _keep_print(
                self._last_raw, self._raw, self._print, self._printed, levels, self.motion, self._memory
            )
            self._printed = levels
        darkest, brightest = self._span
        _difference(self.motion, self._memory, (darkest - offset) / gain, (brightest - offset) / gain)
        _count_cells(self.motion, self._memory, seconds)
        return Sight.CLEAR

    def learn(self, held: np.ndarray) -> None:
        """Learn the background from the last clear frame, except in the cells where `held` is set."""
        self._frames += 1
        self._age += self._seconds
        # A young background is learnt everywhere at once; later a share of the rows takes its turn.
        turns = _LEARNING_TURNS if self._frames > 8 else 1
        _learn(self.motion, self._memory, held, self._tuning, self._frames, turns, self._seconds, self._age)
        _absorb(self.motion, self._memory, held, self._tuning, self._seconds)
        if self._frames % 32 == 0:
            self._landmarks = _landmarks(self.motion.background)

    def distrust(self, rows: slice, columns: slice) -> None:
        """Note that the background of these cells shows an object, which has begun to leave."""
        self._memory.trust[rows, columns] = 0

    def _repeats(self) -> bool:
        levels = self._levels
        return _alike(self._raw, self._last_raw, 0.1 * levels.misfit, self.motion.contrast * levels.gain)

    def _level(self) -> Levels:
        """Find the shake and the levels. Each needs the other, and the last frame's shake is the start."""
        background, mask = self.motion.background, self.motion.mask
        before = round(self.shake[0]), round(self.shake[1])
        levels = fit_levels(self._raw, self._span, background, mask, before, self._levels.gain)
        self.shake = _find_shake(self._raw, self._landmarks, levels.gain, levels.offset, levels.texture)
        after = round(self.shake[0]), round(self.shake[1])
        return (
            levels
            if after == before
            else fit_levels(self._raw, self._span, background, mask, after, self._levels.gain)
        )

    def _retone(self, levels: Levels) -> Levels:
        last = self._levels
        toned = fit_tones(self._raw, self.motion.background, levels.misfit)
        if toned is None or levels.spread <= 3 * levels.texture:
            return levels
        np.copyto(self.motion.background, (toned - last.offset) / last.gain)
        self._landmarks = _landmarks(self.motion.background)
        return self._level()

    def _reduce(self, pixels: np.ndarray) -> None:
        """Fill the raw working picture. The median drops stuck pixels and stripes."""
        height, width = self._shape
        pixels = pixels[: height * self.step, : width * self.step]
        if self.step > 1:
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        pixels = cv2.medianBlur(pixels, 3)
        np.copyto(self._raw, pixels)
        self._span = cv2.minMaxLoc(pixels)[:2]


@kernel
def _alike(picture: np.ndarray, other: np.ndarray, mean: float, most: float) -> bool:
    """Whether the differences stay under `mean` on average and under `most` everywhere."""
    allowance = mean * picture.size
    for y in range(picture.shape[0]):
        for x in range(picture.shape[1]):
            difference = abs(picture[y, x] - other[y, x])
            allowance -= difference
            if allowance < 0 or difference > most:
                return False
    return True


def _landmarks(background: np.ndarray) -> np.ndarray:
    height, width = background.shape
    margin = _MAX_SHAKE_PX + 1
    samples = np.zeros((144, 3), np.float32)
    sample_edges(background, (margin, margin, width - margin, height - margin), samples)
    return samples


@kernel
def _find_shake(
    raw: np.ndarray, landmarks: np.ndarray, gain: float, offset: float, texture: float
) -> tuple[float, float]:
    samples = landmarks.copy()
    for n in range(len(samples)):
        samples[n, 2] = gain * samples[n, 2] + offset
    dx, dy, cost = best_shift(raw, samples, (0.0, 0.0), _MAX_SHAKE_PX, 10 * texture + 1)
    # Resampling blurs, so a shift too small to matter is left alone.
    if cost > 0.7 or max(abs(dx), abs(dy)) < 0.2:
        return 0.0, 0.0
    return dx, dy


@kernel
def _align(raw: np.ndarray, shift: tuple[float, float], gain: float, offset: float, out: np.ndarray) -> None:
    """out(x, y) = (raw(x + dx, y + dy) - offset) / gain, bilinear. Pixels out of view keep their level."""
    height, width = raw.shape
    dx, dy = math.floor(shift[0]), math.floor(shift[1])
    fx, fy = shift[0] - dx, shift[1] - dy
    right, below = int(fx > 0), int(fy > 0)
    a, b = np.float32((1 - fx) * (1 - fy) / gain), np.float32(fx * (1 - fy) / gain)
    c, d = np.float32((1 - fx) * fy / gain), np.float32(fx * fy / gain)
    level = np.float32(offset / gain)
    left, end = max(0, -dx), min(width, width - dx - right)
    for y in range(max(0, -dy), min(height, height - dy - below)):
        upper, upper_next = raw[y + dy, left + dx :], raw[y + dy, left + dx + right :]
        lower, lower_next = raw[y + dy + below, left + dx :], raw[y + dy + below, left + dx + right :]
        row = out[y, left:end]
        for x in range(len(row)):
            row[x] = a * upper[x] + b * upper_next[x] + c * lower[x] + d * lower_next[x] - level


@kernel
def _keep_print(
    raw: np.ndarray,
    last: np.ndarray,
    earlier: np.ndarray,
    then: Levels,
    now: Levels,
    motion: Motion,
    memory: _Memory,
) -> None:
    """Text and bars burnt into the picture ignore the gain. Where a pixel has, so does its background.

    `earlier` is the raw picture at the levels `then`, and is brought up to date.
    """
    for y in range(raw.shape[0]):
        for x in range(raw.shape[1]):
            level = raw[y, x]
            if level == earlier[y, x] and level == last[y, x] and not motion.mask[y, x]:
                drift = (level - now.offset) / now.gain - (level - then.offset) / then.gain
                motion.background[y, x] += drift
                memory.anchor[y, x] += drift
            earlier[y, x] = level


@kernel
def _difference(motion: Motion, memory: _Memory, darkest: float, brightest: float) -> None:
    """Mark the pixels that differ from the background, and those that differ from their own last level."""
    picture, background, mask = motion.picture.ravel(), motion.background.ravel(), motion.mask.ravel()
    tolerance, anchor, changed = memory.tolerance.ravel(), memory.anchor.ravel(), memory.changed.ravel()
    floor, low, high = np.float32(motion.contrast), np.float32(darkest), np.float32(brightest)
    for i in range(len(picture)):
        # A background beyond the frame's range would be clipped by the camera too.
        expected = min(max(background[i], low), high)
        mask[i] = abs(picture[i] - expected) > floor + tolerance[i]
    for i in range(len(picture)):
        moved = abs(picture[i] - anchor[i]) > floor + tolerance[i]
        changed[i] = moved
        anchor[i] = picture[i] if moved else anchor[i]


@kernel
def _count_cells(motion: Motion, memory: _Memory, seconds: float) -> None:
    # The four bytes of a cell's row are one word; multiplying by 0x01010101 sums them into its top byte.
    mask, changed = motion.mask.view(np.uint32), memory.changed.view(np.uint32)
    ones, elapsed = np.uint32(0x01010101), np.float32(seconds)
    for j in range(motion.area.shape[0]):
        y, area, still = CELL_PX * j, motion.area[j], motion.still[j]
        for i in range(len(area)):
            count = np.uint32((mask[y, i] + mask[y + 1, i] + mask[y + 2, i] + mask[y + 3, i]) * ones) >> 24
            area[i] = count if count >= 3 else 0
        for i in range(len(area)):
            words = changed[y, i] + changed[y + 1, i] + changed[y + 2, i] + changed[y + 3, i]
            still[i] = np.float32(0) if np.uint32(words * ones) >> 24 >= 2 else still[i] + elapsed


@kernel
def _learn(
    motion: Motion,
    memory: _Memory,
    held: np.ndarray,
    tuning: MotionTuning,
    frame: int,
    turns: int,
    seconds: float,
    age: float,
) -> None:
    """Running mean and variance. Differences are clipped, so that a passing object teaches little."""
    height, width = motion.picture.shape
    mean_rate = np.float32(min(0.5, turns * seconds / min(tuning.learn_seconds, age)))
    noise_rate = np.float32(min(0.2, turns * seconds / min(tuning.noise_seconds, 1 + age)))
    floor, sigmas = np.float32(motion.contrast), np.float32(tuning.noise_sigmas)
    edge_share = np.float32(0.5 * tuning.edge_share)
    free = np.empty(width, np.float32)
    for j in range(frame % turns, held.shape[0], turns):
        for x in range(width):
            free[x] = held[j, x >> 2] == 0
        for y in range(CELL_PX * j, CELL_PX * (j + 1)):
            picture, mean = motion.picture[y], motion.background[y]
            variance, tolerance = memory.variance[y], memory.tolerance[y]
            for x in range(width):
                error, limit = picture[x] - mean[x], floor + tolerance[x]
                near = abs(error) <= limit
                mean[x] += (np.float32(1) if near else np.float32(0)) * free[x] * mean_rate * error
                variance[x] += free[x] * noise_rate * (min(error * error, limit * limit) - variance[x])
            above, below = motion.background[max(y - 1, 0), 1:], motion.background[min(y + 1, height - 1), 1:]
            after, inner, spread = mean[2:], tolerance[1:-1], variance[1:]
            for x in range(width - 2):
                edge = edge_share * (abs(after[x] - mean[x]) + abs(below[x] - above[x]))
                inner[x] = math.sqrt(floor * floor + edge * edge + sigmas * sigmas * spread[x]) - floor
            tolerance[0], tolerance[-1] = tolerance[1], tolerance[-2]


@kernel
def _absorb(motion: Motion, memory: _Memory, held: np.ndarray, tuning: MotionTuning, seconds: float) -> None:
    """Take still differences into the background: ghosts soon, and anything else when it has lasted."""
    for j in range(held.shape[0]):
        for i in range(held.shape[1]):
            still = motion.still[j, i]
            if motion.area[j, i] == 0:
                memory.trust[j, i] = max(memory.trust[j, i], still)
            elif still >= tuning.ghost_seconds and (
                still >= tuning.overrule * memory.trust[j, i] + tuning.held_seconds
                if held[j, i]
                else still >= min(memory.trust[j, i], tuning.absorb_seconds) or edge_gain(motion, j, i) < 0
            ):
                memory.trust[j, i] = still
                for y in range(CELL_PX * j, CELL_PX * (j + 1)):
                    for x in range(CELL_PX * i, CELL_PX * (i + 1)):
                        motion.background[y, x] = motion.picture[y, x]


@kernel
def edge_gain(motion: Motion, row: int, column: int) -> float:
    """How much stronger a cell's edges are in the picture than in the background; negative on a ghost."""
    picture, background = motion.picture, motion.background
    total = 0.0
    for y in range(CELL_PX * row, min(CELL_PX * (row + 1), picture.shape[0] - 1)):
        for x in range(CELL_PX * column, min(CELL_PX * (column + 1), picture.shape[1] - 1)):
            total += abs(picture[y, x + 1] - picture[y, x]) + abs(picture[y + 1, x] - picture[y, x])
            total -= abs(background[y, x + 1] - background[y, x]) + abs(
                background[y + 1, x] - background[y, x]
            )
    return total
