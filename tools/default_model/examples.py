"""The simulated windows that the default model learns from."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...recognizer import CLUTTER, Appearance, filters
from ...recognizer.cropping import Surroundings, Window, look
from ..simulator.actor import HEAT_PARTS
from ..simulator.catalogue import KINDS, make_actor
from ..simulator.training_views import jittered, training_views
from ..simulator.views import Box, View
from . import clutter

MARGIN = 0.15

# Views of each kind at full size. They are also the classes' prior odds.
_VIEWS = {
    "car": 9000,
    "suv": 6000,
    "pickup": 4000,
    "van": 4000,
    "truck": 3000,
    "bus": 2500,
    "tractor": 1800,
    "crawler": 1200,
    "bicycle": 1000,
    "motorbike": 1400,
    "person": 11000,
    "dog": 1100,
    "sheep": 1000,
    "cattle": 1000,
    "deer": 600,
    "small-animal": 1800,
}
_CLUTTER_VIEWS = {
    clutter.stirring: 6000,
    clutter.patch: 3000,
    clutter.leaves: 2000,
    clutter.text: 800,
    clutter.ghost: 3000,
    clutter.several: 7000,
}
_VIEWS_AN_ACTOR = 5
_NO_HEAT = (math.nan,) * len(HEAT_PARTS)
_ROAD_VEHICLES = ("car", "car", "car", "suv", "suv", "pickup", "van", "truck")
FOUR_WHEELED = ("car", "suv", "pickup", "van", "truck", "bus", "tractor")
_BOXY = ("van", "truck", "bus", "tractor")
LABELS = (*dict.fromkeys(label for label, _ in KINDS.values()), CLUTTER)
NONE = LABELS.index(CLUTTER)
# Labels that may be taken for each other at small cost share a number.
CATEGORY_OF = np.array([0 if label in FOUR_WHEELED else index for index, label in enumerate(LABELS)])

# A label has an eigenspace for each way that it can look: see `_variant`.
_VARIANTS = dict.fromkeys(LABELS, 2) | {"car": 3, "suv": 3, CLUTTER: 6}
SPACE_LABELS = np.repeat(np.arange(len(LABELS)), [_VARIANTS[label] for label in LABELS])
_FIRST_SPACE = dict(zip(LABELS, np.searchsorted(SPACE_LABELS, range(len(LABELS))).tolist(), strict=True))


class Example(NamedTuple):
    """Azimuth, elevation and heat are NaN where they mean nothing."""

    image: np.ndarray
    mask: np.ndarray | None
    box: Box
    label: str = CLUTTER
    pose: tuple[float, float] = (math.nan, math.nan)
    heat: tuple[float, ...] = _NO_HEAT
    resembles: str = CLUTTER  # the label of what a badly framed box lies on
    plain: bool = True  # whether it could be told with no silhouette

    def mirrored(self) -> "Example":
        x, y, width, height = self.box
        return self._replace(
            image=self.image[:, ::-1],
            mask=None if self.mask is None else self.mask[:, ::-1],
            box=(self.image.shape[1] - x - width, y, width, height),
            pose=(-self.pose[0] % 360, self.pose[1]),
        )


class Table(NamedTuple):
    """Examples reduced to what learning needs, a row each."""

    pools: np.ndarray  # (n, POOLS, POOLS, DIRECTIONS + 1) uint8, 255 for 1
    space: np.ndarray
    aspect: np.ndarray  # log of width over height
    resembles: np.ndarray
    plain: np.ndarray
    masked: np.ndarray
    pose: np.ndarray
    heat: np.ndarray

    def rows(self, index: np.ndarray) -> "Table":
        return Table(*(column[index] for column in self))

    def joined(self, other: "Table") -> "Table":
        return Table(*map(np.concatenate, zip(self, other, strict=True)))


def simulate(share: float, rng: np.random.Generator) -> Iterator[Example]:
    """Objects and moving clutter, `share` of the full number."""
    traffic = [make_actor(kind, rng) for kind in _ROAD_VEHICLES * 10]
    walkers = [make_actor("person", rng) for _ in range(80)]
    for kind, count in _VIEWS.items():
        label, category = KINDS[kind]
        for _ in range(math.ceil(count * share / _VIEWS_AN_ACTOR)):
            neighbours = traffic if label in FOUR_WHEELED else () if category == "animal" else walkers
            for view in training_views(make_actor(kind, rng), _VIEWS_AN_ACTOR, rng, neighbours):
                mask = view.mask.view(np.uint8)
                heat = tuple(view.parts.values()) if label in FOUR_WHEELED else _NO_HEAT
                pose = view.azimuth, view.elevation
                yield Example(view.image, mask, view.box, label, pose, heat, plain=_plain(view, rng))
                if rng.random() < 0.3:
                    yield Example(view.image, mask, clutter.misframed(view.box, rng), resembles=label)
    for make, count in _CLUTTER_VIEWS.items():
        for index in range(math.ceil(count * share)):
            actors = walkers if index % 5 < 3 else traffic
            image, mask, box = make(actors, rng)
            resembles = actors[0].label if make is clutter.several else CLUTTER
            yield Example(image, mask.view(np.uint8), box, resembles=resembles, plain=rng.random() < 0.6)


def with_mirror_images(examples: Iterable[Example], rng: np.random.Generator) -> Iterator[Example]:
    for example in examples:
        yield example
        yield example._replace(box=jittered(example.box, rng, 0.6)).mirrored()


def scenery_windows(scenes: int, rng: np.random.Generator) -> Iterator[Example]:
    """Windows such as a search for parked vehicles tries, with no silhouette and no whole object."""
    actors = [make_actor(kind, rng) for kind in (*_ROAD_VEHICLES, "person", "person") * 3]
    for _ in range(scenes):
        image, boxes = clutter.street(actors, 1000, rng)
        yield from (Example(image, None, box) for box in boxes)


def tabulate(examples: Iterable[Example]) -> Table:
    blank = filters.Weights(*(np.zeros(shape) for shape in filters.SHAPES))
    appearance = Appearance.with_filters(blank, MARGIN)
    around, window = Surroundings.empty(appearance, 1), Window.empty(appearance)
    rows = []
    for example in examples:
        boxes = np.array([example.box], np.float32)
        around.cut(appearance, example.image, boxes, example.mask, 1, 0.0)
        look(appearance, around, boxes[0], window)
        aspect = math.log(example.box[2] / example.box[3])
        space = _FIRST_SPACE[example.label] + _variant(example, aspect)
        described = (filters.pools_of(window.work) * 255 + 0.5).astype(np.uint8), space, np.float32(aspect)
        kind = LABELS.index(example.resembles), example.plain, example.mask is not None
        rows.append((*described, *kind, example.pose, example.heat))
    return Table(*map(np.array, zip(*rows, strict=True)))


def _plain(view: View, rng: np.random.Generator) -> bool:
    """With no silhouette, what is tiny, half hidden, boxy or seen from above has many doubles in scenery."""
    width, height = view.box[2:]
    shown = view.coverage.sum() / (width * height) > (0.5 if view.label in FOUR_WHEELED else 0.2)
    chance = np.interp(max(width, height), (20, 36), (0.1, 1)) * np.interp(view.elevation, (15, 45), (1, 0.3))
    return bool(rng.random() < chance * (1 if shown else 0.3) * (0.6 if view.label in _BOXY else 1))


def _variant(example: Example, aspect: float) -> int:
    azimuth = example.pose[0]
    if example.label in FOUR_WHEELED:
        end_on = _VARIANTS[example.label] == 3 and abs(math.sin(math.radians(azimuth))) < 0.3
        return 2 if end_on else int(azimuth % 180 < 90)  # which way it slants
    if example.label == "person":
        return int(aspect > -0.75)
    if example.label != CLUTTER:
        return int(abs(math.sin(math.radians(azimuth))) < 0.5)  # end on
    if example.resembles != CLUTTER:
        return int(aspect > 0)
    return 2 + int(aspect > 0) if example.mask is not None else 4 + int(aspect > 0.45)
