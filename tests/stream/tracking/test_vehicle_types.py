from itertools import groupby

import numpy as np
import pytest

from irwatch.stream import Pipeline
from irwatch.stream.tracking.naming import Identity, Look, Names
from irwatch.stream.tracking.vehicle_types import Ration, mean_azimuth
from irwatch.tools.simulator.scenario import Role, Scenario
from irwatch.tools.simulator.scene import Scene

NAMES = Names(["car", "van", "bus", "taxi", "person"], ["vehicle"] * 4 + ["person"], [], types=3)
CAR, VAN, BUS, TAXI, PERSON = 9 * np.eye(5, dtype=np.float32) - 5


def label(*looks, rarity=0.0, width=60, thorough=False):
    """After looks given as the recognizer's scores and the type look's."""
    identity = Identity(NAMES, np.array([rarity, 0]))
    for scores, types in looks:
        types = None if types is None else types[:3]
        identity.add(Look(scores, (0, 0, width, width / 2), types=types, thorough=thorough), 1.0, (0, 0))
    assert identity.category == "vehicle"
    return identity.label


def test_the_type_look_outweighs_the_recognizer_but_not_a_taught_class():
    assert label((CAR, None)) == "car"
    assert label(*[(CAR, VAN), (CAR, None)] * 3) == "van"
    assert label(*[(TAXI, VAN)] * 3) == "taxi"


def test_one_poor_type_look_is_outvoted_by_many_plain_ones():
    assert label((CAR, VAN), *[(CAR, None)] * 50) == "car"


def test_a_type_does_not_flicker_between_two_close_ones():
    looks = [(CAR, CAR), *[(VAN, VAN), (CAR, CAR)] * 9]
    assert {label(*looks[:count]) for count in range(1, len(looks))} == {"car"}
    assert label(*looks, *[(VAN, VAN)] * 9) == "van"


def test_after_a_split_the_type_is_soon_revised():
    labels = []
    for split in (False, True):
        identity = Identity(NAMES, np.zeros(2))
        for number, scores in enumerate([CAR] * 6 + [VAN] * 3):
            if split and number == 6:
                identity.doubt()
            identity.add(Look(scores, (0, 0, 60, 30), types=scores[:3]), 1.0, (0, 0))
        labels.append(identity.label)
    assert labels == ["car", "van"]


@pytest.mark.parametrize(("kind", "variant"), [("pickup", 5), ("bus", 6)])
def test_a_passing_vehicle_settles_on_its_type(kind, variant):
    """A bus is never named without type looks. The first sight of a pickup may pass for an SUV."""
    role = Role(kind=kind, variant=variant, path_m=((-22, 45), (22, 38)), speed_kmh=25, start_seconds=1)
    pipeline, shots = Pipeline(), Scene(Scenario(actors=(role,), seconds=6, fps=15)).shots()
    labels = [found.label for shot in shots for found in pipeline.process(shot.frame).objects]
    given = [label for label, _ in groupby(labels) if label]
    assert given[-1] == kind
    assert len(given) <= 2
    assert labels.count(kind) > len(labels) / 2


def test_a_heavy_type_needs_several_type_looks_or_a_sweep():
    assert label(*[(BUS, None)] * 9) is None
    assert label((BUS, BUS)) is None
    assert label(*[(BUS, BUS)] * 3) == label((BUS, None), thorough=True) == "bus"


def test_a_sweep_that_cannot_tell_two_types_apart_names_neither():
    assert label((np.array([4, 4.3, 3.8, -5, -5], np.float32), None), thorough=True) is None


def test_a_type_needs_more_where_vehicles_are_rare():
    assert label(*[(CAR - 3, CAR)] * 5) == label(*[(CAR, CAR)] * 5, rarity=1.5) == "car"
    assert label(*[(CAR - 3, CAR)] * 5, rarity=1.5) is label((CAR, CAR), rarity=1.5) is None


def test_a_speck_gets_no_type():
    assert label(*[(CAR, CAR)] * 5, width=10) is None


def test_only_vehicles_want_the_type_look():
    wants = [
        Identity(NAMES, np.zeros(2)).wants_type(Look(scores, (0, 0, 30, 20)))
        for scores in (VAN, TAXI, PERSON, VAN - 20)
    ]
    assert wants == [True, False, False, False]


def test_the_ration_goes_by_the_footages_time_and_prefers_clear_views():
    ration, times = Ration(), np.arange(0, 10, 0.01)
    granted = np.array([ration.spend(time, n % 2) for n, time in enumerate(times)])
    assert 33 <= granted.sum() <= 37
    assert granted[::2].sum() == 2
    assert sum(ration.spend(1000, 1.0) for _ in range(50)) == 7


@pytest.mark.parametrize(
    ("one", "other", "mean"), [(80, 100, 90), (260, 100, 90), (350, 20, 5), (np.nan, 9, np.nan)]
)
def test_two_azimuths_are_averaged_along_the_same_axis(one, other, mean):
    assert mean_azimuth(one, other) == pytest.approx(mean, nan_ok=True)
