import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from skimage.graph import RAG, cut_normalized

from irwatch.segmentation.normalized_cuts import affinities, bisect, cut_value


def clouds(seed, apart=2.5, sizes=(14, 22)):
    """The weights among two clouds of points, and each point's cloud."""
    rng = np.random.default_rng(seed)
    cloud = rng.permutation(np.repeat([0, 1], sizes))
    features = rng.normal(0, 0.45, (len(cloud), 3)) + apart * cloud[:, None] * [1, 0, 0]
    return affinities(features.astype(np.float32), rng.uniform(0.3, 1, len(cloud)).astype(np.float32)), cloud


def plain_value(weights, side):
    side = side.astype(bool)
    cut = weights[side][:, ~side].sum()
    return cut / weights[side].sum() + cut / weights[~side].sum()


def test_affinities_against_scipy(rng):
    features, masses = rng.normal(0, 1.5, (30, 3)).astype(np.float32), rng.random(30, np.float32)
    squares = cdist(features, features, "sqeuclidean")
    expected = np.outer(masses, masses) * np.exp(-squares) * (squares < 9)
    np.testing.assert_allclose(affinities(features, masses), expected, rtol=1e-4)


def test_the_cut_value_against_numpy(rng):
    weights, _ = clouds(0)
    for side in rng.integers(0, 2, (5, len(weights)), np.uint8):
        assert cut_value(weights, side) == pytest.approx(plain_value(weights, side), rel=1e-4)
    assert cut_value(weights, np.ones(len(weights), np.uint8)) == 2


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("apart", [1.5, 2.5])
def test_the_cut_is_the_best_threshold_on_the_exact_eigenvector(seed, apart):
    weights, _ = clouds(seed, apart)
    degrees = weights.sum(axis=1, dtype=float)
    vector = eigh(np.diag(degrees) - weights, np.diag(degrees))[1][:, 1]
    sides = [
        vector > level for level in vector if 0.1 <= degrees[vector > level].sum() / degrees.sum() <= 0.9
    ]
    side, value = bisect(weights, 0.1)
    assert value == pytest.approx(plain_value(weights, side), rel=1e-2)
    assert value == pytest.approx(min(plain_value(weights, each) for each in sides), rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_the_cut_is_as_good_as_scikit_images(seed):
    weights, _ = clouds(seed)
    graph, nodes = RAG(), np.arange(len(weights))
    for n in nodes:
        graph.add_node(n, labels=[n])
    graph.add_weighted_edges_from((i, j, float(weights[i, j])) for i, j in np.argwhere(np.triu(weights, 1)))
    theirs = cut_normalized(nodes, graph, thresh=0.2, rng=0)
    assert len(set(theirs)) == 2
    assert bisect(weights, 0.1)[1] <= 1.01 * plain_value(weights, theirs == theirs[0])


def test_parts_that_do_not_touch_are_parted_for_nothing():
    weights, cloud = clouds(0, apart=30)
    side, value = bisect(weights, 0.1)
    assert (side == cloud).all() or (side != cloud).all()
    assert value == pytest.approx(0, abs=1e-5)


def test_each_side_gets_its_least_share():
    weights, _ = clouds(0, apart=30, sizes=(3, 30))
    side, _ = bisect(weights, 0.2)
    assert 0.2 <= weights[side == 1].sum() / weights.sum() <= 0.8


@pytest.mark.parametrize("weights", [[[1]], [[100, 1], [1, 1]]])
def test_a_graph_without_a_fair_cut_stays_whole(weights):
    side, value = bisect(np.array(weights, np.float32), 0.2)
    assert (side.any(), value) == (False, 2)


def test_the_weakest_of_several_faint_links_is_cut():
    weights = np.kron(np.eye(4), np.ones((5, 5))).astype(np.float32)
    for node, link in ((4, 1e-7), (9, 1e-15), (14, 1e-11)):
        weights[node, node + 1] = weights[node + 1, node] = link
    side, value = bisect(weights, 0.0)
    assert np.flatnonzero(np.diff(side)).tolist() == [9]
    assert value == pytest.approx(1e-15 * 2 / 50, rel=1e-3, abs=0)
