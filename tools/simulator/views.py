"""Labelled pictures of one actor from chosen viewpoints."""

import math
from dataclasses import dataclass

import numpy as np
import trimesh
from numpy.typing import ArrayLike

from .actor import HEAT_PARTS, Actor, overall_heat, part_heat
from .camera import Camera
from .radiometry import NIGHT, Environment
from .renderer import Sprite, render

Box = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class View:
    """A picture with its truth. `heat` is the mean of `parts`."""

    image: np.ndarray
    mask: np.ndarray
    coverage: np.ndarray
    box: Box
    label: str
    category: str
    azimuth: float
    elevation: float
    heat: float
    parts: dict[str, float]
    kelvin_per_level: float  # NaN where the picture is not linear in radiance


def render_view(
    actor: Actor,
    azimuth: float,
    elevation: float,
    *,
    heat: ArrayLike = 1.0,
    environment: Environment = NIGHT,
    size_px: float = 64,
    margin: float = 0.25,
    travelled_m: float | None = 0.0,
) -> View:
    """Noise-free radiance of an actor on plain ground, `size_px` on its longer side.

    The picture leaves `margin` times that length free on every side.
    """
    camera, position = frame_actor(actor, azimuth, elevation, size_px, margin, travelled_m=travelled_m)
    sprite = render(actor, camera, position, azimuth, environment, heat, travelled_m)
    assert sprite is not None
    ground = environment.through_air(environment.ground_radiance, sprite.range_m)
    image = np.full((camera.height, camera.width), ground, np.float32)
    sprite.paste(image)
    coverage = full_coverage(sprite, image.shape)
    parts = part_heat(heat)
    return View(
        image,
        coverage >= 0.5,
        coverage,
        sprite.box,
        actor.label,
        actor.category,
        azimuth,
        elevation,
        overall_heat(parts),
        dict(zip(HEAT_PARTS, parts.tolist(), strict=True)),
        1 / environment.radiance_per_kelvin,
    )


def frame_actor(
    actor: Actor,
    azimuth: float,
    elevation: float,
    size_px: float,
    margin: float,
    *,
    travelled_m: float | None = 0.0,
    lengths_away: float = 8.0,
) -> tuple[Camera, tuple[float, float]]:
    """A camera, and the place before it where an actor with heading `azimuth` fills the picture."""
    vertices = actor.posed(travelled_m)[0].T.copy()
    size = np.ptp(vertices, axis=1)
    distance, rise, turn = lengths_away * size.max(), math.radians(elevation), math.radians(azimuth)
    height_m, away = distance * math.sin(rise) + size[2] / 2, distance * math.cos(rise)
    to_world = np.array(
        [[math.sin(turn), math.cos(turn), 0], [-math.cos(turn), math.sin(turn), 0], [0, 0, 1]]
    )
    axes = Camera(tilt_degrees=elevation).axes
    seen = axes @ to_world @ vertices + (axes @ (0, away, -height_m))[:, None]
    low, high = (seen[:2] / seen[2]).min(axis=1), (seen[:2] / seen[2]).max(axis=1)
    focal_px = size_px / (high - low).max()
    width, height = np.ceil((high - low) * focal_px + 2 * margin * size_px).astype(int).tolist()
    right, down = (low + high) / 2
    fov = 2 * math.degrees(math.atan(width / 2 / focal_px))
    return Camera(width, height, fov, height_m, elevation + math.degrees(down)), (-right * distance, away)


def full_coverage(sprite: Sprite, shape: tuple[int, ...]) -> np.ndarray:
    """The share of each pixel of the whole frame that a sprite covers."""
    coverage = np.zeros(shape, np.float32)
    coverage[sprite.window] = sprite.coverage
    return coverage


def icosahedron_viewpoints(level: int) -> np.ndarray:
    """Azimuth and elevation (n, 2) over the upper half of a subdivided icosahedron: 89 at 2, 337 at 3."""
    x, y, z = trimesh.creation.icosphere(level).vertices.T
    angles = np.degrees([np.arctan2(y, x), np.arcsin(np.clip(z, 0, 1))]).T[z > -1e-9].round(6) % 360
    return angles[np.lexsort(angles.T)]
