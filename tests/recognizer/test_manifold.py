import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import ortho_group

from irwatch.recognizer.calibration import fit_weights
from irwatch.recognizer.eigenspace import principal_components
from irwatch.recognizer.interpolation import plan_resampling, to_angles, to_directions
from irwatch.recognizer.nearest_line import fit_lines
from irwatch.recognizer.nearest_points import by_product, by_tree
from irwatch.recognizer.view_covariance import interpolate_covariance
from irwatch.tools.simulator.views import icosahedron_viewpoints

RNG = np.random.default_rng(0)


def ring(azimuths):
    return to_directions(np.column_stack([azimuths, np.zeros(len(azimuths))]))


def test_principal_components_span_those_of_the_exact_decomposition():
    data = (RNG.normal(size=(200, 80)) * 0.8 ** np.arange(80)).astype(np.float32)
    exact = np.linalg.svd(data)[2][:6]
    np.testing.assert_allclose(np.abs(principal_components(data, 6, RNG) @ exact.T), np.eye(6), atol=1e-2)


@pytest.mark.parametrize("search", [by_tree, by_product])
def test_nearest_points_are_exact(search):
    points, queries = RNG.normal(size=(50, 4)), RNG.normal(size=(1500, 4))
    distances, indices = search(points, queries, 2)
    np.testing.assert_array_equal(indices, cdist(queries, points).argsort()[:, :2])
    np.testing.assert_allclose(distances, np.sort(cdist(queries, points))[:, :2])


def test_a_closed_curve_gets_a_periodic_spline():
    directions = ring(RNG.permutation(np.arange(0, 360, 30)))
    plan = plan_resampling(directions, 3)
    np.testing.assert_allclose(np.sort(to_angles(plan.smooth(directions))[:, 0]), range(0, 360, 10), atol=0.1)
    spline, linear = (
        np.abs(np.linalg.norm(way(directions), axis=1) - 1).max() for way in (plan.smooth, plan.linear)
    )
    assert spline < linear / 20


def test_sides_never_seen_are_not_bridged():
    directions = ring([0, 30, 60, 90])
    azimuths = to_angles(plan_resampling(directions, 2).smooth(directions))[:, 0]
    np.testing.assert_allclose(np.sort(azimuths), range(0, 91, 15), atol=1e-6)


def test_halving_a_surfaces_edges_gives_the_next_icosahedron():
    coarse, fine = (to_directions(icosahedron_viewpoints(level)) for level in (2, 3))
    resampled = plan_resampling(coarse, 2).smooth(coarse)
    assert (cdist(fine, resampled).min(axis=1) < 0.03).mean() > 0.95


def test_lines_add_up_over_parts():
    anchors, lines = RNG.normal(size=(3, 5)), RNG.normal(size=(3, 2, 5))
    node, heats = np.repeat(range(3), 3), np.tile([[0, 0], [1, 0], [0, 1]], (3, 1)).astype(float)
    points = anchors[node] + np.einsum("np,npk->nk", heats - 0.5, lines[node])
    for found, expected in zip(fit_lines(points, heats, node), (anchors, lines, 0), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-2)


def test_a_covariance_turns_and_stretches_halfway():
    def turned(degrees):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return np.array([[cos, -sin], [sin, cos]])

    ends = np.array([turned(0), turned(40) * [-1, 1]])
    values, vectors = interpolate_covariance(np.array([[4, 1], [16, 1]]), ends, np.array([0.5]))
    np.testing.assert_allclose(values[0], [9, 1])
    np.testing.assert_allclose(vectors[0], turned(20), atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_covariances_meet_their_ends_through_proper_rotations(seed):
    values, vectors = RNG.uniform(1, 9, (2, 7)), ortho_group.rvs(7, size=2, random_state=seed)
    spectra, axes = interpolate_covariance(values, vectors, np.array([0, 1, 0.4]))
    np.testing.assert_allclose(
        (axes * spectra[:, None] @ axes.mT)[:2], vectors * values[:, None] @ vectors.mT, atol=1e-8
    )
    np.testing.assert_allclose(axes[2] @ axes[2].T, np.eye(7), atol=1e-9)


def test_calibration_recovers_the_weights_that_made_the_labels():
    weights, terms = np.array([1.0, 0.3, 2.0]), RNG.normal(size=(4000, 3, 3))
    terms[:, :, 0] = [1, 1, 0]
    column = np.array([0, 1, -1])
    truth = np.array([RNG.choice(column, p=odds) for odds in softmax(terms @ weights, axis=1)])
    np.testing.assert_allclose(fit_weights(terms, column, truth, np.array([0, 1.0, 1.0])), weights, atol=0.15)
