"""The scenario file: a place, who moves through it, the camera's faults, and what must come of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ...errors import InputError
from ...stream.messages import Direction, EventType
from ...stream.rules.definitions import CameraRules, Point, Polygon, Seconds
from ...stream.toml_file import read_toml
from ...stream.toml_lines import place
from .sensor import Faults

Points = Annotated[tuple[Point, ...], Meta(min_length=1, max_length=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]
Heat = Annotated[float, Meta(ge=0, le=3)]
Seed = Annotated[int, Meta(ge=0, lt=2**32)]
Axis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Background(_Table, frozen=True):
    file: Path | None = None
    """A picture or a recording. Without one, a landscape is made up."""
    labels: Path | None = None
    start_seconds: Seconds = 0.0
    freeze: bool = False
    """Use the recording's median picture, which is free of its traffic."""
    weather: Literal["night", "overcast", "sunny"] = "night"
    band: Literal["long-wave", "mid-wave"] = "long-wave"
    levels_per_kelvin: Annotated[float, Meta(ge=0.01, le=1000)] | None = None
    black_hot: bool = False
    foreground: tuple[Polygon, ...] = ()

    def __post_init__(self) -> None:
        if self.file is None and (self.labels or self.start_seconds or self.freeze or self.black_hot):
            raise ValueError("labels, start_seconds, freeze and black_hot describe footage; give its `file`")
        if self.labels and self.freeze:
            raise ValueError("a frozen background has no traffic for `labels` to describe; drop one of them")


class MarkedPerson(_Table, frozen=True):
    foot: Point
    height_px: Annotated[float, Meta(ge=2, le=1e4)]
    height_m: Annotated[float, Meta(ge=0.1, le=100)] = 1.75


class Mounting(_Table, frozen=True):
    height_m: Annotated[float, Meta(ge=0.2, le=1000)] | None = None
    tilt_degrees: Annotated[float, Meta(ge=-45, le=89)] | None = None
    fov_degrees: Annotated[float, Meta(ge=1, le=150)] = 40.0
    people: Annotated[tuple[MarkedPerson, ...], Meta(max_length=100)] = ()
    size: tuple[Annotated[int, Meta(ge=32, le=4096)], Annotated[int, Meta(ge=32, le=4096)]] | None = None

    def __post_init__(self) -> None:
        if self.people and (self.height_m is not None or self.tilt_degrees is not None):
            raise ValueError(
                "`people` fix the height and tilt; give either them or height_m and tilt_degrees"
            )
        if len(self.people) == 1:
            raise ValueError("mark at least two `people`, one near and one far")


class Planting(_Table, frozen=True):
    foot: Point
    height_m: Annotated[float, Meta(ge=0.2, le=60)] = 7.0
    wind: Annotated[float, Meta(ge=0, le=3)] = 0.3


class Stop(_Table, frozen=True):
    point: Annotated[int, Meta(ge=1)]
    """Which point of the path, from 1."""
    seconds: Seconds
    engine: Literal["on", "off"] = "on"


class Role(_Table, frozen=True):
    """One actor and its trip."""

    kind: str | None = None
    mesh: Path | None = None
    length_m: Annotated[float, Meta(ge=0.1, le=100)] | None = None
    up: Axis = "+y"
    forward: Axis = "+z"
    category: str | None = None
    label: str | None = None
    name: str | None = None
    variant: Seed | None = None
    """Draws dimensions and paint; without it the actor is the typical one of its kind."""
    path: Points | None = None
    path_m: Points | None = None
    heading_degrees: Annotated[float, Meta(ge=-360, le=360)] = 90.0
    speed_kmh: Annotated[float, Meta(ge=0.01, le=400)] | None = None
    start_seconds: Seconds = 0.0
    stops: Annotated[tuple[Stop, ...], Meta(max_length=1000)] = ()
    heat: Heat | dict[Literal["engine", "tyres", "exhaust", "body"], Heat] = 1.0

    def __post_init__(self) -> None:
        if (self.kind is None) == (self.mesh is None):
            raise ValueError("give either `kind` or `mesh`")
        if (self.mesh is None) != (self.length_m is None):
            raise ValueError("`mesh` and `length_m` go together; give both or neither")
        if (self.path is None) == (self.path_m is None):
            raise ValueError("give either `path`, in pixels, or `path_m`, in metres")
        points = len(self.path or self.path_m or ())
        for stop in self.stops:
            if stop.point > points:
                raise ValueError(f"a stop is at point {stop.point}, but the path has {points}")


class Stages(_Table, frozen=True):
    normalized_cuts: bool = True
    window_search: bool = True
    robust_sampling: bool = True
    nearest_line: bool = True
    recognizer: bool = True


