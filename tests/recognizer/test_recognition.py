from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irwatch.errors import InputError
from irwatch.recognizer import CLUTTER, Appearance, Options, Recognizer, train

BETWEEN = range(7, 360, 30)


def off_by(a, b):
    return abs((a - b + 180) % 360 - 180)


def right(recognizer, toys, spoil=lambda image: image):
    views = [(name, azimuth) for name in "abcde" for azimuth in BETWEEN]
    return np.mean(
        [recognizer.recognize(spoil(toys.draw(*view)), toys.box).best == view[0] for view in views]
    )


def test_names_object_and_pose_between_training_views(model, toys):
    recognizer = Recognizer(model)
    for name in "abcde":
        for azimuth in BETWEEN:
            match = recognizer.recognize(toys.draw(name, azimuth), toys.box)
            assert (match.label, match.category, match.heat, match.pose[1]) == (name, name, None, None)
            assert off_by(match.pose[0], azimuth) < 4


def test_rejects_what_it_was_never_shown(model, toys):
    for name in "xyz":
        match = Recognizer(model).recognize(toys.draw(name, 40), toys.box)
        assert (match.label, match.category) == (None, None)
        assert match.best in model.labels
        assert match.confidence < 0.5


def test_clutter_is_no_label(toys):
    rng = np.random.default_rng(0)
    images = [toys.draw("a", azimuth) for azimuth in toys.azimuths] + list(rng.normal(size=(24, 72, 72)))
    recognizer = Recognizer(train(images, ["a"] * 24 + [CLUTTER] * 24))
    assert recognizer.model.labels == ("a",)
    assert recognizer.recognize(rng.normal(size=(72, 72))).label is None
    assert recognizer.recognize(toys.draw("a", 7)).label == "a"


def test_window_search_finds_the_object_in_a_misplaced_box(model, toys):
    image, box = toys.draw("b", 100), toys.box + np.array([6, -4, -3, -3])
    assert np.abs(Recognizer(model).recognize(image, box).box - toys.box).max() < 2.5
    assert Recognizer(model, window_search=False).recognize(image, box).box == tuple(box)


def test_window_search_leaves_a_good_box_alone(model, toys):
    assert Recognizer(model).recognize(toys.draw("b", 105), toys.box).box == tuple(toys.box)


@pytest.mark.parametrize("hidden", [np.s_[:, :34], np.s_[:, 38:], np.s_[:34], np.s_[38:]])
def test_robust_sampling_sees_past_an_occluder(warming_model, toys, hidden):
    def cover(image):
        image[hidden] = 255
        return image

    robust, plain = Recognizer(warming_model), Recognizer(warming_model, robust_sampling=False)
    views = [(name, azimuth) for name in "abc" for azimuth in range(0, 360, 45)]
    found, missed = (
        np.mean([way.recognize(cover(toys.draw(*view)), toys.box).best == view[0] for view in views])
        for way in (robust, plain)
    )
    assert found >= 0.9
    assert missed < found - 0.3

    image = cover(toys.draw("a", 45))
    assert robust.recognize(image, toys.box).occluded == pytest.approx(0.5, abs=0.15)
    occlusion = robust.explain(image, toys.box).occlusion[::16, ::16] > 0
    assert (occlusion == (image[15:60:6, 15:60:6] == 255)).mean() > 0.85


def test_salt_and_pepper_noise_is_cleared(model, toys):
    rng = np.random.default_rng(0)

    def sprinkle(image):
        noise = 255 * rng.integers(2, size=image.shape)
        return np.where(rng.random(image.shape) < 0.5, noise, image.clip(1, 254)).astype(np.uint8)

    assert right(Recognizer(model), toys, sprinkle) > 0.95


def test_nearest_line_reads_parts_beyond_and_between_the_trained_states(warming_model, toys):
    image = toys.draw("b", 120, (0.9, 0.5))
    match = Recognizer(warming_model).recognize(image, toys.box)
    assert match.parts == pytest.approx({"engine": 0.9, "tyres": 0.5}, abs=0.1)
    assert match.heat == pytest.approx(0.7, abs=0.1)
    assert off_by(match.pose[0], 120) < 4
    assert Recognizer(warming_model, nearest_line=False).recognize(image, toys.box).heat <= 0.2


def test_heat_needs_radiometry_when_contrast_cannot_show_it(toys):
    rng = np.random.default_rng(0)
    heats, gains = rng.random(200), rng.uniform(0.5, 2, 200)
    shape = toys.draw("a", 0)
    images = [
        shape * (1 + heat) / gain + rng.normal(size=shape.shape)
        for heat, gain in zip(heats, gains, strict=True)
    ]
    recognizer = Recognizer(train(images, ["a"] * 200, heats=heats, kelvin_per_level=gains))
    assert recognizer.recognize(shape * 1.8 / 0.7, kelvin_per_level=0.7).heat == pytest.approx(0.8, abs=0.1)
    assert recognizer.recognize(shape * 1.8 / 0.7).heat is None


