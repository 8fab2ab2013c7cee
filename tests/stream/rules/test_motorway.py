"""From frame 30 on, the labelled vehicles cross x = 168 42 times leftwards and 21 times rightwards."""

from collections import Counter

from irwatch.stream import DetectedObject, Detections, Pipeline, open_source
from irwatch.stream.rules import CameraRules, Line, Rules
from irwatch.tools.replay.labels import by_frame, read_labels


def count(messages):
    rules = Rules(CameraRules(lines={"middle": Line(points=((168, 0), (168, 256)))}))
    events = [event for message in messages if message.frame >= 30 for event in rules.update(message)]
    return Counter(event.direction for event in events + rules.finish())


def test_the_labels_are_counted_exactly(real_data):
    labels = by_frame(read_labels(real_data / "footage" / "motorway.gt.txt"))
    messages = (
        Detections(
            camera="motorway",
            run="",
            frame=frame,
            time=frame / 30,
            width=336,
            height=256,
            objects=[DetectedObject(one.track, one.box, "vehicle", None, 1, True) for one in found],
        )
        for frame, found in labels.items()
    )
    assert count(messages) == {"backward": 42, "forward": 21}


def test_the_footage_is_counted_within_three(real_data):
    with open_source(real_data / "footage" / "motorway.mkv") as frames:
        counts = count(map(Pipeline().process, frames))
    assert abs(counts.total() - 63) <= 3, counts
