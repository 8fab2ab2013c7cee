import msgspec
import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.stream.calibration import FlirCalibration, LinearCalibration

SC660 = FlirCalibration(21106.77, 0.012545258, 1501, 1, -7340)


def test_a_line_by_its_slope_or_by_two_points():
    assert LinearCalibration(1 / 64).celsius(np.array([19200], np.uint16)) == pytest.approx([26.85])
    by_points = LinearCalibration(points=((3400, 35), (2600, 10)))
    assert by_points.celsius(np.array([2600, 3000])) == pytest.approx([10, 22.5])


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"kelvin_per_count": 0},
        {"kelvin_per_count": float("nan")},
        {"kelvin_per_count": 1, "points": ((0, 0), (1, 1))},
        {"points": ((5, 0), (5, 1))},
        {"points": ((0, 9), (5, 1))},
    ],
)
def test_a_line_that_makes_no_sense_is_refused(fields):
    with pytest.raises(InputError, match="calibration"):
        LinearCalibration(**fields)


def test_counts_off_the_curve_are_nan_without_a_warning(recwarn):
    degrees = SC660.celsius(np.array([0, 7340, 17862], np.uint16))
    assert np.isnan(degrees[:2]).all() and degrees[2] == pytest.approx(22.28, abs=0.01) and not recwarn


def test_a_scene_at_one_temperature_reads_the_same_through_any_air_window_and_emissivity():
    counts = np.array(17862)
    kelvin = float(SC660.celsius(counts)) + 273.15
    veiled = msgspec.structs.replace(
        SC660,
        emissivity=0.6,
        distance_m=200,
        window_transmission=0.8,
        air_k=kelvin,
        window_k=kelvin,
        reflected_k=kelvin,
    )
    assert veiled.celsius(counts) == pytest.approx(SC660.celsius(counts))
    assert veiled.celsius(counts + 500) > SC660.celsius(counts + 500) + 2


def test_a_camera_without_radiometry_is_recognised():
    assert SC660.usable and not FlirCalibration(0, 0, 0, 0, 0, emissivity=0).usable
