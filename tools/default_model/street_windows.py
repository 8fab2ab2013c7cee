"""The windows on made-up streets that the close look learns from. They are cut anew for every showing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...recognizer import Recognizer
from ...recognizer.close_look import offsets_between
from ...recognizer.deep_filters import Cutter
from ..replay.matching import overlaps
from ..simulator.catalogue import make_actor
from ..simulator.scenery import HEIGHT, WIDTH, place
from ..simulator.streets import Street, street
from .examples import LABELS, NONE

_CAST = {
    "car": 14, "suv": 9, "pickup": 5, "van": 6, "truck": 6, "bus": 5, "tractor": 5, "crawler": 1,
    "motorbike": 6, "bicycle": 1, "person": 8, "dog": 1, "cattle": 1, "sheep": 1, "deer": 1,
}  # fmt: skip
_STREETS_A_PLACE, _STREETS_A_CAST = 3, 24
_TRIED, _LOOKALIKES = 900, 70  # windows of a street
_FRAMED, _NEAR, _RANDOM, _WORRYING = 26, 10, 12, 28  # windows of one showing
_LEAST_SHOWN, _LEAST_PX = 0.55, 22
# Intersections over union: a window is clutter below the first, and wholly its object above the second.
_MISSED, _FRAMES = 0.33, 0.68


class Exercise(NamedTuple):
    """A street, and the windows of it that the recognizer takes for objects though they are none."""

    street: Street
    lookalikes: np.ndarray  # (n, 4)
    worry: np.ndarray  # (n,) how like an object the close look last found each

    def note(self, lookalike: int, box: np.ndarray, worry: float) -> None:
        """Keep a window of clutter if it worries more than the lookalike it came from, or than the least."""
        slot = lookalike if lookalike >= 0 else self.worry.argmin()
        if worry > self.worry[slot]:
            self.lookalikes[slot], self.worry[slot] = box, worry
        elif lookalike >= 0:
            self.worry[slot] = 0.3 * self.worry[slot] + 0.7 * worry


class Windows(NamedTuple):
    """A row for each window."""

    boxes: np.ndarray
    patches: np.ndarray
    aspects: np.ndarray  # log of width over height
    labels: np.ndarray  # of the object that it overlaps most
    framing: np.ndarray  # from 0 for clutter to 1 for a window that frames that object
    offsets: np.ndarray  # (n, 4) from the window to the object
    origins: np.ndarray  # (n, 2) the exercise and its lookalike, or -1

    def rows(self, index: np.ndarray | slice) -> "Windows":
        return Windows(*(column[index] for column in self))


def set_exercises(count: int, recognizer: Recognizer, rng: np.random.Generator) -> list[Exercise]:
    exercises = []
    for number in range(count):
        if number % _STREETS_A_CAST == 0:
            actors = [make_actor(kind, rng) for kind, share in _CAST.items() for _ in range(share)]
        if number % _STREETS_A_PLACE == 0:
            backdrop = place(rng, ornate=True).fine
        scene, boxes = street(backdrop, actors, rng), _anywhere(_TRIED, rng)
        boxes = np.vstack([boxes, _parts(scene.boxes[scene.boxes[:, 2] > 60].repeat(15, axis=0), rng)])
        boxes = boxes[overlaps(boxes, scene.boxes)[0].max(axis=1, initial=0) < 0.9 * _MISSED]
        odds = recognizer.rank_regions(scene.image, boxes)[:, :-1].max(axis=1)
        lookalikes = boxes[np.argsort(-odds)[:_LOOKALIKES]]
        exercises.append(Exercise(scene, lookalikes, np.full(len(lookalikes), 0.2)))
    return exercises


def cut_windows(exercises: Sequence[Exercise], chosen: np.ndarray, rng: np.random.Generator) -> Windows:
    """Some windows of each `chosen` exercise, half of them mirrored."""
    cutter = Cutter()
    each = [_windows(exercises[index], index, cutter, rng) for index in chosen.tolist()]
    return Windows(*map(np.concatenate, zip(*(windows for windows in each if windows), strict=True)))


def _windows(exercise: Exercise, index: int, cutter: Cutter, rng: np.random.Generator) -> Windows | None:
    scene, lookalikes, worry = exercise
    due = (scene.shown > _LEAST_SHOWN) & (scene.boxes[:, 2:].max(axis=1) >= _LEAST_PX)
    if not due.any():
        return None
    worrying = np.argsort(rng.exponential(size=len(worry)) / (worry + 0.003))[:_WORRYING]
    framed = min(_FRAMED, 6 * due.sum())
    boxes = np.vstack(
        [
            _shaken(lookalikes[worrying], 0.06, rng),
            _shaken(rng.choice(scene.boxes[due], framed), rng.choice([0.04, 0.1, 0.18], (framed, 1)), rng),
            _shaken(rng.choice(scene.boxes[due], _NEAR // 2), 0.5, rng),
            _parts(rng.choice(scene.boxes[due], _NEAR // 2), rng),
            _anywhere(_RANDOM, rng),
        ]
    )
    origins = np.full((len(boxes), 2), (index, -1))
    origins[: len(worrying), 1] = worrying
    iou = overlaps(boxes, scene.boxes)[0]
    nearest, best = iou.argmax(axis=1), iou.max(axis=1)
    windows = Windows(
        boxes,
        cutter.patches(scene.image, boxes),
        np.log(boxes[:, 2] / boxes[:, 3]).astype(np.float32),
        np.where(best > _MISSED, np.array([LABELS.index(label) for label in scene.labels])[nearest], NONE),
        np.interp(best, (_MISSED, _FRAMES), (0, 1)),
        offsets_between(boxes, scene.boxes[nearest]),
        origins,
    )
    mirrored = rng.random(len(boxes)) < 0.5
    windows.patches[mirrored] = windows.patches[mirrored, :, ::-1]
    windows.offsets[mirrored, 0] *= -1
    # An object too small or too hidden to be asked for is no clutter either.
    return windows.rows(due[nearest] | (best < _MISSED))


def _shaken(boxes: np.ndarray, spread: float | np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shift, zoom, stretch = spread * rng.normal(size=(3, len(boxes), 2))
    size = np.clip(boxes[:, 2:] * np.exp(zoom[:, :1] + stretch), 6, HEIGHT)
    return np.hstack([boxes[:, :2] + (0.5 + 0.8 * shift) * boxes[:, 2:] - size / 2, size])


def _parts(boxes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Such as a rear window, a bumper or a cab, each of which can pass for a whole vehicle."""
    share = rng.uniform((0.3, 0.2), (1, 0.55), (len(boxes), 2))
    corner = boxes[:, :2] + rng.random(share.shape) * (1 - share) * boxes[:, 2:]
    return np.hstack([corner, np.maximum(share * boxes[:, 2:], 6)])


def _anywhere(count: int, rng: np.random.Generator) -> np.ndarray:
    longer, aspect = 22 * 12 ** (rng.random(count) ** 1.3), np.exp(rng.normal(0.25, 0.55, count))
    size = longer[:, None] * np.minimum(np.column_stack([aspect, 1 / aspect]), 1)
    corner = np.column_stack([rng.random(count), rng.beta(2, 2, count)]) * ((WIDTH, HEIGHT) - size)
    return np.hstack([corner, size])
