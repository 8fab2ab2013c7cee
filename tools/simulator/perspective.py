"""The camera's geometry, from how it is mounted or from people marked in its picture."""

import numpy as np
from scipy.optimize import least_squares

from .camera import Camera
from .scenario import ImpossibleValue, Mounting

_USUAL = Camera()


def mount_camera(mounting: Mounting, width: int, height: int) -> Camera:
    if mounting.people:
        return _fit_to_people(mounting, width, height)
    return Camera(
        width,
        height,
        mounting.fov_degrees,
        _USUAL.height_m if mounting.height_m is None else mounting.height_m,
        _USUAL.tilt_degrees if mounting.tilt_degrees is None else mounting.tilt_degrees,
    )


def height_px(camera: Camera, position: tuple[float, float], height_m: float) -> float:
    """How tall something upright looks, standing at `position` on the ground."""
    foot, head = camera.project(np.array([[*position, 0], [*position, height_m]]))
    return float(foot[1] - head[1])


def _fit_to_people(mounting: Mounting, width: int, height: int) -> Camera:
    people = mounting.people
    rows = np.array([person.foot[1] for person in people])
    scales = np.array([person.height_px / person.height_m for person in people])
    slope = np.cov(rows, scales, bias=True)[0, 1] / rows.var() if np.ptp(rows) >= 5 else 0
    if slope < 1e-3:
        raise ImpossibleValue(
            "camera.people", "a person lower in the picture must look taller; mark one near and one far"
        )
    focal = Camera(width, height, mounting.fov_degrees).focal_px

    def camera(values: np.ndarray) -> Camera:
        tilt = np.degrees(np.arctan((height / 2 - values[1]) / focal))
        return Camera(width, height, mounting.fov_degrees, float(values[0]), float(tilt))

    def misfit(values: np.ndarray) -> list[float]:
        trial = camera(values)
        return [height_px(trial, trial.ground(*each.foot), each.height_m) - each.height_px for each in people]

    # For a level camera, size grows from nothing at the horizon by one camera height a row.
    lowest_horizon = rows.min() - 1
    start = np.array([max(1 / slope, 0.2), min(rows.mean() - scales.mean() / slope, lowest_horizon - 1)])
    fit = least_squares(misfit, start, bounds=([0.1, -np.inf], [np.inf, lowest_horizon]), x_scale="jac")
    if (np.abs(fit.fun) > [0.25 * person.height_px for person in people]).any():
        raise ImpossibleValue(
            "camera.people", "no camera over level ground sees these heights; check them and fov_degrees"
        )
    return camera(fit.x)
