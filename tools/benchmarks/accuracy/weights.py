"""Fits the tracker's weights, and scores each clip with weights that were fitted without it.

The cues are gathered from the labelled clips and from simulated traffic in the real backgrounds, while
tracking with the present weights. The new ones are printed for stream/tracking/evidence.py.

Example:
  python -m irwatch.tools.benchmarks.accuracy.weights
"""

from collections.abc import Iterable
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression

from ....stream.pipeline import Pipeline
from ....stream.tracking.evidence import CUES, Weights
from ..footage import SCORED, data_folder, read_clip
from ..markdown import print_table
from ..real_scenes import PLACES
from .clips import clip_labels
from .examples import Examples, clip_examples, simulated_examples
from .measure import score_clip


def main() -> None:
    data = data_folder()
    examples = {clip: clip_examples(data, clip) for clip in SCORED}
    examples |= {f"simulated {name}": simulated_examples(data, place) for name, place in PLACES.items()}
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
