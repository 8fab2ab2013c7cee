import numpy as np
import pytest

from irwatch.stream.tracking.perspective import SIZES, note_rarities, note_size, oversize
from irwatch.stream.tracking.table import TRACK


def learnt(rows, sides):
    sizes, track = np.zeros(2, SIZES), np.zeros(1, TRACK)[0]
    for row, side in zip(rows, sides, strict=True):
        track["top"], track["right"], track["bottom"] = row - side, side, row
        note_size(sizes, track)
    return sizes


@pytest.mark.parametrize("row", [80.0, 150.0, 220.0])
@pytest.mark.parametrize("factor", [0.6, 1, 1.8])
def test_the_usual_size_is_that_of_a_least_squares_line(row, factor):
    rng = np.random.default_rng(0)
    rows = rng.uniform(60, 240, 400)
    sides = 0.2 * rows + rng.normal(0, 2, 400)
    area = (factor * np.polyval(np.polyfit(rows, sides, 1), row)) ** 2
    assert oversize(learnt(rows, sides), 0, row, area) == pytest.approx(np.log(factor), abs=0.06)


def test_little_is_said_where_little_is_known():
    once, often = learnt([100], [20]), learnt([100] * 100, [20] * 100)
    near = oversize(often, 0, 100.0, 1600.0)
    assert 0 < oversize(once, 0, 100.0, 1600.0) < near / 2
    assert 0 < oversize(often, 0, 400.0, 1600.0) < near / 2
    assert oversize(often, 1, 100.0, 1600.0) == oversize(often, -1, 100.0, 1600.0) == 0


def test_a_new_size_replaces_the_old_in_time():
    sizes = learnt([100] * 9000, [20] * 4500 + [40] * 4500)
    assert oversize(sizes, 0, 100.0, 1600.0) == pytest.approx(0, abs=0.05)


def test_a_rare_category_stays_rare_however_long_the_camera_runs():
    sizes, rarities, track = np.zeros(2, SIZES), np.zeros(2), np.zeros(1, TRACK)[0]
    for n in range(20_000):
        track["kind"] = n % 4 == 0
        note_size(sizes, track)
    note_rarities(sizes, rarities)
    assert rarities == pytest.approx((0, np.log(3)), abs=0.1)


def test_a_category_never_seen_is_rare_within_bounds():
    rarities = np.ones((3, 2))
    for count, row in zip((0, 2, 1000), rarities, strict=True):
        note_rarities(learnt([100] * count, [20] * count), row)
    np.testing.assert_allclose(rarities, [(0, 0), (0, np.log(3)), (0, 1.5)], atol=0.01)
