"""Surfaces that actors are built from. Axes are in metres: x forward, y left, z up from the ground."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .materials import MATERIALS

MATERIAL_INDEX = {name: index for index, name in enumerate(MATERIALS)}


class Shape(NamedTuple):
    """Triangles, shaded smoothly where they share vertices. `joint` 0 is the actor's fixed frame."""

    vertices: np.ndarray  # (vertices, 3)
    faces: np.ndarray  # (faces, 3)
    materials: np.ndarray  # (faces,) indices into MATERIALS
    joint: int = 0

    def mirrored(self) -> "Shape":
        return self._replace(vertices=self.vertices * (1, -1, 1))


class Band(NamedTuple):
    """The materials round one storey of a hull. An end has three: middle, inner and outer."""

    side: str
    front: str | tuple[str, str, str] | None = None
    rear: str | tuple[str, str, str] | None = None
    pillar: str | None = None


def both_sides(*shapes: Shape) -> list[Shape]:
    return [*shapes, *(shape.mirrored() for shape in shapes)]


def loft(rings: np.ndarray, materials: str | Sequence) -> Shape:
    """A skin over closed rings (rings, points, 3), with one material, one a storey, or one a cell."""
    count, around = rings.shape[:2]
    here = np.arange((count - 1) * around).reshape(count - 1, around)
    beside = here - here % around + (here + 1) % around
    faces = np.stack([here, beside, beside + around, here, beside + around, here + around], axis=-1)
    names = np.array(materials, ndmin=1)
    cells = np.array([MATERIAL_INDEX[name] for name in names.ravel().tolist()]).reshape(len(names), -1)
    return Shape(rings.reshape(-1, 3), faces.reshape(-1, 3), np.broadcast_to(cells, here.shape).repeat(2))


def box(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], material: str) -> Shape:
    corners = np.array([(a, b, c) for a in x for b in y for c in z], float)
    sides = [0, 1, 3, 2, 4, 6, 7, 5, 0, 4, 5, 1, 2, 3, 7, 6, 0, 2, 6, 4, 1, 5, 7, 3]
    faces = (np.arange(0, 24, 4)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
    return Shape(corners[sides], faces, np.full(12, MATERIAL_INDEX[material]))


def tube(
    path: ArrayLike, radii: ArrayLike, materials: str | Sequence[str], *, wide: float = 1.0, sides: int = 8
) -> Shape:
    """A limb or pipe through points (n, 3), with rounded ends. `wide` stretches it from side to side."""
    points = np.asarray(path, float)
    radius = np.broadcast_to(np.asarray(radii, float), len(points))
    along = points[-1] - points[0]
    along /= np.linalg.norm(along)
    across = np.array([0.0, 1.0, 0.0]) if abs(along[1]) < 0.9 else np.array([1.0, 0.0, 0.0])
    across -= along * (across @ along)
    across /= np.linalg.norm(across)
    third = along[[1, 2, 0]] * across[[2, 0, 1]] - along[[2, 0, 1]] * across[[1, 2, 0]]
    points = np.vstack([points[0] - along * radius[0] / 2, points, points[-1] + along * radius[-1] / 2])
    angle = np.arange(sides)[:, None] * (2 * np.pi / sides)
    circle = np.cos(angle) * across * wide + np.sin(angle) * third
    if not isinstance(materials, str):
        materials = [materials[0], *materials, materials[-1]]
    return loft(points[:, None] + np.array([0, *radius, 0])[:, None, None] * circle, materials)


def ball(centre: ArrayLike, radii: tuple[float, float, float], materials: str | Sequence) -> Shape:
    """An ellipsoid of five storeys from the bottom, each of eight cells from the front."""
    latitude, longitude = np.meshgrid(
        np.linspace(-1, 1, 6) * np.pi / 2, np.arange(8) * np.pi / 4, indexing="ij"
    )
    unit = [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    return loft(np.stack(unit, axis=-1) * radii + np.asarray(centre), materials)


def lathe(centre: ArrayLike, profile: Sequence[tuple[float, float]], materials: str | Sequence[str]) -> Shape:
    """A profile of (radius, y) turned about a sideways axle."""
    radius, y = np.array(profile).T[:, :, None]
    angle = np.arange(14) * (2 * np.pi / 14)
    rings = np.stack(np.broadcast_arrays(radius * np.sin(angle), y, -radius * np.cos(angle)), axis=-1)
    return loft(rings + np.asarray(centre), materials)


def wheel(x: float, outer_y: float, radius: float, width: float, rim: float = 0.64) -> Shape:
    """A left wheel standing on the ground. `rim` is the share of the radius inside the tyre."""
    profile = [(0, -width), (radius, -width), (radius, -0.03), (radius * 0.93, 0), (radius * rim, 0)]
    profile += [(radius * rim * 0.45, -0.01), (0, 0)]
    return lathe((x, outer_y, radius), profile, ["tyre", "tyre", "tyre", "tyre", "rim", "brake"])


def hull(
    levels: Sequence[tuple[float, float, float, float]],
    bands: Sequence[Band],
    *,
    roof: str = "paint",
    crown: float = 0.04,
    bow: float = 0.12,
    corner: float = 0.18,
    pillars: Sequence[float] = (),
) -> Shape:
    """A body stacked from rounded outlines, each (z, rear x, front x, half width), with a band between.

    The ends bulge by `bow` and the roof by `crown`. `pillars` stand at these shares of the side's length,
    from the front, and at the corners.
    """
    z, rear, front, half_width = np.array(levels, float).T[:, :, None]
    end_y = np.array([0, 0.3, 0.56, 0.84, 0.96, 1])
    setback = bow * end_y**2 + corner * np.array([0, 0, 0, 0, 0.35, 1])
    side = float((front - rear).min()) - 2 * setback[-1]
    posts = [share + edge * 0.05 / side for share in pillars for edge in (-1, 1)]
    shares = np.array(posts or [0.15, 0.35, 0.6, 0.85])
    middle = front - setback[-1] - shares * (front - rear - 2 * setback[-1])
    x = np.hstack([front - setback, middle, rear + setback[::-1]])
    y = half_width * np.array([*end_y, *np.ones(len(shares)), *end_y[::-1]])
    rings = np.stack(
        np.broadcast_arrays(np.hstack([x, x[:, -2:0:-1]]), np.hstack([y, -y[:, -2:0:-1]]), z), -1
    )

    top, bottom = rings[-1], rings[0]
    lid = [top * (1, share, 1) + (0, 0, crown * (1 - share**2)) for share in (0.75, 0)]
    for ring in lid:
        ring[:, 0] += (top[:, 0].mean() - top[:, 0]) * 0.06
    cells = [["underside"] * len(top)]
    for band in bands:
        post = band.pillar or band.side
        flank = [post if index % 2 and pillars else band.side for index in range(len(shares) + 1)]
        half = [*_end(band.front or band.side, post), *flank, *_end(band.rear or band.side, post)[::-1]]
        cells.append(half + half[::-1])
    cells += [[roof] * len(top)] * 2
    return loft(np.array([bottom * (1, 0, 1), *rings, *lid]), cells)


def _end(materials: str | tuple[str, str, str], post: str) -> list[str]:
    if isinstance(materials, str):
        return [materials] * 3 + [post] * 2
    return [*materials, materials[-1], post]
