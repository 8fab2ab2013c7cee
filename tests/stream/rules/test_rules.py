import math
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irwatch.errors import InputError
from irwatch.stream.messages import DetectedObject, Detections
from irwatch.stream.rules import CameraRules, Line, Parking, Rules, Zone

YARD = [(100, 100), (300, 100), (300, 300), (100, 300)]
GATE = ((200, 100), (200, 300))


def thing(x, y=200, track=1, category="vehicle", label="car", confidence=0.9, moving=True):
    """An object of 40 by 20 with its foot at x, y."""
    return DetectedObject(track, (round(x) - 20, round(y) - 20, 40, 20), category, label, confidence, moving)


def frame(seconds, objects, timestamp=None):
    return Detections(
        camera="gate",
        run="r",
        frame=0,
        time=seconds,
        timestamp=timestamp,
        width=640,
        height=480,
        objects=objects,
    )


def play(rules, scene, seconds, fps=10, start=None):
    """The events of a scene, which gives the objects at each time."""
    rules = rules if isinstance(rules, Rules) else Rules(rules)
    events = []
    for now in np.arange(0, seconds, 1 / fps).tolist():
        events += rules.update(rules.visible(frame(now, scene(now), start and start + now)))
    return events + rules.finish()


def route(*stops, **about):
    """A scene of one object that passes (time, x) stops."""
    return lambda now: [thing(np.interp(now, *zip(*stops, strict=True)), **about)]


def kinds(events):
    return [event.direction or event.type for event in events]


def at_local(hour, minute=0):
    return time.mktime((2026, 3, 3, hour, minute, 0, 0, 0, -1))


def test_without_rules_each_vehicle_or_person_is_one_event():
    def scene(now):
        late = thing(90, track=3, category="person" if now >= 2 else "unknown")
        return [late, thing(50, track=2, category="animal"), *([] if 3 < now < 6 else [thing(10)])]

    events = play(CameraRules(), scene, 1300, fps=1)
    assert [(event.type, event.object.track, event.time) for event in events] == [
        ("appeared", 1, 0),
        ("appeared", 3, 2),
    ]


def test_ignored_areas_go_by_the_foot():
    rules = Rules(CameraRules(ignore=[YARD]))
    seen = rules.visible(frame(0, [thing(200, 105, track=1), thing(200, 305, track=2)]))
    assert [found.track for found in seen.objects] == [2]


@pytest.mark.parametrize("fps", [2, 9, 60])
def test_a_visit_takes_the_same_seconds_at_any_frame_rate(fps):
    rules = CameraRules(zones={"yard": Zone(polygon=YARD, loiter_seconds=10)})
    events = play(rules, route((0, 0), (4, 200), (20, 200), (24, 400)), 25, fps)
    assert kinds(events) == ["zone_entered", "loitering", "zone_left"]
    assert [event.time for event in events] == pytest.approx([2.5, 12, 22.5], abs=0.6)
    assert {event.rule for event in events} == {"yard"}


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (lambda now: [thing(105 if 1 <= now < 1.3 else 90)], []),
        (lambda now: [thing(100 + 5 * math.sin(now))], ["zone_entered"]),
        (lambda now: [] if 3 < now < 6 else [thing(200)], ["zone_entered"]),
        (lambda now: [] if now > 3 else [thing(200)], ["zone_entered", "zone_left"]),
    ],
    ids=["a flicker", "on the edge", "hidden a while", "vanished"],
)
def test_zones_are_debounced(scene, expected):
    assert kinds(play(CameraRules(zones={"yard": Zone(polygon=YARD)}), scene, 30)) == expected


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (route((0, 100), (4, 300)), ["forward"]),
        (route((0, 300), (4, 100)), ["backward"]),
        (route((0, 100), (4, 300), (8, 100)), ["forward", "backward"]),
        (route((0, 100), (4, 300), y=350), []),
        (route((0, 100), (2, 204), (6, 196), (9, 204), (12, 100)), []),
        (route((0, 100), (2, 204), (6, 196), (9, 204), (10, 197), (12, 300)), ["forward"]),
        (lambda now: [thing(230 if 1 <= now < 1.15 else 180)], []),
        (lambda now: [] if 1 < now < 3 else [thing(100 + 50 * now)], ["forward"]),
        (lambda now: [] if now > 1.05 else [thing(104 + 100 * now)], ["forward"]),
    ],
    ids=[
        "forward",
        "backward",
        "both",
        "past the end",
        "hover and return",
        "hover and go on",
        "a wild box",
        "hidden",
        "lost just over",
    ],
)
def test_line_crossings(scene, expected):
    assert kinds(play(CameraRules(lines={"gate": Line(points=GATE)}), scene, 15)) == expected


