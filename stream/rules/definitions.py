"""Rules as the user states them. Points are in source pixels, x to the right and y down."""

import re
import time
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Self

from msgspec import Meta, Struct, structs

from ...errors import InputError
from ..messages import DetectedObject, Direction
from ..names import check_name

MAX_POLYGON_POINTS = 1000
MAX_RULES = 100

Coordinate = Annotated[float, Meta(ge=-100_000, le=100_000)]
Point = tuple[Coordinate, Coordinate]
Polygon = Annotated[list[Point], Meta(min_length=3, max_length=MAX_POLYGON_POINTS)]
Seconds = Annotated[float, Meta(ge=0, le=1e7)]
Names = Annotated[list[str], Meta(min_length=1)]


class Filter(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Which objects a rule is about, and when. What a rule leaves unset, it takes from its camera."""

    categories: Names | None = None
    labels: Names | None = None
    min_confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    hours: str | None = None
    """Local time, such as "22:00-06:00"."""

    def __post_init__(self) -> None:
        if self.hours is not None:
            _minutes_of(self.hours)

    def within(self, camera: "Filter") -> Self:
        unset = [name for name in Filter.__struct_fields__ if getattr(self, name) is None]
        return structs.replace(self, **{name: getattr(camera, name) for name in unset})

    def accepts(self, found: DetectedObject) -> bool:
        return (
            (self.categories is None or found.category in self.categories)
            and (self.labels is None or found.label in self.labels)
            and found.confidence >= (self.min_confidence or 0)
        )

    def active_at(self, timestamp: float | None) -> bool:
        """Footage that doesn't know its time of day is always watched."""
        if self.hours is None or timestamp is None:
            return True
        start, end = _minutes_of(self.hours)
        local = time.localtime(timestamp)
        minute = local.tm_hour * 60 + local.tm_min
        return start <= minute < end if start < end else not end <= minute < start


class Zone(Filter, frozen=True, kw_only=True):
    polygon: Polygon
    loiter_seconds: Seconds | None = None
    debounce_seconds: Seconds = 0.5
    """Longer than a box's flicker, and shorter than a car needs to cross a yard."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_area(self.polygon)

    @property
    def outline(self) -> list[Point]:
        return self.polygon


class Line(Filter, frozen=True, kw_only=True):
    """Forward is left to right for a line drawn downwards, and upwards for one drawn to the right."""

    points: tuple[Point, Point]
    direction: Direction | None = None
    debounce_seconds: Seconds = 0.2
    """Short, because fast traffic is soon out of view and distance guards against flicker too."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.points[0] == self.points[1]:
            raise InputError("a line needs two different points")

    @property
    def outline(self) -> list[Point]:
        return list(self.points)


class Parking(Filter, frozen=True, kw_only=True):
    polygon: Polygon | None = None
    """The whole picture when unset."""
    seconds: Seconds = 60
    """Longer than most waits at a gate or a junction."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.polygon:
            _check_area(self.polygon)

    @property
    def outline(self) -> list[Point]:
        return self.polygon or []


class CameraRules(Filter, frozen=True, kw_only=True):
    ignore: Annotated[list[Polygon], Meta(max_length=MAX_RULES)] = []
    zones: dict[str, Zone] = {}
    lines: dict[str, Line] = {}
    parking: dict[str, Parking] = {}

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.named()) > MAX_RULES:
            raise InputError(f"a camera can have {MAX_RULES} rules at most: remove some")
        for name, _ in self.named():
            check_name(name, "rule")
        for polygon in self.ignore:
            _check_area(polygon)

    def named(self) -> list[tuple[str, Zone | Line | Parking]]:
        return [*self.zones.items(), *self.lines.items(), *self.parking.items()]

    def stretched(self, across: float, down: float) -> Self:
        """The same rules for the same view at another resolution."""

        def move(points: Sequence[Point]) -> list[Point]:
            return [(x * across, y * down) for x, y in points]

        replace = structs.replace
        return replace(
            self,
            ignore=[move(polygon) for polygon in self.ignore],
            zones={name: replace(zone, polygon=move(zone.polygon)) for name, zone in self.zones.items()},
            lines={name: replace(line, points=tuple(move(line.points))) for name, line in self.lines.items()},
            parking={
                name: replace(lot, polygon=move(lot.outline) or None) for name, lot in self.parking.items()
            },
        )


def _check_area(polygon: list[Point]) -> None:
    x0, y0 = polygon[0]
    x1, y1 = next((point for point in polygon if point != polygon[0]), polygon[0])
    if all((x1 - x0) * (y - y0) == (y1 - y0) * (x - x0) for x, y in polygon):
        raise InputError("the polygon's points lie on one line: give corners that enclose an area")


@cache
def _minutes_of(hours: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d\d?):([0-5]\d)\s*[-\u2013]\s*(\d\d?):([0-5]\d)\s*", hours)
    if found:
        start, end = (int(found[first]) * 60 + int(found[first + 1]) for first in (1, 3))
        if start != end and start < 24 * 60 and end <= 24 * 60:
            return start, end
    raise InputError(f'hours = {hours!r} is not a span of the 24-hour clock: write it like "22:00-06:00"')
