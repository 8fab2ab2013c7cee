import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

from irwatch.stream.tracking.naming import UNKNOWN, Identity, Look, Names, Traffic
from irwatch.stream.tracking.votes import tally

NAMES = Names(["car", "van", "walker"], ["vehicle", "vehicle", "person"], ["engine", "tyres"])
CAR, WALKER, CLUTTER = (5, -5, -5), (-5, -5, 5), (-20, -30, -30)


def look(scores, **values):
    return Look(np.array(scores, np.float32), (0, 0, 60, 30), **{"parts": (np.nan, np.nan)} | values)


def after(*looks, course=(0, 0), identity=None, weight=1.0):
    identity = identity or Identity(NAMES, np.zeros(2))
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


def test_a_rare_category_loses_close_calls_and_wins_plain_ones():
    def named(scores):
        return after(*[look(scores)] * 9, identity=Identity(NAMES, np.array([2.5, 0]))).category

    assert after(*[look((0, -5, -1))] * 9).category == "vehicle"
    assert (named((0, -5, -1)), named((3, -5, 2))) == ("person", "vehicle")


def test_a_track_is_an_animal_once_it_has_plainly_looked_like_one():
    identity, said = Identity(Names(["car", "dog"], ["vehicle", "animal"], []), np.zeros(2)), []
    for odds in (0, 0, 0, 9, 9, 9, 0, 0, 0, 0, 0, 0):
        identity.add(look((-9, odds), parts=()), 1.0, (0, 0))
        said.append(identity.describe(1, (0, 0, 9, 9), True).category)
    assert said[:3] + said[5:] == [UNKNOWN] * 3 + ["animal"] * 7


def test_a_vehicle_of_the_usual_size_needs_more_to_be_a_bus():
    for ordinary, lead, label in ((0, 2, "bus"), (1, 2, "car"), (1, 8, "bus")):
        identity = Identity(Names(["car", "bus"], ["vehicle"] * 2, []), np.zeros(1))
        identity.add(look((3, 3 + lead), parts=()), 1.0, (0, 0), ordinary)
        assert identity.label == label


def test_heavy_types_are_not_doubted_where_they_are_the_usual_traffic():
    traffic = Traffic(Names(["car", "bus"], ["vehicle"] * 2, []))
    assert [traffic.light(look(scores), 1.0) for scores in [(5, 0), (5, 0), (5, 0), (0, 5)] * 20][-1] > 0.8
    assert [traffic.light(look((0, 5)), 1.0) for _ in range(20)][-1] == 0


def test_a_standing_object_that_keeps_looking_like_scenery_is_refuted():
    identity = after(look(CAR))
    assert not any(identity.refuted_by(look(each)) for each in ([CLUTTER] * 14 + [CAR]) * 3)
    assert [identity.refuted_by(look(CLUTTER)) for _ in range(15)][-1]


def test_a_type_stands_until_another_leads():
    identity = after(look(CAR), *[look((5, 5, -5))] * 60)
    assert identity.label == "car"
    assert after(*[look((-5, 5, -5))] * 3, identity=identity).label == "van"


def test_a_heat_that_can_no_longer_be_read_lapses():
    assert after(*[look(CAR, heat=0.2)] * 3, *[look(CAR)] * 10).heat is None


def test_the_votes_against_numpy():
    rng = np.random.default_rng(0)
    scores, kinds, plain = rng.normal(0, 1, 5), np.array([0, 1, 1, 0, 1]), np.array([1.0, 0, 1, 0, 0])
    rarities, categories, labels = rng.random(2), rng.normal(size=2), rng.normal(size=5)
    shares = np.bincount(
        kinds, softmax(scores - 1.5 * plain - np.clip(1 - scores.max() / 2, 0, 1) * rarities[kinds])
    )
    odds = logsumexp(scores)
    by_category = 0.9 * categories + 0.5 * np.log(shares + 0.03)
    by_label = 0.9 * labels + 0.5 * np.sqrt(expit(odds - 2)) * np.log(softmax(scores - plain) + 0.01)
    within = softmax(np.where(kinds == by_category.argmax(), 0.7 * by_label, -np.inf))
    found = tally(scores, kinds, 1.5 * plain, plain, rarities, 0.9, 0.5, 0.7, categories, labels)
    assert found[0] == pytest.approx(odds)
    assert found[1] == pytest.approx((by_category.argmax(), softmax(0.7 * by_category).max()))
    assert found[2] == pytest.approx((within.argmax(), within.max()))
    assert [*categories, *labels] == pytest.approx([*by_category, *by_label])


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
