"""A pinhole camera over flat ground.

World axes are in metres: x to the right, y away from the camera along the ground, z up. The camera stands
over the origin. A heading of 0 points at the camera (-y), and 90 to the right (+x).
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError


@dataclass(frozen=True)
class Camera:
    """`fov_degrees` is horizontal and `tilt_degrees` is downwards. Pixel (0, 0) spans 0 to 1 on each axis."""

    width: int = 640
    height: int = 512
    fov_degrees: float = 40.0
    height_m: float = 6.0
    tilt_degrees: float = 15.0

    @property
    def focal_px(self) -> float:
        return self.width / 2 / math.tan(math.radians(self.fov_degrees) / 2)

    @property
    def horizon_row(self) -> float:
        return self.height / 2 - self.focal_px * math.tan(math.radians(self.tilt_degrees))

    @property
    def axes(self) -> np.ndarray:
        """Rows: the world directions of image right, image down and the line of sight."""
        sin, cos = math.sin(math.radians(self.tilt_degrees)), math.cos(math.radians(self.tilt_degrees))
        return np.array([[1, 0, 0], [0, -sin, -cos], [0, cos, -sin]])

    def project(self, points: ArrayLike) -> np.ndarray:
        """Column and row (..., 2) of world points (..., 3) in front of the camera."""
        seen = (np.asarray(points, float) - (0, 0, self.height_m)) @ self.axes.T
        return seen[..., :2] / seen[..., 2:] * self.focal_px + (self.width / 2, self.height / 2)

    def ground(self, column: ArrayLike, row: ArrayLike) -> tuple[Any, Any]:
        """The x and y of the ground that a pixel shows, as numbers or as arrays like the arguments."""
        right, down = np.subtract(column, self.width / 2), np.subtract(row, self.height / 2)
        x, y, z = np.tensordot(self.axes.T, np.broadcast_arrays(right, down, self.focal_px), 1)
        if np.any(z >= 0):
            raise InputError(
                f"row {np.min(np.asarray(row)):g} is above the horizon, at row {self.horizon_row:.0f}: "
                "choose a lower point, or tilt the camera further down"
            )
        return x * self.height_m / -z, y * self.height_m / -z

    def viewpoint(self, position: tuple[float, float], heading: float) -> tuple[float, float]:
        """Azimuth and elevation, in degrees, from which an actor at this place and heading is seen."""
        x, y = position
        azimuth = (heading + math.degrees(math.atan2(x, y))) % 360
        return azimuth, math.degrees(math.atan2(self.height_m, math.hypot(x, y)))
