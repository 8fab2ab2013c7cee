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

_STILL_ODDS = 99.0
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
        self._sweep_at = frame.time + _FIRST_SWEEP_SECONDS

    def advance(self, frame: Frame) -> Sight:
        """Take one frame through every stage."""
        seconds = max(frame.time - self.view.frame.time, 1e-3)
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
            if frame.time >= self._sweep_at and False:
                self._sweep, self._sweep_at = self.search(), frame.time + _SWEEP_EVERY_SECONDS
            next(self._sweep, None)
        return sight

    def search(self) -> Iterator[None]:
        """Sweep the last clear frame for standing objects, a little at each step, and park tracks on them."""
        if self._cuts:
            frame = replace(self.view.frame, pixels=self.view.frame.pixels.copy())
            view, picture = self.view._replace(frame=frame, mask=None), self.difference.motion.picture.copy()
            self.tracker.add_standing((yield from sweep(view, picture, self._examiner, _STILL_ODDS)))

    def fits(self, frame: Frame) -> bool:
        """Whether a frame can follow the last one."""
        last = self.view.frame
        return (
            frame.pixels.shape == last.pixels.shape
            and frame.pixels.dtype == last.pixels.dtype
            and frame.time >= last.time
        )

    def _view(self, frame: Frame) -> View:
        return View(frame, self.difference.motion.mask, self.difference.step, self.difference.shake)
