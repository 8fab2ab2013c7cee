"""Finds objects that stand: normalized cuts of the whole picture say where to try windows."""

import math
from collections.abc import Generator, Iterator
from itertools import islice

import numpy as np

from ...segmentation.scene_cuts import segment_boxes
from .examiner import Examiner, View
from .naming import Look

_BATCH = 16
# Windows lie on a lattice: widths in working pixels rise by a ratio, and each steps by a share of its size.
_LEAST_WIDTH_PX, _WIDTH_RATIO, _STEPS = 16, 1.25, 5.5
_ASPECTS = (0.4, 1.15, 1.6, 2.4)
_LEAST_IOU = 0.33
_NEARBY = np.mgrid[-2:3, -2:3].reshape(2, -1).T


def sweep(
    view: View, picture: np.ndarray, examiner: Examiner, least_odds: float, most_segments: int | None
) -> Generator[None, None, list[Look]]:
    """Yields after each small piece of work, so that a live camera can spread it over many frames.

    `picture` is the view's working picture. Windows are tried around the likeliest `most_segments`.
    Returns the objects found, the surest first.
    """
    segments = yield from _rank(
        view, examiner, (box for box in segment_boxes(picture) if _plausible(box, picture.size))
    )
    windows = yield from _rank(view, examiner, _windows([box for _, box in segments[:most_segments]]))
    found: list[tuple[np.ndarray, Look]] = []
    for odds, box in windows:
        if odds > least_odds and not any(
            _overlap(box, other) > 0.4 * min(_area(box), _area(other)) for other, _ in found
        ):
            found.append((box, examiner.look(view, box[None])[0]._replace(box=tuple(box.tolist()))))
            yield
    return [look for _, look in found]


def _rank(
    view: View, examiner: Examiner, boxes: Iterator[np.ndarray]
) -> Generator[None, None, list[tuple[float, np.ndarray]]]:
    """Boxes with their odds, the best first."""
    ranked: list[tuple[float, np.ndarray]] = []
    while batch := list(islice(boxes, _BATCH)):
        block = np.array(batch)
        # There are far more small windows than large ones, and they show less.
        odds = examiner.rank_standing(view, block) + np.log((block[:, 2:] - block[:, :2]).max(axis=1) / 20)
        ranked += zip(odds.tolist(), batch, strict=True)
        yield
    return sorted(ranked, key=lambda each: -each[0])


def _plausible(box: np.ndarray, picture_px: int) -> bool:
    width, height = box[2:] - box[:2]
    return (
        0.7 * _LEAST_WIDTH_PX <= max(width, height) <= 6 * min(width, height)
        and width * height < picture_px / 3
    )


def _windows(segments: list[np.ndarray]) -> Iterator[np.ndarray]:
    """The lattice's windows that overlap a segment, each once. A segment is often part of an object."""
    tried = set()
    for segment in segments:
        area, middle = _area(segment), (segment[:2] + segment[2:]) / 2
        for aspect in _ASPECTS:
            # The lattice's sizes from 0.6 to 3.5 times the segment's area.
            low, high = (
                math.log(math.sqrt(share * area * max(aspect, 1 / aspect)) / _LEAST_WIDTH_PX, _WIDTH_RATIO)
                for share in (0.6, 3.5)
            )
            for level in range(max(math.ceil(low), 0), math.ceil(high)):
                size = _LEAST_WIDTH_PX * _WIDTH_RATIO**level * np.array([min(aspect, 1), min(1 / aspect, 1)])
                spots = np.round(middle / size * _STEPS) + _NEARBY
                boxes = np.hstack([(spots / _STEPS - 0.5) * size, (spots / _STEPS + 0.5) * size])
                common = _overlap(boxes, segment)
                near = common > _LEAST_IOU * (size.prod() + area - common)
                for spot, box in zip(spots[near].tolist(), boxes[near], strict=True):
                    if (key := (aspect, level, *spot)) not in tried:
                        tried.add(key)
                        yield box


def _area(box: np.ndarray) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _overlap(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    sides = np.minimum(boxes[..., 2:], box[2:]) - np.maximum(boxes[..., :2], box[:2])
    return np.maximum(sides, 0).prod(axis=-1)
