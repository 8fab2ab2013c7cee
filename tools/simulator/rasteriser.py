"""The renderer's inner loops: radiance at each vertex, and triangles into pixels."""

import math
from typing import NamedTuple

import numpy as np

from ...kernels import kernel

NEAR_M = 0.2
_SKIN_K = 307.0
# A surface that faces the zenith settles this share of the way from the air's temperature to the sky's.
_SKY_COOLING = 0.04


class Lighting(NamedTuple):
    """The surroundings in an actor's own axes."""

    eye: np.ndarray  # (3,) the camera's position
    sun: np.ndarray  # (3,) towards the sun, as long as it is strong
    surroundings: np.ndarray  # radiance by the sine of elevation, evenly from -1 to 1
    planck: np.ndarray  # band radiance by temperature
    first_k: float
    step_k: float
    air_k: float
    sky_k: float


@kernel
def shade(
    vertices: np.ndarray, normals: np.ndarray, surface: np.ndarray, heat: np.ndarray, light: Lighting
) -> np.ndarray:
    """Radiance towards the eye: emissivity * B(T) + (1 - emissivity) * surroundings, linear in heat."""
    radiance = np.empty(len(vertices))
    sun, around = light.sun, light.surroundings
    half = (len(around) - 1) / 2
    strength = math.sqrt(sun[0] ** 2 + sun[1] ** 2 + sun[2] ** 2)
    air = _look_up(light.planck, (light.air_k - light.first_k) / light.step_k)
    for i in range(len(vertices)):
        x, y, z = light.eye[0] - vertices[i, 0], light.eye[1] - vertices[i, 1], light.eye[2] - vertices[i, 2]
        distance = math.sqrt(x * x + y * y + z * z) + 1e-9
        facing = (normals[i, 0] * x + normals[i, 1] * y + normals[i, 2] * z) / distance
        # Users' meshes wind either way, so the side that is seen counts as the outside.
        side = 1.0 if facing >= 0 else -1.0
        facing *= side
        up = normals[i, 2] * side
        sunlit = side * (normals[i, 0] * sun[0] + normals[i, 1] * sun[1] + normals[i, 2] * sun[2])

        kelvin = light.air_k + surface[i, 2] * (0.75 * max(sunlit, 0.0) + 0.25 * strength)
        kelvin += _SKY_COOLING * max(up, 0.0) * (light.sky_k - light.air_k)
        kelvin += surface[i, 3] * (_SKIN_K - light.air_k)
        own = _look_up(light.planck, (kelvin - light.first_k) / light.step_k)
        for part in range(len(heat)):
            warm = _look_up(light.planck, (light.air_k + surface[i, 4 + part] - light.first_k) / light.step_k)
            own += heat[part] * (warm - air)

        gloss = surface[i, 1]
        mirrored = _look_up(around, (2 * facing * up - z / distance + 1) * half)
        scattered = (around[0] * (1 - up) + around[int(1.3 * half)] * (1 + up)) / 2
        # Schlick's form of Fresnel's law: a smooth surface becomes a mirror at grazing angles.
        emissivity = surface[i, 0] * (1 - (0.15 + 0.7 * gloss) * (1 - facing) ** 5)
        radiance[i] = emissivity * own + (1 - emissivity) * (gloss * mirrored + (1 - gloss) * scattered)
    return radiance


@kernel
def _look_up(table: np.ndarray, place: float) -> float:
    index = min(max(int(place), 0), len(table) - 2)
    return table[index] + (table[index + 1] - table[index]) * (place - index)


@kernel
def rasterise(
    points: np.ndarray, values: np.ndarray, faces: np.ndarray, height: int, width: int
) -> np.ndarray:
    """The nearest triangle's value and inverse depth at each pixel's centre, as (2, height, width).

    `points` (3, vertices) holds column, row and inverse depth. Both results are 0 where nothing is drawn.
    Triangles that come nearer than `NEAR_M` are left out.
    """
    out = np.zeros((2, height, width), np.float32)
    xs, ys, nearness = points[0], points[1], points[2]
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if ys[a] > ys[b]:
            a, b = b, a
        if ys[b] > ys[c]:
            b, c = c, b
        if ys[a] > ys[b]:
            a, b = b, a
        top, bottom = max(math.ceil(ys[a] - 0.5), 0), min(math.ceil(ys[c] - 0.5), height)
        if top >= bottom or max(nearness[a], nearness[b], nearness[c]) >= 1 / NEAR_M:
            continue
        bx, by, cx, cy = xs[b] - xs[a], ys[b] - ys[a], xs[c] - xs[a], ys[c] - ys[a]
        area = bx * cy - cx * by
        if abs(area) < 1e-9:
            continue
        near_b, near_c = (nearness[b] - nearness[a]) / area, (nearness[c] - nearness[a]) / area
        value_b, value_c = (values[b] - values[a]) / area, (values[c] - values[a]) / area
        near_x, near_y = near_b * cy - near_c * by, near_c * bx - near_b * cx
        value_x, value_y = value_b * cy - value_c * by, value_c * bx - value_b * cx
        for row in range(top, bottom):
            y = row + 0.5 - ys[a]
            long_edge = cx * y / cy
            short_edge = bx * y / by if y < by else bx + (cx - bx) * (y - by) / max(cy - by, 1e-12)
            left = max(math.ceil(xs[a] + min(long_edge, short_edge) - 0.5), 0)
            right = min(math.ceil(xs[a] + max(long_edge, short_edge) - 0.5), width)
            near = nearness[a] + near_y * y + near_x * (left + 0.5 - xs[a])
            value = values[a] + value_y * y + value_x * (left + 0.5 - xs[a])
            shown, depth = out[0, row, left:], out[1, row, left:]
            for step in range(right - left):
                if near + near_x * step > depth[step]:
                    depth[step] = near + near_x * step
                    shown[step] = value + value_x * step
    return out
