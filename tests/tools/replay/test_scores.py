import motmetrics
import numpy as np
import pytest

from irwatch.stream.messages import DetectedObject, Detections
from irwatch.tools.replay.matching import Matcher, overlaps
from irwatch.tools.replay.printing import plain_console, print_targets
from irwatch.tools.replay.scores import score
from irwatch.tools.replay.targets import Identity, Target

CAR = Identity(1, "car", "vehicle", "car")
HERE, ELSEWHERE = (10, 10, 40, 20), (100, 100, 40, 20)


def found(track, box):
    return DetectedObject(track, box, "vehicle", "car", 1.0, True)


def message(frame, objects):
    return Detections(
        camera="c", run="r", frame=frame, time=frame / 10, width=640, height=512, objects=objects
    )


@pytest.mark.parametrize("seed", range(8))
def test_scores_agree_with_motmetrics_on_sloppy_tracks(seed):
    rng = np.random.default_rng(seed)
    identities = [Identity(track, str(track), None, None) for track in range(6)]
    places, speeds, tracks = rng.uniform(0, 200, (6, 2)), rng.normal(0, 2, (6, 2)), np.arange(6)
    matcher, reference = Matcher(0.5), motmetrics.MOTAccumulator(auto_id=True)
    for frame in range(80):
        places += speeds
        if rng.random() < 0.05:
            tracks[:2] = tracks[1::-1].copy()
        if rng.random() < 0.1:
            tracks[rng.integers(6)] = 100 + frame
        truth = [(*place, 40, 30) for place in places]
        objects = [
            found(int(t), tuple(box + rng.normal(0, 4, 4))) for t, box in zip(tracks, truth, strict=True)
        ]
        objects = [each for each in objects if rng.random() < 0.85]
        matcher.add(
            message(frame, objects), [Target(*each, True) for each in zip(identities, truth, strict=True)]
        )
        distance = 1 - motmetrics.distances.boxiou(
            np.array(truth)[:, None], np.reshape([each.box for each in objects], (1, -1, 4))
        )
        reference.update(
            range(6), [each.track for each in objects], np.where(distance > 0.5, np.nan, distance)
        )
    names = ["idf1", "recall", "precision", "num_switches"]
    expected = motmetrics.metrics.create().compute(reference, metrics=names).iloc[0]
    ours = score(matcher, identities)
    assert 0.2 < ours.idf1 < 0.8
    assert (ours.idf1, ours.recall, ours.precision, ours.id_switches) == pytest.approx(
        tuple(expected), abs=1e-4
    )


def test_an_optional_target_is_neither_hit_nor_missed_nor_false():
    matcher = Matcher(0.5)
    for frame, objects in enumerate([[], [found(1, HERE)], [found(1, (12, 12, 10, 10))]]):
        matcher.add(message(frame, objects), [Target(CAR, HERE, required=False)])
    scores = score(matcher, [CAR])
    assert (scores.hits, scores.misses, scores.false_boxes, scores.recall) == (0, 0, 0, None)


def test_a_second_box_on_a_required_target_is_false():
    matcher = Matcher(0.5)
    matcher.add(message(0, [found(1, HERE), found(2, (11, 10, 40, 20))]), [Target(CAR, HERE, True)])
    scores = score(matcher, [CAR])
    assert scores.precision == 0.5
    assert [each.track for each in scores.false_tracks] == [2]


def test_a_track_also_found_without_the_actors_is_real_traffic():
    matcher = Matcher(0.5)
    for frame in range(5):
        objects = [found(1, HERE), found(2, ELSEWHERE), found(3, (300, 0, 9, 9))]
        matcher.add(message(frame, objects), [Target(CAR, HERE, True)], [found(7, ELSEWHERE)] * (frame > 0))
    matcher.finish()
    scores = score(matcher, [CAR])
    assert [each.track for each in scores.real_traffic] == [2]
    assert [each.track for each in scores.false_tracks] == [3]
    assert scores.false_boxes == 5


def test_a_crowd_of_tracks_is_summed_up_on_the_screen(capsys):
    matcher = Matcher(0.5)
    matcher.add(message(0, [found(track, (20 * track, 0, 9, 9)) for track in range(30)]), [])
    print_targets(plain_console(), score(matcher, []))
    *listed, last = capsys.readouterr().out.splitlines()
    assert len(listed) == 5
    assert last.startswith("false: 25 more")


@pytest.mark.parametrize(("frames_later", "verdicts"), [(15, ["false", "real"]), (25, ["false", "false"])])
def test_traffic_may_be_found_a_little_later_without_the_actors(frames_later, verdicts):
    matcher, piece = Matcher(0.5), (12, 12, 10, 10)
    _, reports = matcher.add(message(0, [found(1, piece), found(2, ELSEWHERE)]), [Target(CAR, HERE, True)])
    matcher.add(message(frames_later, []), [], [found(7, piece), found(8, ELSEWHERE)])
    matcher.finish()
    assert [report.verdict for report in reports] == verdicts


def test_overlaps():
    iou, inside = overlaps([(0, 0, 10, 10)], [(5, 0, 20, 10), (50, 50, 0, 0)])
    assert iou.tolist() == [[0.2, 0]]
    assert inside.tolist() == [[0.5, 0]]
