"""Standing objects, through the pipeline, in single pictures and in video."""

from dataclasses import replace

import numpy as np
import pytest

from irwatch.recognizer import Model, train
from irwatch.stream import Frame, Pipeline
from irwatch.tools.benchmarks.accuracy.clips import score_still_pictures
from irwatch.tools.replay.matching import overlaps
from irwatch.tools.simulator.catalogue import make_actor
from irwatch.tools.simulator.scenario import Role, Scenario
from irwatch.tools.simulator.scene import Scene
from irwatch.tools.simulator.views import render_view

KINDS = ("pickup", "truck")


def parked(*kinds):
    spots = (((200, 330),), ((450, 260),))
    roles = [Role(kind=kind, path=spot, heading_degrees=70) for kind, spot in zip(kinds, spots, strict=False)]
    return next(Scene(Scenario(seconds=1, actors=tuple(roles))).shots())


def assert_found(shot, objects):
    """One box on each vehicle, with its type or none."""
    iou = overlaps([each.box for each in shot.sightings], [found.box for found in objects])[0]
    assert len(objects) == len(shot.sightings)
    assert iou.max(axis=1).min() > 0.6
    for kind, index in zip(KINDS, iou.argmax(axis=1), strict=True):
        assert (objects[index].category, objects[index].label or kind) == ("vehicle", kind)


@pytest.mark.parametrize("black_hot", [False, True])
def test_a_picture_gives_one_box_for_each_vehicle(black_hot):
    shot = parked(*KINDS)
    frame = replace(shot.frame, pixels=~shot.frame.pixels) if black_hot else shot.frame
    assert_found(shot, Pipeline().process_still(frame).objects)


@pytest.mark.parametrize("on_default", [False, True])
def test_a_taught_class_is_found(on_default):
    actor = make_actor("launcher")
    views = [
        render_view(actor, azimuth, elevation) for azimuth in range(0, 360, 15) for elevation in (10, 20)
    ]
    model = train(
        [10 * view.image for view in views],
        ["launcher"] * len(views),
        boxes=[view.box for view in views],
        base=Model.default() if on_default else None,
    )
    shot = parked("launcher")
    objects = Pipeline(model=model).process_still(shot.frame).objects
    on_it = overlaps([found.box for found in objects], [shot.sightings[0].box])[0][:, 0] > 0.5
    assert [found.label for found, hit in zip(objects, on_it, strict=True) if hit] == ["launcher"]


def test_a_video_s_sweep_finds_what_has_stood_from_the_start():
    shot, pipeline = parked(*KINDS), Pipeline()
    noise = np.random.default_rng(0).integers(0, 4, (7, *shot.frame.pixels.shape), np.uint16)
    for index in range(240):
        objects = pipeline.process(Frame(shot.frame.pixels + noise[index % 7], index / 4, index)).objects
    assert_found(shot, objects)
    assert not any(found.moving for found in objects)


def test_real_pictures(real_data):
    score = score_still_pictures(real_data)
    assert score.recall >= 0.5
    assert score.precision >= 0.8
