"""The real backgrounds that simulated actors are put into, and random trips through them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...stream.rules.definitions import Point, Polygon
from ..simulator.camera import Camera
from ..simulator.scenario import Axis, Background, Mounting, Role, Scenario, Scoring

VEHICLES = ("car", "suv", "pickup", "van", "truck", "bus", "tractor", "motorbike")
# Length in metres, and the axes that point up and forward.
MESHES: dict[str, tuple[float, Axis, Axis]] = {
    "Ambulance.glb": (6.0, "+y", "+z"),
    "NormalCar1.glb": (4.4, "+z", "+y"),
    "SUV.glb": (4.7, "+z", "+y"),
    "SchoolBus.glb": (10.5, "+y", "-x"),
    "Tank.glb": (8.0, "+y", "-x"),
    "tractor.obj": (4.0, "+y", "+z"),
    "van.obj": (5.0, "+y", "+z"),
}
_MARGIN_PX = 6
_FAR_PX = 20  # a trip that comes from afar begins where the actor is this long


@dataclass(frozen=True, slots=True)
class Place:
    """The cameras are estimated from the people, cars and vanishing points in the pictures."""

    file: str
    camera: Mounting
    weather: Literal["night", "sunny"]
    real_objects: Sequence[tuple[int, int, int, int]] = ()

    def scenario(self, data: Path, *, min_size_px: float = 12, **fields: Any) -> Scenario:
        """Whatever is reported on the real objects counts as neither right nor wrong."""
        ignore: list[Polygon] = []
        for x, y, width, height in self.real_objects:
            left, right, bottom = x - _MARGIN_PX, x + width + _MARGIN_PX, y + height + _MARGIN_PX
            ignore.append([(left, y), (right, y), (right, bottom), (left, bottom)])
        return Scenario(
            background=Background(file=data / "backgrounds" / self.file, weather=self.weather),
            camera=self.camera,
            scoring=Scoring(min_size_px=min_size_px, ignore=tuple(ignore)),
            **fields,
        )


PLACES = {
    "crossing": Place(
        "crossing-16bit.tiff", Mounting(1.8, 2.5, 45), "night", [(75, 225, 22, 52), (258, 212, 72, 26)]
    ),
    "road": Place(
        "road-16bit.tiff", Mounting(1.6, 1.8, 45), "night", [(210, 222, 100, 50), (422, 218, 22, 38)]
    ),
    "night-road": Place(
        "night-road.png", Mounting(1.75, 0.5, 40), "night", [(112, 234, 34, 90), (160, 226, 84, 44)]
    ),
    "fence": Place("fence.png", Mounting(2.7, 4, 35), "sunny"),
    "motorway": Place("motorway.png", Mounting(26, 17, 25), "night"),
}


def random_role(kind: str, rng: np.random.Generator) -> Role:
    """Its own dimensions and paint, and anything from cold to hotter than fully warm. Yet to be placed."""
    return Role(kind=kind, variant=int(rng.integers(2**32)), heat=rng.uniform(0, 1.2), path_m=((0, 50),))


def random_spot(camera: Camera, length_m: float, least_px: float, rng: np.random.Generator) -> np.ndarray:
    """A point of ground in view, where the actor is about `least_px` to 40% of the picture long."""
    columns = rng.uniform(0.2, 0.8, 2000) * camera.width
    rows = rng.uniform(max(camera.horizon_row + 2, 0.3 * camera.height), 0.9 * camera.height, 2000)
    spots = np.column_stack(camera.ground(columns, rows))
    sizes = _size_px(camera, spots, length_m)
    wanted = math.exp(rng.uniform(math.log(least_px), math.log(max(0.4 * camera.width, least_px))))
    return spots[np.argmin(np.abs(sizes - wanted))]


def random_trip(
    camera: Camera, length_m: float, least_px: float, rng: np.random.Generator, *, across: bool = False
) -> tuple[Point, Point]:
    """A straight path in metres, at any heading or only across, that never fills the picture."""
    while True:
        spot = random_spot(camera, length_m, least_px, rng)
        angle = rng.choice([0, math.pi]) + rng.uniform(-1, 1) * (0.1 if across else math.pi / 2)
        step = np.array([math.cos(angle), math.sin(angle)]) * length_m / 8
        ends = [_leave(camera, spot, side * step, length_m) for side in (-1, 1)]
        if ends[0] is not None and ends[1] is not None:
            return ends[0], ends[1]


def _leave(camera: Camera, spot: np.ndarray, step: np.ndarray, length_m: float) -> Point | None:
    """Where the actor is out of sight or far away; None if it first comes too close."""
    while True:
        spot = spot + step
        size = float(_size_px(camera, spot, length_m))
        if size > camera.width or spot[1] < length_m:
            return None
        x, y = camera.project([*spot, 0])
        if abs(x - camera.width / 2) > camera.width / 2 + 0.6 * size or size < _FAR_PX:
            break
        if not -0.4 * size < y < camera.height + size:
            break
    return float(spot[0]), float(spot[1])


def _size_px(camera: Camera, spots: np.ndarray, length_m: float) -> np.ndarray:
    return camera.focal_px * length_m / np.hypot(spots[..., 1], camera.height_m)
