"""Finds objects that stand: normalized cuts of the whole picture say where to try windows.

The recognizer ranks the windows. The close look then moves the best of them onto their objects, and both
judge the result, since they are fooled by different scenery. Taught classes have only the recognizer.
"""

from collections.abc import Generator, Iterable
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import numpy as np

from ...recognizer import Recognizer
from ...recognizer.close_look import CloseLook
from ...segmentation.scene_cuts import segment_boxes
from .examiner import Examiner, View, to_source
from .lattice import LEAST_WIDTH_PX, area, overlap, windows_around
from .naming import Look

Result = TypeVar("Result")
Steps = Generator[None, None, Result]
"""Yields after each small piece of work, so that a live camera can spread it over many frames."""

_RANKED_A_STEP, _JUDGED_A_STEP = 16, 4
_SLOW_CUTS = 3  # the first, of the largest graphs, get a step each
# Log odds. Shrubs pass for living things, and any rounded lump for a car. Tractors have few doubles.
_DOUBTS = {"car": 0.3, "suv": 0.3, "tractor": -1.0, "person": 3.0, "animal": 3.0}
_CLOSE_SHARE = 0.6
_TAUGHT_ODDS = 2.75  # more than the others need, since nothing checks a taught class's best windows
# Scenery passes best where it has few pixels, or goes on beyond the frame. A coarse camera has fewer windows.
_DETAILED_PX, _SMALL_ODDS, _EDGE_ODDS = 36, 5.0, 1.0
# Of the picture's height. What stands above the first is more often a roof or a tree than below the second.
_SKYLINE_SHARES, _HIGH_ODDS = (0.35, 0.5), 1.5
_ZOOMS = (0.92, 1.0, 1.08)
_LEAST_SIDE_PX = 3


class Thoroughness(NamedTuple):
    """How much of a picture is tried, and how sure a find must be."""

    superpixels: int
    segments: int | None  # the likeliest, around which windows are tried
    candidates: tuple[int, ...]  # windows that get the close look, in each round
    least_odds: float


class _Scored(NamedTuple):
    boxes: np.ndarray  # (n, 4) left, top, right and bottom in working pixels
    scores: np.ndarray  # (n, labels) log odds

    @property
    def odds(self) -> np.ndarray:
        return np.logaddexp.reduce(self.scores, axis=1)

    def rows(self, index: np.ndarray | list[int]) -> "_Scored":
        return _Scored(self.boxes[index], self.scores[index])


def sweep(view: View, picture: np.ndarray, examiner: Examiner, effort: Thoroughness) -> Steps[list[Look]]:
    """The objects in a view whose working picture is `picture`."""
    if examiner.recognizer is None:
        return []
    judges = _Judges(view, examiner.recognizer, examiner.close_look)
    cuts, largest = segment_boxes(picture, effort.superpixels), []
    for box in islice(cuts, _SLOW_CUTS):
        largest.append(box)
        yield
    segments = yield from judges.rank(box for box in chain(largest, cuts) if _plausible(box, picture.size))
    likeliest = segments.boxes[np.argsort(-_by_size(segments).odds)[: effort.segments]]
    windows = _by_size((yield from judges.rank(windows_around(likeliest))))
    taught = windows.scores.argmax(axis=1) >= judges.known
    checked = yield from judges.check(windows.rows(~taught), effort.candidates)
    found = _Scored(
        np.vstack([checked.boxes, windows.boxes[taught]]),
        np.vstack([checked.scores, windows.scores[taught] - _TAUGHT_ODDS]),
    )
    found = found._replace(scores=found.scores - judges.unclear(found.boxes))
    found = found.rows(found.odds > effort.least_odds)
    # A window or a cab can look surer than its vehicle, so among sure finds the larger wins.
    merit = np.minimum(found.odds, effort.least_odds + 3) + 0.2 * found.odds + np.log(area(found.boxes))
    looks = []
    for box, scores in zip(*found.rows(_distinct(found.boxes, merit, None, 0.4, 0.6)), strict=True):
        look = examiner.look(view, box[None])[0]._replace(box=tuple(box.tolist()))
        own = look.scores.argmax() >= judges.known and look.scores.max() > 0
        looks.append(look if own else look._replace(scores=scores + judges.doubts, thorough=True))
        yield
    return looks


