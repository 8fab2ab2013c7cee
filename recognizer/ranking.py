"""Scores from plain projection alone, for a batch of regions."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import borrowing_kernel, inner_kernel
from .appearance import Appearance, describe
from .background import CellDensity, log_background
from .cropping import Surroundings, Window, resample
from .likelihood import plain_terms, weighted_score
from .projection import Spaces
from .vectors import padded, whole_vectors


class Batch(NamedTuple):
    """Working memory for ranking."""

    features: np.ndarray  # (regions, features in whole vectors)
    contexts: np.ndarray  # (regions, 2): log density as background, log aspect
    scores: np.ndarray  # (regions, spaces)
    background: np.ndarray  # (2, cells)
    values: np.ndarray  # (features,)
    point: np.ndarray  # (k,)

    @classmethod
    def empty(cls, spaces: Spaces, regions: int) -> "Batch":
        count, k, features = spaces.basis.shape
        return cls(
            padded(regions, whole_vectors(features)),
            np.zeros((regions, 2)),
            np.zeros((regions, count)),
            padded(2, spaces.peaks.shape[1]),
            padded(features),
            padded(k),
        )


@borrowing_kernel
def rank_batch(
    appearance: Appearance,
    density: CellDensity,
    spaces: Spaces,
    weights: np.ndarray,
    window: Window,
    batch: Batch,
    around: Surroundings,
    boxes: np.ndarray,
    terms: np.ndarray,
    out: np.ndarray,
) -> None:
    """Score every label on the boxes as they are."""
    for region in range(len(boxes)):
        resample(appearance, around.planes[region], around.layout[region], boxes[region], window)
        describe(appearance, window.patches, window.work, batch.features[region])
        batch.contexts[region, 0] = log_background(
            density, batch.features[region], batch.background[1], batch.background[0]
        )
        batch.contexts[region, 1] = math.log(np.float64(boxes[region, 2] / boxes[region, 3]))
    # The eigenspaces together overflow the processor's caches, so each is read once for all regions.
    for space in range(len(spaces.column)):
        for region in range(len(boxes)):
            own, background, aspect = (
                terms[region, space],
                batch.contexts[region, 0],
                batch.contexts[region, 1],
            )
            plain_terms(
                spaces, space, batch.features[region], background, aspect, batch.values, batch.point, own
            )
            batch.scores[region, space] = weighted_score(spaces, space, weights, own)
    for region in range(len(boxes)):
        label_odds(spaces.column, batch.scores[region], out[region])


@inner_kernel
def label_odds(column: np.ndarray, scores: np.ndarray, out: np.ndarray) -> None:
    """Each label's log odds against clutter or, in a model that has none, against the score 0."""
    for label in range(len(out)):
        out[label] = -np.inf
    for space in range(len(column)):
        high, low = max(out[column[space]], scores[space]), min(out[column[space]], scores[space])
        out[column[space]] = high + math.log1p(math.exp(low - high)) if low > high - 16 else high
    none = out[-1] if out[-1] > -np.inf else 0.0
    for label in range(len(out)):
        out[label] -= none
    out[-1] = 0
