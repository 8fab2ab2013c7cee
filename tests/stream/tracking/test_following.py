"""Prediction and correction."""

import numpy as np
import pytest

from irwatch.stream.tracking.association import correct, hold
from irwatch.stream.tracking.prediction import predict
from irwatch.stream.tracking.table import compact

BOX = (40, 40, 80, 60)
SECONDS = 0.04


def follow(scene, frames):
    for boxes in frames:
        scene.show(*boxes)
        predict(scene.tracks, scene.motion, SECONDS)
        scene.find()
        correct(scene.tracks, scene.regions, scene.motion, scene.owners, SECONDS)


def test_each_new_region_begins_a_nameless_track(stage):
    scene = stage(BOX, (100, 80, 112, 110))
    assert scene.tracks[["serial", "id", "kind"]].tolist() == [(1, 0, -1), (2, 0, -1)]
    assert scene.box(1) == pytest.approx((100, 80, 112, 110), abs=1)


@pytest.mark.parametrize("shift", [(0, 0), (3, 0), (-2, 1), (0, -2)])
def test_a_track_follows_its_object_and_learns_its_velocity(stage, shift):
    scene, path = stage(BOX), [BOX + n * np.tile(shift, 2) for n in range(1, 13)]
    follow(scene, [[box] for box in path])
    (track,) = scene.tracks
    assert scene.box() == pytest.approx(path[-1], abs=1.5)
    assert (track["vx"], track["vy"]) == pytest.approx(np.divide(shift, SECONDS), abs=5)
    assert track["excursion"] == pytest.approx(12 * np.hypot(*shift), abs=2)
    assert (track["resting"] > 0.4) == (shift == (0, 0))


def test_a_box_keeps_its_length_while_its_front_goes_behind_a_post(stage):
    scene = stage(BOX)
    for n in range(1, 21):
        scene.show(BOX + np.tile((2 * n, 0), 2), post=(106, 140))
        predict(scene.tracks, scene.motion, SECONDS)
        scene.find()
        correct(scene.tracks, scene.regions, scene.motion, scene.owners, SECONDS)
    assert scene.box() == pytest.approx((80, 40, 120, 60), abs=3)


def test_a_hidden_track_coasts(stage):
    scene = stage(BOX, id=1, age=10, vx=50)
    follow(scene, [[]] * 5)
    assert scene.box() == pytest.approx((50, 40, 90, 60), abs=1)
    assert scene.tracks[["serial", "unseen"]].item() == pytest.approx((1, 5 * SECONDS))


@pytest.mark.parametrize(
    ("fields", "frames"),
    [({"age": 10}, 12), ({"id": 1, "age": 100}, 500), ({"id": 1, "age": 10, "vx": -500}, 5)],
    ids=["never shown", "long hidden", "out of view"],
)
def test_a_track_without_a_region_ends(stage, fields, frames):
    scene = stage(BOX, **fields)
    follow(scene, [[]] * frames)
    assert compact(scene.tracks) == 0


def test_a_young_box_grows_at_once_and_a_mature_one_slowly(stage):
    young, mature = stage(BOX), stage(BOX, age=10)
    for scene in (young, mature):
        follow(scene, [[(40, 40, 88, 60)]])
    assert young.box()[2] == pytest.approx(88, abs=1.5)
    assert 80 < mature.box()[2] < 85


@pytest.mark.parametrize(
    ("fields", "holds"),
    [({"id": 1}, True), ({"excursion": 20}, True), ({}, False), ({"id": 1, "unseen": 0.1}, False)],
)
def test_only_a_seen_track_that_is_known_or_has_moved_holds_the_background(stage, fields, holds):
    scene = stage(BOX, **fields)
    held = np.ones_like(scene.motion.area)
    hold(scene.tracks, held)
    assert (held[scene.motion.area > 0] == holds).all()
    assert held.mean() < 0.1


def test_compacting_keeps_the_order(stage):
    table = stage().table
    table["serial"], table["id"] = [0, 5, 0, 0, 3, 9, 0, 1], range(8)
    assert table[: compact(table)][["serial", "id"]].tolist() == [(5, 1), (3, 4), (9, 5), (1, 7)]


@pytest.mark.parametrize(("odds", "lives"), [(0, False), (3, True)])
def test_a_large_box_around_a_few_specks_ends_unless_it_is_an_object(stage, odds, lives):
    scene = stage((20, 20, 140, 100), age=5, whole_age=5, odds=odds, area=300, misfit=0.3)
    follow(scene, [[(20, 20, 32, 32), (128, 88, 140, 100)]])
    assert scene.tracks["serial"][0] == lives
