"""One camera's view of one scene, and the loop that each of its frames goes through."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..segmentation.motion_difference import MotionDifference, Sight
from .frame import Frame
from .settings import Settings
from .tracking.evidence import Weights
from .tracking.examiner import Examiner, View
from .tracking.sweep import sweep
from .tracking.tracker import Tracker

# With thousands of windows and no silhouette, lower log-odds come up by chance. A false object in a video
# stays for ever, so it must be surer; and only the likeliest segments are searched, a little each frame.
_PICTURE_ODDS, _VIDEO_ODDS, _VIDEO_SEGMENTS = 4.0, 5.5, 12
_SWEEP_STEP_SECONDS = 0.25
# What arrives later is seen moving, so the sweep is for the start, and for what was hidden then.
_FIRST_SWEEP_SECONDS, _SWEEP_EVERY_SECONDS = 1.0, 300.0


class Scene:
    """The background and tracks of one view. A new frame size or a turned camera makes a new scene."""

    def __init__(
        self, frame: Frame, examiner: Examiner, settings: Settings, weights: Weights, next_id: int
    ) -> None:
        self.difference = MotionDifference(frame.pixels)
        self.tracker = Tracker(self.difference, examiner, weights, next_id)
        self.view = self._view(frame)
        """Of the last clear frame."""
        self._examiner, self._cuts = examiner, settings.normalized_cuts
        self._sweep: Iterator[None] = iter(())
        self._sweep_at = self._step_at = frame.time + _FIRST_SWEEP_SECONDS

    def advance(self, frame: Frame) -> Sight:
        """Take one frame through every stage."""
        seconds = max(float(frame.time - self.view.frame.time), 1e-3)
        sight = self.difference.compare(frame.pixels, seconds)
        if sight is Sight.CLEAR:
            tracker, view = self.tracker, self._view(frame)
            self.view = view
            tracker.predict(seconds)
            tracker.find_regions()
            boxes = tracker.propose(seconds if self._cuts else 0.0)
            tracker.associate(self._examiner.rank(view, boxes), seconds)
            tracker.name(view, seconds)
            self.difference.learn(tracker.held())
            if levels := self.difference.rebase():
                tracker.relevel(levels.gain, levels.offset)
            self._sweep_a_little(frame.time)
        return sight

    def search(self) -> None:
        """Sweep all of the last clear frame for standing objects, and park tracks on them."""
        for _ in self._search(_PICTURE_ODDS, None):
            pass

    def rehearse_standing(self, box: tuple[float, float, float, float]) -> None:
        """Start a sweep and park a track on a box, so that the kernels of both are compiled."""
        next(self._search(_VIDEO_ODDS, _VIDEO_SEGMENTS), None)
        self.tracker.add_standing(self._examiner.look(self.view, np.array([box])))

    def fits(self, frame: Frame) -> bool:
        """Whether a frame can follow the last one."""
        last = self.view.frame
        return (
            frame.pixels.shape == last.pixels.shape
            and frame.pixels.dtype == last.pixels.dtype
            and frame.time >= last.time
        )

    def _sweep_a_little(self, time: float) -> None:
        if time >= self._sweep_at:
            self._sweep, self._sweep_at = (
                self._search(_VIDEO_ODDS, _VIDEO_SEGMENTS),
                time + _SWEEP_EVERY_SECONDS,
            )
        if time >= self._step_at:
            self._step_at = time + _SWEEP_STEP_SECONDS
            next(self._sweep, None)

    def _search(self, least_odds: float, most_segments: int | None) -> Iterator[None]:
        if self._cuts:
            frame = replace(self.view.frame, pixels=self.view.frame.pixels.copy())
            view, picture = self.view._replace(frame=frame, mask=None), self.difference.motion.picture.copy()
            looks = yield from sweep(view, picture, self._examiner, least_odds, most_segments)
            # The sweep has taken a while, and what moved meanwhile is gone.
            self.tracker.add_standing([look for look in looks if self._unchanged(picture, look.box)])

    def _unchanged(self, picture: np.ndarray, box: tuple[float, float, float, float]) -> bool:
        left, top, right, bottom = (max(round(side), 0) for side in box)
        motion, window = self.difference.motion, np.s_[top:bottom, left:right]
        changed = np.abs(motion.picture[window] - picture[window]) > 2 * motion.contrast
        return np.count_nonzero(changed) < 0.1 * changed.size

    def _view(self, frame: Frame) -> View:
        return View(frame, self.difference.motion.mask, self.difference.step, self.difference.shake)
