import re
from pathlib import Path

import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.recognizer import CLUTTER, Appearance, Model, Options, Recognizer, train
from irwatch.tools.simulator.catalogue import make_actor
from irwatch.tools.simulator.training_views import training_views

BLANK = np.zeros((8, 8))


def test_adding_a_class_leaves_the_others_alone(model, toys):
    steps = []
    larger = toys.train("f", base=model, categories={"f": "boat"}, progress=lambda *step: steps.append(step))
    assert larger.eigenspaces[:5] == model.eigenspaces
    assert larger.categories == (*"abcde", "boat")
    assert [Recognizer(larger).recognize(toys.draw(name, 22), toys.box).label for name in "af"] == ["a", "f"]
    assert steps == [(1, 3), (2, 3), (3, 3)]


def test_the_default_model_learns_a_new_vehicle():
    rng = np.random.default_rng(0)
    tanks, people = (
        list(training_views(make_actor(kind), n, rng)) for kind, n in (("tank-a", 190), ("person", 30))
    )
    images, masks, boxes = zip(*((view.image, view.mask, view.box) for view in tanks[40:]), strict=True)
    recognizer = Recognizer(train(images, ["tank"] * 150, masks=masks, boxes=boxes, base=Model.default()))
    found, mistaken = (
        np.mean([recognizer.recognize(view.image, view.box, view.mask).label == "tank" for view in views])
        for views in (tanks[:40], people)
    )
    assert found > 0.5
    assert mistaken < 0.05


def test_variants_share_their_label(toys):
    images = [toys.draw(name, azimuth) for name in "abc" for azimuth in toys.azimuths]
    model = train(images, np.repeat(["x", "x", "y"], 24), variants=np.repeat([0, 1, 0], 24))
    assert (model.labels, len(model.eigenspaces)) == (("x", "y"), 3)
    matches = [Recognizer(model).recognize(toys.draw(name, 7)) for name in "abc"]
    assert [(match.label, match.pose) for match in matches] == [("x", None), ("x", None), ("y", None)]


def test_a_universal_eigenspace_has_one_basis(toys):
    model = toys.train("abc", options=Options(universal=True))
    first, second = (np.linalg.qr(space.basis.T)[0] for space in model.eigenspaces[:2])
    np.testing.assert_allclose(np.linalg.svd(first.T @ second)[1], 1, atol=1e-4)
    assert [Recognizer(model).recognize(toys.draw(name, 7), toys.box).best for name in "abc"] == list("abc")


@pytest.mark.parametrize("mirror", [False, True])
def test_mirror_images_are_learnt_on_request(toys, mirror):
    images = [toys.draw("a", azimuth) for azimuth in range(30)]
    model = train(images, ["a"] * 30, options=Options(mirror=mirror))
    assert (Recognizer(model).recognize(images[5][:, ::-1]).label == "a") == mirror


def test_training_is_repeatable(model, toys):
    np.testing.assert_array_equal(toys.train("abcde").calibration.full, model.calibration.full)


@pytest.mark.parametrize(
    "options", [Options(), Options(Appearance(intensities=4, scaling=0, orientations=0))]
)
@pytest.mark.parametrize("poses", [None, [0, 0, 0], [0, 180, np.nan], [(0, 0), (0, 30), (0, 90)]])
@pytest.mark.parametrize("kind", ["identical", "flat", "one pixel"])
def test_degenerate_classes_still_answer(toys, kind, poses, options):
    image = {"identical": toys.draw("a", 0), "flat": BLANK + 9, "one pixel": np.ones((1, 1))}[kind]
    recognizer = Recognizer(train([image] * 3, ["a"] * 3, poses, heats=[0, 0.5, 1], options=options))
    known, other = recognizer.recognize(image), recognizer.recognize(toys.draw("b", 0))
    assert (known.label, known.heat, other.label) == ("a", None, None)
    assert 0 <= other.confidence < 0.5 < known.confidence <= 1


def test_one_image_a_class_is_enough(toys):
    recognizer = Recognizer(train([toys.draw(name, 0) for name in "ab"], ["a", "b"]))
    assert [recognizer.recognize(toys.draw(name, 3)).label for name in "abc"] == ["a", "b", None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"images": [], "labels": []}, "no images"),
        ({"labels": ["a"]}, "2 images but 1 labels"),
        ({"labels": ["a", " "]}, "image 1 has an empty label"),
        ({"labels": [CLUTTER] * 2}, "at least one object"),
        ({"categories": {"boat": "vehicle"}}, "class boat has no images"),
        ({"images": [BLANK, np.zeros((8, 8, 3))]}, r"image 1 \(b\)"),
        ({"poses": [0]}, "poses"),
        ({"poses": ["north", "south"]}, "poses"),
        ({"heats": [0, np.inf]}, "heats"),
        ({"boxes": [(0, 0, 4, 4), (20, 0, 4, 4)]}, "lies outside"),
        ({"masks": [None, BLANK[:2]]}, "its mask"),
    ],
)
def test_bad_lessons_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        train(**{"images": [BLANK] * 2, "labels": ["a", "b"], **arguments})


@pytest.mark.parametrize("arguments", [{"dimensions": 0}, {"appearance": Appearance(size=30)}])
def test_bad_options_are_refused(arguments):
    with pytest.raises(InputError, match="option"):
        Options(**arguments)


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "recognizer.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert capsys.readouterr().out.split()[:2] == ["tank-a", "45"]
