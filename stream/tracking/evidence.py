"""The tracker's two judgements, as weighted sums of cues: one object or two, and worth reporting or not.

The weights are logistic regressions on labelled real clips and simulated scenes (docs/accuracy.md).
"""

import math
from typing import NamedTuple

import numpy as np

from ...kernels import inner_kernel
from .perspective import oversize
from .table import covered, cut_off, height, relative_speed, width

# The recognizer's odds are squeezed into this range, since a user's model may be on another scale.
_MOST_ODDS = 8.0
_USUAL_PIXELS = 320 * 240

_TWO_OBJECTS = {
    "constant": -1.59,
    "speeds differ": 0.73,
    "the joint box is mostly empty": -0.46,
    "one box lies in the other": -0.49,
    "odds of the whole": -0.92,
    "odds of the better part": 0.73,
    "the whole is no object": -0.27,
    "the whole is too large for its row": 5.04,
    "a part is not too small for its row": 0.75,
    "they are two tracks": -0.19,
    "and have long been so": 0.49,
    "and differ in contrast": 1.39,
    "it did not move as one piece": 2.08,
    "nor does it usually": 1.91,
    "the whole is large": 1.17,
    "each part fills its box": -1.05,
    "the whole is sparse and the cut clean": 0.53,
}
_WORTH_REPORTING = {
    "constant": -1.22,
    "odds": 0.73,
    "not few pixels": 1.74,
    "both ends have advanced": 0.28,
    "cut off at a side": -1.64,
    "cut off at the top or bottom": -1.79,
    "under other tracks": -0.54,
    "its region spans its box": 2.28,
    "not too small for its row": 2.77,
    "too large for its row": -2.29,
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
        apart = relative_speed(first, second)
    else:
        apart = math.hypot(one["dx"] - other["dx"], one["dy"] - other["dy"]) / seconds
    bottom = max(one["bottom"], other["bottom"])
    whole = (max(one["right"], other["right"]) - min(one["left"], other["left"])) * (
        bottom - min(one["top"], other["top"])
    )
    area, other_area = width(one) * height(one), width(other) * height(other)
    kind = second["kind"]
    cues[0] = 1
    cues[1] = min(apart / (20 + math.hypot(second["vx"], second["vy"])), 1.5)
    cues[2] = math.log(whole / (area + other_area))
    cues[3] = max(covered(one, other), covered(other, one))
    cues[4] = _MOST_ODDS * math.tanh(odds[0] / _MOST_ODDS)
    cues[5] = _MOST_ODDS * math.tanh(max(odds[1], odds[2]) / _MOST_ODDS)
    cues[6] = max(-cues[4], 0.0)
    cues[7] = oversize(sizes, kind, bottom, whole)
    # A cyclist is too large for the walker whose track it began as. Where the whole is plainer than either
    # part, its size proves nothing; but two cars in a row do look like one longer vehicle.
    squat = whole < 1.4 * (bottom - min(one["top"], other["top"])) ** 2
    if squat and odds[0] > max(odds[1], odds[2], 1.0):
        cues[7] = min(cues[7], 0.0)
    cues[8] = min(
        oversize(sizes, kind, one["bottom"], area), oversize(sizes, kind, other["bottom"], other_area), 0.0
    )
    cues[9] = pair
    cues[10] = pair * min(math.log(min(first["whole_age"], second["whole_age"]) + 0.1), 1.0)
    cues[11] = abs(math.log((first["strength"] + 0.5) / (second["strength"] + 0.5)))
    cues[12], cues[13] = second["mismatch"], second["misfit"]
    cues[14] = min(math.log(whole / 1000) / 2, 1.0)
    cues[15] = min(one["area"] / area, other["area"] / other_area)
    sparse = max(math.log(0.4 * whole / (one["area"] + other["area"])), 0.0)
    cues[16] = 0.0 if pair else sparse * max(1 - proposal["cut"] / 0.05, 0.0)


@inner_kernel
def worth_reporting(track: np.void, sizes: np.ndarray, shape: tuple[int, int]) -> None:
    """Fill in a track's cues. `shape` is the working picture's."""
    area, cues = width(track) * height(track), track["cues"]
    over = oversize(sizes, track["kind"], track["bottom"], area)
    cues[0] = 1
    cues[1] = track["odds"]
    # What is a speck to a fine camera is worth reporting on a coarse one.
    coarseness = max(_USUAL_PIXELS / (shape[0] * shape[1]), 1.0)
    cues[2] = min(math.log(coarseness * track["area"] / 200), 0.0)
    cues[3] = min(math.log((track["advance"] + 1) / math.sqrt(area)), 1.0)
    cues[4], cues[5] = cut_off(track, shape)
    cues[6] = min(track["crowded"], 1.0)
    cues[7] = track["visible"]
    cues[8], cues[9] = min(over, 0.0), max(over, 0.0)


@inner_kernel
def weigh(cues: np.ndarray, weights: np.ndarray) -> float:
    """Log-odds."""
    total = 0.0
    for k in range(len(weights)):
        total += cues[k] * weights[k]
    return total
