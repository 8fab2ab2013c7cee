from itertools import pairwise

import numpy as np
import pytest
from scipy.constants import Stefan_Boltzmann

from irwatch.tools.simulator.heating import warm
from irwatch.tools.simulator.radiometry import NIGHT, band_radiance


def test_a_blackbody_at_300_k_gives_the_published_radiance():
    assert band_radiance(300, (8, 12.5)) == pytest.approx(42.89, rel=1e-3)


def test_all_wavelengths_together_follow_stefan_and_boltzmann():
    edges = np.geomspace(1, 2000, 9).tolist()
    total = sum(band_radiance(400, (low, high)) for low, high in pairwise(edges))
    assert total == pytest.approx(Stefan_Boltzmann * 400**4 / np.pi, rel=1e-4)


def test_air_takes_contrast_away_with_range():
    contrast = NIGHT.through_air(NIGHT.air_radiance + 1, [0, 5000]) - NIGHT.air_radiance
    assert contrast == pytest.approx([1, np.exp(-1)])


def test_the_sky_cools_from_the_horizon_to_the_zenith():
    assert NIGHT.sky_radiance([0, 90]) == pytest.approx(band_radiance([NIGHT.air_k, NIGHT.sky_k]))


def test_idling_warms_the_exhaust_first_and_the_tyres_never():
    engine, tyres, exhaust, _ = warm(np.zeros(4), 60, running=True, moving=False)
    assert tyres == 0 < engine < exhaust < 1


def test_cooling_does_not_depend_on_the_time_step():
    halfway = warm(np.ones(4), 300, running=False, moving=False)
    twice = warm(halfway, 300, running=False, moving=False)
    assert twice == pytest.approx(warm(np.ones(4), 600, running=False, moving=False))
    assert (twice < halfway).all()
