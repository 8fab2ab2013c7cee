import numpy as np
import pytest

from irwatch.stream.tracking.parking import choose_parked, park, place_standing, watch
from irwatch.stream.tracking.table import TRACK

BOX = (41, 41, 79, 63)
RESTING = {"id": 7, "shown": 1, "proven": 1, "resting": 100}


def parked_on(scene, count=0):
    parked = np.zeros(1, TRACK)
    return parked[: park(scene.tracks, parked, count, scene.motion, scene.owners)]


def wait(scene, parked, seconds, count=0):
    trust = np.ones_like(scene.motion.still)
    for _ in range(round(10 * seconds)):
        count = watch(parked[: int(parked["serial"][0] > 0)], scene.table, count, scene.motion, trust, 0.1)
    return count


@pytest.mark.parametrize(
    ("fields", "parks", "stays"),
    [
        ({}, True, False),
        ({"resting": 0}, False, True),
        ({"stir": 1, "mismatch": 0.3}, False, True),
        ({"unseen": 0.1}, False, True),
        ({"id": 0, "shown": 0}, False, False),
    ],
)
def test_which_tracks_park(stage, fields, parks, stays):
    scene = stage(BOX, **RESTING | fields)
    assert parked_on(scene)["id"].tolist() == [7] * parks
    assert scene.tracks["serial"][0] == stays


def test_a_ghost_ends_instead_of_parking(stage):
    scene = stage(BOX, **RESTING)
    scene.motion.background[:], scene.motion.picture[:] = scene.motion.picture, 0
    assert (len(parked_on(scene)), scene.tracks["serial"][0]) == (0, 0)


def test_a_full_table_takes_no_more(stage):
    assert parked_on(stage(BOX, **RESTING), count=1)["id"].tolist() == [0]


@pytest.fixture
def standing(stage):
    scene = stage(BOX, **RESTING)
    parked = parked_on(scene)
    scene.motion.background[:] = scene.motion.picture
    return scene, parked


def test_a_parked_track_stays_while_its_object_does_and_has_its_heat_read(standing):
    scene, parked = standing
    assert wait(scene, parked, 60) == 0
    assert parked[["serial", "id", "shown"]].item() == (1, 7, 1)
    assert [choose_parked(parked, np.zeros((1, 4))) for _ in range(2)] == [0, -1]


@pytest.mark.parametrize("shift", [(3, 0), (-2, 2)])
def test_it_wakes_with_its_id_when_its_object_moves(standing, shift):
    scene, parked = standing
    moved = BOX + np.tile(shift, 2)
    scene.show(moved)
    assert wait(scene, parked, 0.1) == 1
    assert (parked["serial"][0], *scene.table[["serial", "id", "shown"]][0].item()) == (0, 1, 7, 1)
    assert scene.box() == pytest.approx(moved, abs=1)


@pytest.mark.parametrize("hidden", [False, True])
def test_it_ends_when_its_object_is_gone_unless_another_hides_it(standing, hidden):
    scene, parked = standing
    scene.motion.picture[:] = 900
    scene.table[["serial", "origin_x"]][0] = 2, 0
    wait(scene, parked, 30, count=int(hidden))
    assert parked[["serial", "shown"]].item() == (hidden, hidden)


@pytest.mark.parametrize(("box", "placed"), [(BOX, False), ((130, 100, 170, 130), True)])
def test_a_standing_object_gets_a_track_unless_it_has_one(stage, box, placed):
    scene, parked = stage(BOX, id=7), np.zeros(1, TRACK)
    assert place_standing(parked, scene.tracks, np.array(box, float), scene.motion) == placed
    if placed:
        assert parked[["right", "bottom", "shown"]].item() == (160, 120, 1)
