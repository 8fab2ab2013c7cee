"""Draw an actor as a camera would see it, before the sensor."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .actor import Actor, part_heat
from .camera import Camera
from .radiometry import NIGHT, TABLE_KELVIN, Environment, band_radiance, radiance_table
from .rasteriser import NEAR_M, Lighting, rasterise, shade

# A rough road smears the reflection of anything much higher than this into nothing.
_MIRRORED_HEIGHT_M = 0.55
_MIRROR_BLUR_M = 0.1


@dataclass(frozen=True, eq=False)
class Sprite:
    """An actor's pixels, clipped to the frame, with their top left corner at column `x` and row `y`."""

    x: int
    y: int
    radiance: np.ndarray  # of the covered share of each pixel
    coverage: np.ndarray
    glow: np.ndarray  # what its reflection adds to the ground
    box: tuple[float, float, float, float]  # tight, and not clipped
    range_m: float

    @property
    def window(self) -> tuple[slice, slice]:
        height, width = self.coverage.shape
        return slice(self.y, self.y + height), slice(self.x, self.x + width)

    def paste(self, scene: np.ndarray) -> None:
        """Draw on a frame of radiance, in place."""
        behind = scene[self.window]
        behind += self.glow
        behind += (self.radiance - behind) * self.coverage


def render(
    actor: Actor,
    camera: Camera,
    position: tuple[float, float],
    heading: float,
    environment: Environment = NIGHT,
    heat: ArrayLike = 1.0,
    travelled_m: float | None = 0.0,
) -> Sprite | None:
    """The actor standing at a point of the ground, or None when it is out of view.

    `heat` is one value or one for each of `HEAT_PARTS`. `travelled_m` sets the gait; None stands still.
    """
    vertices, normals = actor.posed(travelled_m)
    sin, cos = math.sin(math.radians(heading)), math.cos(math.radians(heading))
    to_world = np.array([[sin, cos, 0], [-cos, sin, 0], [0, 0, 1]])
    eye = np.array([-position[0], -position[1], camera.height_m]) @ to_world
    to_camera = camera.axes @ to_world
    points = _project(to_camera, vertices, eye, camera)
    ahead = points[2] < 1 / NEAR_M
    if not ahead.any():
        return None
    drawn = points if ahead.all() else points[:, ahead]
    low, high = drawn[:2].min(axis=1), drawn[:2].max(axis=1)
    range_m = float(np.linalg.norm(eye))
    px_per_m = camera.focal_px / max(range_m, 1.0)
    blur_px = _MIRROR_BLUR_M * px_per_m
    x, y = np.maximum(np.floor(low - (2 * blur_px + 1, 0)), 0).astype(int).tolist()
    end = high + 2 * blur_px + (1, 2 * _MIRRORED_HEIGHT_M * px_per_m)
    width, height = (np.minimum(np.ceil(end), (camera.width, camera.height)).astype(int) - (x, y)).tolist()
    if min(width, height) <= 0 or min(high) <= 0 or low[0] >= camera.width or low[1] >= camera.height:
        return None

    light, warmth = _lighting(environment, eye, heading), part_heat(heat)
    radiance = environment.through_air(shade(vertices, normals, actor.surface, warmth, light), range_m)
    samples = min(max(round(260 / math.sqrt(width * height)), 2), 4)
    fine = rasterise(_placed(points, x, y, samples), radiance, actor.faces, height * samples, width * samples)
    total, coverage = (
        cv2.resize(layer, (width, height), interpolation=cv2.INTER_AREA)
        for layer in (fine[0], (fine[1] > 0).astype(np.float32))
    )

    glow = np.zeros_like(coverage)
    if environment.road_mirror > 0:
        # The road shows the actor as seen from the camera's mirror image, in place of the low sky.
        below = shade(vertices, normals, actor.surface, warmth, light._replace(eye=eye * (1, 1, -1)))
        grazing = 0.5 + 1.5 * (1 - camera.height_m / range_m) ** 3
        hidden_sky = light.surroundings[round(0.53 * len(light.surroundings))]
        added = (below - hidden_sky) * np.exp(-((vertices[:, 2] / _MIRRORED_HEIGHT_M) ** 2))
        added *= environment.road_mirror * grazing * math.exp(-environment.extinction_per_km * range_m / 1000)
        shrink = max(blur_px / 1.5, 1.0)
        image = _placed(
            _project(to_camera * (1, 1, -1), vertices, eye * (1, 1, -1), camera), x, y, 1 / shrink
        )
        coarse = rasterise(image, added, actor.faces, math.ceil(height / shrink), math.ceil(width / shrink))[
            0
        ]
        glow = cv2.resize(cv2.GaussianBlur(coarse, (0, 0), blur_px / shrink), (width, height))

    box = float(low[0]), float(low[1]), float(high[0] - low[0]), float(high[1] - low[1])
    return Sprite(x, y, total / np.maximum(coverage, 1e-6), coverage, glow, box, range_m)


def _project(to_camera: np.ndarray, vertices: np.ndarray, eye: np.ndarray, camera: Camera) -> np.ndarray:
    """Rows of column, row and inverse depth."""
    points = to_camera @ vertices.T - (to_camera @ eye)[:, None]
    points[2] = 1 / np.maximum(points[2], NEAR_M / 2)
    points[:2] *= points[2] * camera.focal_px
    points[:2] += [[camera.width / 2], [camera.height / 2]]
    return points


def _placed(points: np.ndarray, x: int, y: int, scale: float) -> np.ndarray:
    return (points - [[x], [y], [0]]) * [[scale], [scale], [1]]


def _lighting(environment: Environment, eye: np.ndarray, heading: float) -> Lighting:
    bearing, rise = math.radians(environment.sun_azimuth - heading), math.radians(environment.sun_elevation)
    sun = np.array([math.cos(bearing) * math.cos(rise), math.sin(bearing) * math.cos(rise), math.sin(rise)])
    return Lighting(
        eye,
        sun * environment.sun,
        _surroundings(environment),
        radiance_table(environment.band),
        float(TABLE_KELVIN[0]),
        float(TABLE_KELVIN[1] - TABLE_KELVIN[0]),
        float(environment.air_k),
        float(environment.sky_k),
    )


@lru_cache(maxsize=8)
def _surroundings(environment: Environment) -> np.ndarray:
    rise = np.linspace(-1, 1, 41)
    sky = environment.sky_radiance(np.degrees(np.arcsin(rise)))
    return np.where(rise < 0, band_radiance(environment.ground_k, environment.band), sky)