class SiteTable(CameraRules, frozen=True, kw_only=True):
    """Rules written in place, or taken from a camera of the site's own configuration."""

    config: Path | None = None
    camera: str | None = None


class Scoring(_Table, frozen=True):
    min_iou: Annotated[float, Meta(gt=0, le=1)] = 0.5
    """The MOTChallenge convention."""
    min_size_px: Annotated[float, Meta(ge=0, le=1e4)] = 12.0
    min_visible: Share = 0.5
    warm_up_seconds: Seconds = 1.0
    ignore: tuple[Polygon, ...] = ()


class _Timed(_Table, frozen=True, kw_only=True):
    between: tuple[Seconds, Seconds] | None = None

    def __post_init__(self) -> None:
        if self.between and self.between[0] > self.between[1]:
            raise ValueError("`between` ends before it begins; give [from, to] in seconds")

    def covers(self, time: float) -> bool:
        return self.between is None or self.between[0] <= time <= self.between[1]


class Found(_Table, frozen=True):
    actor: str
    category: str | None = None
    label: str | None = None
    within_seconds: Seconds | None = None
    min_recall: Share = 0.5
    max_tracks: Annotated[int, Meta(ge=1)] | None = None


class Absent(_Timed, frozen=True):
    category: str | None = None
    label: str | None = None
    polygon: Polygon | None = None


class ExpectedEvent(_Timed, frozen=True):
    type: EventType
    rule: str | None = None
    direction: Direction | None = None
    category: str | None = None
    count: Count = 1


class Expectations(_Table, frozen=True):
    min_recall: Share | None = None
    min_precision: Share | None = None
    min_idf1: Share | None = None
    min_type_accuracy: Share | None = None
    max_false_tracks: Count | None = None
    max_id_switches: Count | None = None
    max_azimuth_error: Annotated[float, Meta(ge=0, le=180)] | None = None
    max_heat_error: Heat | None = None
    found: tuple[Found, ...] = ()
    absent: tuple[Absent, ...] = ()
    events: tuple[ExpectedEvent, ...] | None = None
    """When given, these and no others."""


class Scenario(_Table, frozen=True):
    description: str = ""
    seconds: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    fps: Annotated[float, Meta(ge=0.01, le=1000)] | None = None
    seed: Seed = 0
    model: Path | None = None
    background: Background = Background()
    camera: Mounting = Mounting()
    trees: Annotated[tuple[Planting, ...], Meta(max_length=200)] = ()
    actors: Annotated[tuple[Role, ...], Meta(max_length=1000)] = ()
    sensor: Faults = Faults()
    stages: Stages = Stages()
    site: SiteTable = field(default_factory=SiteTable)
    scoring: Scoring = Scoring()
    expect: Expectations = Expectations()

    def actor_names(self) -> list[str]:
        """An actor with no name is called after its kind or mesh, with a number from the second on."""
        names = [role.name or "" for role in self.actors]
        for index, role in enumerate(self.actors):
            stem = name = role.mesh.stem if role.mesh else role.kind or ""
            number = 1
            while not role.name and name in names:
                number += 1
                name = f"{stem}-{number}"
            names[index] = role.name or name
        return names


class ImpossibleValue(InputError):
    """A value that is wrong in view of the rest of the scenario."""

    def __init__(self, key: str, cause: object) -> None:
        super().__init__(f"{key}: {cause}")
        self.key, self.cause = key, cause


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Attribute bad input met inside the block to one key of the scenario."""
    try:
        yield
    except ImpossibleValue:
        raise
    except (InputError, OSError) as error:
        raise ImpossibleValue(key, error) from None


@contextmanager
def locating(path: Path) -> Iterator[None]:
    """Add the file and line to an ImpossibleValue raised inside the block, if `path` is a scenario."""
    try:
        yield
    except ImpossibleValue as error:
        where = f"{place(path, error.key)}: " if path.suffix.lower() == ".toml" else ""
        raise InputError(f"{where}{error.cause}") from None


def load_scenario(path: Path) -> Scenario:
    scenario = read_toml(path, Scenario)
    names = scenario.actor_names()
    with locating(path):
        for index, name in enumerate(names):
            if name in names[:index]:
                raise ImpossibleValue(f"actors[{index}].name", f"two actors are called {name!r}; rename one")
        for index, found in enumerate(scenario.expect.found):
            if found.actor not in names:
                raise ImpossibleValue(
                    f"expect.found[{index}].actor",
                    f"there is no actor {found.actor!r}; the scenario has {', '.join(names) or 'none'}",
                )
    return scenario
