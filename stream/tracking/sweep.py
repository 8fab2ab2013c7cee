"""Finds objects that stand: normalized cuts of the whole picture propose boxes, and the best are refined."""

from collections.abc import Generator
from itertools import islice

import numpy as np

from ...segmentation.scene_cuts import segment_boxes
from .examiner import Examiner, View
from .naming import Look

_BATCH = 8
_LEAST_PX, _MOST_ASPECT = 14, 5.0
_CLIMBERS, _CLIMB_STEPS = 30, (0.2, 0.2, 0.2, 0.2, 0.1, 0.1, 0.1, 0.05)
# Each edge out and in, as shares of the box's width and height.
_MOVES = np.vstack([np.eye(4), -np.eye(4)])


def sweep(
    view: View, picture: np.ndarray, examiner: Examiner, least_odds: float
) -> Generator[None, None, list[Look]]:
    """Yields after each small piece of work, so that a live camera can spread it over many frames.

    `picture` is the view's working picture. Returns the objects found, the surest first.
    """
    segments = segment_boxes(picture)
    candidates: list[tuple[float, np.ndarray]] = []
    while batch := list(islice(segments, _BATCH)):
        boxes = np.array([box for box in batch if _plausible(box, picture.shape)])
        candidates += zip(examiner.rank(view, boxes).tolist(), boxes, strict=True)
        yield
    found: list[Look] = []
    for odds, box in sorted(candidates, key=lambda candidate: -candidate[0])[:_CLIMBERS]:
        for step in _CLIMB_STEPS:
            boxes = box + step * _MOVES * np.tile(box[2:] - box[:2], 2)
            ranks = examiner.rank(view, boxes)
            if ranks.max() > odds:
                odds, box = ranks.max(), boxes[ranks.argmax()]
            yield
        found += examiner.look(view, box[None])
        yield
    return sorted(
        (look for look in found if look.scores.max() > least_odds), key=lambda look: -look.scores.max()
    )


def _plausible(box: np.ndarray, shape: tuple[int, ...]) -> bool:
    width, height = box[2:] - box[:2]
    longer = max(width, height)
    return bool(
        _LEAST_PX <= longer <= _MOST_ASPECT * min(width, height) and width * height < shape[0] * shape[1] / 2
    )
