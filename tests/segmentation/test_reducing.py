import numpy as np
import pytest
from scipy import ndimage

from irwatch.segmentation.reducing import Reducer, count_scale, counts_of, reduce


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("step", [1, 2, 3])
def test_reduce_against_numpy(rng, dtype, step):
    pixels = rng.integers(0, np.iinfo(dtype).max, (20 * step + 1, 44 * step + 3), dtype, endpoint=True)
    raw = np.empty((20, 44), np.float32)
    reducer = Reducer.of(pixels, step, raw.shape)
    span = reduce(counts_of(pixels), reducer, raw)
    means = pixels[: 20 * step, : 44 * step].reshape(20, step, 44, step).mean(axis=(1, 3))
    np.testing.assert_allclose(raw, ndimage.median_filter(means, 3, mode="nearest") - reducer.zero, atol=0.01)
    assert span == (raw.min(), raw.max())


@pytest.mark.parametrize("quantum", [1, 4, 257])
def test_the_step_of_padded_counts_is_found_despite_stuck_pixels(rng, quantum):
    pixels = (1001 + quantum * rng.integers(0, 200, (40, 40))).astype(np.uint16)
    pixels[0, :4:2] = 0, 65535
    zero, step = count_scale(pixels)
    assert (step, zero) == (quantum, pytest.approx(1001 + 100 * quantum, abs=10 * quantum))


def test_a_few_counts_have_no_step():
    assert count_scale(np.arange(0, 256, 32, dtype=np.uint8).repeat(32).reshape(16, 16))[1] == 1
