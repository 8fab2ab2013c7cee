from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis.strategies import floats, lists, none

from irwatch.stream.sources.clock import LiveClock, RecordedClock


@pytest.mark.parametrize(
    "own",
    [
        [None, None, None, None],
        [None, 0.1, 0.2, 0.3],
        [-5.0, -4.9, -4.8, -4.7],
        [80.0, 80.1, 0.0, 0.1],
        [7.0, 7.0, 7.0, 7.0],
        [0.0, 0.1, 7200.2, 7200.3],
    ],
)
def test_a_cameras_faulty_clock_gives_way_to_arrival(own):
    clock = LiveClock()
    assert [clock.tick(time, 50 + n / 10) for n, time in enumerate(own)] == pytest.approx([0, 0.1, 0.2, 0.3])


def test_a_burst_keeps_the_cameras_spacing():
    clock = LiveClock()
    times = [clock.tick(n / 10, arrived) for n, arrived in enumerate([0, 0.39, 0.391, 0.392])]
    assert times == pytest.approx([0, 0.1, 0.2, 0.3])


def test_a_recording_keeps_its_gaps_and_steps_over_a_restart():
    clock = RecordedClock(10)
    assert [clock.tick(time) for time in (5, 9, 0, 1, None)] == pytest.approx([0, 4, 4.1, 5.1, 5.2])


@given(lists(none() | floats(-1e9, 1e9), min_size=2))
def test_time_always_rises(own):
    live, recorded = LiveClock(), RecordedClock(30)
    for times in ([live.tick(time, n // 3) for n, time in enumerate(own)], list(map(recorded.tick, own))):
        assert times[0] == 0 and all(a < b for a, b in pairwise(times))
