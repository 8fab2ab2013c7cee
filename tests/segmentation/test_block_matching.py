import numpy as np
import pytest
from scipy import ndimage

from irwatch.segmentation.block_matching import best_shift, sample_edges


def samples_of(picture, box=(30, 30, 90, 66), count=81):
    samples = np.zeros((count, 3), np.float32)
    sample_edges(picture, box, samples)
    return samples


def plain_cost(picture, samples, dx, dy, cap):
    x, y = samples[:, :2].astype(int).T
    return np.minimum(np.abs(picture[y + dy, x + dx] - samples[:, 2]) / cap, 1).mean()


@pytest.mark.parametrize(("shift", "guess"), [((0, 0), (0, 0)), ((3, -2), (0, 0)), ((-11, 7), (-9.4, 8.2))])
def test_the_shift_and_cost_are_those_of_a_full_search(ground, rng, shift, guess):
    samples = samples_of(ground)
    picture = np.roll(ground, shift[::-1], (0, 1)) + rng.normal(0, 1, ground.shape).astype(np.float32)
    picture[:, :45] = 0
    shifts = [(round(guess[0]) + i, round(guess[1]) + j) for i in range(-4, 5) for j in range(-4, 5)]
    least, where = min((plain_cost(picture, samples, *each, 10), each) for each in shifts)
    dx, dy, cost = best_shift(picture, samples, (float(guess[0]), float(guess[1])), 4, 10.0)
    assert where == shift
    assert (dx, dy) == pytest.approx(shift, abs=0.3)
    assert cost == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("shift", [(0.3, -0.4), (-1.6, 2.25)])
def test_fractions_of_a_pixel_are_found(ground, shift):
    found = best_shift(ndimage.shift(ground, shift[::-1]), samples_of(ground), (0.0, 0.0), 4, 20.0)
    assert found[:2] == pytest.approx(shift, abs=0.2)


def test_a_featureless_object_keeps_its_guess():
    flat = np.full((96, 128), 7, np.float32)
    assert best_shift(flat, samples_of(flat), (2.0, -1.0), 4, 5.0) == (2, -1, 0)


@pytest.mark.parametrize("guess", [(200.0, 0.0), (0.0, -200.0), (-1e12, 1e12)])
def test_samples_out_of_view_have_no_say(ground, guess):
    assert best_shift(ground, samples_of(ground), guess, 4, 5.0) == (*guess, 0.5)


def test_what_has_just_come_in_from_a_side_is_found_far_away(ground):
    found = best_shift(np.roll(ground, 20, axis=1), samples_of(ground, (0, 30, 16, 60)), (0.0, 0.0), 24, 10.0)
    assert found == pytest.approx((20, 0, 0), abs=0.3)


def test_each_tile_gives_its_steepest_pixel_across_and_down_by_turns(ground):
    slopes = np.abs(np.gradient(ground))
    for n, (x, y, level) in enumerate(samples_of(ground, (10, 20, 40, 44), 9)):
        row, column = divmod(n, 3)
        top, left = 20 + 8 * row, 10 + 10 * column
        tile = slopes[(row + column) % 2, top : top + 8, left : left + 10]
        assert (y - top, x - left) == np.unravel_index(tile.argmax(), tile.shape)
        assert level == ground[int(y), int(x)]


@pytest.mark.parametrize("box", [(-9, -9, 500, 500), (127, 95, 128, 96), (300, 300, 310, 310), (9, 9, 2, 2)])
def test_samples_of_any_box_have_neighbours_in_the_picture(ground, box):
    x, y, _ = samples_of(ground, box).T
    assert 1 <= x.min() <= x.max() <= 126
    assert 1 <= y.min() <= y.max() <= 94
