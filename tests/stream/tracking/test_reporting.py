"""Which tracks are looked at and reported."""

import numpy as np
import pytest

from irwatch.stream.tracking.attention import LOOK, choose_looks
from irwatch.stream.tracking.clouds import WIND, note_clouds
from irwatch.stream.tracking.evidence import CUES, FITTED
from irwatch.stream.tracking.perspective import SIZES
from irwatch.stream.tracking.reporting import confirm, list_shown

BOX, FAR, SHAPE = (20, 20, 60, 40), (110, 90, 150, 110), (120, 160)
SEEN = {
    "age": 5,
    "matches": 50,
    "excursion": 50,
    "advance": 50,
    "whole_age": 5,
    "looks": 9,
    "kind": 0,
    "visible": 1,
}


def confirmed(tracks, parked=None, odds=5):
    """The next id, when it was 10 and the cues add up to `odds`."""
    weights = np.zeros_like(FITTED.worth_reporting)
    weights[CUES[1].index("constant")] = odds
    wind, parked = np.zeros(1, WIND)[0], tracks[:0] if parked is None else parked
    note_clouds(tracks, wind, np.zeros(2, SIZES), SHAPE[0], 0.04)
    return confirm(tracks, parked, np.zeros(2, SIZES), weights, 10, SHAPE)


@pytest.mark.parametrize(
    ("fields", "odds", "shown"),
    [
        ({}, 5, True),
        ({"strength": 3}, -5, False),
        ({"strength": 20}, -5, True),
        ({"softness": 0.9}, 5, False),
        ({"softness": 0.9, "odds": 3}, 5, False),
        ({"softness": 0.9, "solid": 1}, 5, True),
        ({"edges": -1, "advance": 5, "excursion": 5}, 5, False),
        ({"age": 0.01}, 5, False),
        ({"matches": 0}, 5, False),
        ({"looks": 0}, 5, False),
        ({"excursion": 0}, 5, False),
        ({"excursion": 0, "odds": 4}, 5, True),
        ({"advance": 0}, 5, False),
        ({"advance": 0, "hidden": 1}, 5, True),
        ({"unseen": 5}, 5, False),
    ],
)
def test_which_tracks_are_shown_and_take_ids(stage, fields, odds, shown):
    tracks = stage(BOX, FAR, **SEEN | fields).tracks
    assert confirmed(tracks, odds=odds) == 10 + 2 * shown
    assert tracks[["id", "shown"]].tolist() == ([(10, 1), (11, 1)] if shown else [(0, 0)] * 2)


@pytest.mark.parametrize(
    ("box", "fields", "inherits"),
    [(BOX, {}, True), (FAR, {}, False), (BOX, {"kind": 1}, False), (BOX, {"shown": 1}, False)],
)
def test_a_new_track_inherits_from_a_like_one_that_vanished_there(stage, box, fields, inherits):
    tracks, old = stage(BOX, **SEEN).tracks, stage(box, id=3, **SEEN | fields).tracks
    assert confirmed(tracks, old) == 11 - inherits
    assert (tracks["id"][0], old["id"][0]) == ((3, 0) if inherits else (10, 3))


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"strength": 6}, 1),
        ({"strength": 6, "excursion": 5}, 0),
        ({"strength": 3, "advance": 6}, 0),
        ({"strength": 6, "looks": 2}, 0),
        ({"strength": 6, "looks": 2, "odds": 3}, 1),
    ],
    ids=["travels", "creeps", "spreads", "hardly seen", "plain at once"],
)
def test_a_small_track_must_travel(stage, fields, shown):
    tracks = stage((20, 20, 32, 32), **SEEN | fields).tracks
    confirmed(tracks)
    assert tracks["shown"][0] == shown


def test_a_soft_track_that_drifts_with_a_cloud_is_not_shown(stage):
    for speed, shown in ((8, 0), (-8, 1)):
        fields = {"softness": (0.8, 0.5), "area": (900, 400), "vx": (8, speed), "misfit": 0.3}
        tracks = stage(BOX, (110, 24, 150, 44), **SEEN | fields).tracks
        confirmed(tracks)
        assert tracks["shown"].tolist() == [0, shown]


def test_among_many_new_regions_a_track_needs_more_frames(stage):
    for newborn, shown in ((0, 1), (9, 0)):
        tracks = stage(BOX, **SEEN | {"matches": 5}).tracks.repeat(1 + newborn)
        tracks["age"][1:] = 0
        confirmed(tracks)
        assert tracks["shown"][0] == shown


def test_an_id_is_inherited_once(stage):
    tracks = stage(BOX, **SEEN).tracks.repeat(3)
    tracks[["id", "unseen"]][1] = 3, 5
    confirmed(tracks)
    assert tracks["id"].tolist() == [3, 0, 10]


@pytest.mark.parametrize(
    ("step", "shake", "ahead", "boxes"),
    [
        (1, (0.0, 0.0), 0.0, [(20, 20, 40, 20)]),
        (2, (3.0, -2.0), 0.0, [(46, 36, 80, 40)]),
        (1, (0.0, 0.0), 1.0, [(0, 20, 30, 20)]),
        (1, (0.0, 0.0), 3.0, []),
    ],
)
def test_boxes_are_given_in_the_frames_pixels_and_within_it(stage, step, shake, ahead, boxes):
    tracks, rows = stage(BOX, FAR, shown=(1, 0), vx=-30).tracks, np.zeros((2, 7), np.int64)
    count = list_shown(tracks, step, shake, ahead, (120 * step, 160 * step), rows)
    np.testing.assert_allclose(rows[:count, 2:6], np.reshape(boxes, (-1, 4)), atol=2 * step)


@pytest.mark.parametrize(
    ("fields", "rows"),
    [
        ({"looks": (9, 0)}, [1, 0]),
        ({"unseen": (0, 1)}, [0]),
        ({"excursion": (0, 50)}, [1]),
        ({"look_wait": 0}, []),
    ],
)
def test_new_tracks_are_looked_at_first_and_hidden_or_idle_ones_never(stage, fields, rows):
    tracks, looks = stage(BOX, FAR, **SEEN | {"look_wait": 10} | fields).tracks, np.zeros(4, LOOK)
    assert (
        looks[: choose_looks(tracks, looks, np.zeros((4, 4)), np.zeros(2, SIZES), SHAPE)]["row"].tolist()
        == rows
    )


def test_a_look_at_a_track_cut_off_by_the_edge_counts_for_less(stage):
    tracks, looks = stage((0, 20, 40, 40), FAR, look_wait=10, **SEEN).tracks, np.zeros(2, LOOK)
    choose_looks(tracks, looks, np.zeros((2, 4)), np.zeros(2, SIZES), SHAPE)
    cut_off, whole = np.sort(looks, order="row")["clarity"]
    assert 0 < cut_off < whole / 2
