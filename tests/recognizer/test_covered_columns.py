import numpy as np
import pytest

from irwatch.recognizer.covered_columns import bridge_covered


def bridged(gaps, aspect=2.0):
    """A window of 36 whose box spans 4 to 32, before and after, with what is covered and its share."""
    patches = np.random.default_rng(0).random((2, 36, 36), np.float32)
    patches[1][:, gaps] = 0
    after, covered = patches.copy(), np.ones(36, np.float32)
    share = bridge_covered(after, 0.15, aspect, covered)
    return patches, after, np.flatnonzero(covered).tolist(), share


def test_gaps_are_interpolated_from_beyond_their_edges():
    gaps = [10, 11, 12, 20, 21]
    before, after, covered, share = bridged(gaps)
    kept = np.setdiff1d(range(36), [9, 13, 19, 22, *gaps])
    expected = [[np.interp(range(36), kept, row[kept]) for row in plane] for plane in before]
    np.testing.assert_allclose(after, expected, atol=1e-5)
    assert (covered, share) == (gaps, pytest.approx(7 / 28))


def test_a_hidden_end_counts_but_is_not_made_up():
    before, after, _, share = bridged(range(24, 36))
    assert share == pytest.approx(7 / 28)
    assert (after == before).all()


@pytest.mark.parametrize(
    ("gaps", "aspect"),
    [([], 2.0), ([4, 31], 2.0), ([17, 18], 0.7), (range(6, 30), 2.0)],
    ids=["whole", "loose box", "two people", "no silhouette"],
)
def test_what_is_no_occlusion_is_left_alone(gaps, aspect):
    before, after, covered, share = bridged(gaps, aspect)
    assert (covered, share) == ([], 0)
    assert (after == before).all()
