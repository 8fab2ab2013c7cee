"""Heat from a window's linear intensities, for models whose normalised features have lost it.

Each side of an object has a ridge regression from a coarse thumbnail to the heat of each part. One reading
uses contrast alone. The other needs to know how many kelvin a grey level is, and is the better one.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import inner_kernel, kernel
from .nearest_points import cluster, group_means

SIDE = 8  # of the thumbnail
INPUTS = SIDE * SIDE + 1  # its pixels and a constant

_SIDES = 24
_SHARING = 6.0  # a view 35 degrees from a side counts a third
_RIDGE = 1.0  # in views
_FEWEST_VIEWS = 30  # of weight; with fewer, the error itself is a guess
UNREADABLE = 1e3


class Thermometer(NamedTuple):
    """Along the first axis of `weights` and `errors`: by contrast, and radiometric."""

    sides: np.ndarray  # (sides, 3) directions of view
    weights: np.ndarray  # (2, sides, parts, INPUTS)
    errors: np.ndarray  # (2, sides, parts) root mean square, leaving one view out


class Thermometers(NamedTuple):
    """The thermometers of all eigenspaces, with the parts in the model's order."""

    side: np.ndarray  # (spaces, nodes)
    weights: np.ndarray  # (spaces, 2, sides, parts, INPUTS)
    errors: np.ndarray  # (spaces, 2, sides, parts)


def fit_thermometer(
    thumbnails: np.ndarray,
    gains: np.ndarray,
    directions: np.ndarray,
    heats: np.ndarray,
    rng: np.random.Generator,
) -> Thermometer:
    """One row a view. `gains` are kelvin per level, NaN where unknown; `directions` may be all NaN."""
    directions = np.nan_to_num(directions)
    sides = group_means(directions, cluster(directions, _SIDES, rng))
    cosines = sides @ directions.T / (np.linalg.norm(sides, axis=1, keepdims=True) + 1e-9)
    closeness = np.exp(_SHARING * (cosines - cosines.max(axis=1, keepdims=True)))
    weights = np.zeros((2, len(sides), heats.shape[1], INPUTS), np.float32)
    errors = np.full(weights.shape[:3], UNREADABLE, np.float32)
    for reading, scale in enumerate((1 / (thumbnails.std(axis=1) + 1e-6), gains)):
        known = ~np.isnan(scale)
        inputs = np.column_stack([thumbnails[known] * scale[known, None], np.ones(known.sum())])
        for side, shares in enumerate(closeness[:, known]):
            if shares.sum() >= _FEWEST_VIEWS:
                weights[reading, side], errors[reading, side] = _regress(inputs, heats[known], shares)
    return Thermometer(sides.astype(np.float32), weights, errors)


@kernel
def make_thumbnail(patch: np.ndarray, out: np.ndarray) -> None:
    """Block means of `patch`, less their mean."""
    size = len(patch)
    level = 0.0
    for row in range(SIDE):
        top = row * size // SIDE
        bottom = max((row + 1) * size // SIDE, top + 1)
        for column in range(SIDE):
            left = column * size // SIDE
            right = max((column + 1) * size // SIDE, left + 1)
            total = 0.0
            for y in range(top, bottom):
                for x in range(left, right):
                    total += patch[y, x]
            out[row * SIDE + column] = total / ((bottom - top) * (right - left))
            level += out[row * SIDE + column]
    for i in range(len(out)):
        out[i] -= level / len(out)


@inner_kernel
def read_thermometer(
    thermometers: Thermometers, space: int, node: int, thumbnail: np.ndarray, gain: float, out: np.ndarray
) -> None:
    """Replace each heat in `out[0]`, and its error in `out[1]`, where this reading is surer."""
    reading, side = int(gain > 0), thermometers.side[space, node]
    if reading == 0:
        energy = 0.0
        for value in thumbnail:
            energy += value * value
        gain = 1 / (np.sqrt(energy / len(thumbnail)) + 1e-6)
    for part in range(out.shape[1]):
        if thermometers.errors[space, reading, side, part] < out[1, part]:
            weights = thermometers.weights[space, reading, side, part]
            out[0, part], out[1, part] = weights[-1], thermometers.errors[space, reading, side, part]
            for i in range(len(thumbnail)):
                out[0, part] += gain * weights[i] * thumbnail[i]


def _regress(inputs: np.ndarray, heats: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ridge = np.append(np.full(INPUTS - 1, _RIDGE * inputs[:, :-1].var(axis=0).sum() + 1e-9), 0)
    solver = np.linalg.solve((inputs.T * shares) @ inputs + np.diag(ridge), inputs.T * shares)
    weights = solver @ heats
    left_out = (inputs @ weights - heats) / (1 - np.einsum("vi,iv->v", inputs, solver))[:, None]
    errors = np.sqrt(shares @ left_out**2 / shares.sum())
    # Heats that hardly varied are "predicted" well by their mean, which is no reading.
    informative = errors < 0.8 * heats.std(axis=0)
    return weights.T, np.where(informative, errors, UNREADABLE)
