"""Adds up the recognizer's answers along a track, and says only what they support."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..messages import DetectedObject, Pose
from .vehicle_types import TypeVotes
from .votes import tally

UNKNOWN = "unknown"
# These have so little shape that any wall or smudge resembles them.
_PLAIN_BOXES = ("van", "truck", "bus", "tractor")
# A small smudge's odds for them are cut by up to this much, and from this size on not at all.
_SMUDGE_ODDS, _DETAILED_PX = 8.0, 40
# These are larger than most traffic. A vehicle of the usual size loses these log-odds for them.
_HEAVY, _ORDINARY_ODDS = ("truck", "bus", "tractor"), 4.0
_LEAST_SURENESS, _LABEL_SURENESS, _LABEL_ODDS = 0.7, 0.5, -2.0
# A vehicle's type needs more than other labels: these log-odds, and more where vehicles are rare.
_TYPE_ODDS, _ODDS_A_RARITY, _LEAST_TYPED_PX = -0.5, 1.6, 12
# A heavy type, or any type where vehicles are rare, needs more clear type looks, odds and sureness than this.
_UNUSUAL_LOOKS, _UNUSUAL_ODDS, _UNUSUAL_SURENESS = 2.0, 0.5, 0.85
_RARE = 1.0  # Log-odds against, which is about one vehicle to three of the commonest category.
# Rules go by the type, so it gives way only to a rival this sure, or when it has become this unlikely itself.
_RIVAL_SURENESS, _LOST_SURENESS = 0.7, 0.1
# Beside the type look, the recognizer's scores count for this much.
_PLAIN_SAY = 0.2
# In clear type looks: the worth of a look without one, and of a sweep's.
_PLAIN_WEIGHT, _THOROUGH_LOOKS = 0.2, 2.5
# Any ragged lump is a little like an animal, so a track is called one only after some plain looks.
_ANIMAL, _ANIMAL_ODDS, _ANIMAL_LOOKS = "animal", 1.5, 2.5
# Parts and groups of known objects score about -2, and clutter -4.
_LEAST_ODDS = -3.0
# In sizes a second. A slower course says nothing about which way an object faces.
_LEAST_PACE = 0.3
# A standing object without a silhouette may score poorly, but not this poorly so many times in a row.
_SCENERY_ODDS, _MOST_REFUTALS = -6.0, 15
# One reading of a heat is too noisy to give, and after some looks without any it is out of date.
_LEAST_READINGS, _MOST_UNREAD = 2, 6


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
    types: np.ndarray | None = None
    """The type look's log likelihoods of the first labels, if it was asked."""
    thorough: bool = False
    """Whether the scores are a sweep's, which has tried many windows and had a second opinion."""

    @property
    def size_px(self) -> float:
        return max(self.box[2] - self.box[0], self.box[3] - self.box[1])


class Names:
    """A model's labels, grouped into categories."""

    def __init__(
        self, labels: Sequence[str | None], categories: Sequence[str], parts: Sequence[str], types: int = 0
    ) -> None:
        self.labels, self.parts = labels, parts
        self.types = types
        """How many labels, from the first, the type look judges."""
        self.plain = np.array([label in _PLAIN_BOXES for label in labels], float)
        self.heavy = np.array([label in _HEAVY for label in labels], float)
        self.categories = list(dict.fromkeys(categories))
        self.kinds = np.array([self.categories.index(category) for category in categories])
        """Each label's category, by number."""


class Traffic:
    """Whether a scene's usual vehicle is a heavy one, as at a depot."""

    def __init__(self, names: Names) -> None:
        self._heavy, self._share = names.heavy, 0.0

    def light(self, look: Look, weight: float) -> float:
        """Take in a look. Returns 1 where heavy types are rare, and 0 where half the looks see one."""
        self._share += 0.05 * weight * (self._heavy[look.scores.argmax()] - self._share)
        return min(max(2 - 4 * self._share, 0.0), 1.0)


