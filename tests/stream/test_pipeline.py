"""The pipeline's contract, on drawn frames. Its accuracy is tested on footage elsewhere."""

import math
from dataclasses import replace

import cv2
import msgspec
import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.stream import Frame, Pipeline, Settings
from irwatch.stream.calibration import LinearCalibration
from irwatch.stream.messages import Detections
from irwatch.stream.tracking.table import MAX_TRACKS

FPS = 15
# The default model may well reject a patterned rectangle.
BY_ASPECT = Settings(recognizer=False)
both_ways = pytest.mark.parametrize("settings", [Settings(), BY_ASPECT], ids=["model", "aspect"])


def car(n):
    return [(2 * n - 44, 40, 44, 22)]


def film(boxes=car, frames=60, shape=(120, 160), time=lambda n: n / FPS):
    """Rectangles of 200 +- 30 levels at `boxes(n)`, as x, y, width and height, on ground of about 80."""
    rng = np.random.default_rng(0)
    ground = 80 + 150 * cv2.GaussianBlur(rng.normal(size=shape), (0, 0), 5)
    for n in range(frames):
        levels = ground.copy()
        for x, y, width, height in boxes(n):
            rows = np.arange(max(y, 0), min(y + height, shape[0]))[:, None]
            columns = np.arange(max(x, 0), min(x + width, shape[1]))
            levels[rows, columns] = 200 + 30 * np.sin((columns - x) / 2.3) * np.cos((rows - y) / 3.1)
        yield Frame((levels + rng.normal(0, 1, shape)).round().astype(np.uint8), time(n), n)


def altered(change, frames=None):
    """The frames with `change(pixels, n)` for their pixels."""
    return (replace(frame, pixels=change(frame.pixels, frame.index)) for frame in frames or film())


def watch(frames, settings=BY_ASPECT, pipeline=None):
    """Each frame's objects, once its message has been found sound and no tampering has been claimed."""
    pipeline, seen = pipeline or Pipeline(settings), []
    for frame in frames:
        message = pipeline.process(frame)
        # JSON has no NaN, so a message that holds one comes back changed.
        assert msgspec.json.decode(msgspec.json.encode(message), type=Detections) == message
        assert (message.frame, message.height, message.width) == (frame.index, *frame.pixels.shape)
        assert len({found.track for found in message.objects}) == len(message.objects)
        for found in message.objects:
            x, y, width, height = found.box
            assert 0 <= x < x + width <= message.width
            assert 0 <= y < y + height <= message.height
            assert found.track >= 1
            assert 0 <= found.confidence <= 1
        assert not pipeline.tampered
        seen.append(message.objects)
    return seen


def ids(seen):
    return {found.track for objects in seen for found in objects}


def assert_car_found(objects, box):
    (found,) = objects
    assert found.box == pytest.approx(box, abs=5)


def at_corners(shape):
    height, width = shape
    return film(lambda n: [(2 * n - 12, 0, 12, 12), (width - 2 * n, height - 14, 14, 14)], 25, shape)


def along_edges(n):
    return [
        (3 * n - 30, 0, 30, 14),
        (160 - 3 * n, 106, 30, 14),
        (0, 120 - 3 * n, 12, 28),
        (148, 3 * n - 28, 12, 28),
    ]


def noise(pixels, n):
    return np.random.default_rng(n).integers(0, 65536, pixels.shape, np.uint16)


def read_only(pixels, _):
    pixels.flags.writeable = False
    return pixels


AWKWARD = {
    "smallest": lambda: at_corners((16, 16)),
    "odd": lambda: at_corners((17, 19)),
    "wide": lambda: at_corners((16, 3001)),
    "tall": lambda: at_corners((3001, 16)),
    "odd and reduced": lambda: at_corners((401, 403)),
    "objects at every edge": lambda: film(along_edges, 70),
    "equal times": lambda: film(time=lambda n: 0.0),
    "falling times": lambda: film(time=lambda n: -n / FPS),
    "a huge jump of time": lambda: film(time=lambda n: n / FPS + 1e30 * (n > 40)),
    "flicker": lambda: altered(lambda pixels, n: np.full_like(pixels, 255 * (n % 2))),
}


