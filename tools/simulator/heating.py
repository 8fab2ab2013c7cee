"""How a vehicle's parts warm and cool."""

import numpy as np
from numpy.typing import ArrayLike

# Time constants in the order of HEAT_PARTS. A thin exhaust pipe follows the gas; an engine block lags.
_WARMING_SECONDS = np.array([240.0, 420.0, 45.0, 600.0])
_COOLING_SECONDS = np.array([1800.0, 900.0, 300.0, 1200.0])


def warm(heat: ArrayLike, seconds: float, *, running: bool, moving: bool) -> np.ndarray:
    """The heat of each part after some time. Tyres warm by rolling, and the rest by the engine."""
    driven = np.array([running, moving, running, running])
    lag = np.where(driven, _WARMING_SECONDS, _COOLING_SECONDS)
    return driven + (np.asarray(heat, float) - driven) * np.exp(-seconds / lag)
