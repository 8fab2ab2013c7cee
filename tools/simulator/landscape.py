"""A made-up place to drive through: fields, roads, a wood on the horizon, and sky."""

from collections.abc import Sequence

import cv2
import numpy as np

from .camera import Camera
from .radiometry import Environment
from .textures import polygon_mask, smooth_noise

_ROAD_HALF_WIDTH_M = 2.6
_ROAD_BEYOND_M = 60.0
_WHEEL_TRACK_M = 0.8
_WOOD_RANGE_M = 400.0
_WOOD_HEIGHT_M = 12.0
_TILE_PX = 256


def draw_landscape(
    camera: Camera, environment: Environment, roads: Sequence[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Float32 radiance at the camera. A road is its centre line, (n, 2) in metres."""
    shape = (camera.height, camera.width)
    rows, columns = np.mgrid[: shape[0], : shape[1]] + 0.5
    x, y = camera.ground(columns, np.maximum(rows, camera.horizon_row + 0.5))
    range_m = np.hypot(np.hypot(x, y), camera.height_m)
    pixel_m = range_m**1.5 / camera.height_m**0.5 / camera.focal_px

    def mottle(grain_m: float) -> np.ndarray:
        tile = smooth_noise((_TILE_PX, _TILE_PX), 6, rng)
        u, v = (
            ((metres * 6 / grain_m + _TILE_PX / 2) % (2 * _TILE_PX)).astype(np.float32) for metres in (x, y)
        )
        # Grain finer than a pixel averages out.
        return cv2.remap(tile, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) / np.hypot(
            1, 2 * pixel_m / grain_m
        )

    sun = environment.sun
    field = -2.5 - 5 * sun + (1 + sun) * (0.5 * mottle(9) + 0.35 * mottle(1.8) + 0.5 * mottle(0.35))
    asphalt = (1 + sun) * (0.25 * mottle(6) + 0.1 * mottle(0.5))
    paved = polygon_mask(shape, _strips(camera, roads, 0, _ROAD_HALF_WIDTH_M))
    for side in (-1, 1):
        worn = polygon_mask(shape, _strips(camera, roads, side * _WHEEL_TRACK_M, 0.25))
        asphalt += 0.4 * cv2.GaussianBlur(worn, (0, 0), 1.2)
    kelvin = field + (asphalt - field) * np.clip(paved * (1.3 + 0.2 * mottle(0.6)), 0, 1)
    per_kelvin = environment.radiance_per_kelvin
    ground = environment.through_air(environment.ground_radiance + per_kelvin * kelvin, range_m)

    elevation = np.degrees(np.arctan((camera.horizon_row - rows) / camera.focal_px))
    clouds = cv2.resize(_rough_noise((shape[0], shape[1] // 4 + 1), shape[1] / 25, rng), shape[::-1])
    sky = environment.sky_radiance(elevation)
    sky += (environment.air_radiance - sky) * np.clip(0.2 * clouds, 0, 0.6)

    wood_px = camera.focal_px * _WOOD_HEIGHT_M / _WOOD_RANGE_M
    foot_row = camera.project(np.array([0, _WOOD_RANGE_M, 0]))[1]
    crowns = _rough_noise(shape, max(wood_px / 2, 2), rng)
    skyline = foot_row - wood_px * (1 + 0.25 * smooth_noise(shape, shape[1] / 8, rng)[0] + 0.12 * crowns)
    wood = environment.through_air(
        environment.ground_radiance + per_kelvin * (environment.air_k - environment.ground_k + 0.45 * crowns),
        _WOOD_RANGE_M,
    )
    far = sky + (wood - sky) * np.clip(rows - skyline, 0, 1)
    return np.asarray(far + (ground - far) * np.clip(rows - foot_row, 0, 1), np.float32)


def _rough_noise(shape: tuple[int, int], grain_px: float, rng: np.random.Generator) -> np.ndarray:
    return np.sum([smooth_noise(shape, max(grain_px / 2.5**n, 1), rng) * 0.55**n for n in range(3)], axis=0)


def _strips(camera: Camera, roads: Sequence[np.ndarray], offset_m: float, half_m: float) -> list[np.ndarray]:
    """Four-cornered pieces, in pixels, of a strip beside each road's centre line."""
    pieces = []
    for road in roads:
        line = road[np.linspace(0, len(road) - 1, 60).astype(int)]
        along = np.gradient(line, axis=0)
        along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
        # The road goes on beyond the trip.
        line[[0, -1]] += along[[0, -1]] * [[-_ROAD_BEYOND_M], [_ROAD_BEYOND_M]]
        sideways = along[:, ::-1] * (1, -1)
        edges = np.stack([line + sideways * (offset_m + side * half_m) for side in (-1, 1)])
        edges[..., 1] = np.maximum(edges[..., 1], 0.5)
        left, right = camera.project(np.dstack([edges, np.zeros(edges.shape[:2])]))
        pieces += list(np.stack([left[:-1], left[1:], right[1:], right[:-1]], axis=1))
    return pieces
