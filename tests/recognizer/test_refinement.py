from dataclasses import replace

import numpy as np
import pytest

from irwatch.recognizer import Model, Recognizer, train
from irwatch.recognizer.refinement import find_parent
from irwatch.tools.simulator.catalogue import make_actor
from irwatch.tools.simulator.views import render_view


def marked(toys, azimuth):
    """Toy `a` with a small badge, which the base cannot tell from `a`."""
    image = toys.draw("a", azimuth)
    image[16:24, 30:42] += 14
    return image


def add(base, images, label, box, **arguments):
    poses = np.linspace(0, 360, len(images), endpoint=False)
    return train(images, [label] * len(images), poses, boxes=[box] * len(images), base=base, **arguments)


@pytest.fixture(scope="module")
def refined(toys, model):
    return add(model, [marked(toys, azimuth) for azimuth in toys.azimuths], "badged", toys.box)


def test_a_look_alike_refines_its_parent_and_a_stranger_does_not(toys, refined):
    grown = add(refined, [toys.draw("z", azimuth) for azimuth in toys.azimuths], "z", toys.box)
    assert grown.parents == {"badged": "a"}


def test_a_refinement_is_named_with_its_own_pose(toys, refined):
    match = Recognizer(refined).recognize(marked(toys, 90), toys.box)
    assert match.label == "badged"
    assert match.pose[0] == pytest.approx(90, abs=8)
    assert match.heat is None


@pytest.mark.parametrize("name", "bcx")
def test_other_objects_score_as_before(toys, model, refined, name):
    before, after = (
        Recognizer(each).recognize_regions(toys.draw(name, 40).astype(np.float32), toys.box[None])
        for each in (model, refined)
    )
    np.testing.assert_allclose(after.scores[0, 1:5], before.scores[0, 1:5], atol=1e-3)
    np.testing.assert_allclose(after.boxes, before.boxes)


def test_windows_rank_as_before(toys, model, refined):
    image, boxes = marked(toys, 90).astype(np.float32), toys.box + np.arange(4)[:, None]
    before, after = (Recognizer(each).rank_regions(image, boxes)[:, :-1] for each in (model, refined))
    np.testing.assert_allclose(after.max(axis=1), before.max(axis=1), atol=1e-3)


def test_the_parent_is_saved_and_kept_by_further_views(toys, refined, tmp_path):
    refined.save(tmp_path / "model.npz")
    more = add(Model.load(tmp_path / "model.npz"), [marked(toys, 0), marked(toys, 180)], "badged", toys.box)
    assert [space.refines for space in more.eigenspaces[-2:]] == ["a", "a"]


@pytest.mark.parametrize(
    ("winners", "odds", "parent"),
    [([1] * 9 + [2], 3, "b"), ([1] * 6 + [2] * 4, 3, None), ([1] * 10, -1, None)],
)
def test_a_parent_is_one_label_that_the_base_accepts(model, winners, odds, parent):
    scores = np.full((10, 6), -9.0)
    scores[:, -1], scores[range(10), winners] = 0, odds
    assert find_parent(model, scores) == parent


def test_a_class_with_more_dimensions_leaves_the_default_scores_alone(toys):
    base, view = Model.default(), render_view(make_actor("car"), 70, 15)
    images = [toys.draw("z", azimuth) for azimuth in toys.azimuths]
    grown = add(base, images, "z", toys.box, options=replace(base.options, dimensions=20))
    before, after = (
        Recognizer(each).rank_regions(view.image, np.array([view.box])) for each in (base, grown)
    )
    np.testing.assert_allclose(after[:, :-2], before[:, :-1], atol=1e-3)
