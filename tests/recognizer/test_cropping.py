import cv2
import numpy as np
import pytest

from irwatch.recognizer import Appearance
from irwatch.recognizer.cropping import REACH, Surroundings, Window, look
from irwatch.recognizer.impulses import without_impulses
from irwatch.recognizer.thermometer import make_thumbnail

RNG = np.random.default_rng(0)


def patch(image, box):
    appearance, box = Appearance(), np.array(box, np.float32)
    around, window = Surroundings.empty(appearance, 1), Window.empty(appearance)
    around.cut(appearance, image, box[None], None, 1, REACH)
    look(appearance, around, box, window)
    return window.patches[0]


@pytest.mark.parametrize(("width", "height"), [(32, 32), (45, 64), (128, 256), (11, 20)])
def test_a_window_is_an_area_average_or_a_linear_interpolation(width, height):
    image = RNG.random((300, 300), np.float32)
    method = cv2.INTER_AREA if width >= 32 else cv2.INTER_LINEAR
    expected = cv2.resize(image[20 : 20 + height, 9 : 9 + width], (32, 32), interpolation=method)
    np.testing.assert_allclose(
        patch(image, (9, 20, width, height))[2:-2, 2:-2], expected[2:-2, 2:-2], atol=1e-4
    )


@pytest.mark.parametrize("side", [200, 500, 512, 777, 1024])
def test_fine_stripes_do_not_alias_in_a_large_window(side):
    stripes = (np.indices((1100, 1100))[1] % 2).astype(np.float32)
    assert np.abs(patch(stripes, (10, 10, side, side)) - 0.5).max() < 0.12


def test_the_edge_is_repeated_beyond_the_frame():
    image = RNG.random((40, 40), np.float32)
    np.testing.assert_allclose(
        patch(image, (-8, 20, 32, 32)), np.pad(image, 20, "edge")[40:72, 12:44], atol=1e-6
    )


def test_stuck_pixels_are_ignored_but_saturated_objects_are_not():
    image = np.full((32, 32), 8000, np.uint16)
    image[20:, 20:] = 65535
    faulty = image.copy()
    faulty[3, 0], faulty[9, 9], faulty[5, 31] = 0, 65535, 0
    np.testing.assert_allclose(patch(faulty, (0, 0, 32, 32)), image)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("step", [1, 2, 3, 4])
def test_a_window_in_the_last_corner_is_a_block_mean(dtype, step):
    image = RNG.integers(1, 255, (270, 301)).astype(dtype)
    side = 64 * step
    expected = image[-side:, -side:].reshape(32, 2 * step, 32, 2 * step).mean(axis=(1, 3))
    np.testing.assert_allclose(patch(image, (301 - side, 270 - side, side, side)), expected, atol=1e-3)


def test_a_clean_picture_has_no_impulses_to_clear():
    disc = cv2.circle(np.zeros((64, 64), np.uint8), (30, 30), 20, 255, -1)
    assert without_impulses(disc) is disc


def test_thumbnail():
    pixels, out = RNG.random((32, 32), np.float32), np.empty(64, np.float32)
    make_thumbnail(pixels, out)
    np.testing.assert_allclose(
        out, pixels.reshape(8, 4, 8, 4).mean(axis=(1, 3)).ravel() - pixels.mean(), atol=1e-6
    )
