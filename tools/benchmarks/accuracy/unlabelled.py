"""Two real clips without labels, judged by what is plain to see in them. The boxes are model-labelled."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from ....stream.messages import DetectedObject
from ....stream.sources import open_source
from ...replay.expectations import Check
from ...replay.matching import overlaps
from .clips import detect, plain_detections

# By frame, the left and right ends of the car as it drives off. Its top and height hardly change.
_CAR_ENDS = {590: (182, 487), 610: (112, 432), 630: (15, 348), 650: (0, 268), 670: (0, 200), 690: (0, 112)}
_CAR_TOP, _CAR_HEIGHT = 248, 102
# Where it stood, below the people on the far pavement, and the frames in which nothing else passes there.
_PLACE = (232, 280, 292, 90)
_VACANT_FRAMES = (*range(660, 676), *range(750, 815), *range(885, 913))
_POSSUM_FRAMES = range(42, 68)


def check_departure(data: Path) -> list[Check]:
    messages = plain_detections(data, "night-departure")
    frames = range(min(_CAR_ENDS), max(_CAR_ENDS) + 1)
    on_car, framed = [], 0
    for frame in frames:
        left, right = (
            np.interp(frame, list(_CAR_ENDS), end) for end in zip(*_CAR_ENDS.values(), strict=True)
        )
        objects = messages[frame].objects
        iou, inside = overlaps([o.box for o in objects], [(left, _CAR_TOP, right - left, _CAR_HEIGHT)])
        on_car += [objects[n] for n in np.flatnonzero((iou >= 0.3) | (inside >= 0.8))]
        framed += bool((iou >= 0.5).any())
    ghosts = [
        found
        for frame in _VACANT_FRAMES
        for found in messages[frame].objects
        if overlaps([found.box], [_PLACE])[1].item() >= 0.5
    ]
    one_vehicle = len({found.track for found in on_car}) == 1 and all(o.category == "vehicle" for o in on_car)
    return [
        Check("the car that drives off is one vehicle track", one_vehicle, _describe(on_car)),
        Check("its box fits it", framed >= 0.8 * len(frames), f"in {framed} of {len(frames)} frames"),
        Check("nothing is reported where it stood", not ghosts, _describe(ghosts)),
    ]


def check_possum(data: Path) -> list[Check]:
    with open_source(data / "formats" / "possum.cptv") as source:
        frames = list(source)
    messages, empty = detect(frames), frames[_POSSUM_FRAMES[0] - 5].pixels.astype(np.float32)
    on_possum = []
    for frame in _POSSUM_FRAMES:
        x, y = cv2.minMaxLoc(cv2.blur(frames[frame].pixels - empty, (5, 5)))[3]
        on_possum += [o for o in messages[frame].objects if overlaps([(x, y, 1, 1)], [o.box])[1].any()]
    longest = max(Counter(found.track for found in on_possum).values(), default=0)
    alarms = [o for message in messages for o in message.objects if o.category in ("vehicle", "person")]
    return [
        Check("the possum is tracked", longest >= len(_POSSUM_FRAMES) / 2, _describe(on_possum)),
        Check("its clip holds no vehicle or person", not alarms, _describe(alarms)),
    ]


def _describe(objects: list[DetectedObject]) -> str:
    counts = Counter((found.track, found.name) for found in objects)
    return ", ".join(f"{name} {track} in {n} frames" for (track, name), n in counts.items()) or "nothing"
