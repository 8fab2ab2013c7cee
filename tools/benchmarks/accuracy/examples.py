"""Examples for the tracker's two judgements: their cues, and the answer that the truth gives."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from ....stream.frame import Frame
from ....stream.pipeline import Pipeline
from ....stream.tracking.evidence import CUES, FITTED, Weights
from ...replay.labels import by_frame
from ...replay.matching import overlaps
from ...simulator.scene import Scene
from ..embedded import trips
from ..footage import read_clip
from ..real_scenes import VEHICLES, Place, random_role, random_trip
from .clips import clip_labels

Boxes = Sequence[Sequence[float]]
Footage = Iterable[tuple[Frame, Boxes | None, Boxes]]
"""Each frame with its true boxes, if it is labelled, and boxes in which anything goes."""
Examples = tuple[list[np.ndarray], list[np.ndarray]]
"""For each judgement, rows of the right answer followed by the cues."""

_SCENE_SECONDS, _SEED = 25, 101
# Added to the odds of "two objects". A tracker that judges well meets only the cases that it gets wrong,
# so the examples come from ones that split too readily or too seldom as well.
_BIASES = (0.0, -2.5, 2.5)


def clip_examples(data: Path, clip: str) -> Examples:
    """From the clip as it is, mirrored, begun later, and at a third of its frame rate."""
    labels = by_frame(clip_labels(data, clip))
    frames = read_clip(data, clip)
    width = frames[0].pixels.shape[1]
    plain = [(f, [label.box for label in labels[f.index]] if f.index in labels else None, ()) for f in frames]
    mirrored = [
        (
            replace(f, pixels=f.pixels[:, ::-1].copy()),
            truth and [(width - x - w, y, w, h) for x, y, w, h in truth],
            (),
        )
        for f, truth, _ in plain
    ]
    return _pooled([plain, mirrored, plain[30:], plain[::3], mirrored[60:], mirrored[1::3]])


def simulated_examples(data: Path, place: Place) -> Examples:
    """From traffic in a real background, and from vehicles that pass behind posts."""
    rng = np.random.default_rng(_SEED)
    scenes = [*(_traffic(data, place, rng) for _ in range(2)), *trips(data, place, "hidden", 5, rng)]
    return _pooled(_staged(scene, place) for scene in scenes)


def _staged(scene: Scene, place: Place) -> Iterator[tuple[Frame, Boxes, Boxes]]:
    for shot in scene.shots():
        yield shot.frame, [each.box for each in shot.sightings], place.real_objects


def _pooled(runs: Iterable[Footage]) -> Examples:
    two: list[np.ndarray] = []
    worth: list[np.ndarray] = []
    for number, footage in enumerate(runs):
        bias, weights = _BIASES[number % len(_BIASES)], FITTED.two_objects.copy()
        weights[0] += bias
        examples = _gather(footage, FITTED._replace(two_objects=weights))
        two += examples[0]
        worth += [] if bias else examples[1]
    return two, worth


def _traffic(data: Path, place: Place, rng: np.random.Generator) -> Scene:
    """Vehicles, and walkers in groups of up to three, on paths that cross."""
    stage = Scene(place.scenario(data, seconds=1))
    roles, start = [], 1.5
    while start < _SCENE_SECONDS - 3:
        walking = rng.random() < 0.4
        kind = "person" if walking else str(rng.choice(VEHICLES))
        group = [random_role(kind, rng) for _ in range(rng.integers(1, 4) if walking else 1)]
        length_m = max(stage.recast(group[0], seconds=1).cast[0].actor.size)
        path = np.array(random_trip(stage.camera, length_m, 30, rng, across=rng.random() < 0.5))
        speed_kmh = float(np.clip(3.6 * math.dist(*path) / 5, *((4, 9) if walking else (10, 70))))
        for n, role in enumerate(group):
            beside = tuple(map(tuple, (path + n * np.array([0.8, rng.uniform(-0.5, 0.5)])).tolist()))
            roles.append(structs.replace(role, path_m=beside, speed_kmh=speed_kmh, start_seconds=start))
        start += rng.uniform(2, 5)
    return Scene(place.scenario(data, seconds=_SCENE_SECONDS, fps=15, actors=tuple(roles)))


def _gather(footage: Footage, weights: Weights) -> Examples:
    pipeline = Pipeline(weights=weights)
    two: list[np.ndarray] = []
    worth: list[np.ndarray] = []
    for frame, truth, ignored in footage:
        pipeline.process(frame)
        scene = pipeline.scene
        if truth is None or scene is None or scene.view.frame is not frame:
            continue
        for proposal in scene.tracker.proposals if truth else ():
            parts = _corners(proposal["parts"])
            whole = np.concatenate([parts[:, :2].min(axis=0), parts[:, 2:].max(axis=0)])
            answer = _is_two(_sized(np.vstack([whole, parts]), scene.view.step), truth)
            if answer is not None:
                two.append(np.r_[answer, proposal["cues"][: len(CUES[0])]])
        tracks = scene.tracker.moving
        tracks = tracks[(tracks["proven"] > 0) & (tracks["looks"] > 0) & (tracks["unseen"] == 0)]
        boxes = _sized(_corners(tracks), scene.view.step)
        for track, iou, inside in zip(
            tracks, overlaps(boxes, truth)[0], overlaps(boxes, ignored)[1], strict=True
        ):
            if inside.sum() < 0.3:
                worth.append(np.r_[iou.max(initial=0) > 0.35, track["cues"][: len(CUES[1])]])
    return two, worth


def _corners(records: np.ndarray) -> np.ndarray:
    return np.column_stack([records[side] for side in ("left", "top", "right", "bottom")])


def _sized(corners: np.ndarray, step: int) -> Boxes:
    return (step * np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])).tolist()


def _is_two(boxes: Boxes, truth: Boxes) -> bool | None:
    """Whether a whole and its parts are better taken as two objects; None where the truth doesn't say."""
    iou, inside = overlaps(boxes, truth)
    nearest, (whole, *parts) = iou.argmax(axis=1), iou.max(axis=1)
    if nearest[1] != nearest[2] and min(parts) > 0.25:
        return True
    if whole > 0.2 and whole >= max(parts) and inside[1:, nearest[0]].min() > 0.6:
        return False
    return True if max(parts) > max(whole + 0.1, 0.3) else None
