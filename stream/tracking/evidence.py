"""The tracker's two judgements, as weighted sums of cues: one object or two, and worth reporting or not.

The weights are logistic regressions on labelled real clips and simulated scenes (docs/accuracy.md).
"""

import math
from typing import NamedTuple

import numpy as np

from ...kernels import inner_kernel
from .perspective import oversize
from .table import covered, cut_off, height, width

# The recognizer's odds are squeezed into this range, since a user's model may be on another scale.
_MOST_ODDS = 8.0

_TWO_OBJECTS = {
    "constant": -0.61,
    "speeds differ": 0.82,
    "the joint box is mostly empty": -0.3,
    "one box lies in the other": -1.26,
    "odds of the whole": -0.96,
    "odds of the better part": 0.8,
    "odds of the worse part": -0.03,
    "the whole is too large for its row": 2.97,
    "a part is not too small for its row": 1.61,
    "they are two tracks": 1.07,
    "and have long been so": 0.4,
    "and began far apart": 0.15,
    "and are of different categories": 0.32,
    "the cut is clean": 0.12,
    "the whole is no object": -0.2,
}
_WORTH_REPORTING = {
    "constant": -1.94,
    "odds": 0.89,
    "not small": 1.54,
    "large": 0.92,
    "has travelled": 0.41,
    "cut off at a side": -1.57,
    "cut off at the top or bottom": -1.51,
    "under other tracks": -1.22,
    "its region spans its box": 2.21,
    "and fills it": 0.6,
    "not too small for its row": 3.24,
    "too large for its row": -0.04,
}


class Weights(NamedTuple):
    two_objects: np.ndarray
    worth_reporting: np.ndarray


CUES = (tuple(_TWO_OBJECTS), tuple(_WORTH_REPORTING))
FITTED = Weights(np.array([*_TWO_OBJECTS.values()]), np.array([*_WORTH_REPORTING.values()]))


@inner_kernel
def two_objects(
    proposal: np.void, first: np.void, second: np.void, odds: np.ndarray, sizes: np.ndarray, seconds: float
) -> None:
    """Fill in a proposal's cues. `first` and `second` are its tracks, or twice the one that it would split.

    odds: the recognizer's, for the whole and the two parts.
    """
    one, other, cues = proposal["parts"][0], proposal["parts"][1], proposal["cues"]
    pair = first["serial"] != second["serial"]
    if pair:
        apart = math.hypot(first["vx"] - second["vx"], first["vy"] - second["vy"])
    else:
        apart = math.hypot(one["dx"] - other["dx"], one["dy"] - other["dy"]) / seconds
    bottom = max(one["bottom"], other["bottom"])
    whole = (max(one["right"], other["right"]) - min(one["left"], other["left"])) * (
        bottom - min(one["top"], other["top"])
    )
    area, other_area = width(one) * height(one), width(other) * height(other)
    origins = math.hypot(first["origin_x"] - second["origin_x"], first["origin_y"] - second["origin_y"])
    kind = second["kind"]
    cues[0] = 1
    cues[1] = min(apart / (20 + math.hypot(second["vx"], second["vy"])), 1.5)
    cues[2] = math.log(whole / (area + other_area))
    cues[3] = max(covered(one, other), covered(other, one))
    cues[4] = _MOST_ODDS * math.tanh(odds[0] / _MOST_ODDS)
    cues[5] = _MOST_ODDS * math.tanh(max(odds[1], odds[2]) / _MOST_ODDS)
    cues[6] = _MOST_ODDS * math.tanh(min(odds[1], odds[2]) / _MOST_ODDS)
    cues[7] = oversize(sizes, kind, bottom, whole)
    cues[8] = min(
        oversize(sizes, kind, one["bottom"], area), oversize(sizes, kind, other["bottom"], other_area), 0.0
    )
    cues[9] = pair
    cues[10] = pair * min(math.log(min(first["whole_age"], second["whole_age"]) + 0.1), 1.0)
    cues[11] = min(math.log(1 + origins / math.sqrt(whole)), 1.5)
    cues[12] = first["kind"] != kind and min(first["kind"], kind) >= 0
    cues[13] = max(1 - proposal["cut"] / 0.05, 0.0)
    cues[14] = max(-cues[4], 0.0)


@inner_kernel
def worth_reporting(track: np.void, sizes: np.ndarray, shape: tuple[int, int]) -> None:
    """Fill in a track's cues. `shape` is the working picture's."""
    longer, area, cues = max(width(track), height(track)), width(track) * height(track), track["cues"]
    over = oversize(sizes, track["kind"], track["bottom"], area)
    cues[0] = 1
    cues[1] = track["odds"]
    cues[2] = min(math.log(longer / 32), 0.0)
    cues[3] = min(max(math.log(longer / 48), 0.0), 1.0)
    cues[4] = min(math.log((track["excursion"] + 1) / math.sqrt(area)), 1.0)
    cues[5], cues[6] = cut_off(track, shape)
    cues[7] = min(track["crowded"], 1.0)
    cues[8] = track["visible"]
    cues[9] = min(track["area"] / area, 1.0)
    cues[10], cues[11] = min(over, 0.0), max(over, 0.0)


@inner_kernel
def weigh(cues: np.ndarray, weights: np.ndarray) -> float:
    """Log-odds."""
    total = 0.0
    for k in range(len(weights)):
        total += cues[k] * weights[k]
    return total
