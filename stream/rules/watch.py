"""What every kind of rule is to the judge, and the geometry that they share."""

from typing import NamedTuple, Protocol

import cv2
import numpy as np

from ..messages import DetectedObject, Direction, EventType
from .definitions import Filter, Point

# A track that is away this long has gone; one that is back sooner was only hidden.
LOST_SECONDS = 5.0


class Finding(NamedTuple):
    type: EventType
    object: DetectedObject
    direction: Direction | None = None


class Watch(Protocol):
    """One rule with its memory of the tracks."""

    @property
    def rule(self) -> Filter: ...

    def update(self, now: float, objects: list[DetectedObject], active: bool) -> list[Finding]:
        """What happened in this frame. While not `active`, the findings are thrown away."""


class Area:
    def __init__(self, polygon: list[Point]) -> None:
        self._contour = np.array(polygon, np.float32)
        self._low, self._high = self._contour.min(axis=0).tolist(), self._contour.max(axis=0).tolist()

    def contains(self, point: Point) -> bool:
        near = self._low[0] <= point[0] <= self._high[0] and self._low[1] <= point[1] <= self._high[1]
        return near and cv2.pointPolygonTest(self._contour, point, False) >= 0

    def distance(self, point: Point) -> float:
        """Pixels from the outline; negative inside."""
        return -cv2.pointPolygonTest(self._contour, point, True)


def wobble_px(found: DetectedObject) -> float:
    """How far a foot point strays while its object stays put: a box's edges are only known so well."""
    return max(4.0, 0.3 * min(found.box[2:]))
