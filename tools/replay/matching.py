"""Pairing reported boxes with true ones, frame by frame, as the CLEAR MOT measures do."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from ...stream.messages import DetectedObject, Detections
from ...stream.rules.definitions import Polygon
from .targets import Identity, Target, stands_in

Verdict = Literal["hit", "optional", "real", "false"]

_TRAFFIC_SLACK_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Moment:
    """One target in one frame, and what was reported for it."""

    frame: int
    time: float
    target: Target
    found: DetectedObject | None


@dataclass(slots=True)
class Report:
    """One reported box. `real` means that it is also found without the actors."""

    frame: int
    time: float
    found: DetectedObject
    verdict: Verdict
    overlaps: list[int]
    """The required targets that it could be paired with, for IDF1."""


class Matcher:
    """Collects the moments of each target and the reports of each track."""

    def __init__(self, min_iou: float, ignore: Sequence[Polygon] = ()) -> None:
        self._min_iou, self._ignore = min_iou, ignore
        self._last_track: dict[int, int] = {}
        self._traffic: list[tuple[float, ...]] = []
        self._strays: list[Report] = []
        self.moments: dict[Identity, list[Moment]] = defaultdict(list)
        self.reports: dict[int, list[Report]] = defaultdict(list)

    def add(
        self, detections: Detections, targets: list[Target], without_actors: Sequence[DetectedObject] = ()
    ) -> tuple[list[Moment], list[Report]]:
        objects, when = detections.objects, (detections.frame, detections.time)
        self._traffic += [(detections.time, *found.box) for found in without_actors]
        if not objects and not targets:
            return [], []
        boxes = [found.box for found in objects]
        iou, covered = overlaps(boxes, [target.box for target in targets])
        close = iou >= self._min_iou
        required = np.array([target.required for target in targets], bool)
        paired = self._pair(objects, targets, iou, close)
        moments = [
            Moment(*when, target, objects[paired[n]] if n in paired else None)
            for n, target in enumerate(targets)
        ]
        for moment in moments:
            self.moments[moment.target.who].append(moment)
            if moment.found:
                self._last_track[moment.target.who.track] = moment.found.track
        target_of = {box: target for target, box in paired.items()}
        real = overlaps(boxes, [found.box for found in without_actors])[1].sum(axis=1) >= 0.5
        reports = []
        for n, found in enumerate(objects):
            verdict: Verdict = "false"
            if n in target_of:
                verdict = "hit" if required[target_of[n]] else "optional"
            elif real[n]:
                verdict = "real"
            elif covered[n, ~required].sum() >= 0.5 or stands_in(found.box, self._ignore):
                verdict = "optional"
            near = [targets[index].who.track for index in np.flatnonzero(close[n] & required)]
            reports.append(Report(*when, found, verdict, near))
            self.reports[found.track].append(reports[-1])
            if verdict == "false" and covered[n].sum() < 0.5:
                self._strays.append(reports[-1])
        return moments, reports

    def finish(self) -> None:
        """The runs with and without actors differ in when they report traffic, so judge it leniently."""
        traffic = np.reshape(self._traffic, (-1, 5))
        times = np.ascontiguousarray(traffic[:, 0])
        for report in self._strays:
            first, last = np.searchsorted(times, report.time + np.array([-1, 1]) * _TRAFFIC_SLACK_SECONDS)
            if (overlaps([report.found.box], traffic[first:last, 1:].tolist())[1] >= 0.5).any():
                report.verdict = "real"
        for reports in self.reports.values():
            if is_mostly(reports, "real"):
                for report in reports:
                    if report.verdict == "false":
                        report.verdict = "real"

    def _pair(
        self, objects: list[DetectedObject], targets: list[Target], iou: np.ndarray, close: np.ndarray
    ) -> dict[int, int]:
        """Target index to object index. Required targets come first, then pairs that held before."""
        tracks = np.array([found.track for found in objects], int)
        held = tracks[:, None] == [self._last_track.get(target.who.track, -1) for target in targets]
        weight = np.where([target.required for target in targets], 1e3, 1.0)
        rows, columns = linear_sum_assignment(close * weight * (10 + iou + 100 * held), maximize=True)
        return {int(t): int(d) for d, t in zip(rows, columns, strict=True) if close[d, t]}


def is_mostly(reports: list[Report], verdict: Verdict) -> bool:
    return 2 * sum(report.verdict == verdict for report in reports) > len(reports)


def overlaps(boxes: ArrayLike, others: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """For each box and other box: intersection over union, and the share of the box inside the other."""
    a, b = np.array(boxes, float).reshape(-1, 1, 4), np.array(others, float).reshape(1, -1, 4)
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    common = np.maximum(sides, 0).prod(axis=2)
    area, other_area = (np.maximum(box[..., 2] * box[..., 3], 1e-9) for box in (a, b))
    return common / (area + other_area - common), common / area