class Identity:
    """What one track is believed to be."""

    def __init__(self, names: Names, rarities: np.ndarray) -> None:
        """`rarities` are each category's log-odds against in this scene, which the caller keeps current."""
        self._names, self._rarities = names, rarities
        self._votes = np.zeros(len(names.categories)), np.zeros(len(names.labels))
        self._types = TypeVotes(names.types)
        self._weight = self._odds = 0.0
        self._plain_animal = False
        self._heading = 0j
        self._unread = self._readings = self._refutals = 0
        self._elevation = self._heat = math.nan
        self.kind, self.best, self.odds = -1, -1, 0.0
        self.category, self.confidence, self.occluded = UNKNOWN, 0.0, 0.0
        self.label: str | None = None
        self.pose: Pose | None = None
        self.heat: float | None = None
        self.parts: dict[str, float] | None = None

    def add(self, look: Look, weight: float, course: Sequence[float], ordinary: float = 0.0) -> None:
        """Take in a look, with a weight of 1 for a clear view of the whole object.

        `ordinary` is 1 where the object is known to be no larger than most of its category.
        """
        names, keep = self._names, 1 - 0.1 * weight
        smudge = _SMUDGE_ODDS * max(1 - look.size_px / _DETAILED_PX, 0.0)
        self._weight = keep * self._weight + weight
        # Looks at one object share their errors, so n of them count as the square root of n.
        scale = 1 / math.sqrt(max(self._weight, 1.0))
        heavy_doubts = _ORDINARY_ODDS * ordinary * names.heavy
        odds, (self.kind, sureness), (self.best, label_sureness) = tally(
            look.scores,
            names.kinds,
            smudge * names.plain,
            heavy_doubts,
            self._rarities,
            keep,
            weight,
            scale,
            *self._votes,
        )
        self._odds = keep * self._odds + weight * min(max(odds, -4.0), 4.0)
        self.odds = self._odds / self._weight
        self.confidence = round(sureness / (1 + math.exp(-self._odds * scale)), 2)
        # A name once given stands until another is sure: a track doesn't flicker to unknown.
        if self.odds <= _LEAST_ODDS:
            self.category = UNKNOWN
        elif sureness > _LEAST_SURENESS:
            self.category = names.categories[self.kind]
        named, best = self.category == names.categories[self.kind], names.labels[self.best]
        plain = self.odds > _ANIMAL_ODDS and self._weight > _ANIMAL_LOOKS
        self._plain_animal = self.category == _ANIMAL and (plain or self._plain_animal)
        if self.best < names.types:
            self._vote_on_type(look, weight, heavy_doubts)
            self.label = self._type(look.size_px >= _LEAST_TYPED_PX) if named else None
        else:
            sure = self.odds > _LABEL_ODDS and label_sureness > _LABEL_SURENESS
            self.label = best if named and (sure or best == self.label) else None
        self.occluded = round(look.occluded, 2)
        if self._agrees(look):
            self._add_pose(look, weight, course)
        self.add_heat(look)
        if not named:
            self.pose = self.heat = self.parts = None

    def wants_type(self, look: Look) -> bool:
        """Whether a look is at a vehicle whose type the type look judges."""
        best = look.scores.argmax()
        believed = best if self.category == UNKNOWN else self.best
        large = look.size_px >= _LEAST_TYPED_PX
        return bool(large and believed < self._names.types and look.scores[best] > _LEAST_ODDS)

    def doubt(self) -> None:
        """Discount the looks so far: the track has been split or joined, so they were at something else."""
        self._votes = 0.3 * self._votes[0], 0.3 * self._votes[1]
        self._types.fade(0.3)
        self._odds, self._weight = 0.3 * self._odds, 0.3 * self._weight

    def confirmed_by(self, look: Look) -> bool:
        """Whether a look sees an object of the track's category."""
        return bool(look.scores.max() > 0) and self._agrees(look)

    def refuted_by(self, look: Look) -> bool:
        """Whether this look at a standing object, and many before it, saw plain scenery."""
        self._refutals = self._refutals + 1 if look.scores.max() < _SCENERY_ODDS else 0
        return self._refutals >= _MOST_REFUTALS

    def describe(self, track: int, box: tuple[int, int, int, int], moving: bool) -> DetectedObject:
        if self.category == _ANIMAL and not self._plain_animal:
            return DetectedObject(track, box, UNKNOWN, None, self.confidence, moving, occluded=self.occluded)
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

    def _vote_on_type(self, look: Look, weight: float, doubts: np.ndarray) -> None:
        count = self._names.types
        plain, doubts = look.scores[:count], doubts[:count]
        if look.types is not None:
            # Its scores already allow for much of what makes a view unclear.
            self._types.add(look.types + _PLAIN_SAY * plain - doubts, math.sqrt(weight), close=True)
        elif look.thorough:
            # It lasts like several looks, but must make no type surer than its scores say.
            self._types.add(plain / math.sqrt(_THOROUGH_LOOKS), _THOROUGH_LOOKS, close=True)
        else:
            self._types.add(plain - doubts, _PLAIN_WEIGHT * weight, close=False)

    def _type(self, large: bool) -> str | None:
        """The leading type, if the evidence bears it. One that has been given is not lightly changed."""
        names, shares, rarity = self._names, self._types.shares(), self._rarities[self.kind]
        best, types = int(shares.argmax()), names.labels[: names.types]
        kept = (
            self.label if self.label in types and shares[types.index(self.label)] > _LOST_SURENESS else None
        )
        needed = _RIVAL_SURENESS if kept else _LABEL_SURENESS
        if names.heavy[best] or rarity > _RARE:
            proven = self._types.close_looks > _UNUSUAL_LOOKS and self.odds > _UNUSUAL_ODDS
            needed = _UNUSUAL_SURENESS if proven else 1
        # Groups of walkers and pieces of things pass for some vehicle, but seldom plainly.
        plain = large and self.odds > _TYPE_ODDS + _ODDS_A_RARITY * rarity
        return types[best] if plain and shares[best] > needed else kept

    def _agrees(self, look: Look) -> bool:
        return bool(self._names.kinds[look.scores.argmax()] == self.kind)

    def _add_pose(self, look: Look, weight: float, course: Sequence[float]) -> None:
        self._elevation = _blend(self._elevation, look.elevation)
        facing = _facing(look.azimuth, self._elevation, *course)
        if facing and not math.isnan(self._elevation):
            self._heading = 0.3 * self._heading + weight * facing
            self.pose = Pose(
                round(math.degrees(cmath.phase(self._heading)), 1) % 360, round(self._elevation, 1)
            )

    def add_heat(self, look: Look) -> None:
        """Take only the heat from a look, if it is of the track's own category."""
        if self.category == UNKNOWN or not self._agrees(look):
            return
        self._unread = self._unread + 1 if math.isnan(look.heat) else 0
        self._heat = _blend(self._heat, look.heat) if self._unread < _MOST_UNREAD else math.nan
        self._readings = 0 if math.isnan(self._heat) else self._readings + (not self._unread)
        self.heat = None if self._readings < _LEAST_READINGS else round(self._heat, 2)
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


def _blend(old: float, new: float) -> float:
    return new if math.isnan(old) else old if math.isnan(new) else old + 0.4 * (new - old)
