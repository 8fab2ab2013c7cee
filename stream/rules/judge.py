"""All the rules of one camera."""

from collections import Counter

from msgspec import structs

from ..messages import Counts, Detections, Direction, Event, EventType
from .appearances import AppearanceWatch
from .definitions import CameraRules
from .lines import LineWatch
from .parking import ParkingWatch
from .watch import Area, Finding, Watch
from .zones import ZoneWatch


class Rules:
    """Turns one camera's detections into events, which get their ids from a store later."""

    def __init__(self, rules: CameraRules) -> None:
        self.armed = True
        """While false, objects cause no events. Lines still count, and tampering is still reported."""
        self._counts: dict[str, dict[Direction, Counter[str]]] = {
            name: {"forward": Counter(), "backward": Counter()} for name in rules.lines
        }
        self._tampered = False
        self._last: Detections | None = None
        self.restart(rules)

    def restart(self, rules: CameraRules) -> None:
        """Forget all tracks but keep the counts, and go on with these rules, which have the same names."""
        self.definition = rules
        self._ignored = [Area(polygon) for polygon in rules.ignore]
        self._lines = {
            name: LineWatch(line.within(rules), self._counts[name]) for name, line in rules.lines.items()
        }
        self._watches: list[tuple[str | None, Watch]] = [
            *((name, ZoneWatch(zone.within(rules))) for name, zone in rules.zones.items()),
            *self._lines.items(),
            *((name, ParkingWatch(parking, rules)) for name, parking in rules.parking.items()),
        ] or [(None, AppearanceWatch(rules))]

    def visible(self, detections: Detections) -> Detections:
        """The detections without the objects that stand in an ignored area."""
        if not self._ignored:
            return detections
        kept = [
            one for one in detections.objects if not any(area.contains(one.foot) for area in self._ignored)
        ]
        return structs.replace(detections, objects=kept)

    def update(self, detections: Detections, tampered: bool = False) -> list[Event]:
        """The events of this frame. Call it for every frame, in order."""
        events = [_event(detections, "tamper")] if tampered and not self._tampered else []
        self._tampered, self._last = tampered, detections
        for name, watch in self._watches:
            active = self.armed and watch.rule.active_at(detections.timestamp)
            findings = watch.update(detections.time, detections.objects, active)
            if findings and active:
                events += _events(detections, name, findings)
        return events

    def finish(self) -> list[Event]:
        """The crossings that were under way when the source ended."""
        events = []
        for name, line in self._lines.items():
            findings = line.settle()
            if self._last and self.armed and line.rule.active_at(self._last.timestamp):
                events += _events(self._last, name, findings)
        return events

    def counts(self) -> Counts:
        """Crossings so far by line, direction and type. Safe to call from another thread."""
        return {
            name: {direction: dict(counter) for direction, counter in counts.items()}
            for name, counts in self._counts.items()
        }


def _events(detections: Detections, rule: str | None, findings: list[Finding]) -> list[Event]:
    return [
        structs.replace(
            _event(detections, finding.type), rule=rule, object=finding.object, direction=finding.direction
        )
        for finding in findings
    ]


def _event(detections: Detections, type: EventType) -> Event:
    return Event(
        camera=detections.camera,
        run=detections.run,
        type=type,
        frame=detections.frame,
        time=detections.time,
        timestamp=detections.timestamp,
    )
