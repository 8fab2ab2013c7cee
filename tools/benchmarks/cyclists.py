"""Teaches `cyclist` from three real tracks, and sees what the pipeline then calls everyone else.

python -m irwatch.tools.benchmarks.cyclists
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from scipy.optimize import linear_sum_assignment

from ...recognizer import Model
from ...stream.messages import Detections
from ...stream.pipeline import Pipeline
from ..replay.labels import Label, by_frame, write_labels
from ..replay.matching import overlaps
from ..teaching.lesson import teach
from ..teaching.materials import Materials
from .accuracy.clips import clip_labels, score_plain
from .accuracy.measure import score_clip
from .footage import SCORED, data_folder, read_clip
from .markdown import print_table

CYCLIST = "cyclist"
_TAUGHT, _UNSEEN = (35, 36, 37), (38, 39, 40)
_LEAST_IOU = 0.3
_MOST_COST = 0.01


def main(
    category: Annotated[str | None, typer.Option(help="As for `irwatch train`.")] = None,
    swap: Annotated[bool, typer.Option(help="Teach tracks 38-40, and test 35-37.")] = False,
    walkers_labelled: Annotated[bool, typer.Option(help="The label file holds the walkers too.")] = True,
) -> None:
    """Example: IRWATCH_DATA=data python -m irwatch.tools.benchmarks.cyclists"""
    data = data_folder()
    taught, unseen = (_UNSEEN, _TAUGHT) if swap else (_TAUGHT, _UNSEEN)
    labels = with_riders_joined(clip_labels(data, "cyclists"))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "gt.txt")
        given = [label for label in labels if walkers_labelled or label.track in taught]
        write_labels(file, given, sorted({label.name for label in labels}))
        materials = Materials(Model.default(), category=category)
        materials.add_recordings([data / "footage" / "cyclists"], [file], [], ",".join(map(str, taught)))
        model = teach(list(materials.examples()), materials.base)

    def detect(clip: str) -> list[Detections]:
        return list(map(Pipeline(model=model).process, read_clip(data, clip)))

    names = names_given(detect("cyclists"), labels)
    called = {track for track, given in names.items() if given.most_common(1)[0][0] == CYCLIST}
    walkers = {label.track for label in labels if label.name == "person"} & names.keys()
    groups = [(f"track {track}", [track]) for track in unseen] + [("walkers", sorted(walkers))]
    print_table(
        f"Taught from tracks {taught[0]}-{taught[-1]}",
        ["", "tracks mostly called cyclist", "frames found", "frames called cyclist"],
        (
            [
                title,
                f"{len(called.intersection(tracks))} of {len(tracks)}",
                sum(names[track].total() for track in tracks),
                sum(names[track][CYCLIST] for track in tracks),
            ]
            for title, tracks in groups
        ),
    )
    before = [score_plain(data, clip).named_f1 for clip in SCORED]
    after = [score_clip(detect(clip), clip_labels(data, clip)).named_f1 for clip in SCORED]
    print_table(
        "named_f1",
        ["model", *SCORED, "mean"],
        (
            [title, *(f"{score:.3f}" for score in (*scores, np.mean(scores)))]
            for title, scores in (("default", before), ("with cyclist", after))
        ),
    )
    met = called >= set(unseen) and not called & walkers and np.mean(before) - np.mean(after) <= _MOST_COST
    raise typer.Exit(int(not met))


def with_riders_joined(labels: Sequence[Label]) -> list[Label]:
    """Each bicycle's box takes in those of its rider and any passenger, and becomes a cyclist."""
    frames = by_frame(labels)
    touching: Counter[tuple[int, int]] = Counter()
    for present in frames.values():
        boxes = np.array([label.box for label in present])
        for i, j in np.argwhere(overlaps(boxes, boxes)[0]):
            if (present[i].name, present[j].name) == ("person", "bicycle"):
                touching[present[i].track, present[j].track] += 1
    lengths = Counter(label.track for label in labels)
    mount = {
        person: bicycle for (person, bicycle), count in touching.items() if count > 0.7 * lengths[person]
    }
    joined = []
    for label in labels:
        if label.name == "bicycle":
            aboard = [other.box for other in frames[label.frame] if mount.get(other.track) == label.track]
            boxes = np.array([label.box, *aboard])
            low, high = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
            joined.append(replace(label, name=CYCLIST, box=(*low.tolist(), *(high - low).tolist())))
        elif label.track not in mount:
            joined.append(label)
    return joined


def names_given(messages: Sequence[Detections], labels: list[Label]) -> defaultdict[int, Counter[str]]:
    """For each labelled track, how often the object found on it had each name."""
    names: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for frame, present in by_frame(labels).items():
        if objects := messages[frame].objects:
            iou, _ = overlaps([label.box for label in present], [each.box for each in objects])
            for i, j in zip(*linear_sum_assignment(iou, maximize=True), strict=True):
                if iou[i, j] >= _LEAST_IOU:
                    names[present[i].track][objects[j].name] += 1
    return names


if __name__ == "__main__":
    typer.run(main)
