import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from irwatch.errors import InputError
from irwatch.recognizer import filters
from irwatch.recognizer.appearance import Appearance, describe

RNG = np.random.default_rng(0)
WEIGHTS = filters.Weights(*(RNG.normal(0, 0.3, shape).astype(np.float32) for shape in filters.SHAPES))
PATCH, SILHOUETTE = RNG.random((2, filters.SIZE, filters.SIZE), np.float32)


def features(patch, *, silhouette=True):
    appearance = Appearance.with_filters(WEIGHTS, 0.1)._replace(silhouette=silhouette)
    out = np.empty(appearance.channels * appearance.grid**2, np.float32)
    describe(appearance, np.array([patch, SILHOUETTE]), appearance.workspace(), out)
    return out


def plain_features(patch):
    padded = np.pad(patch * np.sign(patch[16:32, 9:27].mean() - patch.mean()), 1, "edge")
    across, down = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    angles = np.arange(16)[:, None, None] * np.pi / 8
    edges = (
        np.cos(angles) * across + np.sin(angles) * down - np.cos(2.5 * np.pi / 16) * np.hypot(across, down)
    )
    tent = np.maximum(1 - np.abs(np.arange(36) - 3.5 - 4 * np.arange(8)[:, None]) / 4, 0) / 4
    pools = tent @ np.maximum(edges, 0) @ tent.T
    pools = np.sqrt(pools / (pools.sum(axis=0) + pools.sum(axis=0).mean() / 2))
    blocks = sliding_window_view(pools, (6, 6), (1, 2)).reshape(-1, 36)
    channels = WEIGHTS.mixing @ np.maximum(WEIGHTS.filters @ blocks - WEIGHTS.thresholds, 0)
    outline = np.vstack([sliding_window_view(tent @ SILHOUETTE @ tent.T, (6, 6)).reshape(9, 36), np.ones(36)])
    last = channels[filters.IMAGE_CHANNELS :]
    last[:] = np.maximum(last + WEIGHTS.outline @ outline, 0)
    return channels.ravel()


def test_features_match_the_plain_twin():
    assert features(PATCH) == pytest.approx(plain_features(PATCH), abs=2e-3)


@pytest.mark.parametrize(("gain", "level"), [(-1, 0), (200, 30000), (-40, 255)])
def test_features_are_blind_to_gain_level_and_polarity(gain, level):
    assert features(PATCH * gain + level) == pytest.approx(features(PATCH), abs=0.01)


def test_the_silhouette_touches_only_the_last_channels():
    without = features(PATCH, silhouette=False)
    assert without == pytest.approx(features(PATCH)[: filters.IMAGE_CHANNELS * filters.CELLS], abs=1e-5)


def test_a_flat_window_gives_finite_features():
    assert np.isfinite(features(PATCH * 0 + 7)).all()


@pytest.mark.parametrize(
    "change", [{"filters": b"1234"}, {"size": 24}, {"filters": b"\xff" * 4 * filters.WEIGHT_COUNT}]
)
def test_filters_that_do_not_fit_are_refused(change):
    with pytest.raises(InputError, match="filters"):
        Appearance.with_filters(WEIGHTS, 0.1)._replace(**change).workspace()
