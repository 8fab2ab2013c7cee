import numpy as np
import pytest

from irwatch.segmentation.levelling import fit_levels, fit_tones


def fit(picture, background, mask=None, shift=(0, 0), gain=1.0):
    picture = picture.astype(np.float32)
    mask = np.zeros(picture.shape, np.uint8) if mask is None else mask
    return fit_levels(picture, (float(picture.min()), float(picture.max())), background, mask, shift, gain)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.5, 30), (1.6, -40), (40, 9000)])
@pytest.mark.parametrize("trouble", ["none", "an object", "a masked half", "clipping", "a shift"])
def test_the_line_is_that_of_least_squares_on_the_untroubled_picture(ground, rng, gain, offset, trouble):
    picture = gain * (ground + rng.normal(0, 0.5, ground.shape)) + offset
    line = np.polyfit(ground.ravel(), picture.ravel(), 1)
    mask, shift = np.zeros(ground.shape, np.uint8), (0, 0)
    match trouble:
        case "an object":
            picture[20:50, 30:70] += 60 * gain
        case "a masked half":
            picture[:, :64] += 60 * gain
            mask[:, :64] = 1
        case "clipping":
            picture = picture.clip(*np.percentile(picture, (20, 80)))
        case "a shift":
            picture, shift = np.roll(picture, (-2, 3), (0, 1)), (3, -2)
    levels = fit(picture, ground, mask, shift, float(gain))
    assert levels.gain == pytest.approx(line[0], rel=0.02)
    assert levels.undo(np.polyval(line, 100)) == pytest.approx(100, abs=0.3)
    assert 0.2 < levels.misfit / gain < 1


@pytest.mark.parametrize("gain", [0.4, 2.5])
def test_a_jump_of_the_gain_is_followed_at_once(ground, gain):
    levels = fit(gain * ground, ground)
    assert levels.gain == pytest.approx(gain, rel=0.08)
    assert not levels.featureless


def test_a_uniform_scene_keeps_the_last_gain(rng):
    levels = fit(rng.normal(130, 2, (96, 128)), np.full((96, 128), 50, np.float32), gain=2.0)
    assert (levels.gain, levels.offset) == pytest.approx((2, 30), abs=0.5)
    assert levels.featureless


@pytest.mark.parametrize("level", [0, 65535])
def test_a_constant_picture_gives_finite_levels(level):
    flat = np.full((16, 16), level, np.float32)
    levels = fit(flat, flat)
    assert np.isfinite(levels).all()
    assert levels.undo(level) == pytest.approx(level)


@pytest.mark.parametrize(
    "curve", [lambda x: x**2 / 100, lambda x: 255 - x, lambda x: 99 * np.tanh(x / 30 - 3)]
)
def test_bent_and_inverted_tones_are_read_back(ground, curve):
    errors = np.abs(fit_tones(curve(ground), ground, 5.0) - curve(ground))
    assert np.median(errors) < 0.5


def test_no_curve_explains_another_scene_or_fits_a_tiny_one(ground):
    assert fit_tones(ground[::-1, ::-1], ground, 15.0) is None
    assert fit_tones(ground[:16, :16], ground[:16, :16], 15.0) is None
