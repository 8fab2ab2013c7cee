"""Crops of unseen simulated actors along random trips through the real backgrounds."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from msgspec import structs

from ..simulator.scenario import Role
from ..simulator.scene import Scene, Sighting
from .real_scenes import MESHES, PLACES, VEHICLES, random_role, random_trip

SETS = {
    "vehicles": VEHICLES,
    "hidden": VEHICLES,
    "meshes": tuple(MESHES),
    "animals": ("dog", "sheep", "cattle"),
}
_STOPS = 12
_HIDDEN = 0.3


class Glimpse(NamedTuple):
    """The surroundings of one actor in one frame."""

    image: np.ndarray
    mask: np.ndarray
    box: np.ndarray
    truth: Sighting
    kelvin_per_level: float | None  # None for 8-bit pictures


class Trip(NamedTuple):
    kind: str
    label: str
    glimpses: list[Glimpse]


def trips(data: Path, name: str, count: int) -> Iterator[Trip]:
    """`count` trips of one of `SETS` in each background. Vehicles are 32 px or more, and animals 16."""
    least_px, kinds = 16 if name == "animals" else 32, SETS[name]
    rng = np.random.default_rng(list(SETS).index(name))
    for place in PLACES.values():
        stage = Scene(place.scenario(data, seconds=1))
        empty = next(stage.shots()).frame.pixels
        for number in range(count):
            role = _role(data, kinds[number % len(kinds)], rng)
            actor = stage.recast(role, seconds=1).cast[0].actor
            path = random_trip(stage.camera, actor.size[0], 1.25 * least_px, rng, across=name == "hidden")
            speed_kmh = 3.6 * math.dist(*path) * stage.backdrop.fps / _STOPS
            scene = stage.recast(
                structs.replace(role, path_m=path, speed_kmh=speed_kmh), seconds=_STOPS / stage.backdrop.fps
            )
            gain = abs(stage.backdrop.look.levels_per_kelvin)
            glimpses = [
                _glimpse(shot.frame.pixels, empty, seen, gain, _HIDDEN if name == "hidden" else 0, rng)
                for shot in scene.shots()
                for seen in shot.sightings
                if seen.inside > 0.9 and max(seen.box[2:]) >= least_px
            ]
            if glimpses:
                yield Trip(kinds[number % len(kinds)], actor.label, glimpses)


def _role(data: Path, kind: str, rng: np.random.Generator) -> Role:
    if kind not in MESHES:
        return random_role(kind, rng)
    length_m, up, forward = MESHES[kind]
    mesh = data / "meshes" / kind
    return Role(
        mesh=mesh, length_m=length_m, up=up, forward=forward, heat=rng.uniform(0, 1.2), path_m=((0, 50),)
    )


def _glimpse(
    frame: np.ndarray, empty: np.ndarray, seen: Sighting, gain: float, hidden: float, rng: np.random.Generator
) -> Glimpse:
    """The box is the true one, off by a few percent. An upright strip of background hides the actor."""
    corner, size = np.reshape(seen.box, (2, 2))
    left, top = np.maximum(corner - size / 2, 0).astype(int)
    window = np.s_[top : math.ceil(corner[1] + 1.5 * size[1]), left : math.ceil(corner[0] + 1.5 * size[0])]
    image, corner = frame[window].copy(), corner - (left, top)
    start = corner[0] + rng.uniform(0, 1 - hidden) * size[0]
    strip = np.s_[:, round(start) : round(start + hidden * size[0])]
    image[strip] = empty[window][strip]
    difference = np.abs(cv2.medianBlur(image.astype(np.float32) - empty[window], 3))
    box = np.concatenate([corner, size]) + rng.normal(0, 0.025, 4) * np.tile(size, 2)
    return Glimpse(
        image, (difference > gain).astype(np.uint8), box, seen, 1 / gain if frame.dtype == np.uint16 else None
    )