def test_the_silhouette_counts_when_there_is_one(toys):
    """Two classes with the same pixels."""
    left, image = np.indices((72, 72))[1] < 36, toys.draw("a", 0)
    options = Options(Appearance(silhouette=True))
    model = train([image] * 2, ["left", "right"], masks=[left, ~left], boxes=[toys.box] * 2, options=options)
    recognizer = Recognizer(model)
    assert recognizer.recognize(image, toys.box, ~left).best == "right"
    assert recognizer.recognize(image, toys.box, left).best == "left"
    frame, mask = image.astype(np.float32), left.view(np.uint8)
    coarse = recognizer.rank_regions(frame, toys.box[None], mask[::2, ::2], mask_step=2)
    np.testing.assert_allclose(coarse, recognizer.rank_regions(frame, toys.box[None], mask), atol=1e-3)
    assert np.isfinite(recognizer.rank_regions(frame, toys.box[None])).all()


def test_depth_gain_and_level_change_nothing(model, toys):
    frame = toys.draw("c", 50).clip(0, 255).astype(np.uint8)
    narrow, wide = (
        Recognizer(model).recognize_regions(pixels, toys.box[None])
        for pixels in (frame, frame * np.uint16(9) + 30000)
    )
    np.testing.assert_allclose(narrow.scores, wide.scores, atol=0.3, rtol=0.01)


def test_a_batch_equals_its_regions_alone_on_any_thread(model, toys):
    frame = np.hstack([toys.draw("abcde"[i % 5], 9 * i) for i in range(40)]).astype(np.float32)
    boxes = toys.box + np.outer(range(40), [72, 0, 0, 0])
    together = Recognizer(model).recognize_regions(frame, boxes)
    assert together.scores.argmax(axis=1).tolist() == [i % 5 for i in range(40)]
    assert Recognizer(model).rank_regions(frame, boxes)[:, :-1].argmax(axis=1).tolist() == [
        i % 5 for i in range(40)
    ]
    with ThreadPoolExecutor(2) as threads:
        alone = list(threads.map(lambda box: Recognizer(model).recognize_regions(frame, box[None]), boxes))
    for field, parts in zip(together, zip(*alone, strict=True), strict=True):
        np.testing.assert_array_equal(field, np.concatenate(parts))
    assert Recognizer(model).recognize_regions(frame, boxes[:0]).scores.shape == (0, 6)


def test_a_hint_gets_the_full_fit(model, toys):
    recognizer, frame = Recognizer(model), toys.draw("a", 0).astype(np.float32)
    unfitted = np.isnan(recognizer.evidence(frame, toys.box[None])[0, :, -1]).argmax()
    plain, hinted = (
        recognizer.recognize_regions(frame, toys.box[None], hints=[hint]).scores[0] for hint in (-1, unfitted)
    )
    assert np.flatnonzero(plain != hinted).tolist() == [unfitted]


@given(
    st.tuples(*[st.floats(-200, 200)] * 2, *[st.floats(0.01, 5000)] * 2), st.sampled_from([0, 7, 65535, None])
)
def test_any_box_on_any_frame_gives_numbers(model, box, level):
    frame = np.random.default_rng(0).integers(65536, size=(40, 60), dtype=np.uint16)
    found = Recognizer(model).recognize_regions(frame if level is None else np.full_like(frame, level), [box])
    assert all(np.isfinite(values).all() for values in (found.scores, found.boxes, found.occluded))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((4, 4, 3)),), "2-D array"),
        ((np.zeros((0, 4)),), "2-D array"),
        ((np.full((4, 4), np.nan),), "NaN"),
        ((np.zeros((4, 4)), (0, 0, 0, 3)), "positive width"),
        ((np.zeros((4, 4)), (0, 0, np.nan, 3)), "positive width"),
        ((np.zeros((4, 4)), (9, 0, 2, 2)), "lies outside"),
        ((np.zeros((4, 4)), None, np.zeros((2, 2))), "its mask"),
    ],
)
def test_bad_input_is_refused(model, arguments, message):
    with pytest.raises(InputError, match=message):
        Recognizer(model).recognize(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"boxes": [[0, 0, np.inf, 1]]}, "positive size"),
        ({"boxes": [[0, 0, 1, 1]], "hints": [1, 2]}, "2 hints"),
        ({"boxes": [[0, 0, 1, 1]], "mask_step": 0}, "mask_step"),
    ],
)
def test_bad_batches_are_refused(model, arguments, message):
    with pytest.raises(InputError, match=message):
        Recognizer(model).recognize_regions(np.zeros((4, 4), np.uint8), **arguments)


@pytest.mark.parametrize("which", ["model", "warming_model"])
def test_the_explanation_resembles_the_crop(request, toys, which):
    pictures = Recognizer(request.getfixturevalue(which)).explain(toys.draw("c", 91), toys.box)
    assert {(picture.shape, picture.dtype.name) for picture in pictures} == {((128, 128), "uint8")}
    assert np.corrcoef(pictures.crop.ravel(), pictures.reconstruction.ravel())[0, 1] > 0.95
    assert not pictures.occlusion.any()
