import numpy as np
import pytest
from scipy.signal import correlate
from scipy.stats import multivariate_normal

from irwatch.errors import InputError
from irwatch.recognizer import deep_model
from irwatch.recognizer.close_look import CloseLook, offsets_between
from irwatch.recognizer.deep_filters import LAYERS, SHAPE_LAYER, SIZE, deep_features, normalised
from irwatch.recognizer.deep_model import Universe, load_deep_model
from irwatch.tools.simulator.catalogue import KINDS, make_actor
from irwatch.tools.simulator.views import render_view

PATCHES = np.random.default_rng(0).random((2, SIZE, SIZE), np.float32)
ASPECTS = np.array([0.3, -0.5])


def plain_features(weights, values, aspect):
    for index, ((side, step, _), own) in enumerate(zip(LAYERS, weights, strict=True)):
        filters = own[:-2].T.reshape(own.shape[1], side, side, -1)
        values = np.dstack([correlate(values, each, "valid")[::step, ::step] for each in filters])
        values = values + own[-1] + (index == SHAPE_LAYER) * aspect * own[-2]
        values = np.maximum(values, 0) if index < len(LAYERS) - 1 else values
    return values.ravel()


def test_features_match_the_plain_twin():
    weights = CloseLook().model.weights
    expected = plain_features(weights, normalised(PATCHES)[1], ASPECTS[1])
    assert deep_features(weights, normalised(PATCHES), ASPECTS)[1] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("gain", "level"), [(-30, 0), (200, 30000)])
def test_the_inputs_are_blind_to_gain_level_and_polarity(gain, level):
    np.testing.assert_allclose(normalised(gain * PATCHES + level), normalised(50 * PATCHES), atol=0.01)


def test_scores_are_gaussian_log_densities():
    rng = np.random.default_rng(0)
    mean, basis, anchor, features = (rng.normal(size=shape) for shape in (5, (5, 5), (1, 5), (4, 5)))
    universe, back = Universe(mean, basis, anchor, np.zeros(1)), np.linalg.inv(basis)
    expected = multivariate_normal(mean + back @ anchor[0], back @ back.T).logpdf(features)
    assert np.ptp(universe.scores(universe.project(features))[:, 0] - expected) < 1e-6


@pytest.mark.parametrize("kind", ["car", "van", "bus", "person"])
def test_a_loose_window_is_moved_onto_its_object_and_named(kind):
    rng, close = np.random.default_rng(99), CloseLook()
    view = render_view(make_actor(kind, rng), 70, 8, margin=0.6)
    image = (10 * view.image + rng.normal(0, 0.5, view.image.shape)).astype(np.float32)
    truth = np.array([view.box])
    boxes = truth + np.tile(truth[:, 2:], 2) * (0.15, -0.3, 0.3, 0.4)
    for _ in range(3):
        odds, boxes = close.judge(image, boxes, final=True)
    assert np.abs(offsets_between(boxes, truth)).max() < 0.25
    assert (KINDS[close.model.labels[odds.argmax()]][1], odds.max() > 0) == (view.category, True)


def test_the_file_keeps_everything_and_a_newer_one_is_refused(tmp_path, monkeypatch):
    CloseLook().model.save(tmp_path / "same.npz")
    np.testing.assert_equal(load_deep_model(tmp_path / "same.npz"), CloseLook().model)
    with monkeypatch.context() as later:
        later.setattr(deep_model, "FORMAT", deep_model.FORMAT + 1)
        CloseLook().model.save(tmp_path / "newer.npz")
    with pytest.raises(InputError, match=r"newer.*upgrade"):
        load_deep_model(tmp_path / "newer.npz")
