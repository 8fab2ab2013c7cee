"""A vehicle that stays in one place, and later leaves it."""

import math
from dataclasses import dataclass

from ..messages import DetectedObject
from .definitions import Filter, Parking, Point
from .watch import LOST_SECONDS, Area, Finding, wobble_px

# Long enough that a box disturbed by a passer-by has recovered.
_AWAY_SECONDS = 1.0
# A parked vehicle may be hidden for as long as a lorry takes to manoeuvre in front of it.
_HIDDEN_SECONDS = 6 * LOST_SECONDS


@dataclass(slots=True)
class _Place:
    object: DetectedObject
    foot: Point
    radius: float
    taken: float
    occupied: float
    parked: bool = False

    def holds(self, found: DetectedObject) -> bool:
        # Leaving takes more distance than staying allows, so a vehicle at the limit does neither twice.
        return math.dist(found.foot, self.foot) <= self.radius * (3 if self.parked else 1)


class ParkingWatch:
    """Remembers places, so that a vehicle which gets a new track id hasn't left and come again."""

    def __init__(self, parking: Parking, camera: Filter) -> None:
        self.rule = parking.within(Filter(categories=["vehicle"])).within(camera)
        self._area = Area(parking.polygon) if parking.polygon else None
        self._places: dict[int, _Place] = {}

    def update(self, now: float, objects: list[DetectedObject], active: bool) -> list[Finding]:
        findings = []
        in_view = {found.track for found in objects}
        for track in [track for track in self._places if track not in in_view]:
            findings += self._look_for(track, now, objects)
        for found in objects:
            place = self._places.get(found.track)
            if place and place.holds(found):
                place.object, place.occupied = found, now
                if not place.parked and now - place.taken >= self.rule.seconds and self.rule.accepts(found):
                    place.parked = True
                    findings.append(Finding("parked", found))
            elif not place or not place.parked or now - place.occupied >= _AWAY_SECONDS:
                if self._places.pop(found.track, None) and place and place.parked:
                    findings.append(Finding("departed", found))
                if self._area is None or self._area.contains(found.foot):
                    self._places[found.track] = _Place(found, found.foot, wobble_px(found), now, now)
        return findings

    def _look_for(self, track: int, now: float, objects: list[DetectedObject]) -> list[Finding]:
        """Hand a vanished track's place to another that stands in it, or give the place up in the end."""
        place = self._places[track]
        if place.parked:
            for found in objects:
                own = self._places.get(found.track)
                if (
                    not found.moving
                    and place.holds(found)
                    and self.rule.accepts(found)
                    and not (own and own.parked)
                ):
                    self._places[found.track] = self._places.pop(track)
                    return []
        if now - place.occupied > (
            _HIDDEN_SECONDS if place.parked and not place.object.moving else LOST_SECONDS
        ):
            del self._places[track]
            return [Finding("departed", place.object)] if place.parked else []
        return []
