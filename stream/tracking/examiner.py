"""Puts boxes of the working picture to the recognizer, or judges them by aspect alone when it is off."""

import numpy as np

from ...recognizer import Recognizer
from .naming import Look, Names


class Examiner:
    """Boxes are (n, 4) float32 of left, top, right and bottom, in source pixels."""

    def __init__(self, recognizer: Recognizer | None, model) -> None:
        self._recognizer = recognizer
        if recognizer is None:
            self.names = Names([None, None], ["vehicle", "person"], [])
        else:
            self.names = Names(model.labels, model.categories, model.parts)

    def rank(self, pixels: np.ndarray, boxes: np.ndarray, mask: np.ndarray | None, step: int) -> np.ndarray:
        """Quick log-odds that each box frames one whole object."""
        if self._recognizer is None:
            return np.zeros((len(boxes), 2), np.float32)
        return self._recognizer.rank_regions(pixels, boxes, mask, mask_step=step)[:, :-1]

    def look(
        self, pixels: np.ndarray, boxes: np.ndarray, mask: np.ndarray | None, step: int, hints: np.ndarray
    ) -> tuple[list[Look], np.ndarray]:
        """The full answer for each box, and the refined boxes."""
        if self._recognizer is None:
            return [Look(np.array([w > 0.8 * h, w <= 0.8 * h]) * 4.0 - 2) for _, _, w, h in boxes], boxes
        found = self._recognizer.recognize_regions(pixels, boxes, mask, hints, mask_step=step)
        columns = (found.azimuth, found.elevation, found.heat, found.occluded, found.parts)
        return list(map(Look, found.scores[:, :-1], *(column.tolist() for column in columns))), found.boxes
