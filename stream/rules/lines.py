"""Crossing a directed line, counted by type."""

import math
from collections import Counter
from dataclasses import dataclass

from ..messages import DetectedObject, Direction
from .definitions import Line
from .watch import LOST_SECONDS, Finding, wobble_px


@dataclass(slots=True)
class _Approach:
    object: DetectedObject
    seen: float
    along: float
    across: float
    ahead: bool
    """The side on which the track last counted as being: true for the one that forward leads to."""
    over_since: float = 0.0
    through: bool = False
    """Whether it last changed sides between the line's ends."""
    counted: bool = False


class LineWatch:
    """A crossing counts once the foot has been over the line for a while, and by more than it wobbles."""

    def __init__(self, line: Line, counts: dict[Direction, Counter[str]]) -> None:
        self.rule = line
        self._counts = counts
        (self._x, self._y), (x, y) = line.points
        self._length = math.hypot(x - self._x, y - self._y)
        self._unit = (x - self._x) / self._length, (y - self._y) / self._length
        self._approaches: dict[int, _Approach] = {}

    def update(self, now: float, objects: list[DetectedObject], active: bool) -> list[Finding]:
        findings: list[Finding] = []
        unit_x, unit_y = self._unit
        for found in objects:
            x, y = found.foot
            x, y = x - self._x, y - self._y
            along, across = x * unit_x + y * unit_y, x * unit_y - y * unit_x
            approach = self._approaches.get(found.track)
            if approach is None:
                self._approaches[found.track] = _Approach(found, now, along, across, ahead=across > 0)
                continue
            if (across > 0) != (approach.across > 0):
                met = approach.along + (along - approach.along) * approach.across / (approach.across - across)
                approach.through, approach.over_since = 0 <= met <= self._length, now
            approach.object, approach.seen, approach.along, approach.across = found, now, along, across
            if (across > 0) != approach.ahead and self._is_clear(approach, now):
                findings += self._cross(approach)
        if len(self._approaches) > len(objects):
            findings += self.settle(now - LOST_SECONDS)
        return findings

    def settle(self, before: float = math.inf) -> list[Finding]:
        """Forget tracks last seen before then. One that was moving off just over the line has crossed."""
        findings: list[Finding] = []
        for track in [track for track, approach in self._approaches.items() if approach.seen < before]:
            approach = self._approaches.pop(track)
            if (approach.across > 0) != approach.ahead and approach.object.moving and not approach.counted:
                findings += self._cross(approach)
        return findings

    def _is_clear(self, approach: _Approach, now: float) -> bool:
        long_enough = now - approach.over_since >= self.rule.debounce_seconds
        return long_enough and abs(approach.across) > wobble_px(approach.object)

    def _cross(self, approach: _Approach) -> list[Finding]:
        approach.ahead = not approach.ahead
        direction: Direction = "forward" if approach.ahead else "backward"
        approach.counted |= approach.through
        if not (
            approach.through
            and self.rule.direction in (None, direction)
            and self.rule.accepts(approach.object)
        ):
            return []
        self._counts[direction][approach.object.name] += 1
        return [Finding("line_crossed", approach.object, direction)]
