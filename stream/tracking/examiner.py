"""Puts boxes of the working picture to the recognizer, or judges them by their aspect when it is off."""

import numpy as np

from ...recognizer import Explanation, Model, Recognizer
from ...segmentation.motion_difference import MotionDifference
from ..settings import Settings
from .naming import Look, Names


class Examiner:
    """Boxes are (n, 4) of left, top, right and bottom in working pixels; the recognizer sees source pixels."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._on = settings.recognizer
        self._recognizer = Recognizer(
            model,
            window_search=settings.window_search,
            robust_sampling=settings.robust_sampling,
            nearest_line=settings.nearest_line,
            seed=settings.seed,
        )
        self.names = (
            Names(model.labels, model.categories, model.parts)
            if self._on
            else Names([None, None], ["vehicle", "person"], [])
        )

    def show(self, pixels: np.ndarray, difference: MotionDifference) -> None:
        """Set the frame that the next questions are about."""
        self._pixels, self._mask, self._step = pixels, difference.motion.mask, difference.step
        self._shake = difference.shake

    def rank(self, boxes: np.ndarray, *, moving: bool = True) -> np.ndarray:
        """Quick log-odds, (n, labels), that each box frames one whole object."""
        if not self._on or not len(boxes):
            return np.zeros((len(boxes), len(self.names.labels)), np.float32)
        mask = self._mask if moving else None
        return self._recognizer.rank_regions(self._pixels, self._source(boxes), mask, mask_step=self._step)[
            :, :-1
        ]

    def look(self, boxes: np.ndarray, hints: np.ndarray, *, moving: bool = True) -> list[Look]:
        """The full answer for each box. Objects that stand in the background have no silhouette."""
        if not self._on:
            return [
                Look(np.array([2.0, -2.0]) * (1 if box[2] - box[0] > 0.8 * (box[3] - box[1]) else -1), box)
                for box in boxes.tolist()
            ]
        found = self._recognizer.recognize_regions(
            self._pixels, self._source(boxes), self._mask if moving else None, hints, mask_step=self._step
        )
        step, (dx, dy) = self._step, self._shake
        refined = [
            (x / step - dx, y / step - dy, (x + w) / step - dx, (y + h) / step - dy)
            for x, y, w, h in found.boxes.tolist()
        ]
        columns = (found.azimuth, found.elevation, found.heat, found.occluded, found.parts)
        return list(map(Look, found.scores[:, :-1], refined, *(column.tolist() for column in columns)))

    def explain(self, box: tuple[int, int, int, int]) -> Explanation:
        """Pictures of the fit in a box of x, y, width and height in source pixels."""
        x, y, width, height = (side // self._step for side in box)
        moving = self._mask[y : y + height + 1, x : x + width + 1].any()
        return self._recognizer.explain(
            self._pixels, box, self._mask if moving else None, mask_step=self._step
        )

    def _source(self, boxes: np.ndarray) -> np.ndarray:
        source = boxes.astype(np.float32)
        source[:, 2:] -= source[:, :2]
        source[:, :2] += self._shake
        return source * np.float32(self._step)
