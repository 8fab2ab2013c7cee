"""A second opinion on windows without a silhouette, for the default model's labels.

A search of a whole picture tries thousands of windows, and some scenery always passes for an object. Deeper
filters, with an eigenspace of their own, sort the few best windows, and say where each object's box lies.
"""

from pathlib import Path

import numpy as np

from .deep_filters import Cutter, normalised
from .deep_model import load_deep_model

DEFAULT_PATH = Path(__file__).with_name("close-look.npz")

_UNSETTLED_ODDS = 8.0  # for a box that would move by its whole size


class CloseLook:
    """Its model's last anchor is clutter, and its readings are `offsets_between` a window and its object."""

    def __init__(self) -> None:
        self.model, self._cutter = load_deep_model(DEFAULT_PATH), Cutter()

    def judge(
        self, image: np.ndarray, boxes: np.ndarray, *, final: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each label's log odds against clutter, and a better box, for (n, 4) of x, y, width and height.

        A `final` answer is averaged with the mirror image's, and doubts a box that still wants to move.
        """
        inputs, aspects = normalised(self._cutter.patches(image, boxes)), np.log(boxes[:, 2] / boxes[:, 3])
        scores, offsets = self.model.answer(inputs, aspects)
        if final:
            other_scores, other_offsets = self.model.answer(inputs[:, :, ::-1], aspects)
            scores, offsets = (scores + other_scores) / 2, (offsets + other_offsets * (-1, 1, 1, 1)) / 2
            scores[:, -1] += _UNSETTLED_ODDS * np.linalg.norm(offsets, axis=1)
        size = boxes[:, 2:] * np.exp(np.clip(offsets[:, 2:], -1, 1))
        moved = np.hstack([boxes[:, :2] + (0.5 + offsets[:, :2]) * boxes[:, 2:] - size / 2, size])
        return scores[:, :-1] - scores[:, -1:], moved


def offsets_between(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How far each other box's middle lies from the box's, in its sizes, and the log ratios of the sizes."""
    shift = (others[:, :2] + others[:, 2:] / 2 - boxes[:, :2]) / boxes[:, 2:] - 0.5
    return np.hstack([shift, np.log(others[:, 2:] / boxes[:, 2:])])
