"""A thing that the simulator can draw: its surface, what each point is made of, and how it walks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .materials import MATERIALS, Material
from .shapes import Shape

HEAT_PARTS = ("engine", "tyres", "exhaust", "body")
_SUN, _SKIN, _HEAT = (Material._fields.index(name) for name in ("sun_k", "skin", "engine_k"))


class Joint(NamedTuple):
    """A hinge about a sideways axis, at `bias + swing * sin(stride's phase + phase)` radians forwards."""

    parent: int
    x: float
    z: float
    swing: float
    phase: float
    bias: float = 0.0


class HotSpot(NamedTuple):
    """Heat that soaks from a part into the panels near it."""

    part: str
    centre: tuple[float, float, float]
    reach_m: float
    kelvin: float


class Design(NamedTuple):
    """What an actor is assembled from. Joints are numbered from 1, parents first."""

    shapes: Sequence[Shape]
    hot_spots: Sequence[HotSpot] = ()
    joints: Sequence[Joint] = ()
    stride_m: float = 1.0


@dataclass(frozen=True, eq=False)
class Actor:
    """Axes are in metres: x forward, y left, z up, from the middle of the footprint."""

    name: str
    label: str
    category: str
    vertices: np.ndarray  # (vertices, 3)
    normals: np.ndarray  # (vertices, 3)
    surface: np.ndarray  # (vertices, 8), the fields of Material
    vertex_joints: np.ndarray  # (vertices,)
    faces: np.ndarray  # (faces, 3)
    joints: Sequence[Joint]
    stride_m: float

    @cached_property
    def size(self) -> tuple[float, float, float]:
        """Length, width and height when standing."""
        length, width, height = np.ptp(self.vertices, axis=0).tolist()
        return length, width, height

    def posed(self, travelled_m: float | None) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and normals after walking this far, or when standing (None)."""
        if travelled_m is None or not self.joints:
            return self.vertices, self.normals
        # Hinges turn in the x-z plane, so a complex number holds each turn and each shift.
        turn, shift = np.ones(len(self.joints) + 1, complex), np.zeros(len(self.joints) + 1, complex)
        for index, joint in enumerate(self.joints, 1):
            angle = joint.bias + joint.swing * np.sin(2 * np.pi * travelled_m / self.stride_m + joint.phase)
            turn[index] = turn[joint.parent] * np.exp(1j * angle)
            shift[index] = shift[joint.parent] + (turn[joint.parent] - turn[index]) * complex(
                joint.x, joint.z
            )
        vertices, normals = self.vertices.copy(), self.normals.copy()
        for points, moved in ((vertices, shift[self.vertex_joints]), (normals, 0)):
            swung = (points[:, 0] + 1j * points[:, 2]) * turn[self.vertex_joints] + moved
            points[:, 0], points[:, 2] = swung.real, swung.imag
        vertices[:, 2] -= vertices[:, 2].min()
        return vertices, normals


def assemble(
    design: Design, name: str, label: str, category: str, rng: np.random.Generator | None = None
) -> Actor:
    """Join a design's shapes. With `rng`, its materials and their blotches are one of a kind."""
    shapes = design.shapes
    counts = [len(shape.vertices) for shape in shapes]
    vertices = np.vstack([shape.vertices for shape in shapes])
    starts = np.cumsum([0, *counts[:-1]])
    faces = np.vstack([shape.faces + start for shape, start in zip(shapes, starts, strict=True)])
    normals = _vertex_normals(vertices, faces)
    # A vertex on the border of two materials becomes two, which keeps the border sharp.
    corners = faces * len(MATERIALS) + np.concatenate([shape.materials for shape in shapes])[:, None]
    distinct, faces = np.unique(corners, return_inverse=True)
    source, material = np.divmod(distinct, len(MATERIALS))
    vertices = vertices[source]

    table = np.array(list(MATERIALS.values()), float)
    surface = (table if rng is None else _varied(table, rng))[material]
    for spot in design.hot_spots:
        nearness = np.exp(-((vertices - spot.centre) ** 2).sum(axis=1) / spot.reach_m**2)
        surface[:, _HEAT + HEAT_PARTS.index(spot.part)] += spot.kelvin * nearness * (surface[:, _SKIN] == 0)
    # Cloth and fur are warm where they touch the body, and cool where they hang free.
    blotches = _blotches(vertices, rng or np.random.default_rng(0))
    surface[:, _SKIN] += blotches * surface[:, _SKIN] * (1 - surface[:, _SKIN])
    surface[:, _SUN] *= 1 + 0.3 * blotches

    joint_of = np.repeat([shape.joint for shape in shapes], counts)[source]
    arrays = vertices, normals[source], surface, joint_of, faces.reshape(-1, 3)
    return Actor(name, label, category, *arrays, design.joints, design.stride_m)


def part_heat(heat: ArrayLike) -> np.ndarray:
    """The heat of each of `HEAT_PARTS`, from one value for all or one each."""
    return np.full(len(HEAT_PARTS), heat, float)


def overall_heat(heat: ArrayLike) -> float:
    """The one figure that stands for all the parts."""
    return float(part_heat(heat).mean())


def _vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = vertices[faces.T]
    weighted = np.cross(b - a, c - a).repeat(3, axis=0)
    normals = np.column_stack([np.bincount(faces.ravel(), axis, len(vertices)) for axis in weighted.T])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)


def _varied(table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    def spread(sigma: float, columns: int = 1) -> np.ndarray:
        return rng.lognormal(0, sigma, (len(table), columns))

    table = table.copy()
    table[:, :1] = np.maximum(1 - (1 - table[:, :1]) * spread(0.4), 0.1)
    table[:, _SUN : _SUN + 1] *= spread(0.3) * rng.lognormal(-0.1, 0.3)
    table[:, _SKIN : _SKIN + 1] **= spread(0.4)
    table[:, _HEAT:] *= spread(0.25, len(HEAT_PARTS))
    return table


def _blotches(vertices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A smooth random field between -1 and 1, with patches about a hand across."""
    waves = np.sin((vertices @ rng.normal(0, 11, (3, 6)) + rng.uniform(0, 2 * np.pi, 6)).astype(np.float32))
    return np.tanh(waves.sum(axis=1) * rng.uniform(0.1, 0.45))
