"""A region in, a match out."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from . import cascade
from .cascade import Effort, Scratch, Tables
from .cropping import REACH, Surroundings, Window, resample
from .likelihood import PLAIN_TERMS, TERMS
from .model import Model
from .pictures import checked_box, checked_image, checked_mask
from .portraits import to_picture
from .ranking import Batch, rank_batch
from .refinement import Refinements
from .robust_sampling import Fit, Subsets
from .tables import pack
from .thermometer import SIDE
from .window_search import Search

_BATCH = 16  # regions whose surroundings are held at once
_PICTURE_PX = 128


@dataclass(frozen=True)
class Match:
    """What a region shows. Whatever the evidence doesn't support is None."""

    label: str | None  # None when "no known object" is likelier than the best label
    best: str
    category: str | None
    confidence: float  # the probability that `best` is right
    box: tuple[float, float, float, float]  # refined x, y, width, height
    pose: tuple[float, float | None] | None  # azimuth and elevation in degrees
    heat: float | None  # 0 cold, 1 fully warm: the mean of `parts`
    parts: dict[str, float]
    occluded: float  # share of the window that the best label doesn't explain


class Matches(NamedTuple):
    """Answers for n regions, as float32. Details are those of the best label, and NaN where unsupported."""

    scores: np.ndarray  # (n, labels + 1) log odds against the last column, "none"
    boxes: np.ndarray  # (n, 4)
    azimuth: np.ndarray
    elevation: np.ndarray
    heat: np.ndarray
    parts: np.ndarray  # (n, parts) in the order of `Model.parts`
    occluded: np.ndarray


class Explanation(NamedTuple):
    """Three uint8 pictures of one size."""

    crop: np.ndarray
    reconstruction: np.ndarray  # from the best label's eigenspace, or its known view that matches best
    occlusion: np.ndarray  # 255 on what was left out


class _Scene(NamedTuple):
    image: np.ndarray
    mask: np.ndarray | None
    mask_step: int
    kelvin_per_level: float  # 0 where unknown


class _Mode(NamedTuple):
    tables: Tables
    effort: Effort
    scratch: Scratch
    ranking: Batch
    broad: Tables  # without the refinements
    narrow: Tables  # with no other objects


