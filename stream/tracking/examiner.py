"""Puts boxes of the working picture to the recognizer, or judges them by their aspect when it is off."""

import math
from typing import NamedTuple

import numpy as np

from ...kernels import brief_kernel
from ...recognizer import Explanation, Model, Recognizer
from ...recognizer.close_look import CloseLook
from ...recognizer.type_look import TypeLook
from ..frame import Frame
from ..settings import Settings
from .naming import Look, Names
from .vehicle_types import mean_azimuth

# Width over height of a vehicle and a person, for when the recognizer is off.
_USUAL_ASPECTS = np.array([1.9, 0.4])
# Any group can have the aspect of a vehicle, so in choosing between one object and two it counts for less.
_ASPECT_SAY = 0.3


class View(NamedTuple):
    """A frame, and how the working picture lies on it."""

    frame: Frame
    mask: np.ndarray | None
    """The silhouettes in working pixels; None for objects that stand in the background."""
    step: int
    shake: tuple[float, float] = (0.0, 0.0)


class Examiner:
    """Boxes are (n, 4) of left, top, right and bottom in working pixels; the recognizer sees the frame."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._type_look, self.close_look = TypeLook(model), CloseLook()
        self._recognizer = Recognizer(
            model,
            window_search=settings.window_search,
            robust_sampling=settings.robust_sampling,
            nearest_line=settings.nearest_line,
            seed=settings.seed,
        )
        self.recognizer = self._recognizer if settings.recognizer else None
        self.names = (
            Names(model.labels, model.categories, model.parts, self._type_look.known)
            if self.recognizer
            else Names([None, None], ["vehicle", "person"], [])
        )

    def rank(self, view: View, boxes: np.ndarray) -> np.ndarray:
        """Quick log-odds that each box frames one whole object of each label. Further columns are spare."""
        if not self.recognizer or not len(boxes):
            scores = [_ASPECT_SAY * _by_aspect(box).scores for box in boxes.tolist()]
            return np.array(scores, np.float32).reshape(-1, 2)
        return self._recognizer.rank_regions(
            view.frame.pixels, to_source(boxes, view.step, view.shake), view.mask, mask_step=view.step
        )

    def look(self, view: View, boxes: np.ndarray, hints: np.ndarray | None = None) -> list[Look]:
        """The full answer for each box. `hints` are the labels last believed, or -1."""
        if not self.recognizer:
            return [_by_aspect(box) for box in boxes.tolist()]
        found = self._recognizer.recognize_regions(
            view.frame.pixels,
            to_source(boxes, view.step, view.shake),
            view.mask,
            hints,
            mask_step=view.step,
            kelvin_per_level=_kelvin_per_level(view.frame),
        )
        step, (dx, dy) = view.step, view.shake
        refined = [
            (x / step - dx, y / step - dy, (x + width) / step - dx, (y + height) / step - dy)
            for x, y, width, height in found.boxes.tolist()
        ]
        columns = (found.azimuth, found.elevation, found.heat, found.occluded, found.parts)
        return list(map(Look, found.scores[:, :-1], refined, *(column.tolist() for column in columns)))

    def with_type(self, view: View, box: np.ndarray, look: Look) -> Look:
        """A look at a moving vehicle in one box, with the type look's opinion added."""
        assert view.mask is not None
        (source,) = to_source(box[None], view.step, view.shake)
        types, azimuth = self._type_look.judge(view.frame.pixels, source, view.mask, view.step)
        return look._replace(types=types, azimuth=mean_azimuth(look.azimuth, azimuth))

    def close_odds(self, view: View, box: np.ndarray) -> float:
        """The close look's log-odds that one box frames any object, by the picture alone."""
        if not self.recognizer:
            return -math.inf
        odds, _ = self.close_look.judge(view.frame.pixels, to_source(box[None], view.step, view.shake))
        return float(np.logaddexp.reduce(odds[0]))

    def explain(self, view: View, box: tuple[int, int, int, int]) -> Explanation:
        """Pictures of the fit in a box of x, y, width and height in the frame's own pixels."""
        return self._recognizer.explain(view.frame.pixels, box, view.mask, mask_step=view.step)


@brief_kernel
def to_source(boxes: np.ndarray, step: int, shake: tuple[float, float]) -> np.ndarray:
    """x, y, width and height in the frame's own pixels."""
    source = np.empty(boxes.shape, np.float32)
    for n in range(len(boxes)):
        for k in range(2):
            source[n, k], source[n, k + 2] = (
                step * (boxes[n, k] + shake[k]),
                step * (boxes[n, k + 2] - boxes[n, k]),
            )
    return source


def _by_aspect(box: list[float]) -> Look:
    left, top, right, bottom = box
    misshape = np.log((right - left) / (bottom - top) / _USUAL_ASPECTS)
    return Look((3 - 6 * misshape**2).astype(np.float32), (left, top, right, bottom))


def _kelvin_per_level(frame: Frame) -> float | None:
    """The calibration's slope at the scene's usual level."""
    if frame.calibration is None:
        return None
    level = float(frame.pixels[::16, ::16].mean())
    colder, warmer = frame.calibration.celsius(np.array([level, level + 1])).tolist()
    return warmer - colder if math.isfinite(warmer - colder) and warmer > colder else None
