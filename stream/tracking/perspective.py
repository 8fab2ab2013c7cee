"""How common each category is, and how large at each row, learnt from the tracks that were clearly seen."""

import math

import numpy as np

from ...kernels import inlined_kernel, inner_kernel, kernel
from .table import height, width

SIZES = np.dtype([(name, "f8") for name in ("weight", "row", "row_squared", "size", "row_size", "count")])
"""Weighted sums for one category's line of size against foot row. On flat ground that line is straight.
The count fades with every category's looks, and the other sums only with its own."""

# Worth about two tracks: with less, the line has less say.
_DOUBT = 2.0
_LARGER = 0.25
_MEMORY = 200.0
_ROW_SPREAD_PX = 8.0
# In log-odds. The first vehicle on a footpath must still be called one.
_MOST_RARITY = 1.5


@kernel
def note_size(sizes: np.ndarray, track: np.void) -> None:
    """Add a look at a track. Later looks count for less, so that one loiterer doesn't set the line."""
    sums, weight = sizes[track["kind"]], 1 / (2 + track["looks"])
    row, size = track["bottom"], math.sqrt(width(track) * height(track))
    keep = 1 - weight / _MEMORY
    for other in sizes:
        other["count"] *= keep
    sums["count"] += weight
    sums["weight"] = keep * sums["weight"] + weight
    sums["row"] = keep * sums["row"] + weight * row
    sums["row_squared"] = keep * sums["row_squared"] + weight * row * row
    sums["size"] = keep * sums["size"] + weight * size
    sums["row_size"] = keep * sums["row_size"] + weight * row * size


@kernel
def oversize(sizes: np.ndarray, kind: int, row: float, area: float) -> float:
    """The log of a box's size over the usual one at its foot row, drawn to 0 where little is known."""
    if kind < 0 or sizes[kind]["weight"] == 0:
        return 0.0
    sums = sizes[kind]
    (mean_row, spread), mean_size = _rows(sums), sums["size"] / sums["weight"]
    slope = max(sums["row_size"] / sums["weight"] - mean_row * mean_size, 0.0) / spread
    usual = max(mean_size + slope * (row - mean_row), 0.3 * mean_size)
    sureness = sums["weight"] / (sums["weight"] + _DOUBT * (1 + (row - mean_row) ** 2 / spread))
    return sureness * min(max(math.log(math.sqrt(area) / usual), -1.0), 1.0)


@inlined_kernel
def note_rarities(sizes: np.ndarray, rarities: np.ndarray) -> None:
    """Fill in the log of how many times rarer each category has been than the commonest."""
    most = 0.0
    for sums in sizes:
        most = max(most, sums["count"])
    for kind in range(len(sizes)):
        rarities[kind] = min(math.log((most + 0.5) / (sizes[kind]["count"] + 0.5)), _MOST_RARITY)


@inner_kernel
def on_ground(sizes: np.ndarray, row: float) -> bool:
    """Whether objects have been seen to stand about this high in the picture, or higher."""
    for sums in sizes:
        if sums["weight"] > 0.3:
            mean_row, spread = _rows(sums)
            if row > mean_row - 2 * math.sqrt(spread):
                return True
    return False


@inner_kernel
def ordinary(sizes: np.ndarray, track: np.void) -> float:
    """How sure it is that a track is no larger than most of its category, from 0 to 1."""
    over = oversize(sizes, track["kind"], track["bottom"], width(track) * height(track))
    if track["kind"] < 0 or over > _LARGER:
        return 0.0
    return min(max(sizes[track["kind"]]["weight"] / _DOUBT - 1, 0.0), 1.0)


@inner_kernel
def _rows(sums: np.void) -> tuple[float, float]:
    """The mean and variance of a category's foot rows."""
    mean = sums["row"] / sums["weight"]
    return mean, sums["row_squared"] / sums["weight"] - mean**2 + _ROW_SPREAD_PX**2
