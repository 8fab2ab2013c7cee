import numpy as np
import pytest
from scipy import ndimage

from irwatch.segmentation.focus import measure_focus


@pytest.mark.parametrize(("blur_px", "focus"), [(0.5, 1.0), (1.6, 0.63), (2.5, 0.55), (8, 1.0)])
def test_blur_lowers_the_focus_unless_there_are_no_edges_left(blur_px, focus):
    bars = np.tile(np.arange(160) // 19 % 2 * np.float32(100), (120, 1))
    assert measure_focus(ndimage.gaussian_filter(bars, blur_px)) == pytest.approx(focus, abs=0.05)


def test_a_blank_picture_is_taken_to_be_in_focus():
    assert measure_focus(np.zeros((16, 16), np.float32)) == 1
