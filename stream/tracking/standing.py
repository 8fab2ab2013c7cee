"""When a scene is swept for standing objects, and how sure a find must be."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...segmentation.motion_difference import MotionDifference
from ...segmentation.scene_cuts import SUPERPIXELS
from .examiner import Examiner, View
from .naming import Look
from .sweep import Thoroughness, sweep

# With thousands of windows and no silhouette, lower log-odds come up by chance. A false object in a video
# stays for ever, so it must be surer; and only the likeliest segments are searched, a little each frame.
_PICTURE = Thoroughness(superpixels=900, segments=None, candidates=(400, 100, 50), least_odds=1.6)
_VIDEO = Thoroughness(superpixels=SUPERPIXELS, segments=12, candidates=(12, 8, 8), least_odds=3.25)
_STEP_SECONDS = 0.25
# What arrives later is seen moving, so the sweep is for the start, and for what was hidden then.
_FIRST_SECONDS, _EVERY_SECONDS = 1.0, 300.0


class Sweeper:
    """Finds the objects that stand in one scene."""

    def __init__(self, difference: MotionDifference, examiner: Examiner, time: float) -> None:
        self._difference, self._examiner = difference, examiner
        self._picture = difference.motion.picture.copy()
        self._steps: Iterator[list[Look] | None] | None = None
        """Of the sweep that is under way."""
        self._sweep_at = self._step_at = time + _FIRST_SECONDS

    def search(self, view: View) -> list[Look]:
        """Sweep a single picture at once."""
        return [look for looks in self._sweep(view, _PICTURE) for look in looks or ()]

    def advance(self, view: View) -> list[Look]:
        """Do a video frame's share of the sweep. The finds come with its last step."""
        time = view.frame.time
        if time >= self._sweep_at and self._steps is None:
            self._steps = self._sweep(view, _VIDEO)
            self._sweep_at = time + _EVERY_SECONDS
        if time < self._step_at or self._steps is None:
            return []
        self._step_at = time + _STEP_SECONDS
        if (looks := next(self._steps)) is None:
            return []
        self._steps = None
        return looks

    def rehearse(self, view: View) -> None:
        """Sweep at once as a video would, so that the kernels and the close look are loaded."""
        list(self._sweep(view, _VIDEO))

    def relevel(self, gain: float, offset: float) -> None:
        """Follow a change of the background's units."""
        self._picture = gain * self._picture + offset

    def _sweep(self, view: View, effort: Thoroughness) -> Iterator[list[Look] | None]:
        view = view._replace(frame=replace(view.frame, pixels=view.frame.pixels.copy()), mask=None)
        self._picture = self._difference.motion.picture.copy()
        looks = yield from sweep(view, self._picture, self._examiner, effort)
        # The sweep has taken a while, and what moved meanwhile is gone.
        yield [look for look in looks if self._unchanged(look.box)]

    def _unchanged(self, box: tuple[float, float, float, float]) -> bool:
        left, top, right, bottom = (max(round(side), 0) for side in box)
        motion, window = self._difference.motion, np.s_[top:bottom, left:right]
        changed = np.abs(motion.picture[window] - self._picture[window]) > 2 * motion.contrast
        return np.count_nonzero(changed) < 0.1 * changed.size
