"""Pictures of what went wrong in a replay, and one of what went right."""

import base64
from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np

from ...stream.overlay import Painter
from ...stream.rules import CameraRules
from .runner import Step
from .scores import Scores

_MAX_KEPT = 60
_MAX_SHOWN = 12
_WHITE, _RED = (255, 255, 255), (60, 60, 255)


@dataclass(frozen=True, slots=True)
class Picture:
    caption: str
    jpeg_base64: str


class Album:
    """Keeps one frame for each fault of each target or track, from well inside the fault."""

    def __init__(self, rules: CameraRules) -> None:
        self._rules = rules
        self._frames: Counter[tuple[str, int]] = Counter()
        self._kept: dict[tuple[str, int], tuple[str, Step]] = {}
        self._fullest: tuple[float, Step] | None = None

    def __call__(self, step: Step) -> None:
        for moment in step.moments:
            who, found = moment.target.who, moment.found
            if not moment.target.required:
                continue
            if found is None:
                self._note("missed", who.track, f"{who.name} missed", step)
            elif who.category not in (None, found.category) or who.label not in (None, found.label):
                self._note("named", who.track, f"{who.name} reported as {found.name}", step)
        for report in step.reports:
            if report.verdict == "false":
                self._note("false", report.found.track, f"false box of track {report.found.track}", step)
        width = step.detections.width
        off_centre = (abs(2 * each.target.box[0] + each.target.box[2] - width) for each in step.moments)
        fullness = sum(each.target.required for each in step.moments) - sum(off_centre) / (10 * width)
        if self._fullest is None or fullness > self._fullest[0]:
            self._fullest = fullness, step

    def pictures(self, scores: Scores) -> list[Picture]:
        """The fullest frame, then the longest faults."""
        real = {("false", track.track) for track in scores.real_traffic}
        faults = sorted((key for key in self._kept if key not in real), key=lambda key: -self._frames[key])
        shown = [("The scene", self._fullest[1])] if self._fullest else []
        shown += [
            (f"{self._kept[key][0]} ({self._frames[key]} frames)", self._kept[key][1]) for key in faults
        ]
        return [
            Picture(f"{caption}, at {step.shot.frame.time:.1f} s", _encode(draw_step(step, self._rules)))
            for caption, step in shown[:_MAX_SHOWN]
        ]

    def _note(self, fault: str, track: int, caption: str, step: Step) -> None:
        key = fault, track
        self._frames[key] += 1
        # Replacing the frame at each power of two leaves one from the fault's second half.
        if self._frames[key].bit_count() == 1:
            self._kept[key] = caption, step
        if len(self._kept) > _MAX_KEPT:
            del self._kept[min(self._kept, key=self._frames.__getitem__)]


def draw_step(step: Step, rules: CameraRules) -> np.ndarray:
    """The overlay, with corners around each true box: red where it was missed, else white."""
    canvas = Painter(rules).draw(step.shot.frame, step.detections)
    scale = canvas.shape[1] / step.detections.width
    for moment in step.moments:
        x, y, width, height = np.multiply(moment.target.box, scale)
        colour = _RED if moment.target.required and moment.found is None else _WHITE
        for column, right in ((x - 1, 6), (x + width, -6)):
            for row, down in ((y - 1, 6), (y + height, -6)):
                corner = np.array([(column + right, row), (column, row), (column, row + down)])
                cv2.polylines(canvas, [corner.round().astype(np.int32)], False, colour, 2)
    return canvas


def _encode(picture: np.ndarray) -> str:
    return base64.b64encode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].data).decode()
