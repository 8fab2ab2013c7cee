import subprocess
import sys

import numpy as np
import pytest
from scipy.special import logsumexp

from irwatch.recognizer import Model, Recognizer
from irwatch.recognizer.deep_filters import INPUTS, SIZE, normalised, respond
from irwatch.recognizer.eigenspace import Subspace
from irwatch.recognizer.type_look import with_silhouettes
from irwatch.tools.default_model.batch_scores import Spaces
from irwatch.tools.default_model.build import assemble
from irwatch.tools.default_model.close_learning import CloseLearner
from irwatch.tools.default_model.examples import NONE, SPACE_LABELS, scenery_windows, simulate, tabulate
from irwatch.tools.default_model.filter_bank import FilterBank
from irwatch.tools.default_model.filter_stack import FilterStack, backward
from irwatch.tools.default_model.learning import Learner
from irwatch.tools.default_model.muon import orthogonalised
from irwatch.tools.default_model.specimens import TYPES, collect_specimens, show
from irwatch.tools.default_model.street_windows import cut_windows, set_exercises
from irwatch.tools.default_model.type_learning import TypeLearner


def slope(loss, array, direction, step):
    return (loss(array + step * direction) - loss(array - step * direction)) / (2 * step)


@pytest.mark.parametrize("name", FilterBank._fields)
def test_the_filters_gradient_matches_finite_differences(name):
    rng = np.random.default_rng(0)
    bank = FilterBank(*(array.astype(float) for array in FilterBank.random(rng)))
    pools = rng.integers(0, 120, (3, 8, 8, 17), np.uint8)
    done = bank.forward(pools)
    pull, direction = rng.normal(size=done.features.shape), rng.normal(size=getattr(bank, name).shape)

    def loss(array):
        return (bank._replace(**{name: array}).features(pools) * pull).sum()

    expected = slope(loss, getattr(bank, name), direction, 1e-7)
    assert (getattr(bank.backward(done, pull), name) * direction).sum() == pytest.approx(expected, rel=1e-4)


def test_the_scores_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    noise = rng.uniform(0.5, 2, 20)
    subspaces = [
        Subspace(rng.normal(size=20), noise, np.linalg.qr(rng.normal(size=(20, 3)))[0].T) for _ in "ab"
    ]
    spaces = Spaces.of(subspaces, np.array([np.diag([9.0, 4, 2])] * 2), 16)
    features, shifts, pulls = rng.normal(size=(5, 20)), rng.normal(size=(2, 20)), rng.normal(size=(5, 2, 2))

    def loss(features, shifts):
        return (spaces.terms(features, shifts).values[..., :2] * pulls).sum()

    terms = spaces.terms(features, shifts)
    by_feature, by_shift = spaces.backward(terms, shifts, pulls[..., 0], pulls[..., 1], 0 * terms.points)
    assert (by_feature * features).sum() == pytest.approx(
        slope(lambda f: loss(f, shifts), features, features, 1e-6)
    )
    assert (by_shift * shifts).sum() == pytest.approx(
        slope(lambda s: loss(features, s), shifts, shifts, 1e-6)
    )


@pytest.fixture(scope="module")
def small_build(tmp_path_factory):
    rng = np.random.default_rng(0)
    examples = list(simulate(0.035, rng))
    learner = Learner(tabulate(examples).joined(tabulate(scenery_windows(1, rng))), 400, rng)
    before = learner.scores(learner.table, masked=True)
    learner.descend(400)
    path = tmp_path_factory.mktemp("model") / "small.npz"
    assemble(learner, 30, rng).save(path, keep_views=False)
    return examples, learner, before, Model.load(path)


def test_learning_lowers_the_error(small_build):
    _, learner, before, _ = small_build
    right = SPACE_LABELS[learner.table.space, None] == SPACE_LABELS

    def error(scores):
        return (logsumexp(scores, axis=1) - logsumexp(scores, axis=1, b=right)).mean()

    assert error(learner.scores(learner.table, masked=True)) < 0.8 * error(before)


@pytest.mark.parametrize("masked", [False, True])
def test_the_saved_model_scores_as_the_learner_did(small_build, masked):
    examples, learner, _, model = small_build
    some, recognizer = examples[::40], Recognizer(model)
    scores = learner.scores(tabulate(some), masked=masked)
    by_label = np.column_stack(
        [logsumexp(scores[:, label == SPACE_LABELS], axis=1) for label in range(NONE + 1)]
    )
    found = np.vstack(
        [recognizer.rank_regions(e.image, np.array([e.box]), e.mask if masked else None) for e in some]
    )
    assert np.abs(found - (by_label - by_label[:, -1:])).mean() < 0.5


def test_the_deep_filters_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    weights = [own.astype(float) for own in FilterStack(INPUTS, 1, 1, rng).weights]
    inputs, aspects = rng.normal(size=(2, SIZE, SIZE, INPUTS)), rng.normal(size=2)
    layers = respond(weights, inputs, aspects)
    pull = rng.normal(size=layers[-1][1].shape)
    for index, gradient in enumerate(backward(weights, layers, aspects, pull)):

        def loss(array, index=index):
            return (
                respond([*weights[:index], array, *weights[index + 1 :]], inputs, aspects)[-1][1] * pull
            ).sum()

        direction = rng.normal(size=gradient.shape)
        assert (gradient * direction).sum() == pytest.approx(
            slope(loss, weights[index], direction, 1e-8), rel=1e-3
        )


def test_a_small_close_look_tells_objects_from_clutter(monkeypatch):
    monkeypatch.setattr("irwatch.tools.default_model.close_learning._STREETS_AT_ONCE", 12)
    rng = np.random.default_rng(0)
    exercises = set_exercises(40, Recognizer(), rng)
    learner = CloseLearner(exercises[:32], 100, rng)
    learner.descend(100)
    close, unseen = learner.finish(), cut_windows(exercises, np.arange(32, 40), rng)
    scores = close.answer(normalised(unseen.patches), unseen.aspects)[0]
    odds = logsumexp(scores[:, :NONE], axis=1) - logsumexp(scores[:, NONE:], axis=1)
    assert np.mean(odds[unseen.framing == 1, None] > odds[unseen.framing == 0]) > 0.65


def test_a_small_type_look_tells_unseen_vehicles_apart_better_than_chance():
    rng = np.random.default_rng(0)
    specimens = collect_specimens(3, rng)
    seen = 2 * len(specimens) // 3
    learner = TypeLearner(specimens[:seen], 100, rng)
    learner.descend(100)
    unseen = show(specimens[seen:], rng)
    best = learner.finish().answer(with_silhouettes(unseen.patches), unseen.aspects)[0].argmax(axis=1)
    assert np.mean([np.mean(best[unseen.labels == label] == label) for label in range(len(TYPES))]) > 0.2


def test_an_orthogonalised_step_keeps_the_singular_vectors_and_levels_the_values():
    matrix = np.random.default_rng(0).normal(size=(40, 6)) * np.arange(1, 7)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(left.T @ orthogonalised(matrix) @ right.T, 0.9 * np.eye(6), atol=0.31)


def test_an_output_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    command = [sys.executable, "-m", "irwatch.tools.default_model", "--output", tmp_path / "no"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert "a folder that exists" in result.stderr