@both_ways
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_frames_give_sound_messages(name, settings):
    assert watch(AWKWARD[name](), settings)


@pytest.mark.parametrize(
    "change", [lambda p, _: 0 * p, lambda p, _: p | 255, noise], ids=["black", "saturated", "noise"]
)
def test_an_empty_picture_has_no_objects(change):
    assert not ids(watch(altered(change), Settings()))


@both_ways
def test_more_blobs_than_tracks(settings):
    blobs = [(x, y) for x in range(0, 460, 16) for y in range(0, 320, 14)]
    frames = film(lambda n: [(x + n, y, 6, 6) for x, y in blobs if n > 3], 14, (320, 460))
    assert len(blobs) > MAX_TRACKS >= max(map(len, watch(frames, settings)))


@pytest.mark.parametrize(("fps", "frames_a_step"), [(1, 1), (FPS, 1), (200, 5)])
def test_a_car_is_one_track_at_any_frame_rate(fps, frames_a_step):
    seen = watch(film(lambda n: car(n // frames_a_step), 60 * frames_a_step, time=lambda n: n / fps))
    assert ids(seen) == {1}
    assert_car_found(seen[-1], car(59)[0])


def test_a_car_keeps_its_id_while_it_stands_and_when_it_leaves():
    seen = watch(film(lambda n: car(min(n, 45) + max(n - 250, 0)), 270))
    assert ids(seen) == {1}
    assert [seen[n][0].moving for n in (40, 240, 269)] == [True, False, True]
    assert_car_found(seen[240], car(45)[0])


@pytest.mark.parametrize(
    "change",
    [read_only, lambda p, _: np.asfortranarray(p), lambda p, _: p.repeat(2, axis=1)[:, ::2]],
    ids=["read-only", "column-major", "strided"],
)
def test_the_layout_of_the_array_changes_nothing(change):
    assert watch(altered(change)) == watch(film())


def test_two_runs_agree_though_one_warms_up_on_the_way():
    pipeline, frames = Pipeline(), list(film())
    pipeline.warm_up()
    seen = watch(frames[:40], pipeline=pipeline)
    pipeline.warm_up()
    assert seen + watch(frames[40:], pipeline=pipeline) == watch(frames, Settings())
    assert ids(seen)


def test_8_and_16_bits_agree():
    shallow, deep = watch(film()), watch(altered(lambda pixels, _: 40 * pixels.astype(np.uint16) + 9000))
    assert ids(shallow) == ids(deep) == {1}
    np.testing.assert_allclose([o[0].box for o in shallow[35:]], [o[0].box for o in deep[35:]], atol=1)


@pytest.mark.parametrize(
    "second",
    [
        lambda: film(shape=(100, 200), time=lambda n: 9 + n / FPS),
        lambda: altered(lambda pixels, _: pixels.astype(np.uint16), film(time=lambda n: 9 + n / FPS)),
        film,
    ],
    ids=["size", "depth", "time"],
)
def test_a_change_starts_a_new_scene_with_new_ids(second):
    seen = watch([*film(), *second()])
    assert (ids(seen[:60]), ids(seen[60:])) == ({1}, {2})


@pytest.mark.parametrize("method", [Pipeline.process, Pipeline.process_still])
@pytest.mark.parametrize(
    ("pixels", "time", "cause"),
    [
        (np.zeros((15, 99), np.uint8), 9.0, "99x15 is too small"),
        (np.zeros((0, 0), np.uint8), 9.0, "too small"),
        (np.zeros((32, 32, 3), np.uint8), 9.0, r"\(32, 32, 3\)"),
        (np.zeros((32, 32), np.float32), 9.0, "float32"),
        (np.zeros((32, 32), ">u2"), 9.0, ">u2"),
        (np.zeros((120, 160), np.uint8), math.inf, "time"),
        (np.zeros((120, 160), np.uint8), math.nan, "time"),
    ],
)
def test_a_bad_frame_is_refused_in_one_line_and_harms_nothing(method, pixels, time, cause):
    pipeline, frames = Pipeline(BY_ASPECT), list(film(frames=45))
    watch(frames[:-1], pipeline=pipeline)
    with pytest.raises(InputError, match=f"^.*{cause}.*$"):
        method(pipeline, Frame(pixels, time, 0))
    assert ids(watch(frames[-1:], pipeline=pipeline)) == {1}


@pytest.mark.parametrize("shape", [(16, 16), (16, 3001), (3001, 16), (121, 163)])
def test_a_blank_still_of_any_shape_is_empty(shape):
    assert Pipeline().process_still(Frame(np.zeros(shape, np.uint8), 0.0, 0)).objects == []


def radiometric(frames):
    """A level of the drawn frames is a tenth of a degree Celsius."""
    calibration = LinearCalibration(points=((9000, 0), (9400, 1)))
    deep = altered(lambda pixels, _: 40 * pixels.astype(np.uint16) + 9000, frames)
    return (replace(frame, calibration=calibration) for frame in deep)


def test_temperatures_are_the_objects_own():
    assert watch(film())[-1][0].temperature is None
    temperature = watch(radiometric(film()))[-1][0].temperature
    assert (temperature.peak, temperature.mean) == pytest.approx((23.1, 20), abs=0.4)


def test_the_shutters_temperature_is_never_an_objects():
    frames = altered(lambda pixels, n: np.full_like(pixels, 90) if 50 <= n < 55 else pixels)
    for (found,) in watch(radiometric(frames))[45:]:
        assert found.temperature is None or found.temperature.mean == pytest.approx(20, abs=0.4)


@pytest.mark.parametrize("shape", [(120, 160), (156, 206), (401, 403)])
def test_explain_and_silhouettes(shape):
    pipeline, truth = Pipeline(BY_ASPECT), np.zeros(shape, np.uint8)
    assert pipeline.explain(1) is None
    watch(film(lambda n: [(3 * n - 80, 40, 80, 40)], 41, shape), pipeline=pipeline)
    truth[40:80, 40:120] = 1
    assert (pipeline.silhouettes() != truth).sum() < 0.1 * truth.sum()
    assert pipeline.explain(2) is None
    explanation = pipeline.explain(1)
    assert len({(picture.shape, picture.dtype) for picture in explanation}) == 1
    assert explanation.crop.std() > 0


def lorry_then_car(n):
    return [(8 * n - 320, 5, 200, 112), *car(n - 65)]


@pytest.mark.parametrize(
    ("frames", "box"),
    [
        (lambda: film(lorry_then_car, 125), car(59)),
        (lambda: altered(lambda pixels, n: pixels * (n > 2)), car(59)),
        (
            lambda: altered(lambda p, n: p * (n != 10), film(time=lambda n: n / FPS + 60 * (n >= 10))),
            car(59),
        ),
    ],
    ids=["a lorry that fills the view", "black first frames", "a shutter after a gap"],
)
def test_a_short_blockage_is_no_tampering_and_leaves_no_blindness(frames, box):
    assert_car_found(watch(frames())[-1], box[0])


@pytest.mark.parametrize("level", range(0, 256, 25))
def test_a_constant_frame_of_any_level_leaves_the_background_whole(level):
    frames = altered(
        lambda pixels, n: np.full_like(pixels, level) if n in (20, 21) else pixels, film(frames=75)
    )
    assert_car_found(watch(frames)[-1], car(74)[0])


def test_a_covered_lens_is_tampering_until_the_source_starts_again():
    pipeline = Pipeline(BY_ASPECT)
    for frame in altered(lambda pixels, n: pixels * (n < 20), film(frames=200)):
        pipeline.process(frame)
        if pipeline.tampered:
            break
    assert pipeline.tampered
    assert ids(watch(film(), pipeline=pipeline))


def test_a_bare_scene_does_not_go_blind_with_time():
    """Noise biases each fit of the gain, and here nothing else is there to fit."""
    rng, pipeline, quiet = np.random.default_rng(0), Pipeline(BY_ASPECT), 3000

    def bare(pixels, _):
        return (rng.normal(80, 2, pixels.shape) + pixels * (pixels > 160) / 2).astype(np.uint8)

    frames = altered(bare, film(lambda n: car(n - quiet), quiet + 40, (80, 96)))
    assert_car_found(watch(frames, pipeline=pipeline)[-1], car(39)[0])
    assert 1e-3 < pipeline.scene.difference.levels.gain < 1e3
