import numba
import numpy as np
import pytest

from irwatch.recognizer import vectors
from irwatch.recognizer.projection import cell_products, combine, project

RNG = np.random.default_rng(0)


@numba.njit
def products(basis, values, point, projected, combined, by_cell):
    project(basis, values, projected)
    combine(basis, point, combined)
    cell_products(basis.reshape(basis.size), basis.reshape(basis.size), by_cell)


@pytest.mark.parametrize("width", [1, 15, 16, 17, 36, 432])
def test_products_of_any_length_match_numpy_and_write_nothing_beyond(width):
    basis, values, point = (RNG.random(shape, np.float32) for shape in ((8, width), width, 8))
    outs = np.full((3, width + 32), np.nan, np.float32)
    products(basis, values, point, outs[0, :8], outs[1, :width], outs[2, :width])
    for out, expected in zip(outs, (basis @ values, point @ basis, (basis**2).sum(axis=0)), strict=True):
        np.testing.assert_allclose(out[: len(expected)], expected, rtol=1e-5)
        assert np.isnan(out[len(expected) :]).all()


def test_transpose():
    source, target = RNG.random((20, 23), np.float32), np.zeros((18, 19), np.float32)
    expected = target.copy()
    expected[1:17, 2:18] = source[3:19, 4:20].T
    numba.njit(lambda a, b: vectors.transpose(a, 3 * 23 + 4, 23, b, 19 + 2, 19))(source, target)
    np.testing.assert_array_equal(target, expected)


def test_a_strided_array_is_refused():
    with pytest.raises(numba.TypingError):
        numba.njit(lambda a: vectors.lane_sum(vectors.load(a, 0)))(np.zeros(64, np.float32)[::2])
