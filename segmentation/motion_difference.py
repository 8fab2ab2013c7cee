"""What differs from the background, and what has changed lately.

Works on a reduced picture, which is steadied and brought to the background's gain and level, so that one set
of rules serves every frame size and bit depth. Results are kept per pixel and per cell of 4x4 pixels.
"""

import math
from enum import Enum, auto

import numpy as np

from ..kernels import inlined_kernel, kernel
from . import background
from .background import CELL_PX, Memory, Motion
from .focus import measure_focus
from .levelling import Levels, fit_levels, fit_tones
from .reducing import Reducer, counts_of, reduce
from .steadying import align, find_landmarks, find_shake

_MAX_WORKING_PIXELS = 150_000
# An object differs by this many of the scene's typical pixel steps, and by more than rounding.
_LEAST_TEXTURES, _LEAST_COUNTS = 2.75, 2.5
# On real footage the misfit stays under 1.5 pixel steps, and a camera turned by 2 degrees exceeds 2.
_LOST_TEXTURES = 2.0
# A shutter event lasts up to 3 s. After that, a picture that repeats is a scene where nothing happens.
_LONGEST_FREEZE_SECONDS = 3.5
_YOUNG_FRAMES, _LEARNING_TURNS, _LANDMARK_FRAMES, _FOCUS_FRAMES = 8, 4, 64, 1024
_FORMER_SECONDS = 30.0
_MOST_GAIN, _MOST_OFFSET = 8.0, 2.0**18


class Sight(Enum):
    """Whether a frame says anything about the scene."""

    CLEAR = auto()
    FROZEN = auto()
    """It repeats the last one, as during a shutter event."""
    LOST = auto()
    """It has nothing in common with the background: a shutter, a covered lens or a turned camera."""


class MotionDifference:
    """A running background for one camera. Call `compare`, read `motion`, then call `learn`."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.step = min(math.ceil(math.sqrt(pixels.size / _MAX_WORKING_PIXELS)), min(pixels.shape) // 16)
        """Source pixels to a working pixel."""
        self.shake = (0.0, 0.0)
        """Where the frame lies against the background, in working pixels."""
        self._raw = np.empty([side // self.step // CELL_PX * CELL_PX for side in pixels.shape], np.float32)
        self._reducer = Reducer.of(pixels, self.step, self._raw.shape)
        self._span = reduce(counts_of(pixels), self._reducer, self._raw)
        self._last_raw, self._print_raw = self._raw.copy(), self._raw.copy()
        self.motion = Motion.of(self._raw)._replace(focus=measure_focus(self._raw))
        self.levels = fit_levels(self._raw, self._span, self._raw, self.motion.mask, (0, 0), 1.0)
        """Of the last clear frame."""
        self._print_levels, self._memory = self.levels, Memory.of(self.motion)
        self._landmarks = find_landmarks(self._raw)
        self._frames, self._age, self._seconds = 0, 0.0, 0.0
        self._flowing = False

    def compare(self, pixels: np.ndarray, seconds: float) -> Sight:
        """Take a frame, `seconds` after the last clear one. `motion` is updated only if it is clear."""
        self._counts = counts_of(pixels)
        old = self.motion
        repeats, levels, shake = self._survey()
        if repeats and self._flowing and seconds < _LONGEST_FREEZE_SECONDS:
            return Sight.FROZEN
        self.shake = shake
        if self._strange(levels):
            levels = self._retone(levels)
            if self._strange(levels):
                # A mask that leaves nothing to fit would outlast the object that filled the view.
                if math.isinf(levels.misfit):
                    old.mask.fill(0)
                return Sight.LOST
        # Only a picture with noise in it can be seen to freeze.
        self._flowing = not repeats and levels.misfit > 0.05
        self.levels, self._seconds = levels, seconds
        self.motion = Motion(old.previous, old.picture, *old[2:-2], _least_contrast(levels), old.focus)
        span = levels.undo(self._span[0]), levels.undo(self._span[1])
        if self._drift(span) > 0.5 * self.motion.contrast:
            raws = self._raw, self._last_raw, self._print_raw
            background.follow_print(self.motion, self._memory, raws, self._print_levels, levels)
            self._print_levels = levels
        _subtract(self._raw, self.shake, levels, self.motion, self._memory, span, seconds)
        self._raw, self._last_raw = self._last_raw, self._raw
        return Sight.CLEAR

    def learn(self, held: np.ndarray) -> None:
        """Learn the background from the last clear frame, except in the cells where `held` is set."""
        self._frames += 1
        self._age += self._seconds
        # A young background is learnt everywhere at once; later a share of the rows takes its turn.
        turns = _LEARNING_TURNS if self._frames > _YOUNG_FRAMES else 1
        turn = self._frames % turns, turns
        _learn(self.motion, self._memory, held, turn, turns * self._seconds, self._age)
        if self._frames % _LANDMARK_FRAMES == _YOUNG_FRAMES:
            self._landmarks = find_landmarks(self.motion.background)
            # The ground under what has stood for long has changed its temperature meanwhile.
            self._memory.former_trust[self._memory.trust > _FORMER_SECONDS] = 0
        if self._frames % _FOCUS_FRAMES == 0:
            self.motion = self.motion._replace(focus=measure_focus(self.motion.background))

    def rebase(self) -> Levels | None:
        """Bring the background back to the camera's units if it has strayed far, and return the line used.

        Noise biases each fit a little and the background learns the bias, so its units drift without bound.
        """
        levels, motion, memory = self.levels, self.motion, self._memory
        gain, offset = levels.gain, levels.offset
        if 1 / _MOST_GAIN < gain < _MOST_GAIN and abs(offset) < _MOST_OFFSET:
            return None
        for each in (
            motion.picture,
            motion.previous,
            motion.background,
            memory.anchor,
            memory.former,
            self._landmarks[:, 2],
        ):
            each[:] = gain * each + offset
        memory.tolerance[:] *= gain
        memory.variance[:] *= gain**2
        self.motion = motion._replace(contrast=gain * motion.contrast)
        self.levels, then = levels._replace(gain=1.0, offset=0.0), self._print_levels
        self._print_levels = then._replace(
            gain=then.gain / gain, offset=then.offset - then.gain * offset / gain
        )
        return levels

    @property
    def trust(self) -> np.ndarray:
        """Per cell. Set it to 0 where the background shows an object that has begun to leave."""
        return self._memory.trust

    def _survey(self) -> tuple[bool, Levels, tuple[float, float]]:
        self._span, repeats, levels, shake = _survey(
            self._counts,
            self._reducer,
            (self._raw, self._last_raw),
            self.motion,
            self._landmarks,
            self.levels,
            self.shake,
        )
        return repeats, levels, shake

    def _strange(self, levels: Levels) -> bool:
        """Whether a frame fits the background far worse than noise and the last frame would explain."""
        last = self.levels
        if not self._frames:
            # One frame doesn't show how noisy the camera is, only whether it began on a blank.
            return last.featureless and levels.spread > 4 * last.spread + _LEAST_COUNTS
        if last.structured and levels.misfit >= 0.7 * levels.spread:
            return True
        usual = last.misfit * levels.gain / last.gain
        return levels.misfit > max(_LOST_TEXTURES * levels.texture, 2 * usual) + 1

    def _retone(self, levels: Levels) -> Levels:
        toned = None if levels.featureless else fit_tones(self._raw, self.motion.background, levels.misfit)
        if toned is None:
            return levels
        mean = self.motion.background
        before = mean.copy()
        np.copyto(mean, (toned - self.levels.offset) / self.levels.gain)
        landmarks, self._landmarks = self._landmarks, find_landmarks(mean)
        _, levels, self.shake = self._survey()
        # A curve may also explain a blank view, by flattening the background, which must outlive that.
        if (
            self._strange(levels)
            or levels.texture < 0.25 * self.levels.texture * levels.gain / self.levels.gain
        ):
            np.copyto(mean, before)
            self._landmarks = landmarks
            return levels._replace(misfit=math.inf)
        self._memory.former_trust.fill(0)
        return levels

    def _drift(self, span: tuple[float, float]) -> float:
        """How far the ends of the raw range have moved in the background's units since print was followed."""
        then = self._print_levels
        return max(abs(then.undo(self._span[0]) - span[0]), abs(then.undo(self._span[1]) - span[1]))


