"""The views that the type look learns from. Each is hidden, cut off and framed anew for every showing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...recognizer.deep_filters import Cutter
from ..simulator.catalogue import make_actor
from ..simulator.streets import restyled
from ..simulator.training_views import jittered, training_views
from ..simulator.views import View
from .examples import FOUR_WHEELED

TYPES = (*FOUR_WHEELED, "two-wheeler")

_CAST = {
    "car": 30, "suv": 28, "pickup": 20, "van": 22, "truck": 18, "bus": 16, "tractor": 9, "crawler": 3,
    "motorbike": 8, "bicycle": 4,
}  # fmt: skip
_VIEWS_AN_ACTOR, _WALKERS = 4, 4
_KEPT_MARGIN = 0.35


class Specimen(NamedTuple):
    """One object in its surroundings."""

    pixels: np.ndarray  # uint8; the lowest bit is the silhouette, which halves the memory
    box: np.ndarray  # x, y, width and height, as a tracker might hold them
    label: int
    azimuth: float


class Showing(NamedTuple):
    """A row for each specimen."""

    patches: np.ndarray  # (n, 2, SIZE, SIZE) levels and silhouette
    aspects: np.ndarray  # log of width over height
    labels: np.ndarray
    azimuths: np.ndarray


def collect_specimens(casts: int, rng: np.random.Generator) -> list[Specimen]:
    """About 630 for each cast."""
    specimens = []
    for _ in range(casts):
        actors = [make_actor(kind, rng) for kind, count in _CAST.items() for _ in range(count)]
        traffic = [actor for actor in actors if actor.label in FOUR_WHEELED[:4]]
        walkers = [make_actor("person", rng) for _ in range(_WALKERS)]
        for actor in actors:
            own = restyled(actor, rng) if rng.random() < 0.4 else actor
            neighbours = traffic if actor.label in FOUR_WHEELED else walkers
            for view in training_views(own, _VIEWS_AN_ACTOR, rng, neighbours):
                specimens.append(_specimen(view))
    return specimens


def show(specimens: Sequence[Specimen], rng: np.random.Generator) -> Showing:
    """Half of them mirrored."""
    cutter, patches, aspects = Cutter(), [], []
    for specimen in specimens:
        pixels, box = specimen.pixels, np.array(jittered(tuple(specimen.box), rng, 0.7))
        if rng.random() < 0.3:
            pixels = _behind_post(pixels, box, rng)
        if rng.random() < 0.22:
            pixels, box = _cut_off(pixels, box, rng)
        patches.append(cutter.outlined(pixels & 254, box, pixels & 1, 1))
        aspects.append(math.log(box[2] / box[3]))
    labels, azimuths = np.array([specimen[2:] for specimen in specimens]).T
    showing = Showing(np.array(patches), np.array(aspects, np.float32), labels.astype(int), azimuths)
    showing.patches[::2], showing.azimuths[::2] = showing.patches[::2, ..., ::-1], -azimuths[::2]
    return showing


def _behind_post(pixels: np.ndarray, box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Scenery from beside the object covers an upright strip of it, or both its ends."""
    beside = pixels[:, : max(int(box[0]) - 1, 1)] & 254
    columns = np.arange(pixels.shape[1])
    period = box[2] * rng.uniform(0.9, 1.6)
    hidden = (columns - rng.uniform(0, period)) % period < rng.uniform(0.1, 0.4) * box[2]
    bounce = np.abs(columns % (2 * beside.shape[1]) - beside.shape[1] + 0.5).astype(int)
    return np.where(hidden, beside[:, bounce], pixels)


def _cut_off(pixels: np.ndarray, box: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The box loses one side, and mostly the picture ends there too."""
    axis, kept = int(rng.random() < 0.25), rng.uniform(0.3, 0.95)
    start, length, window = box[axis], box[axis + 2], [slice(None), slice(None)]
    box[axis + 2] = max(kept * length, 3)
    if rng.random() < 0.5:
        window[1 - axis] = slice(max(round(start + box[axis + 2]), 3))
    else:
        box[axis] += length - box[axis + 2]
        window[1 - axis] = slice(min(max(round(box[axis]), 0), pixels.shape[1 - axis] - 3), None)
    if rng.random() < 0.2:
        return pixels, box
    box[axis] -= window[1 - axis].start or 0
    return pixels[tuple(window)], box


def _specimen(view: View) -> Specimen:
    corner, size = np.reshape(view.box, (2, 2))
    left, top = np.maximum(corner - _KEPT_MARGIN * size, 0).astype(int).tolist()
    right, bottom = np.ceil(corner + (1 + _KEPT_MARGIN) * size).astype(int).tolist()
    window = np.s_[top:bottom, left:right]
    levels = cv2.normalize(view.image[window], np.empty(0), 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    return Specimen(
        levels & 254 | view.mask[window],
        np.subtract(view.box, (left, top, 0, 0)),
        TYPES.index(view.label),
        view.azimuth,
    )
