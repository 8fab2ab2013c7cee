"""Simulated footage of any size, depth and number of objects, on which nothing is tuned."""

import math

from ....stream.frame import Frame
from ...simulator.scenario import Mounting, Role, Scenario
from ...simulator.scene import Scene
from ...simulator.sensor import Faults

_FPS = 30
_KINDS = ("car", "van", "person", "suv", "pickup")
_CAR_M = 4.5
_FOV_DEGREES, _TILT_DEGREES = 16, 30
_EMPTY_SECONDS = 0.5
# The share of the picture's width that each object crosses.
_TRAVEL = 0.25


def simulate(
    width: int, height: int, bits: int, objects: int, *, car_px: float, seconds: float
) -> list[Frame]:
    """The objects come into being in rows, which move opposite ways, and stay in view to the end."""
    metres_per_px = _CAR_M / car_px
    range_m = width / 2 * metres_per_px / math.tan(math.radians(_FOV_DEGREES / 2))
    speed_kmh = 3.6 * _TRAVEL * width * metres_per_px / seconds
    rows = math.ceil(math.sqrt(1.2 * objects))
    roles = []
    for number in range(objects):
        column, row = divmod(number, rows)
        x = (0.02 + (0.94 - _TRAVEL) * (column + 0.5) / math.ceil(objects / rows)) * width
        y = (0.15 + 0.85 * (row + 0.5) / rows) * height
        start, end = (x, 2 * width) if row % 2 else (width - x, -width)
        roles.append(
            Role(
                kind=_KINDS[number % len(_KINDS)],
                variant=8800 + number,
                path=((start, y), (end, y)),
                speed_kmh=speed_kmh,
                start_seconds=_EMPTY_SECONDS,
            )
        )
    mast_m = range_m * math.sin(math.radians(_TILT_DEGREES))
    scenario = Scenario(
        seconds=seconds,
        fps=_FPS,
        seed=88,
        camera=Mounting(mast_m, _TILT_DEGREES, _FOV_DEGREES, size=(width, height)),
        actors=tuple(roles),
        sensor=Faults(automatic_gain=bits == 8),
    )
    return [shot.frame for shot in Scene(scenario).shots()]
