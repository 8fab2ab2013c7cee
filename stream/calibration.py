"""From a camera's counts to temperatures."""

import math
from functools import lru_cache

import msgspec
import numpy as np

from ..errors import InputError

ZERO_CELSIUS_K = 273.15


class LinearCalibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A straight line from counts to temperature, given by its slope or by two points."""

    kelvin_per_count: float | None = None
    kelvin_at_zero: float = 0.0
    points: tuple[tuple[float, float], tuple[float, float]] | None = None
    """Two pairs of a count and its degrees Celsius."""

    def __post_init__(self) -> None:
        if (self.kelvin_per_count is None) == (self.points is None) or (self.points and self.kelvin_at_zero):
            raise InputError("calibration: give either kelvin_per_count, with kelvin_at_zero, or points")
        if self.points and self.points[0][0] == self.points[1][0]:
            raise InputError("calibration: the two points have the same count; measure two temperatures")
        slope, celsius_at_zero = self._line()
        if not (0 < slope < math.inf and math.isfinite(celsius_at_zero)):
            raise InputError("calibration: the numbers must be finite, and more counts must be warmer")

    def celsius(self, counts: np.ndarray) -> np.ndarray:
        """Degrees Celsius in the shape of `counts`; NaN below absolute zero."""
        slope, celsius_at_zero = self._line()
        degrees = np.asarray(counts, np.float64) * slope + celsius_at_zero
        return np.where(degrees >= -ZERO_CELSIUS_K, degrees, np.nan)

    def _line(self) -> tuple[float, float]:
        if self.points is None:
            return self.kelvin_per_count or 0.0, self.kelvin_at_zero - ZERO_CELSIUS_K
        (count, degrees), (other_count, other_degrees) = self.points
        slope = (other_degrees - degrees) / (other_count - count)
        return slope, degrees - slope * count


class FlirCalibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """FLIR's Planck curve, kelvin = b / ln(r1 / (r2 (signal + o)) + f), and the scene in front of it."""

    r1: float
    r2: float
    b: float
    f: float
    o: float
    emissivity: float = 1.0
    reflected_k: float = 293.15
    distance_m: float = 0.0
    air_k: float = 293.15
    humidity: float = 0.5
    """From 0 to 1."""
    window_k: float = 293.15
    window_transmission: float = 1.0
    alpha: tuple[float, float] = (0.006569, 0.01262)
    """Absorption by dry air, in the two terms of FLIR's atmosphere."""
    beta: tuple[float, float] = (-0.002276, -0.00667)
    """The same for water vapour."""
    x: float = 1.9
    """The weight of the first term."""

    @property
    def usable(self) -> bool:
        """False for the zeros that a camera without radiometry writes."""
        gain, offset = _own_signal(self)
        return all(0 < value < math.inf for value in (self.r1, self.r2, self.b, gain)) and math.isfinite(
            offset
        )

    def celsius(self, counts: np.ndarray) -> np.ndarray:
        """Degrees Celsius in the shape of `counts`; NaN off the curve."""
        gain, offset = _own_signal(self)
        signal = np.asarray(counts, np.float64) * gain + offset
        with np.errstate(all="ignore"):
            logarithm = np.log(self.r1 / self.r2 / signal + self.f)
            return np.where((signal > 0) & (logarithm > 0), self.b / logarithm - ZERO_CELSIUS_K, np.nan)


@lru_cache(maxsize=64)
def _own_signal(camera: FlirCalibration) -> tuple[float, float]:
    """Gain and offset from counts to what the object itself emits, plus `o`.

    Each layer passes a fraction of what is behind it and adds its own glow, so all fold into one line.
    """
    with np.errstate(all="ignore"):
        air_c = np.float64(camera.air_k - ZERO_CELSIUS_K)
        vapour = camera.humidity * np.exp(np.polyval([6.8455e-7, -0.00027816, 0.06939, 1.5587], air_c))
        # The window is taken to stand halfway, so the air is crossed in two equal parts.
        depth = np.sqrt(camera.distance_m / 2) * (camera.alpha + np.multiply(camera.beta, np.sqrt(vapour)))
        air = np.exp(-depth) @ (camera.x, 1 - camera.x)
        gain, offset = np.float64(1), np.float64(camera.o)
        for passed, kelvin in (
            (air, camera.air_k),
            (camera.window_transmission, camera.window_k),
            (air, camera.air_k),
            (camera.emissivity, camera.reflected_k),
        ):
            glow = camera.r1 / (camera.r2 * (np.exp(camera.b / np.float64(kelvin)) - camera.f))
            gain, offset = gain / passed, (offset - (1 - passed) * glow) / passed
    return float(gain), float(offset)
