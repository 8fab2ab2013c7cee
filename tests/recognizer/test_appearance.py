import numpy as np
import pytest

from irwatch.recognizer.appearance import RAW, STANDARDISED, UNIT_ENERGY, Appearance, describe

PATCH, SILHOUETTE = 50 * np.random.default_rng(0).random((2, 32, 32), np.float32)


def features(appearance):
    out = np.empty(appearance.channels * appearance.grid**2, np.float32)
    describe(appearance, np.array([PATCH, SILHOUETTE]), appearance.workspace(), out)
    return out


def block_means(picture, side):
    return picture.reshape(side, 32 // side, side, -1).mean(axis=(1, 3))


@pytest.mark.parametrize(
    ("scaling", "scaled"),
    [
        (RAW, PATCH),
        (UNIT_ENERGY, 0.3 * PATCH / np.sqrt((PATCH**2).mean())),
        (STANDARDISED, 0.3 * (PATCH - PATCH.mean()) / PATCH.std()),
    ],
)
def test_intensities_and_silhouette_match_the_plain_twin(scaling, scaled):
    appearance = Appearance(intensities=2, scaling=scaling, orientations=0, silhouette=True)
    found = features(appearance)
    assert appearance.draw(found) == pytest.approx(block_means(scaled, 16), abs=1e-4)
    assert found[-64:] == pytest.approx(block_means(SILHOUETTE, 8).ravel(), abs=1e-4)


def test_orientations_match_the_plain_twin():
    across = np.pad(PATCH[1:-1, 2:] - PATCH[1:-1, :-2], 1)
    down = np.pad(PATCH[2:, 1:-1] - PATCH[:-2, 1:-1], 1)
    angles = np.arange(8)[:, None, None] * np.pi / 8
    along = np.abs(np.cos(angles) * across + np.sin(angles) * down)
    tent = np.maximum(1 - np.abs(np.arange(32) - 1.5 - 4 * np.arange(8)[:, None]) / 4, 0)
    pools = tent @ np.maximum(along - np.cos(1.25 * np.pi / 8) * np.hypot(across, down), 0) @ tent.T
    expected = np.sqrt(pools / (pools.sum(axis=0) + pools.sum(axis=0).mean() / 2))
    assert features(Appearance(intensities=0)) == pytest.approx(expected.ravel(), abs=1e-3)
