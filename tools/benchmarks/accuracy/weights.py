"""Fits the tracker's weights, and scores each clip with weights that were fitted without it.

The cues are gathered from the labelled clips and from simulated traffic in the real backgrounds, while
tracking with the present weights. The new ones are printed for stream/tracking/evidence.py.

Example:
  python -m irwatch.tools.benchmarks.accuracy.weights
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from msgspec import structs
from sklearn.linear_model import LogisticRegression

from ....stream.frame import Frame
from ....stream.pipeline import Pipeline
from ....stream.tracking.evidence import CUES, Weights
from ...replay.labels import by_frame
from ...replay.matching import overlaps
from ...simulator.scene import Scene
from ..footage import SCORED, data_folder, read_clip
from ..markdown import print_table
from ..real_scenes import PLACES, VEHICLES, Place, random_role, random_trip
from .clips import clip_labels
from .measure import score_clip

Boxes = Sequence[Sequence[float]]
Examples = tuple[list[np.ndarray], list[np.ndarray]]
"""For each judgement, rows of the right answer followed by the cues."""

_SCENE_SECONDS, _SEEDS = 25, (101, 102)


def main() -> None:
    data = data_folder()
    examples = {clip: _gather(_labelled(data, clip)) for clip in SCORED}
    for name, place in PLACES.items():
        shots = (
            shot for seed in _SEEDS for shot in _traffic(data, place, np.random.default_rng(seed)).shots()
        )
        examples[f"simulated {name}"] = _gather(
            (shot.frame, [each.box for each in shot.sightings], place.real_objects) for shot in shots
        )
    for cues, weights in zip(CUES, _fit(examples.values()), strict=True):
        print(
            "\n".join(f'    "{cue}": {weight:.2f},' for cue, weight in zip(cues, weights, strict=True)),
            end="\n\n",
        )
    rows = []
    for clip in SCORED:
        pipeline = Pipeline(weights=_fit(rest for name, rest in examples.items() if name != clip))
        score = score_clip(list(map(pipeline.process, read_clip(data, clip))), clip_labels(data, clip))
        rows.append(
            (
                clip,
                score.named_f1,
                score.tracks_found,
                score.tracks_named_right,
                score.id_switches,
                score.false_tracks,
            )
        )
    _, named, *counts = zip(*rows, strict=True)
    header = ("", "named F1", "found", "named right", "switches", "false")
    print_table(
        "Leave one clip out", header, [*rows, ("mean, or sum", round(fmean(named), 3), *map(sum, counts))]
    )


def _labelled(data: Path, clip: str) -> Iterator[tuple[Frame, Boxes | None, Boxes]]:
    labels = by_frame(clip_labels(data, clip))
    for frame in read_clip(data, clip):
        yield frame, [label.box for label in labels[frame.index]] if frame.index in labels else None, ()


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


def _gather(footage: Iterable[tuple[Frame, Boxes | None, Boxes]]) -> Examples:
    """Each frame comes with its true boxes, if it is labelled, and boxes in which anything goes."""
    pipeline = Pipeline()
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
    if whole > 0.3 and whole >= max(parts) and inside[1:, nearest[0]].min() > 0.6:
        return False
    return True if max(parts) > max(whole + 0.1, 0.3) else None


def _fit(sources: Iterable[Examples]) -> Weights:
    """Long sources count by the square root of their length, and so does each answer within a source."""
    fitted = []
    for tables in zip(*sources, strict=True):
        rows = [np.array(table) for table in tables if table]
        shares = np.concatenate(
            [1 / np.sqrt(30 + np.bincount(r[:, 0].astype(int))[r[:, 0].astype(int)]) for r in rows]
        )
        table = np.vstack(rows)
        regression = LogisticRegression(C=0.1, max_iter=500)
        regression.fit(table[:, 2:], table[:, 0], sample_weight=shares / shares.mean())
        fitted.append(np.r_[regression.intercept_, regression.coef_[0]])
    return Weights(*fitted)


if __name__ == "__main__":
    main()
