"""Resampling a pose manifold more densely than its training views."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial import Delaunay, QhullError

_LONGEST_STEP_DEGREES = 100  # wider gaps are sides never seen, not steps to bridge
_FLAT_DEGREES = 3  # elevations that differ by less lie on one curve


class Resampling(NamedTuple):
    """New points along the edges between neighbouring poses."""

    edges: np.ndarray  # (edges, 2) indices of poses
    fractions: np.ndarray  # (steps,) positions along every edge
    azimuths: np.ndarray | None  # of the poses, if they form a closed curve

    def linear(self, values: np.ndarray) -> np.ndarray:
        """`values` (poses, ...), followed by their linear interpolation edge by edge."""
        start, end = values[self.edges[:, 0], None], values[self.edges[:, 1], None]
        between = start + (end - start) * self.fractions.reshape(-1, *[1] * (values.ndim - 1))
        return np.concatenate(
            [values, between.reshape(between.shape[0] * between.shape[1], *values.shape[1:])]
        )

    def smooth(self, values: np.ndarray) -> np.ndarray:
        """Like `linear`, but by a periodic cubic spline on a closed curve."""
        if self.azimuths is None or values.size == 0:
            return self.linear(values)
        order = self.edges[:, 0]
        knots = np.append(self.azimuths[order], self.azimuths[order[0]] + 360)
        spline = CubicSpline(knots, values[np.append(order, order[0])], bc_type="periodic")
        between = knots[:-1, None] + np.diff(knots)[:, None] * self.fractions
        return np.concatenate([values, spline(between.ravel())])


def plan_resampling(directions: np.ndarray, steps: int) -> Resampling:
    """Join `directions` (poses, 3) into a curve, or a triangulated surface if their elevations differ."""
    fractions = np.arange(1, steps) / steps
    if steps == 1 or len(directions) < 2 or np.isnan(directions).any():
        return Resampling(np.empty((0, 2), int), fractions, None)
    azimuths, elevations = to_angles(directions).T
    order = np.argsort(azimuths)
    edges = np.column_stack([order, np.roll(order, -1)])
    if np.ptp(elevations) >= _FLAT_DEGREES:
        return Resampling(_triangulate(directions, edges[:-1]), fractions, None)
    gaps = np.diff(azimuths[order], append=azimuths.min() + 360)
    short = gaps < _LONGEST_STEP_DEGREES
    return Resampling(edges[short], fractions, azimuths if short.all() and gaps.min() > 0 else None)


def to_directions(poses: np.ndarray) -> np.ndarray:
    """Unit vectors (n, 3) from azimuths and elevations (n, 2) in degrees."""
    azimuth, elevation = np.radians(poses).T
    level = np.cos(elevation)
    return np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])


def to_angles(directions: np.ndarray) -> np.ndarray:
    """Azimuths and elevations (n, 2) in degrees from vectors (n, 3) of any length."""
    x, y, z = directions.T
    return np.degrees(np.column_stack([np.arctan2(y, x) % (2 * np.pi), np.arctan2(z, np.hypot(x, y))]))


def _triangulate(directions: np.ndarray, chain: np.ndarray) -> np.ndarray:
    """Delaunay edges on the sphere, through the stereographic projection, which keeps circles."""
    try:
        triangles = Delaunay(directions[:, :2] / (1 + 1e-9 + directions[:, 2:])).simplices
    except QhullError:  # too few poses, or all in a row
        return chain
    edges = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    lengths = np.linalg.norm(directions[edges[:, 0]] - directions[edges[:, 1]], axis=1)
    return edges[lengths < 2 * np.median(lengths)]  # longer ones span holes, such as unseen tops
