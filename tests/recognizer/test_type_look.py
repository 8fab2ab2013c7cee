import numpy as np
import pytest

from irwatch.recognizer import Model, train
from irwatch.recognizer.type_look import TypeLook
from irwatch.tools.simulator.catalogue import KINDS, make_actor
from irwatch.tools.simulator.views import render_view


def seen(kind, azimuth, rng):
    view = render_view(make_actor(kind, rng), azimuth, 10, margin=0.4)
    image = (10 * view.image + rng.normal(0, 0.5, view.image.shape)).astype(np.float32)
    loose = np.add(view.box, np.tile(view.box[2:], 2) * rng.normal(0, 0.04, 4))
    return image, loose, view.mask.astype(np.uint8)


@pytest.mark.parametrize("kind", ["car", "suv", "pickup", "van", "truck", "bus", "tractor", "motorbike"])
def test_unseen_vehicles_in_loose_boxes_get_their_type_and_azimuth(kind):
    rng, model = np.random.default_rng(4), Model.default()
    azimuths = np.arange(20, 360, 40)
    scores, found = zip(*(TypeLook(model).judge(*seen(kind, each, rng), 1) for each in azimuths), strict=True)
    assert [model.labels[best] for best in np.argmax(scores, axis=1)].count(KINDS[kind][0]) >= 8
    assert np.median(np.abs((found - azimuths + 180) % 360 - 180)) < 10


def test_a_black_hot_picture_gets_the_same_answer():
    image, box, mask = seen("pickup", 70, np.random.default_rng(0))
    white, black = (TypeLook(Model.default()).judge(each, box, mask, 1) for each in (image, 900 - 3 * image))
    assert black[0] == pytest.approx(white[0], abs=0.1)


@pytest.mark.parametrize(
    ("label", "on_default", "known"), [("taxi", True, 8), ("van", True, 0), ("car", False, 0)]
)
def test_it_leaves_alone_the_labels_that_a_user_has_taught(label, on_default, known, tmp_path):
    views = [render_view(make_actor("car"), azimuth, 10) for azimuth in range(0, 360, 45)]
    base = Model.default() if on_default else None
    model = train([view.image for view in views], [label] * len(views), base=base)
    model.save(tmp_path / "bare.npz", keep_views=False)
    assert TypeLook(model).known == TypeLook(Model.load(tmp_path / "bare.npz")).known == known
