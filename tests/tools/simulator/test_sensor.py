import cv2
import numpy as np
import pytest

from irwatch.stream.frame import Frame
from irwatch.tools.simulator.sensor import Faults, GainJump, Sensor, add_noise, blur


@pytest.fixture
def scene():
    texture = blur(np.random.default_rng(0).standard_normal((96, 128), np.float32), 2)
    return (8000 + 1000 * texture).astype(np.uint16)


def film(scene, times, seed=0, **faults):
    sensor = Sensor(Faults(**faults), seed=seed)
    return np.array([sensor.apply(Frame(scene, time, n)).pixels for n, time in enumerate(times)])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_perfect_sensor_changes_nothing(scene, dtype):
    (pixels,) = film(scene.astype(dtype), [0])
    assert pixels.dtype == dtype
    assert (pixels == scene.astype(dtype)).all()


def test_noise_is_fresh_in_each_frame_and_follows_the_seed(scene):
    frames = film(scene, range(20), noise=10)
    assert np.diff(frames.astype(float), axis=0).std() == pytest.approx(10 * 2**0.5, rel=0.03)
    assert (frames == film(scene, range(20), noise=10)).all()
    assert (frames != film(scene, range(20), seed=1, noise=10)).any()


def test_stripes_are_constant_down_a_column(scene):
    offsets = film(scene, [0], stripes=20)[0] - scene.astype(float)
    assert np.ptp(offsets, axis=0).max() <= 1
    assert offsets[0].std() == pytest.approx(20, rel=0.2)


def test_the_shutter_repeats_a_picture_then_the_level_jumps_and_settles(scene):
    before, closed, after, settled = film(
        scene, [0.9, 2.4, 2.5, 20], noise=1, shutter_at=(1,), shutter_jump=50
    )
    assert (closed == before).all()
    assert abs(after.mean() - scene.mean()) == pytest.approx(50, abs=1)
    assert settled.mean() == pytest.approx(scene.mean(), abs=1)


def test_the_shutter_recurs():
    faults = Faults(shutter_every_seconds=60)
    assert [faults.shutter_closed(time) for time in (0, 59, 61, 62, 120.5)] == [0, 0, 1, 0, 1]


def test_a_gain_jump_scales_contrast_about_the_middle(scene):
    before, after = film(scene, [0, 1], gain_jumps=(GainJump(at=1, gain=1.5, offset=100),))
    assert after.std() == pytest.approx(1.5 * before.std(), rel=0.01)
    assert np.median(after) == pytest.approx(np.median(before) + 100, abs=10)


def test_drift_moves_the_level(scene):
    assert 40 <= film(scene, [75], drift=50).mean() - scene.mean() <= 50


def test_shake_moves_the_picture_as_it_says(scene):
    sensor = Sensor(Faults(shake_px=3))
    shaken = sensor.apply(Frame(scene, 0.3, 0)).pixels
    shift, _ = cv2.phaseCorrelate(scene.astype(float), shaken.astype(float))
    assert np.hypot(*shift) > 0.5
    assert shift == pytest.approx(sensor.shake(0.3), abs=0.3)


def test_stuck_pixels_stay_put_and_leave_automatic_gain_alone(scene):
    first, second = film(scene, [0, 1], stuck_pixels=10, noise=5)
    assert np.isin(first, (0, 65535)).sum() == 10
    assert (np.isin(first, (0, 65535)) == np.isin(second, (0, 65535))).all()
    assert film(scene, [0], stuck_pixels=200, automatic_gain=True).std() > 35


def test_automatic_gain_darkens_the_scene_when_something_hot_enters(scene):
    sensor = Sensor(Faults(automatic_gain=True))
    hot = scene.copy()
    hot[:20, :20] = 12000
    before, after = (sensor.apply(Frame(pixels, time, 0)).pixels for pixels, time in [(scene, 0), (hot, 5)])
    assert before.dtype == np.uint8
    assert after[30:].mean() < before[30:].mean() / 3


def test_the_clock_ticks_in_its_corner(scene):
    first, second = film(scene, [0, 1], clock=True)
    rows, _ = np.nonzero(first != second)
    assert 0 < rows.max() < 20


def test_levels_saturate_instead_of_wrapping():
    assert film(np.full((8, 8), 254, np.uint8), [0], noise=10).min() > 200


def test_noise_on_one_picture():
    noisy = add_noise(np.zeros((200, 200), np.float32), 3, np.random.default_rng(0), stripes=4)
    assert noisy.std() == pytest.approx(5, rel=0.1)
