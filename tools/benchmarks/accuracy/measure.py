"""How well detections agree with loose labels of real footage.

A label is *due* when it is a person or vehicle that moves, is at least 12 px long, lies 70% inside the
picture, and has at most half of its area under other labels. In stills, the vehicles of 40 px are due
instead of what moves. Reporting any other label earns nothing and costs nothing. The first second of a
clip is left out, and so are frames without a label.

A labelled track is found when it is hit in half of the frames in which it is due. A reported track is
false when fewer than half of its boxes lie on a label.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct
from scipy.optimize import linear_sum_assignment

from ....stream.messages import DetectedObject, Detections
from ...replay.labels import Label, by_frame
from ...replay.matching import overlaps

_CLIP_SIZE, _STILL_SIZE = (336, 256), (640, 512)
_CLIP_LEAST_PX, _STILL_LEAST_PX = 12, 40
_UNSCORED_FRAMES = 30
_MIN_IOU = 0.3  # The labels are loose.
# A label moves when it is this far from itself between so many frames before and after.
_TRAVEL_PX, _TRAVEL_FRAMES = 4, 15


class Score(Struct, frozen=True):
    f1: float
    named_f1: float
    """F1 in which a hit counts only if its category is right."""
    recall: float
    precision: float
    tracks_required: int
    tracks_found: int
    tracks_named_right: int
    id_switches: int
    false_tracks: int


def score_clip(
    messages: Sequence[Detections], labels: list[Label], *, step: int = 1, first_frame: int = 0
) -> Score:
    """Frame n of the messages, at any size, is frame `first_frame + n * step` of the labels."""
    due = {
        label
        for label in _travelling(labels)
        if label.category in ("person", "vehicle") and max(label.box[2:]) >= _CLIP_LEAST_PX
    }
    frames = {
        (frame - first_frame) // step: present
        for frame, present in by_frame(labels).items()
        if frame >= first_frame + _UNSCORED_FRAMES and (frame - first_frame) % step == 0
    }
    return _score(messages, frames, due, _CLIP_SIZE)


def score_stills(messages: Sequence[Detections], labels: list[Label]) -> Score:
    due = {each for each in labels if each.category == "vehicle" and max(each.box[2:]) >= _STILL_LEAST_PX}
    return _score(messages, by_frame(labels), due, _STILL_SIZE)


@dataclass(slots=True)
class _Followed:
    """What was reported for one labelled track while it was due."""

    frames: int = 0
    hits: list[DetectedObject] = field(default_factory=list)


def _score(
    messages: Sequence[Detections], frames: dict[int, list[Label]], wanted: set[Label], size: tuple[int, int]
) -> Score:
    scale = 2 * [size[0] / messages[0].width, size[1] / messages[0].height]
    reported = {message.frame: message.objects for message in messages}
    followed: dict[tuple[int, str], _Followed] = defaultdict(_Followed)
    on_a_label: dict[int, list[bool]] = defaultdict(list)
    for frame, labels in sorted(frames.items()):
        objects, truth = reported.get(frame, []), [label.box for label in labels]
        if len({found.track for found in objects}) != len(objects):
            raise ValueError(f"two objects in frame {frame} have the same track id")
        due = _in_plain_view(truth, size) & [label in wanted for label in labels]
        iou, covered = overlaps([np.multiply(found.box, scale).tolist() for found in objects], truth)
        worth = (iou >= _MIN_IOU) * (iou + due)
        pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
        object_of = {label: box for box, label in pairs if worth[box, label] > 0}
        for index in np.flatnonzero(due).tolist():
            track = followed[labels[index].track, labels[index].category]
            track.frames += 1
            if index in object_of:
                track.hits.append(objects[object_of[index]])
        for index, found in enumerate(objects):
            on_a_label[found.track].append(index in object_of.values() or covered[index, ~due].sum() >= 0.5)
    return _summarise(followed, list(on_a_label.values()))


def _summarise(followed: dict[tuple[int, str], _Followed], on_a_label: list[list[bool]]) -> Score:
    due = hits = named = found = named_right = switches = 0
    for (_, category), track in followed.items():
        votes = Counter(hit.category for hit in track.hits)
        due, hits, named = due + track.frames, hits + len(track.hits), named + votes[category]
        switches += int(np.count_nonzero(np.diff([hit.track for hit in track.hits])))
        if len(track.hits) >= track.frames / 2:
            found += 1
            named_right += max(votes, key=votes.__getitem__) == category
    boxes = hits + sum(track.count(False) for track in on_a_label)
    return Score(
        f1=_share(2 * hits, boxes + due),
        named_f1=_share(2 * named, boxes + due),
        recall=_share(hits, due),
        precision=_share(hits, boxes),
        tracks_required=len(followed),
        tracks_found=found,
        tracks_named_right=named_right,
        id_switches=switches,
        false_tracks=sum(track.count(True) < len(track) / 2 for track in on_a_label),
    )


def _share(part: int, whole: int) -> float:
    return round(part / whole, 3) if whole else 0.0


def _travelling(labels: list[Label]) -> list[Label]:
    tracks = defaultdict(list)
    for label in labels:
        tracks[label.track].append(label)
    moving = []
    for track in tracks.values():
        boxes = np.array([label.box for label in track])
        centres = np.pad(boxes[:, :2] + boxes[:, 2:] / 2, ((_TRAVEL_FRAMES,), (0,)), mode="edge")
        travel = np.linalg.norm(centres[2 * _TRAVEL_FRAMES :] - centres[: len(track)], axis=1)
        moving += [label for label, pixels in zip(track, travel, strict=True) if pixels >= _TRAVEL_PX]
    return moving


def _in_plain_view(boxes: Sequence[Sequence[float]], size: tuple[int, int]) -> np.ndarray:
    inside = overlaps(boxes, [(0, 0, *size)])[1][:, 0]
    # Each box covers itself once.
    return (inside >= 0.7) & (overlaps(boxes, boxes)[1].sum(axis=1) <= 1.5)
