import numpy as np
import pytest

from irwatch.tools.simulator.route import Halt, Route

STRAIGHT = np.array([[0, 50], [40, 50], [80, 50.0]])
COLD, WARM = np.zeros(4), np.ones(4)


def test_a_trip_at_constant_speed():
    route = Route(STRAIGHT, 10, WARM)
    assert route.seconds == 8
    assert route.at(3).position == pytest.approx((30, 50))
    assert route.at(3).heading == pytest.approx(90)
    assert route.at(-0.1) is route.at(8.1) is None


@pytest.mark.parametrize("speed", [2, 10, 60])
def test_a_halt_is_reached_and_left_without_a_jolt(speed):
    route = Route(STRAIGHT, speed, WARM, halts=[Halt(1, 5)])
    states = [route.at(time) for time in np.arange(0, route.seconds, 0.1)]
    speeds = np.diff([state.position[0] for state in states]) / 0.1
    assert speeds.min() >= 0
    assert speeds.max() <= speed + 1e-6
    assert np.abs(np.diff(speeds)).max() / 0.1 < 2.6
    standing = [state.position for state in states if state.travelled_m is None]
    assert len(standing) == pytest.approx(50, abs=1)
    assert np.allclose(standing, (40, 50))


def test_the_actor_faces_the_way_it_moves_round_a_corner():
    route = Route(np.array([[0, 50], [20, 50], [20, 20.0]]), 5, WARM, turn_m=1.5)
    states = [route.at(time) for time in np.arange(0, route.seconds, 0.02)]
    steps = np.diff([state.position for state in states], axis=0)
    headings = np.array([state.heading for state in states[1:]])
    off = (np.degrees(np.arctan2(steps[:, 0], -steps[:, 1])) - headings + 180) % 360 - 180
    assert np.abs(off).max() < 2


def test_parts_cool_with_the_engine_off_and_idling_leaves_the_tyres_cold():
    parked = Route(STRAIGHT, 10, WARM, halts=[Halt(0, 3600, engine_on=False)])
    assert parked.at(3599).heat.max() < 0.2
    engine, tyres, *_ = Route(STRAIGHT, 10, COLD, halts=[Halt(0, 900)]).at(899).heat
    assert engine > 0.9
    assert tyres == 0


def test_one_point_stands_for_ever():
    state = Route(STRAIGHT[:1], 10, WARM, heading=200).at(1e5)
    assert (state.position, state.heading) == ((0, 50), 200)
