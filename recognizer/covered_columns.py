"""Outliers that the silhouette shows: the columns of a window behind a post, a trunk or a wall's end.

Learnt features spread a hidden strip over most cells, so it cannot be left out cell by cell. Its pixels are
replaced instead, from the columns on either side, before the window is described.
"""

import numpy as np

from ..kernels import kernel

_LEAST_ASPECT = 0.9  # a gap in a box any narrower is between two people
_EMPTY_PX = 0.5  # of silhouette, in a column
_MOST_COVERED = 0.6  # beyond this the silhouette has failed, as it does when an object stops


@kernel
def bridge_covered(patches: np.ndarray, margin: float, aspect: float, covered: np.ndarray) -> float:
    """Mark the box's empty columns in `covered`, bridge those between others, and return their share.

    `patches` (2, size, size) holds intensity and silhouette, and `aspect` is the box's width over its height.
    """
    size = len(covered)
    first = int(size * margin / (1 + 2 * margin) + 0.5)
    last = size - first
    for x in range(size):
        covered[x] = 0
    if aspect < _LEAST_ASPECT:
        return 0.0
    for y in range(first, last):
        for x in range(size):
            covered[x] += patches[1, y, x]
    count = 0
    for x in range(size):
        # A box is seldom tight to the last column.
        covered[x] = first < x < last - 1 and covered[x] < _EMPTY_PX
        count += covered[x] > 0
    if count > _MOST_COVERED * (last - first):
        for x in range(size):
            covered[x] = 0
        return 0.0
    left = -1
    for x in range(first + 1, last - 1):
        if covered[x]:
            continue
        if 0 < left < x - 1:
            count += 1  # the two columns beside a gap are half covered
            # The columns beside a gap hold the occluder's edge, so the bridge starts beyond them.
            for plane in range(2):
                for y in range(size):
                    row = patches[plane, y]
                    for at in range(left, x + 1):
                        row[at] = row[left - 1] + (row[x + 1] - row[left - 1]) * (at - left + 1) / (
                            x - left + 2
                        )
        left = x
    return count / (last - first)
