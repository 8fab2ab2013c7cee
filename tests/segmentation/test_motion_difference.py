import numpy as np
import pytest
from scipy import ndimage

from irwatch.segmentation.motion_difference import MotionDifference, Sight

SECONDS = 0.1


@pytest.fixture
def shoot(rng):
    return lambda levels: (levels + 100 + rng.normal(0, 1, levels.shape)).round().astype(np.uint16)


@pytest.fixture
def difference(ground, shoot):
    """One that has seen the empty ground for three seconds."""
    difference = MotionDifference(shoot(ground))
    for _ in range(30):
        assert difference.compare(shoot(ground), SECONDS) is Sight.CLEAR
        difference.learn(np.zeros_like(difference.motion.area))
    return difference


@pytest.mark.parametrize("contrast", [60, -60])
@pytest.mark.parametrize(("gain", "offset", "shake"), [(1, 0, 0), (1.5, 300, 0), (0.7, 0, 0), (1, 0, 2)])
def test_the_mask_is_the_object_alone(difference, ground, shoot, contrast, gain, offset, shake):
    truth = np.zeros(ground.shape, bool)
    truth[30:50, 40:80] = True
    levels = ndimage.shift(gain * (ground + contrast * truth) + offset, (0, shake), mode="nearest")
    assert difference.compare(shoot(levels), SECONDS) is Sight.CLEAR
    assert (difference.motion.mask != truth).sum() < 30
    assert difference.shake == pytest.approx((shake, 0), abs=0.3)


@pytest.mark.parametrize("held", [False, True])
def test_a_standing_object_sinks_in_unless_it_is_held(difference, ground, shoot, held):
    ground[30:50, 40:80] += 60
    for _ in range(30):
        difference.compare(shoot(ground), SECONDS)
        difference.learn(np.full_like(difference.motion.area, held))
    assert difference.motion.area.sum() == pytest.approx(800 * held, abs=30)


def test_stuck_pixels_are_no_motion(difference, ground, shoot):
    pixels = shoot(ground)
    pixels[5::9, 5::9] = 65535
    assert difference.compare(pixels, SECONDS) is Sight.CLEAR
    assert not difference.motion.area.any()


def test_a_repeat_is_frozen_but_not_for_ever(difference, ground, shoot):
    pixels = shoot(ground)
    sights = [difference.compare(pixels, seconds) for seconds in (SECONDS, SECONDS, 60.0, SECONDS)]
    assert sights == [Sight.CLEAR, Sight.FROZEN, Sight.CLEAR, Sight.CLEAR]


@pytest.mark.parametrize("other", [np.zeros_like, np.flip], ids=["shutter", "turned"])
def test_another_view_is_lost_and_harms_nothing(difference, ground, shoot, other):
    assert difference.compare(shoot(other(ground)), SECONDS) is Sight.LOST
    assert difference.compare(shoot(ground), 2 * SECONDS) is Sight.CLEAR
    assert not difference.motion.area.any()
