"""One camera's view of one scene, and the loop that each of its frames goes through."""

import numpy as np

from ..segmentation.motion_difference import MotionDifference, Sight
from .frame import Frame
from .settings import Settings
from .tracking.evidence import Weights
from .tracking.examiner import Examiner, View
from .tracking.standing import Sweeper
from .tracking.tracker import Tracker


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
        self._sweeper = Sweeper(self.difference, examiner, frame.time)

    def advance(self, frame: Frame) -> Sight:
        """Take one frame through every stage."""
        seconds = max(float(frame.time - self.view.frame.time), 1e-3)
        sight = self.difference.compare(frame.pixels, seconds)
        if sight is Sight.CLEAR:
            tracker, view = self.tracker, self._view(frame)
            self.view = view
            boxes = tracker.segment(seconds, self._cuts)
            if not tracker.idle:
                tracker.associate(self._examiner.rank(view, boxes), seconds)
                tracker.name(view)
            self.difference.learn(tracker.held)
            if levels := self.difference.rebase():
                tracker.relevel(levels.gain, levels.offset)
                self._sweeper.relevel(levels.gain, levels.offset)
            if self._cuts and (looks := self._sweeper.advance(view)):
                tracker.add_standing(looks)
        return sight

    def search(self) -> None:
        """Sweep all of the last clear frame for standing objects, and park tracks on them."""
        if self._cuts:
            self.tracker.add_standing(self._sweeper.search(self.view))

    def rehearse_standing(self, box: tuple[float, float, float, float]) -> None:
        """Start a sweep and park a track on a box, so that the kernels of both are compiled."""
        self._sweeper.rehearse(self.view)
        self.tracker.add_standing(self._examiner.look(self.view, np.array([box])))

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
