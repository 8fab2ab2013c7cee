"""Entering, loitering in and leaving a polygon."""

from dataclasses import dataclass

from ..messages import DetectedObject
from .definitions import Zone
from .watch import LOST_SECONDS, Area, Finding, wobble_px


@dataclass(slots=True)
class _Visit:
    object: DetectedObject
    began: float
    seen: float
    came_unwatched: bool
    entered: bool = False
    loitered: bool = False
    outside_since: float | None = None


class ZoneWatch:
    """Coming in takes time; going out takes time and distance. So a stay on the edge is one visit."""

    def __init__(self, zone: Zone) -> None:
        self.rule = zone
        self._area = Area(zone.polygon)
        self._visits: dict[int, _Visit] = {}

    def update(self, now: float, objects: list[DetectedObject], active: bool) -> list[Finding]:
        findings: list[Finding] = []
        for found in objects:
            inside = self._area.contains(found.foot)
            visit = self._visits.get(found.track)
            if visit is None:
                if not inside:
                    continue
                visit = self._visits[found.track] = _Visit(found, now, now, came_unwatched=not active)
            visit.object, visit.seen = found, now
            if inside:
                visit.outside_since = None
                if active:
                    findings += self._stay(visit, now)
            elif not visit.entered:
                del self._visits[found.track]
            elif self._has_left(visit, now):
                findings.append(Finding("zone_left", self._visits.pop(found.track).object))
        for track in [track for track, visit in self._visits.items() if now - visit.seen > LOST_SECONDS]:
            if (visit := self._visits.pop(track)).entered:
                findings.append(Finding("zone_left", visit.object))
        return findings

    def _stay(self, visit: _Visit, now: float) -> list[Finding]:
        found, stayed, zone = visit.object, now - visit.began, self.rule
        if not visit.entered:
            # What already stood there when the watch began is news only once it moves.
            news = found.moving or not visit.came_unwatched
            visit.entered = news and stayed >= zone.debounce_seconds and zone.accepts(found)
            return [Finding("zone_entered", found)] if visit.entered else []
        if not visit.loitered and zone.loiter_seconds is not None and stayed >= zone.loiter_seconds:
            visit.loitered = True
            return [Finding("loitering", found)]
        return []

    def _has_left(self, visit: _Visit, now: float) -> bool:
        if visit.outside_since is None:
            visit.outside_since = now
        long_enough = now - visit.outside_since >= self.rule.debounce_seconds
        return long_enough and self._area.distance(visit.object.foot) > wobble_px(visit.object)
