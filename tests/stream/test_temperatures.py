import numpy as np
import pytest

from irwatch.stream.calibration import LinearCalibration
from irwatch.stream.messages import DetectedObject
from irwatch.stream.temperatures import add_temperatures

CENTIKELVIN = LinearCalibration(kelvin_per_count=0.01)


@pytest.fixture
def pixels():
    return np.random.default_rng(0).integers(28000, 33000, (50, 67), np.uint16)


def measured(pixels, box, mask, step=1, calibration=CENTIKELVIN):
    found = DetectedObject(1, box, "vehicle", None, 1.0, True)
    add_temperatures([found], pixels, calibration, mask.astype(np.uint8), step)
    return found.temperature and (found.temperature.peak, found.temperature.mean)


def plain(counts):
    return pytest.approx((counts.max() / 100 - 273.15, counts.mean() / 100 - 273.15), abs=0.051)


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("box", [(10, 8, 30, 20), (0, 0, 67, 50), (55, 40, 12, 10)])
def test_a_moving_object_is_measured_on_its_silhouette(pixels, box, step):
    mask = np.random.default_rng(1).random((48 // step, 64 // step)) < 0.7
    enlarged = np.pad(mask.repeat(step, 0).repeat(step, 1), [(0, 2), (0, 3)], mode="edge")
    window = np.s_[box[1] : box[1] + box[3], box[0] : box[0] + box[2]]
    assert measured(pixels, box, mask, step) == plain(pixels[window][enlarged[window]])


def test_a_standing_object_is_measured_on_its_middle_without_stuck_pixels(pixels):
    pixels[20, 20:22] = 0, 65535
    middle = pixels[12:28, 15:35]
    assert measured(pixels, (10, 8, 30, 24), np.zeros((48, 64))) == plain(middle[middle % 65535 > 0])


@pytest.mark.parametrize("count", [100, 65535], ids=["below absolute zero", "saturated"])
def test_counts_out_of_range_give_no_temperature(count):
    pixels, calibration = np.full((16, 16), count, np.uint16), LinearCalibration(0.01, -50.0)
    assert measured(pixels, (2, 2, 9, 9), np.ones((16, 16)), 1, calibration) is None
