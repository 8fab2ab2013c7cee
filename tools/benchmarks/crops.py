"""The recognizer alone, on boxes whose contents are known: real ones, and simulated ones in real backgrounds.

Example:
  IRWATCH_DATA=data python -m irwatch.tools.benchmarks.crops --model trial.npz --trips 16
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.special import logsumexp, softmax

from ...recognizer import Matches, Model, Recognizer
from .embedded_crops import SETS, Glimpse, Trip, trips
from .footage import LABELLED, data_folder
from .markdown import print_table
from .real_crops import Scene, clip_scenes

_CONFIDENCES = (0, 0.5, 0.7, 0.9, 0.97, 1.001)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--trips", type=int, default=40, help="for each set and background")
    args = parser.parse_args()
    data, recognizer = data_folder(), Recognizer(args.model and Model.load(args.model))
    print_real(recognizer, {clip: clip_scenes(data, clip) for clip in LABELLED})
    print_simulated(recognizer, {name: list(trips(data, name, args.trips)) for name in SETS})


def print_real(recognizer: Recognizer, clips: dict[str, Iterable[Scene]]) -> None:
    measures = {clip: measure_clip(recognizer, scenes) for clip, scenes in clips.items()}
    names = ["category", "accepted", "tracks", "blob", "ghost", "part", "pair"]
    rows = [
        [clip, len(own["category"]), *(_percent(own[name]) for name in names)]
        for clip, own in measures.items()
    ]
    means = [_percent([np.mean(own[name]) for own in measures.values() if own[name]]) for name in names]
    header = ["Clip", "Objects", "Category", "and not none", "Tracks", "Blobs", "Ghosts", "Parts", "Pairs"]
    print_table("Real crops, % right", header, [*rows, ["mean", "", *means]])


def print_simulated(recognizer: Recognizer, sets: dict[str, list[Trip]]) -> None:
    model, rows = recognizer.model, []
    answers = {name: [_recognize(recognizer, trip.glimpses) for trip in own] for name, own in sets.items()}
    for name, own in sets.items():
        categories = np.array([_category(model, found.scores) for found in answers[name]])
        typed = [
            model.labels[found.scores[:, :-1].mean(axis=0).argmax()] == trip.label
            for found, trip in zip(answers[name], own, strict=True)
        ]
        truth = [glimpse.truth.azimuth for trip in own for glimpse in trip.glimpses]
        errors = np.abs(
            (np.concatenate([found.azimuth for found in answers[name]]) - truth + 180) % 360 - 180
        )
        shares = (_percent(categories == category) for category in ("vehicle", "person", "animal"))
        pose = (
            _percent(~np.isnan(errors)),
            f"{np.nanmedian(errors):.1f}",
            _percent(errors[~np.isnan(errors)] > 135),
        )
        rows.append([name, len(own), *shares, "-" if name == "meshes" else _percent(typed), *pose])
    header = ["Set", "Trips", "Vehicle", "Person", "Animal", "Type", "Has pose", "Median error", "Reversed"]
    print_table("Simulated trips: % of trips, and azimuth in degrees by crop", header, rows)
    _print_heat(sets["vehicles"], answers["vehicles"])
    _print_confidence(model, sets["vehicles"] + sets["hidden"], answers["vehicles"] + answers["hidden"])
    print()
    for kind in SETS["meshes"]:
        scores = [
            found.scores
            for found, trip in zip(answers["meshes"], sets["meshes"], strict=True)
            if trip.kind == kind
        ]
        labels = [(*model.labels, "none")[each.mean(axis=0).argmax()] for each in scores]
        print(f"{kind}:", ", ".join(f"{label} {labels.count(label)}" for label in dict.fromkeys(labels)))


def measure_clip(recognizer: Recognizer, scenes: Iterable[Scene]) -> dict[str, list[bool]]:
    """A part or a pair is right when the whole object outscores it; a blob or a ghost when it is "none"."""
    categories = np.array(recognizer.model.categories)
    right: dict[str, list[bool]] = defaultdict(list)
    tracks = defaultdict(list)
    for image, mask, crops in scenes:
        boxes = np.array([crop.box for crop in crops]).reshape(-1, 4)
        scores = recognizer.recognize_regions(image, boxes, mask).scores[:, :-1]
        framing = logsumexp(recognizer.rank_regions(image, boxes, mask)[:, :-1], axis=1)
        for crop, own, framed in zip(crops, scores, framing, strict=True):
            if crop.kind in ("part", "pair"):
                right[crop.kind].append(framed < framing[crop.whole])
            elif crop.kind in ("blob", "ghost"):
                right[crop.kind].append(logsumexp(own) < 0)
            else:
                right["category"].append(categories[own.argmax()] == crop.kind)
                right["accepted"].append(right["category"][-1] and logsumexp(own) > 0)
                tracks[crop.track, crop.kind].append(own)
    for (_, kind), history in tracks.items():
        evidence = np.mean(history, axis=0)
        right["tracks"].append(categories[evidence.argmax()] == kind and logsumexp(evidence) > 0)
    return right


def _category(model: Model, scores: np.ndarray) -> str:
    """The likeliest over a trip, where the types of a category add up."""
    categories = np.array([*model.categories, "none"])
    return max(
        sorted(set(categories)), key=lambda name: logsumexp(scores[:, categories == name], axis=1).mean()
    )


def _recognize(recognizer: Recognizer, glimpses: Sequence[Glimpse]) -> Matches:
    each = [
        recognizer.recognize_regions(g.image, g.box[None], g.mask, kelvin_per_level=g.kelvin_per_level)
        for g in glimpses
    ]
    return Matches(*map(np.concatenate, zip(*each, strict=True)))


def _print_heat(own: list[Trip], answers: list[Matches]) -> None:
    glimpses = [glimpse for trip in own for glimpse in trip.glimpses]
    truth = np.minimum([glimpse.truth.heat for glimpse in glimpses], 1)
    errors = np.abs(np.concatenate([found.heat for found in answers]) - truth)
    linear, given = (
        np.array([glimpse.kelvin_per_level is not None for glimpse in glimpses]),
        ~np.isnan(errors),
    )
    rows = []
    for name, chosen in (("16-bit, known gain", linear), ("8-bit", ~linear)):
        means = (
            f"{each[chosen & given].mean():.2f}" if given[chosen].any() else "-"
            for each in (errors, np.abs(truth - np.median(truth)))
        )
        rows.append([name, _percent(given[chosen]), *means])
    print_table("Heat", ["Picture", "Given, %", "Mean error", "Of a constant guess"], rows)


def _print_confidence(model: Model, own: list[Trip], answers: list[Matches]) -> None:
    chances = softmax(np.concatenate([found.scores for found in answers]), axis=1)[:, :-1]
    right = chances.argmax(axis=1) == [model.labels.index(trip.label) for trip in own for _ in trip.glimpses]
    bins = np.digitize(chances.max(axis=1), _CONFIDENCES)
    rows = [
        [_percent(chances[bins == b].max(axis=1)), (bins == b).sum(), _percent(right[bins == b])]
        for b in np.unique(bins)
    ]
    print_table("Confidence in the type, by crop", ["Mean, %", "Crops", "Right, %"], rows)


def _percent(values: Sequence | np.ndarray) -> str:
    return f"{100 * np.mean(values):.0f}" if len(values) else "-"


if __name__ == "__main__":
    main()
