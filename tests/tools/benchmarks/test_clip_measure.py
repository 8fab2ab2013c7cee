"""The measure on a made-up clip whose right scores can be worked out on paper."""

import pytest
from msgspec import structs

from irwatch.stream import DetectedObject, Detections
from irwatch.tools.benchmarks.accuracy.baseline import losses
from irwatch.tools.benchmarks.accuracy.measure import Score, score_clip, score_stills
from irwatch.tools.replay.labels import Label

FRAMES = range(130)  # The first 30 are not scored.
PERFECT = Score(1.0, 1.0, 1.0, 1.0, 1, 1, 1, 0, 0)
PARKED = (200, 200, 40, 20)
NOWHERE = (280, 10, 30, 30)


def car(frame):
    return (10 + frame, 100, 40, 20)


LABELS = [label for n in FRAMES for label in (Label(n, 1, car(n), "vehicle"), Label(n, 2, PARKED, "vehicle"))]


def seen(box, track=1, category="vehicle"):
    return DetectedObject(track, box, category, None, 1.0, True)


def messages(objects_in, frames=FRAMES, size=(336, 256)):
    return [
        Detections(
            camera="c", run="r", frame=n, time=0, width=size[0], height=size[1], objects=objects_in(frame)
        )
        for n, frame in enumerate(frames)
    ]


@pytest.mark.parametrize(
    ("objects_in", "changes"),
    [
        (lambda n: [seen(car(n))], {}),
        (lambda n: [seen(car(n)), seen(PARKED, 2)], {}),
        (lambda n: [seen(car(n) if n >= 30 else NOWHERE)], {}),
        (lambda n: [seen(car(n), track=1 + n // 50)], {"id_switches": 2}),
        (lambda n: [seen(car(n), category="person")], {"named_f1": 0, "tracks_named_right": 0}),
        (
            lambda n: [seen(car(n)), seen(NOWHERE, 2)],
            {"f1": 0.667, "named_f1": 0.667, "precision": 0.5, "false_tracks": 1},
        ),
        (
            lambda n: [seen(car(n))] * (n >= 105),
            {"f1": 0.4, "named_f1": 0.4, "recall": 0.25, "tracks_found": 0, "tracks_named_right": 0},
        ),
    ],
    ids=["perfect", "parked too", "wrong at first", "new ids", "misnamed", "false track", "late"],
)
def test_each_kind_of_error_costs_what_it_should(objects_in, changes):
    assert score_clip(messages(objects_in), LABELS) == structs.replace(PERFECT, **changes)


def test_a_doubled_source_that_starts_late_and_skips_frames_is_lined_up_with_the_labels():
    found = messages(lambda n: [seen(tuple(2 * side for side in car(n)))], FRAMES[40::3], (672, 512))
    assert score_clip(found, LABELS, step=3, first_frame=40) == PERFECT
    assert score_clip(found, LABELS, step=3).recall == 0


def test_in_stills_the_large_vehicles_are_due_whether_they_move_or_not():
    labels = [Label(0, 1, PARKED, "vehicle"), Label(0, 2, NOWHERE, "vehicle"), Label(0, 3, car(0), "person")]
    assert score_stills(messages(lambda _: [seen(PARKED)], [0], (640, 512)), labels) == PERFECT


def test_only_a_loss_beyond_the_slack_falls_below_the_baseline():
    assert losses(structs.replace(PERFECT, named_f1=0.92, false_tracks=8), PERFECT) == []
    assert losses(structs.replace(PERFECT, named_f1=0.91, false_tracks=9), PERFECT) == [
        "named_f1 went from 1 to 0.91",
        "false_tracks went from 0 to 9",
    ]
