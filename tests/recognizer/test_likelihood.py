"""The fitting kernels against plain linear algebra on the unpacked eigenspace."""

import numpy as np
import pytest
from numba import njit
from scipy.stats import multivariate_normal, norm

from irwatch.recognizer import (
    Degradation,
    Options,
    Recognizer,
    background,
    likelihood,
    nearest_line,
    robust_sampling,
)
from irwatch.recognizer.nearest_line import HEAT_SPREAD
from irwatch.recognizer.projection import heavy_tailed
from irwatch.recognizer.robust_sampling import OUTLIER_COST, Fit, Subsets
from irwatch.recognizer.tables import pack
from irwatch.recognizer.views import gather_views, sample_views

# Only kernels call these in the product, so they have no entry from Python of their own.
plain_terms, log_background = njit(likelihood.plain_terms), njit(background.log_background)
nearest_node, node_prior = njit(nearest_line.nearest_node), njit(nearest_line.node_prior)
best_hypothesis, refit = njit(robust_sampling.best_hypothesis), njit(robust_sampling.refit)


@pytest.fixture(scope="module")
def model(toys):
    return toys.train("ab", [(0, 0), (1, 0), (0, 1)], options=Options(dimensions=10))


@pytest.fixture(scope="module")
def tables(model):
    return pack(model, silhouette=False, nearest_line=True)


@pytest.fixture(scope="module")
def features(model, toys):
    image = toys.draw("a", 50)
    image[:, :24] = 200
    views = gather_views([image], ["a"], None, None, [toys.box], None, None, None, None)
    return sample_views(views, model.options.appearance, Degradation(0), np.random.default_rng(0)).features[0]


@pytest.fixture
def fit(tables, features):
    fit = Fit.empty(576, 64, 12)
    plain_terms(
        tables.spaces, 0, features, 0.0, 0.0, fit.values, fit.point, np.empty(likelihood.TERMS, np.float32)
    )
    return fit


def posterior(space, features, keep):
    """Residual of every feature, distance and log volume, given the cells in `keep`."""
    values, basis = (features - space.mean) / space.noise, space.basis.astype(float)
    used = basis * np.tile(keep, 9)
    point = np.linalg.solve(used @ used.T + np.linalg.inv(space.spread), used @ values)
    volume = np.linalg.slogdet(np.eye(len(point)) + space.spread @ used @ used.T)[1]
    return values - point @ basis, point @ np.linalg.solve(space.spread, point), volume


def test_plain_terms(model, tables, features):
    terms, space = np.empty(likelihood.TERMS, np.float32), model.eigenspaces[0]
    fit = Fit.empty(576, 64, 12)
    plain_terms(tables.spaces, 0, features, 5.0, 0.0, fit.values, fit.point, terms)
    residual, distance, volume = posterior(space, features, np.ones(64))
    fit = heavy_tailed(residual @ residual, 576) - np.log(space.noise).sum() - 5
    np.testing.assert_allclose(terms[:4], [1, fit, heavy_tailed(distance, 12), -volume / 2], rtol=1e-3)


@pytest.mark.parametrize("share", [0.0, 0.3, 1.0])
def test_refit(model, tables, features, fit, share):
    fit.keep[:], fit.precision[:] = np.random.default_rng(0).random(64) < share, np.eye(12)
    residual, _, volume = posterior(model.eigenspaces[0], features, fit.keep)
    assert refit(tables.spaces, 0, fit) == pytest.approx(volume, abs=1e-2)
    np.testing.assert_allclose(fit.errors, (residual**2).reshape(9, 64).sum(axis=0), rtol=1e-2)


def test_best_hypothesis(model, tables, features, fit):
    space, subsets = model.eigenspaces[0], Subsets.draw(tables.spaces, 4, np.random.default_rng(0))
    by_cell = np.random.default_rng(0).normal(size=64).astype(np.float32)
    savings = []
    for keep in subsets.members:
        residual, distance, volume = posterior(space, features, keep)
        used = np.tile(keep, 9) > 0
        density = heavy_tailed((residual[used] ** 2).sum(), used.sum()) - np.log(space.noise[used]).sum()
        price = volume / 2 + by_cell @ keep + OUTLIER_COST * (1 - keep).sum()
        savings.append(density + heavy_tailed(distance, 12) - price + 1000)
    index, saving = best_hypothesis(tables.spaces, subsets, 0, 0, 4, by_cell, np.float32(-1000), fit)
    assert index == np.argmax(savings)
    assert saving == pytest.approx(max(savings), abs=0.1)


def test_node_costs_are_gaussian_log_densities(model, tables, fit):
    space, nodes = model.eigenspaces[0], tables.nodes
    point = fit.point @ tables.spaces.basis[0] @ np.linalg.pinv(space.basis)
    expected, distances = [], []
    for anchor, lines, axes, variances in zip(
        space.anchors, space.lines, space.axes, space.variances, strict=True
    ):
        covariance = np.eye(10) + axes.T * (variances - 1) @ axes + HEAT_SPREAD**2 * lines.T @ lines
        expected.append(-2 * multivariate_normal(anchor, covariance).logpdf(point))
        distances.append((point - anchor) @ np.linalg.solve(covariance, point - anchor))
    expected += ((0.1 - space.aspects) / space.aspect_spread) ** 2
    costs = np.zeros((2, nodes.shifts[0].size), np.float32)
    best = nearest_node(nodes, 0, fit.point, 0.1, costs)
    assert best == expected.argmin()
    assert np.ptp(costs[0, : len(expected)] - expected) < 0.05

    constant = node_prior(nodes, 0, best, fit.factor[0], fit.precision, fit.pull)
    distance = fit.point @ fit.precision @ fit.point - 2 * fit.point @ fit.pull + constant
    assert distance == pytest.approx(distances[best], abs=0.05)


def test_background(model, tables):
    shares, means, deviations, _ = model.background
    cells = means[np.arange(64) % 8] + 0.1 * deviations[-1]
    cells[0] += 100 * deviations[-1]
    expected = (
        norm.logpdf(cells[:, None], means, deviations).sum(axis=2) + np.log(shares) + 4.5 * np.log(2 * np.pi)
    )
    out = np.empty(64, np.float32)
    total = log_background(tables.density, cells.T.ravel(), np.empty(64, np.float32), out)
    np.testing.assert_allclose(out[1:], expected.max(axis=1)[1:], atol=1e-2)
    assert -100 < out[0] < out[1:].min()
    assert total == pytest.approx(out.sum(), abs=1e-2)


def test_scores_are_the_weighted_terms(model, toys):
    recognizer, frame = Recognizer(model), toys.draw("a", 50).astype(np.float32)
    expected = recognizer.evidence(frame, toys.box[None]) @ model.calibration.full[0]
    np.testing.assert_allclose(
        recognizer.recognize_regions(frame, toys.box[None]).scores[:, :2], expected, atol=1e-3
    )