class Recognizer:
    """Names regions with a model. It holds working memory, so give each thread its own."""

    def __init__(
        self,
        model: Model | None = None,
        *,
        window_search: bool = True,
        robust_sampling: bool = True,
        nearest_line: bool = True,
        seed: int = 0,
    ) -> None:
        self.model = model or Model.default()
        options = self.model.options
        self._appearance = options.appearance
        self._nearest_line = nearest_line
        self._window_search = window_search
        self._robust_sampling = robust_sampling
        self._seed = seed
        self._around = Surroundings.empty(options.appearance, _BATCH)
        self._refinements = Refinements(self.model)
        self._modes: dict[bool, _Mode] = {}
        self._has_elevation = np.array([space.has_elevation for space in self.model.eigenspaces])

    def recognize(
        self,
        image: ArrayLike,
        box: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        *,
        kelvin_per_level: float | None = None,
    ) -> Match:
        """Name what `box` (x, y, width, height) holds: by default the mask's box, or the whole image."""
        pixels = checked_image(image, "the image")
        silhouette = checked_mask(mask, pixels, "the image")
        found = self.recognize_regions(
            pixels,
            checked_box(box, pixels, silhouette, "the image")[None],
            silhouette,
            kelvin_per_level=kelvin_per_level,
        )
        scores = found.scores[0].astype(float)
        best = int(scores[:-1].argmax())
        accepted = scores[best] > 0
        odds = np.exp(scores - scores.max())
        azimuth, elevation, heat, *parts = (
            None if np.isnan(value) else float(value)
            for value in (*found.azimuth, *found.elevation, *found.heat, *found.parts[0])
        )
        x, y, width, height = found.boxes[0].tolist()
        return Match(
            label=self.model.labels[best] if accepted else None,
            best=self.model.labels[best],
            category=self.model.categories[best] if accepted else None,
            confidence=float(odds[best] / odds.sum()),
            box=(x, y, width, height),
            pose=None if azimuth is None else (azimuth, elevation),
            heat=heat,
            parts={
                name: part for name, part in zip(self.model.parts, parts, strict=True) if part is not None
            },
            occluded=float(found.occluded[0]),
        )

    def recognize_regions(
        self,
        image: np.ndarray,
        boxes: np.ndarray,
        mask: np.ndarray | None = None,
        hints: np.ndarray | None = None,
        *,
        mask_step: int = 1,
        kelvin_per_level: float | None = None,
    ) -> Matches:
        """Name `boxes` (n, 4) of a uint8, uint16 or float32 frame. They may reach outside it.

        `mask` is the frame's silhouette, uint8 zeros and ones, each pixel covering `mask_step` a side.
        `hints` (n,) are label indices, or -1, that get the full fit whatever their rank.
        `kelvin_per_level`, known for a radiometric frame, makes heat readable from more sides.
        """
        scores, details, _ = self._run(_scene(image, mask, mask_step, kelvin_per_level), boxes, hints)
        elevation = details[:, cascade.ELEVATION]
        elevation[~self._has_elevation[details[:, cascade.BEST_SPACE].astype(np.intp)]] = np.nan
        return Matches(
            scores,
            details[:, :4],
            details[:, cascade.AZIMUTH],
            elevation,
            details[:, cascade.HEAT],
            details[:, cascade.PARTS :],
            details[:, cascade.OCCLUDED],
        )

    def rank_regions(
        self, image: np.ndarray, boxes: np.ndarray, mask: np.ndarray | None = None, *, mask_step: int = 1
    ) -> np.ndarray:
        """Scores like those of `recognize_regions`, from one plain projection: far cheaper, and cruder."""
        scores = self._rank(self._mode(mask), _scene(image, mask, mask_step), _boxes(boxes))[0]
        self._refinements.level(scores)
        return scores

    def evidence(
        self,
        image: np.ndarray,
        boxes: np.ndarray,
        mask: np.ndarray | None = None,
        *,
        mask_step: int = 1,
        full: bool = True,
    ) -> np.ndarray:
        """The terms of likelihood.py, (n, eigenspaces, terms), behind the full or the plain scores."""
        scene = _scene(image, mask, mask_step)
        return self._run(scene, boxes)[2] if full else self._rank(self._mode(mask), scene, _boxes(boxes))[1]

    def explain(
        self,
        image: ArrayLike,
        box: ArrayLike | None = None,
        mask: np.ndarray | None = None,
        *,
        mask_step: int = 1,
    ) -> Explanation:
        """Pictures of how the best label fits the region."""
        pixels = checked_image(image, "the image")
        mask = checked_mask(mask, pixels, "the image") if mask_step == 1 else mask
        boxes = checked_box(box, pixels, mask if mask_step == 1 else None, "the image")[None]
        details = self._run(_scene(pixels, mask, mask_step), boxes)[1][0]
        index, node = int(details[cascade.BEST_SPACE]), int(details[cascade.BEST_NODE])
        mode = self._mode(mask)
        tables, scratch = mode.tables, mode.scratch
        if (portraits := self.model.eigenspaces[index].portraits) is not None:
            expected = portraits[node * len(portraits) // tables.nodes.lengths[index]]
        else:
            residual = scratch.best_residual / tables.spaces.gain[index]
            expected = tables.appearance.draw(scratch.window.features[: len(residual)] - residual)
        size = (_PICTURE_PX, _PICTURE_PX)
        cells, columns = (
            cv2.resize(outliers, size, interpolation=cv2.INTER_NEAREST)
            for outliers in (1 - scratch.best_keep.reshape(self._appearance.grid, -1), scratch.covered[None])
        )
        # The window's patch may have been bridged, so it is taken anew.
        resample(
            tables.appearance, self._around.planes[0], self._around.layout[0], details[:4], scratch.window
        )
        return Explanation(
            to_picture(scratch.window.patches[0], _PICTURE_PX),
            to_picture(expected, _PICTURE_PX),
            (255 * np.maximum(cells, columns)).astype(np.uint8),
        )

    def warm_up(self) -> None:
        """Compile or load the kernels and pack the model, so that the first real region doesn't wait."""
        boxes = np.array([[0, 0, 4, 4]], np.float32)
        for dtype, mask in ((np.uint8, None), (np.uint16, np.ones((4, 4), np.uint8))):
            self.recognize_regions(np.zeros((4, 4), dtype), boxes, mask)
            self.rank_regions(np.zeros((4, 4), dtype), boxes, mask)

    def _run(
        self, scene: _Scene, boxes: np.ndarray, hints: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Scores, details and terms."""
        boxes, mode, refinements = _boxes(boxes), self._mode(scene.mask), self._refinements
        hints = np.full(len(boxes), -1) if hints is None else np.array(hints, np.int64)
        if hints.shape != (len(boxes),):
            raise InputError(f"there are {len(boxes)} boxes but {hints.size} hints: give one for each box")
        if not refinements.columns:
            return self._cascade(mode, mode.tables, scene, boxes, hints)
        parents = refinements.parent[np.clip(hints, -1, len(self.model.labels))]
        scores, details, terms = self._cascade(mode, mode.broad, scene, boxes, parents)
        refinements.share(scores, self._rank(mode, scene, details[:, :4].copy())[0])
        best = scores[:, :-1].argmax(axis=1)
        if (won := refinements.parent[best] != best).any():
            details[won, 4:] = self._cascade(mode, mode.narrow, scene, boxes[won], best[won])[1][:, 4:]
        return scores, details, terms

    def _rank(self, mode: _Mode, scene: _Scene, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores and terms of the plain projection."""
        tables, around = mode.tables, self._around
        scores = np.empty((len(boxes), len(self.model.labels) + 1), np.float32)
        terms = np.empty((len(boxes), len(self.model.eigenspaces), PLAIN_TERMS), np.float32)
        for start in range(0, len(boxes), _BATCH):
            batch = slice(start, start + _BATCH)
            around.cut(tables.appearance, scene.image, boxes[batch], scene.mask, scene.mask_step, 0.0)
            rank_batch(
                tables.appearance, tables.density, tables.spaces, tables.plain_weights, mode.scratch.window,
                mode.ranking, around, boxes[batch], terms[batch], scores[batch],
            )  # fmt: skip
        return scores, terms

    def _cascade(
        self, mode: _Mode, tables: Tables, scene: _Scene, boxes: np.ndarray, hints: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        count, around, reach = len(boxes), self._around, REACH if mode.effort.window_rounds else 0.0
        scores = np.empty((count, len(self.model.labels) + 1), np.float32)
        details = np.empty((count, cascade.PARTS + len(self.model.parts)), np.float32)
        terms = np.empty((count, len(self.model.eigenspaces), TERMS), np.float32)
        for start in range(0, count, _BATCH):
            batch = slice(start, start + _BATCH)
            around.cut(tables.appearance, scene.image, boxes[batch], scene.mask, scene.mask_step, reach)
            cascade.recognize_batch(
                tables, mode.effort, around, boxes[batch], hints[batch], scene.kelvin_per_level,
                mode.scratch, terms[batch], scores[batch], details[batch],
            )  # fmt: skip
        return scores, details, terms

    def _mode(self, mask: np.ndarray | None) -> _Mode:
        silhouette = self._appearance.silhouette and mask is not None
        if silhouette not in self._modes:
            tables = pack(self.model, silhouette=silhouette, nearest_line=self._nearest_line)
            spaces, k, features = tables.spaces.basis.shape
            cells = tables.appearance.grid**2
            options, rng = self.model.options, np.random.default_rng(self._seed)
            effort = Effort(
                spaces if options.universal else options.leaders,
                options.window_rounds if self._window_search else 0,
                bool(self._robust_sampling),
                Subsets.draw(tables.spaces, options.hypotheses if self._robust_sampling else 0, rng),
            )
            scratch = Scratch(
                Window.empty(tables.appearance),
                Fit.empty(features, cells, k),
                Search.empty(),
                background=np.zeros((2, cells), np.float32),
                costs=np.zeros((2, max(tables.nodes.shifts[0].size, k)), np.float32),
                free_point=np.zeros(k, np.float32),
                scores=np.zeros((2, spaces)),
                leading=np.zeros(spaces, bool),
                hypothesis=np.zeros(spaces, np.int64),
                covered=np.zeros(tables.appearance.size, np.float32),
                thumbnail=np.zeros(SIDE * SIDE, np.float32),
                heats=np.zeros((2, len(self.model.parts)), np.float32),
                best_residual=np.zeros(features, np.float32),
                best_keep=np.zeros(cells, np.float32),
            )
            self._modes[silhouette] = _Mode(
                tables, effort, scratch, Batch.empty(tables.spaces, _BATCH), *self._refinements.split(tables)
            )
        return self._modes[silhouette]


def _scene(
    image: np.ndarray, mask: np.ndarray | None, mask_step: int, kelvin_per_level: float | None = None
) -> _Scene:
    if mask_step < 1:
        raise InputError(f"mask_step is {mask_step}: give the frame pixels along one mask pixel, 1 or more")
    return _Scene(image, mask, mask_step, float(kelvin_per_level or 0))


def _boxes(boxes: np.ndarray) -> np.ndarray:
    return np.array(boxes, np.float32, order="C").reshape(-1, 4)
