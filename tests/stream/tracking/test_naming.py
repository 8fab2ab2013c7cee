import numpy as np
import pytest

from irwatch.stream.tracking.naming import UNKNOWN, Identity, Look, Names

NAMES = Names(["car", "van", "walker"], ["vehicle", "vehicle", "person"], ["engine", "tyres"])
CAR, WALKER, CLUTTER = (5, -5, -5), (-5, -5, 5), (-20, -30, -30)


def look(scores, **values):
    return Look(np.array(scores, np.float32), (0, 0, 60, 30), **{"parts": (np.nan, np.nan)} | values)


def after(*looks, course=(0, 0), identity=None, weight=1.0):
    identity = identity or Identity(NAMES)
    for each in looks:
        identity.add(each, weight, course)
    return identity


@pytest.mark.parametrize(
    ("scores", "category", "label"),
    [
        ([CAR], "vehicle", "car"),
        ([(5, 5, -5)] * 5, "vehicle", None),
        ([(5, 5, 5.3)] * 20, "vehicle", None),
        ([(5, -5, 5)] * 5, UNKNOWN, None),
        ([CAR] * 5 + [(-900, -900, 900)], "vehicle", "car"),
        ([CAR] * 200 + [WALKER] * 50, "person", "walker"),
        ([CLUTTER] * 5, UNKNOWN, None),
    ],
    ids=["plain", "which type", "types add up", "which category", "one wild look", "forgetting", "clutter"],
)
def test_the_name_is_what_the_looks_support(scores, category, label):
    found = after(*map(look, scores)).describe(1, (0, 0, 9, 9), True)
    assert (found.category, found.label, found.pose, found.heat) == (category, label, None, None)
    assert 0 <= found.confidence <= 1


def test_confidence_grows_with_looks_that_agree():
    once, often = (after(*[look((1, -5, -5))] * count).confidence for count in (1, 20))
    assert 0.5 < once < often


def test_unclear_and_doubted_looks_are_soon_outvoted():
    clear, doubted = after(*[look(CAR)] * 6), after(*[look(CAR)] * 6)
    unclear = after(*[look(CAR)] * 6, weight=0.1)
    doubted.doubt()
    names = [after(look(WALKER), look(WALKER), identity=each).category for each in (clear, doubted, unclear)]
    assert names == ["vehicle", "person", "person"]


@pytest.mark.parametrize(
    ("azimuths", "course", "azimuth"),
    [
        ([80], (0, 0), 80),
        ([80], (2, 0), 80),
        ([80], (-2, 0), 260),
        ([80], (-0.01, 0), 80),
        ([10], (0, -2), 190),
        ([80, 260], (-2, 0), 260),
        ([358, 2, 358], (0, 0), 359),
    ],
)
def test_the_course_picks_the_front(azimuths, course, azimuth):
    pose = after(*(look(CAR, azimuth=each, elevation=15) for each in azimuths), course=course).pose
    assert (pose.azimuth, pose.elevation) == pytest.approx((azimuth, 15), abs=2)


def test_heat_is_blended_from_the_looks_of_its_own_category_that_have_any():
    looks = look(CAR, heat=0.2, parts=(0.9, np.nan)), look(CAR, heat=0.8, parts=(0.9, np.nan))
    identity = after(*looks)
    assert 0.2 < identity.heat < 0.8
    assert identity.parts == {"engine": 0.9}
    assert after(*looks, look(CAR), look(WALKER, heat=0.0)).heat == identity.heat


def test_clutter_has_no_pose_or_heat():
    identity = after(look(CLUTTER, azimuth=90, elevation=10, heat=1, parts=(1, 1)))
    assert (identity.pose, identity.heat, identity.parts) == (None, None, None)
