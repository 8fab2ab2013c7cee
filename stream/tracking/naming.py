"""Adds up the recognizer's answers along a track, and says only what they support."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..messages import DetectedObject, Pose

UNKNOWN = "unknown"
# These have so little shape that any wall or smudge resembles them.
_PLAIN_BOXES = ("van", "truck", "bus", "tractor")
# A small smudge's odds for them are cut by up to this much, and from this size on not at all.
_SMUDGE_ODDS, _DETAILED_PX = 8.0, 40
_LEAST_SURENESS = 0.7
# Parts and groups of known objects score about -2, and clutter -4.
_LEAST_ODDS = -3.0
# In sizes a second. A slower course says nothing about which way an object faces.
_LEAST_PACE = 0.3


class Look(NamedTuple):
    """One answer of the recognizer. Unsupported values are NaN."""

    scores: np.ndarray
    """Log-odds of each label against "none"."""
    box: tuple[float, float, float, float]
    """The best window, as left, top, right and bottom."""
    azimuth: float = math.nan
    elevation: float = math.nan
    heat: float = math.nan
    occluded: float = 0.0
    parts: Sequence[float] = ()


class Names:
    """A model's labels, grouped into categories."""

    def __init__(self, labels: Sequence[str | None], categories: Sequence[str], parts: Sequence[str]) -> None:
        self.labels, self.parts = labels, parts
        self.plain = np.array([label in _PLAIN_BOXES for label in labels], float)
        self.categories = list(dict.fromkeys(categories))
        self.members = np.array(
            [[own == category for own in categories] for category in self.categories], float
        )


class Identity:
    """What one track is believed to be."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._categories = np.zeros(len(names.categories))
        self._labels = np.zeros(len(names.labels))
        self._weight = self._odds = 0.0
        self._heading = 0j
        self._elevation = self._heat = math.nan
        self.kind, self.best, self.odds = -1, -1, 0.0
        self.category, self.confidence, self.occluded = UNKNOWN, 0.0, 0.0
        self.label: str | None = None
        self.pose: Pose | None = None
        self.heat: float | None = None
        self.parts: dict[str, float] | None = None

    def add(self, look: Look, weight: float, course: Sequence[float]) -> None:
        """Take in a look, with a weight of 1 for a clear view of the whole object."""
        names, keep = self._names, 1 - 0.1 * weight
        top = float(look.scores.max())
        likelihoods = np.exp(look.scores - top)
        total = likelihoods.sum()
        odds = top + math.log(total)
        size_px = max(look.box[2] - look.box[0], look.box[3] - look.box[1])
        shares = names.members @ (
            likelihoods * np.exp(_SMUDGE_ODDS * min(size_px / _DETAILED_PX - 1, 0) * names.plain)
        )
        # No single look may outvote many: each is taken to be wrong now and then.
        self._categories = keep * self._categories + weight * np.log(shares / shares.sum() + 0.03)
        self._labels = keep * self._labels + weight * np.log(likelihoods / total + 0.01)
        self._odds = keep * self._odds + weight * min(max(odds, -4.0), 4.0)
        self._weight = keep * self._weight + weight
        # Looks at one object share their errors, so n of them count as the square root of n.
        scale = 1 / math.sqrt(max(self._weight, 1.0))
        self.odds = self._odds / self._weight
        self.kind, sureness = _leader(self._categories * scale)
        self.best, label_sureness = _leader(np.where(names.members[self.kind], self._labels * scale, -np.inf))
        self.confidence = round(sureness / (1 + math.exp(-self._odds * scale)), 2)
        # A name once given stands until another is sure: a track doesn't flicker to unknown.
        if self.odds <= _LEAST_ODDS:
            self.category = UNKNOWN
        elif sureness > _LEAST_SURENESS:
            self.category = names.categories[self.kind]
        named = self.category == names.categories[self.kind]
        self.label = names.labels[self.best] if named and self.odds > 0 and label_sureness > 0.6 else None
        self.occluded = round(look.occluded, 2)
        if names.members[self.kind, look.scores.argmax()]:
            self._add_pose(look, weight, course)
        self.add_heat(look)
        if not named:
            self.pose = self.heat = self.parts = None

    def doubt(self) -> None:
        """Discount the looks so far: the track has been split or joined, so they were at something else."""
        self._categories, self._labels = 0.3 * self._categories, 0.3 * self._labels
        self._odds, self._weight = 0.3 * self._odds, 0.3 * self._weight

    def confirmed_by(self, look: Look) -> bool:
        """Whether a look sees an object of the track's category."""
        best = look.scores.argmax()
        return bool(look.scores[best] > 0 and self._names.members[self.kind, best])

    def describe(self, track: int, box: tuple[int, int, int, int], moving: bool) -> DetectedObject:
        return DetectedObject(
            track,
            box,
            self.category,
            self.label,
            self.confidence,
            moving,
            self.pose,
            self.heat,
            self.parts,
            self.occluded,
        )

    def _add_pose(self, look: Look, weight: float, course: Sequence[float]) -> None:
        self._elevation = _blend(self._elevation, look.elevation)
        facing = _facing(look.azimuth, self._elevation, *course)
        if facing and not math.isnan(self._elevation):
            self._heading = 0.4 * self._heading + weight * facing
            self.pose = Pose(
                round(math.degrees(cmath.phase(self._heading)), 1) % 360, round(self._elevation, 1)
            )

    def add_heat(self, look: Look) -> None:
        """Take only the heat from a look, if it is of the track's own category."""
        if self.category == UNKNOWN or not self._names.members[self.kind, look.scores.argmax()]:
            return
        self._heat = _blend(self._heat, look.heat)
        self.heat = None if math.isnan(self._heat) else round(self._heat, 2)
        last = self.parts or {}
        self.parts = {
            name: round(_blend(last.get(name, math.nan), heat), 2)
            for name, heat in zip(self._names.parts, look.parts, strict=True)
            if not math.isnan(heat)
        } or None


def _facing(azimuth: float, elevation: float, across: float, down: float) -> complex:
    """A look's azimuth as a unit vector, or 0. Front and back look alike, so the course picks the front.

    across, down: the track's velocity in its own sizes a second.
    """
    if math.isnan(azimuth):
        return 0j
    seen = cmath.rect(1, math.radians(azimuth))
    # Ground runs away from the camera foreshortened by the sine of the elevation.
    travel = complex(down / math.sin(math.radians(max(10.0, elevation))), across)
    return -seen if (travel / seen).real < -_LEAST_PACE else seen


def _leader(scores: np.ndarray) -> tuple[int, float]:
    """The best of some log-likelihoods, and its probability."""
    best = int(scores.argmax())
    return best, 1 / float(np.exp(scores - scores[best]).sum())


def _blend(old: float, new: float) -> float:
    return new if math.isnan(old) else old if math.isnan(new) else old + 0.4 * (new - old)
