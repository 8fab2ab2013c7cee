import numpy as np
import pytest

from irwatch.stream.tracking.evidence import CUES, FITTED
from irwatch.stream.tracking.perspective import SIZES
from irwatch.stream.tracking.regrouping import PROPOSAL, propose, regroup
from irwatch.stream.tracking.table import compact

LARGE, SMALL, BRIDGE = (20, 20, 44, 60), (52, 20, 68, 60), (44, 36, 52, 40)
KNOWN = {"proven": 1, "shown": 1, "kind": 0, "age": 5, "whole_age": 5, "looks": 9}
ONE, TWO = -100, 100


def deliberate(scene, odds_of_two, room=8):
    """Propose and regroup on fixed evidence until the count of tracks changes. Returns that count."""
    weights, known = np.zeros_like(FITTED.two_objects), len(scene.tracks)
    weights[CUES[0].index("constant")] = odds_of_two
    proposals, boxes, sizes = np.zeros(4, PROPOSAL), np.zeros((12, 4)), np.zeros(2, SIZES)
    for _ in range(12):
        scene.tracks["cut_wait"] = 10
        made = propose(scene.tracks, scene.motion, scene.owners, proposals, boxes)
        odds = np.zeros(3 * made, np.float32)
        count = regroup(scene.table[:room], known, proposals[:made], odds, sizes, weights, 0.04, 50)
        if (count := compact(scene.table[:count])) != known:
            break
    return count


def test_the_longest_waiting_are_cut_first_and_give_the_whole_and_its_parts(stage):
    scene = stage(LARGE, (120, 70, 150, 110), cut_wait=(10, 20), **KNOWN)
    proposals, boxes = np.zeros(1, PROPOSAL), np.zeros((3, 4))
    assert propose(scene.tracks, scene.motion, scene.owners, proposals, boxes) == 1
    assert scene.tracks["cut_wait"].tolist() == [10, 0]
    assert boxes[0] == pytest.approx((120, 70, 150, 110), abs=3)
    assert boxes[0].tolist() == [*boxes[1:, :2].min(axis=0), *boxes[1:, 2:].max(axis=0)]


def test_in_a_split_the_larger_part_keeps_the_id(stage):
    scene = stage(LARGE, SMALL, BRIDGE, id=7, **KNOWN)
    assert deliberate(scene, TWO) == 2
    assert scene.table[["id", "shown", "looks"]][:2].tolist() == [(7, 1, 0), (0, 0, 0)]
    assert scene.table["serial"][0] == 1 < scene.table["serial"][1]
    for row, box in enumerate((LARGE, SMALL)):
        track = scene.table[row]
        x = track["samples"][: track["sampled"], 0]
        assert scene.box(row) == pytest.approx(box, abs=8)
        assert track["left"] <= x.min() < x.max() < track["right"]
        assert track["origin_x"] == pytest.approx((track["left"] + track["right"]) / 2)


@pytest.mark.parametrize(("ids", "kept"), [((7, 3), 3), ((3, 7), 3), ((0, 7), 7), ((7, 0), 7)])
def test_a_join_keeps_the_older_id(stage, ids, kept):
    scene = stage(LARGE, SMALL, id=ids, **KNOWN)
    assert deliberate(scene, ONE) == 1
    assert scene.table[["serial", "id"]][0].item() == (1, kept)
    assert scene.box() == pytest.approx((20, 20, 68, 60), abs=1)


def test_a_known_walker_is_not_taken_into_a_vehicle(stage):
    assert deliberate(stage(LARGE, SMALL, id=(7, 3), odds=3, **KNOWN | {"kind": (0, 1)}), ONE) == 2


def test_a_sudden_large_patch_does_not_take_over_a_known_object(stage):
    for proven, count in ((0, 2), (1, 1)):
        scene = stage(LARGE, SMALL, id=(0, 3), area=(4000, 640), **KNOWN | {"proven": (proven, 1)})
        assert deliberate(scene, ONE) == count


def test_a_wide_region_is_split_more_readily_in_traffic(stage):
    for others, split in ((0, False), (5, True)):
        scene = stage(LARGE, SMALL, BRIDGE, (96, 100, 112, 108), (136, 100, 152, 108), **KNOWN)
        scene.tracks["id"], scene.tracks["area"][1:] = (1, others, 2 * others), 0
        assert deliberate(scene, 1.0) == 3 + split


def test_a_vehicle_that_was_just_whole_needs_more_to_be_split_unless_it_has_grown(stage):
    counts = [
        deliberate(stage(LARGE, SMALL, BRIDGE, sure_age=4.5, sure_px=px, **KNOWN), 3) for px in (1900, 900)
    ]
    assert counts == [1, 2]


def test_one_object_is_not_split_and_a_full_table_splits_nothing(stage):
    assert deliberate(stage(LARGE, SMALL, BRIDGE, **KNOWN), ONE) == 1
    assert deliberate(stage(LARGE, SMALL, BRIDGE, **KNOWN), TWO, room=1) == 1


def test_two_objects_and_far_ones_are_not_joined(stage):
    assert deliberate(stage(LARGE, SMALL, **KNOWN), TWO, room=2) == 2
    assert deliberate(stage(LARGE, (140, 20, 156, 60), **KNOWN), ONE) == 2
