"""The windows that a sweep tries around segments. Boxes are left, top, right and bottom in working pixels."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

# Widths rise by a ratio, and each steps by a share of its size.
LEAST_WIDTH_PX, _WIDTH_RATIO, _STEPS = 16, 1.25, 5.5
_ASPECTS = (0.4, 1.15, 1.6, 2.4)
_LEAST_IOU = 0.33
_NEARBY = np.mgrid[-2:3, -2:3].reshape(2, -1).T


def windows_around(segments: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The lattice's windows that overlap a segment, each once. A segment is often part of an object."""
    tried = set()
    for segment in segments:
        own, middle = area(segment), (segment[:2] + segment[2:]) / 2
        for aspect in _ASPECTS:
            # The lattice's sizes from 0.6 to 3.5 times the segment's area.
            low, high = (
                math.log(math.sqrt(share * own * max(aspect, 1 / aspect)) / LEAST_WIDTH_PX, _WIDTH_RATIO)
                for share in (0.6, 3.5)
            )
            for level in range(max(math.ceil(low), 0), math.ceil(high)):
                size = LEAST_WIDTH_PX * _WIDTH_RATIO**level * np.array([min(aspect, 1), min(1 / aspect, 1)])
                spots = np.round(middle / size * _STEPS) + _NEARBY
                boxes = np.hstack([(spots / _STEPS - 0.5) * size, (spots / _STEPS + 0.5) * size])
                common = overlap(boxes, segment)
                near = common > _LEAST_IOU * (size.prod() + own - common)
                for spot, box in zip(spots[near].tolist(), boxes[near], strict=True):
                    if (key := (aspect, level, *spot)) not in tried:
                        tried.add(key)
                        yield box


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).prod(axis=-1)


def overlap(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The area that each of `boxes` shares with `box`."""
    sides = np.minimum(boxes[..., 2:], box[2:]) - np.maximum(boxes[..., :2], box[:2])
    return np.maximum(sides, 0).prod(axis=-1)
