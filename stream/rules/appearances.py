"""The rule of a camera that has no others: one event for each vehicle or person."""

from dataclasses import dataclass

from ..messages import DetectedObject
from .definitions import Filter
from .watch import Finding

# Far longer than a track outlives its last sighting, so no id is reported twice.
_FORGET_SECONDS = 600.0


@dataclass(slots=True)
class _Sighting:
    seen: float
    reported: bool = False
    came_unwatched: bool = False


class AppearanceWatch:
    def __init__(self, camera: Filter) -> None:
        usual = None if camera.labels else ["vehicle", "person"]
        self.rule = Filter().within(camera).within(Filter(categories=usual))
        self._sightings: dict[int, _Sighting] = {}
        self._swept = 0.0

    def update(self, now: float, objects: list[DetectedObject], active: bool) -> list[Finding]:
        findings = []
        for found in objects:
            sighting = self._sightings.get(found.track)
            if sighting is None:
                sighting = self._sightings[found.track] = _Sighting(now, came_unwatched=not active)
            sighting.seen = now
            if sighting.reported or not active or not self.rule.accepts(found):
                continue
            # What already stood there when the watch began is news only once it moves.
            if found.moving or not sighting.came_unwatched:
                sighting.reported = True
                findings.append(Finding("appeared", found))
        if now - self._swept > _FORGET_SECONDS:
            self._sightings = {track: one for track, one in self._sightings.items() if one.seen > self._swept}
            self._swept = now
        return findings
