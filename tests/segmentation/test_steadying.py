import numpy as np
import pytest
from scipy import ndimage

from irwatch.segmentation.levelling import Levels
from irwatch.segmentation.steadying import align, find_landmarks, find_shake

LEVELS = Levels(gain=2.0, offset=30.0, misfit=1.0, spread=30.0, texture=4.0)


@pytest.mark.parametrize("shake", [(0, 0), (2, -3), (-1.4, 0.6), (0.5, 0)])
def test_the_shake_is_found_under_another_gain_and_behind_an_object(ground, shake):
    raw = 2 * ndimage.shift(ground, shake[::-1], mode="nearest") + 30
    raw[20:50, 30:70] = 900
    assert find_shake(raw, find_landmarks(ground), LEVELS) == pytest.approx(shake, abs=0.25)


def test_an_unrelated_picture_has_no_shake(ground):
    assert find_shake(ground + 900, find_landmarks(ground), LEVELS) == (0, 0)


@pytest.mark.parametrize("shake", [(0.0, 0.0), (3.0, -2.0), (-0.25, 0.75), (4.5, 4.5), (-4.5, -4.5)])
def test_aligning_is_bilinear_and_leaves_what_is_out_of_view(ground, shake):
    out = np.full_like(ground, np.nan)
    align(ground, shake, LEVELS, out)
    expected = (ndimage.shift(ground, (-shake[1], -shake[0]), order=1, cval=np.nan) - 30) / 2
    np.testing.assert_allclose(out, expected, atol=1e-3)