class _Judges:
    """The recognizer and the close look, on one frame. Their scores are less the `doubts`."""

    def __init__(self, view: View, recognizer: Recognizer, close: CloseLook) -> None:
        self._pixels, self._step, self._shake = view.frame.pixels, view.step, view.shake
        self._limits = np.array(self._pixels.shape[::-1]) / view.step
        self._recognizer, self._close, model = recognizer, close, recognizer.model
        self.known = self._close.model.count_known(model)
        """How many of the labels, from the first, the close look knows."""
        self.doubts = np.zeros(len(model.labels))
        self.doubts[: self.known] = [_DOUBTS.get(label, 0) for label in model.labels[: self.known]]

    def rank(self, boxes: Iterable[np.ndarray]) -> Steps[_Scored]:
        boxes, parts = iter(boxes), [self._none()]
        while batch := list(islice(boxes, _RANKED_A_STEP)):
            block = np.array(batch)
            scores = self._recognizer.rank_regions(self._pixels, to_source(block, self._step, self._shake))[
                :, :-1
            ]
            parts.append(_Scored(block, scores - self.doubts))
            yield
        return _Scored(*map(np.vstack, zip(*parts, strict=True)))

    def check(self, windows: _Scored, candidates: tuple[int, ...]) -> Steps[_Scored]:
        """The best windows, moved onto their objects, with the mean opinion of both judges."""
        for turn, count in enumerate(candidates):
            best = windows.boxes[_distinct(windows.boxes, windows.odds, count, 0.7 if turn else 0.55)]
            windows = yield from self._look_closely(best, final=turn == len(candidates) - 1)
        middles, halves = (windows.boxes[:, 2:] + sign * windows.boxes[:, :2] for sign in (1, -1))
        scores = _CLOSE_SHARE * windows.scores
        for zoom in _ZOOMS:
            ranked = yield from self.rank(np.hstack([middles - zoom * halves, middles + zoom * halves]) / 2)
            scores += (1 - _CLOSE_SHARE) / len(_ZOOMS) * ranked.scores
        return windows._replace(scores=scores)

    def unclear(self, boxes: np.ndarray) -> np.ndarray:
        """(n, 1) log odds against boxes where scenery passes best: small, high up, or at the frame's edge."""
        longer = self._step * (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True)
        margin = np.hstack([boxes[:, :2], self._limits - boxes[:, 2:]]).min(axis=1, keepdims=True)
        small = _SMALL_ODDS * np.maximum(np.log(min(_DETAILED_PX, max(self._pixels.shape) / 10) / longer), 0)
        high = np.interp(boxes[:, 3:] / self._limits[1], _SKYLINE_SHARES, (_HIGH_ODDS, 0))
        return small + high + _EDGE_ODDS * (margin < 1.5)

    def _look_closely(self, boxes: np.ndarray, *, final: bool) -> Steps[_Scored]:
        found = _Scored(boxes.copy(), np.full((len(boxes), len(self.doubts)), -np.inf))
        for start in range(0, len(boxes), _JUDGED_A_STEP):
            batch = slice(start, start + _JUDGED_A_STEP)
            source = to_source(boxes[batch], self._step, self._shake)
            scores, moved = self._close.judge(self._pixels, source, final=final)
            found.scores[batch, : self.known] = scores - self.doubts[: self.known]
            found.boxes[batch] = self._from_source(moved)
            yield
        return found

    def _from_source(self, boxes: np.ndarray) -> np.ndarray:
        """The way back, for the part of each box that is in the frame."""
        low = np.clip(boxes[:, :2] / self._step, 0, self._limits - _LEAST_SIDE_PX)
        high = np.clip((boxes[:, :2] + boxes[:, 2:]) / self._step, low + _LEAST_SIDE_PX, self._limits)
        return np.hstack([low, high]) - np.tile(self._shake, 2)

    def _none(self) -> _Scored:
        return _Scored(np.empty((0, 4)), np.empty((0, len(self.doubts))))


def _plausible(box: np.ndarray, picture_px: int) -> bool:
    width, height = box[2:] - box[:2]
    return (
        0.7 * LEAST_WIDTH_PX <= max(width, height) <= 6 * min(width, height)
        and width * height < picture_px / 3
    )


def _by_size(scored: _Scored) -> _Scored:
    """There are far more small windows than large ones, and they show less."""
    longer = (scored.boxes[:, 2:] - scored.boxes[:, :2]).max(axis=1, keepdims=True)
    return scored._replace(scores=scored.scores + np.log(longer / 20))


def _distinct(
    boxes: np.ndarray, merit: np.ndarray, count: int | None, most_iou: float, most_inside: float = 1.0
) -> list[int]:
    """The best boxes, without those that overlap a better one too much."""
    left, kept = np.argsort(-merit)[: count and 16 * count], list[int]()
    while len(left) and len(kept) != count:
        best, left = left[0], left[1:]
        kept.append(best)
        common, own, others = overlap(boxes[left], boxes[best]), area(boxes[best]), area(boxes[left])
        apart = (common <= most_iou * (own + others - common)) & (
            common <= most_inside * np.minimum(own, others)
        )
        left = left[apart]
    return kept