def test_forward_is_upwards_for_a_line_drawn_to_the_right():
    rules = CameraRules(lines={"gate": Line(points=((0, 200), (400, 200)))})
    assert kinds(play(rules, lambda now: [thing(100, 300 - 50 * now)], 4)) == ["forward"]


@given(st.lists(st.floats(150, 250), min_size=1, max_size=30))
def test_crossings_alternate_and_add_up_to_the_journey(wandering):
    stops = list(enumerate([100, *wandering, 300]))
    found = kinds(play(CameraRules(lines={"gate": Line(points=GATE)}), route(*stops), len(stops) + 1))
    assert found == ["forward", "backward"] * (len(found) // 2) + ["forward"]


def test_lines_count_by_type_even_while_disarmed():
    rules = Rules(CameraRules(lines={"gate": Line(points=GATE)}))
    rules.armed = False

    def scene(now):
        return [thing(100 + 50 * now), thing(300 - 50 * now, track=2, category="person", label=None)]

    assert play(rules, scene, 4) == []
    assert rules.counts() == {"gate": {"forward": {"car": 1}, "backward": {"person": 1}}}


@pytest.mark.parametrize(
    ("camera", "line", "count"),
    [
        ({}, {"categories": ["person"]}, 0),
        ({}, {"labels": ["car", "van"]}, 1),
        ({}, {"labels": ["bus"]}, 0),
        ({}, {"direction": "backward"}, 0),
        ({"min_confidence": 0.95}, {}, 0),
        ({"min_confidence": 0.95}, {"min_confidence": 0.5}, 1),
    ],
)
def test_filters(camera, line, count):
    rules = CameraRules(lines={"gate": Line(points=GATE, **line)}, **camera)
    assert len(play(rules, route((0, 100), (4, 300)), 5)) == count


def test_an_hour_of_parking_is_one_arrival_and_one_departure():
    rng = np.random.default_rng(0)

    def scene(now):
        x = np.interp(now, (0, 10, 3610, 3620), (0, 200, 200, 400)) + rng.uniform(-2, 2)
        if 900 < now < 915:
            return []
        return [thing(x, track=1 if now < 2000 else 2, moving=not 10 < now < 3610)]

    events = play(CameraRules(parking={"bay": Parking()}), scene, 3620, fps=2)
    assert kinds(events) == ["parked", "departed"]
    assert [event.time for event in events] == pytest.approx([70, 3612], abs=2)


@pytest.mark.parametrize(
    "scene",
    [
        route((0, 0), (5, 200), (50, 200), (55, 400)),
        route((0, 200), (1, 200), category="person"),
        route((0, 50), (1, 50)),
    ],
    ids=["a short stop", "a person", "elsewhere"],
)
def test_what_is_not_parking(scene):
    assert (
        play(CameraRules(parking={"bay": Parking(polygon=YARD)}), scene, 58 + 20 * (scene(60) == scene(0)))
        == []
    )


@pytest.mark.parametrize(
    ("hours", "hour", "minute", "active"),
    [
        ("22:00-06:00", 21, 59, False),
        ("22:00-06:00", 22, 0, True),
        ("22:00-06:00", 2, 14, True),
        ("22:00-06:00", 6, 0, False),
        ("8:00 - 24:00", 23, 59, True),
        ("8:00 - 24:00", 7, 0, False),
    ],
)
def test_active_hours_are_local(hours, hour, minute, active):
    events = play(CameraRules(hours=hours), lambda now: [thing(10)], 1, start=at_local(hour, minute))
    assert bool(events) == active


@pytest.mark.parametrize("zones", [{}, {"yard": Zone(polygon=YARD)}])
def test_when_the_watch_begins_an_intruder_is_reported_and_a_standing_car_is_not(zones):
    def scene(now):
        return [thing(150, moving=False), thing(250, track=2, category="person")]

    events = play(CameraRules(hours="22:00-06:00", zones=zones), scene, 120, fps=1, start=at_local(21, 59))
    assert [(event.object.track, event.time) for event in events] == [(2, 60)]


def test_tampering_is_one_event_even_while_disarmed():
    rules = Rules(CameraRules())
    rules.armed = False
    assert kinds([event for n in range(9) for event in rules.update(frame(n, []), 3 <= n < 6)]) == ["tamper"]


@pytest.mark.parametrize("name", ['a"b', "<script>", "../up", "a#", "=1+1", "a/b", "a+", "", "x" * 65, "a\n"])
def test_names_that_could_be_more_than_text_are_refused_by_name(name):
    with pytest.raises(InputError) as refusal:
        CameraRules(zones={name: Zone(polygon=YARD)})
    assert repr(name) in str(refusal.value)
