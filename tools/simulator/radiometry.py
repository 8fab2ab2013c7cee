"""Planck's law over a camera's band, and the weather that lights a thermal scene."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.constants import Boltzmann, Planck, speed_of_light

Band = tuple[float, float]
LONG_WAVE: Band = (8.0, 12.0)
MID_WAVE: Band = (3.0, 5.0)

TABLE_KELVIN = np.arange(100.0, 1200.0, 0.25)


def band_radiance(kelvin: ArrayLike, band: Band = LONG_WAVE) -> np.ndarray:
    """A blackbody's radiance in W/m2/sr between two wavelengths in micrometres, from 100 to 1200 K."""
    return np.interp(np.asarray(kelvin, float), TABLE_KELVIN, radiance_table(band))


@cache
def radiance_table(band: Band) -> np.ndarray:
    """Band radiance at each of `TABLE_KELVIN`, by Gauss-Legendre quadrature."""
    nodes, weights = np.polynomial.legendre.leggauss(24)
    half_width = (band[1] - band[0]) * 0.5e-6
    metres = band[0] * 1e-6 + (nodes + 1) * half_width
    exponent = Planck * speed_of_light / (Boltzmann * np.outer(TABLE_KELVIN, metres))
    return 2 * Planck * speed_of_light**2 / metres**5 / np.expm1(exponent) @ weights * half_width


@dataclass(frozen=True)
class Environment:
    """Weather and waveband. `sun` runs from 0 (night) to 1 (full), and its azimuth is a heading."""

    band: Band = LONG_WAVE
    air_k: float = 288.0
    ground_k: float = 289.0
    sky_k: float = 250.0  # at the zenith: about 230 when clear and dry, near the air's when overcast
    sun: float = 0.0
    sun_azimuth: float = 120.0
    sun_elevation: float = 45.0
    extinction_per_km: float = 0.2
    road_mirror: float = 0.12  # 0 for grass, 0.4 for a wet road

    @property
    def air_radiance(self) -> float:
        return float(band_radiance(self.air_k, self.band))

    @property
    def ground_radiance(self) -> float:
        """What the bare ground sends; `ground_k` is its apparent temperature."""
        return float(band_radiance(self.ground_k, self.band))

    @property
    def radiance_per_kelvin(self) -> float:
        return float(np.diff(band_radiance([self.air_k - 0.5, self.air_k + 0.5], self.band))[0])

    def sky_radiance(self, elevation_degrees: ArrayLike) -> np.ndarray:
        """The sky is as warm as the air at the horizon, where the path through it is longest."""
        rise = np.sin(np.radians(np.clip(np.asarray(elevation_degrees, float), 0, 90)))
        zenith = band_radiance(self.sky_k, self.band)
        return self.air_radiance + (zenith - self.air_radiance) * (1 - (1 - rise) ** 3)

    def through_air(self, radiance: ArrayLike, range_m: ArrayLike) -> np.ndarray:
        """The air passes a share that falls with range, and makes up the rest with its own radiance."""
        passed = np.exp(-self.extinction_per_km * np.asarray(range_m) / 1000)
        return passed * np.asarray(radiance) + (1 - passed) * self.air_radiance


NIGHT = Environment()
SUNNY = Environment(air_k=295.0, ground_k=309.0, sky_k=245.0, sun=1.0, road_mirror=0.08)
OVERCAST = Environment(air_k=283.0, ground_k=284.0, sky_k=277.0, sun=0.1)