def _least_contrast(levels: Levels) -> float:
    """In the background's units. Where the picture is mostly noise, pixel steps understate that noise."""
    noise = 7 * levels.misfit * math.sqrt(min(levels.misfit / (levels.spread + 1e-6), 1))
    return max(_LEAST_TEXTURES * levels.texture, noise, _LEAST_COUNTS) / levels.gain


@kernel
def _survey(
    counts: np.ndarray,
    reducer: Reducer,
    raws: tuple[np.ndarray, np.ndarray],
    motion: Motion,
    landmarks: np.ndarray,
    last: Levels,
    shake: tuple[float, float],
) -> tuple[tuple[float, float], bool, Levels, tuple[float, float]]:
    """Fill the first raw picture. Returns its span, whether it repeats the second, and its levels and shake.

    Each of those two needs the other, and the last frame's are the start.
    """
    raw, levels = raws[0], last
    span = reduce(counts, reducer, raw)
    for again in (False, True):
        shift = round(shake[0]), round(shake[1])
        levels = fit_levels(raw, span, motion.background, motion.mask, shift, last.gain)
        if again:
            break
        shake = find_shake(raw, landmarks, levels)
        if (round(shake[0]), round(shake[1])) == shift:
            break
    return span, _alike(raw, raws[1], 0.1 * last.misfit, motion.contrast * last.gain), levels, shake


@kernel
def _subtract(
    raw: np.ndarray,
    shake: tuple[float, float],
    levels: Levels,
    motion: Motion,
    memory: Memory,
    span: tuple[float, float],
    seconds: float,
) -> None:
    align(raw, shake, levels, motion.picture)
    background.compare(motion, memory, span, seconds)


@kernel
def _learn(
    motion: Motion, memory: Memory, held: np.ndarray, turn: tuple[int, int], seconds: float, age: float
) -> None:
    background.learn(motion, memory, held, turn, seconds, age)
    background.absorb(motion, memory, held)


@inlined_kernel
def _alike(picture: np.ndarray, other: np.ndarray, mean: float, most: float) -> bool:
    """Whether the differences stay under `mean` on average and under `most` everywhere."""
    allowance = mean * picture.size
    for y in range(picture.shape[0]):
        total, large = np.float32(0), 0
        for x in range(picture.shape[1]):
            difference = abs(picture[y, x] - other[y, x])
            total += difference
            large += difference > np.float32(most)
        allowance -= float(total)
        if allowance < 0 or large:
            return False
    return True
