"""A frame's tracking, in three kernel calls with the recognizer between them.

Each call from Python costs time under the GIL, which all cameras share.
"""

from typing import NamedTuple

import numpy as np

from ...kernels import brief_kernel, kernel
from ...segmentation.background import Motion
from ...segmentation.regions import REGION, find_regions
from .association import begin, correct, hold
from .attention import LOOK, choose_looks
from .clouds import WIND, note_clouds
from .parking import park, watch
from .perspective import SIZES, note_rarities
from .prediction import predict
from .regrouping import PROPOSAL, propose, regroup
from .reporting import confirm
from .table import MAX_TRACKS, compact

_MAX_PROPOSALS, _MAX_LOOKS = 16, 8
# A group often looks a little like something that is never seen here, such as a tractor on a footpath.
_RARITY_SHARE = 0.7


class Work(NamedTuple):
    """What the stages pass on."""

    owners: np.ndarray
    """Each cell's region."""
    regions: np.ndarray
    proposals: np.ndarray
    looks: np.ndarray
    boxes: np.ndarray
    """For the recognizer: three for each proposal, and later one for each look."""
    sizes: np.ndarray
    rarities: np.ndarray
    wind: np.ndarray
    kinds: np.ndarray
    """Each label's category."""

    @classmethod
    def empty(cls, cells: tuple[int, ...], kinds: np.ndarray) -> "Work":
        categories = kinds.max() + 1
        return cls(
            np.zeros(cells, np.int16),
            np.zeros(MAX_TRACKS, REGION),
            np.zeros(_MAX_PROPOSALS, PROPOSAL),
            np.zeros(_MAX_LOOKS, LOOK),
            np.zeros((3 * _MAX_PROPOSALS, 4)),
            np.zeros(categories, SIZES),
            np.zeros(categories),
            np.zeros(1, WIND),
            kinds,
        )


@kernel
def segment(moving: np.ndarray, motion: Motion, work: Work, seconds: float, cuts: int) -> tuple[int, int]:
    """Predict the tracks, share the mask among them, and make up to `cuts` proposals.

    Returns the counts of regions and of proposals.
    """
    work.wind[0]["seconds"] -= seconds
    predict(moving, motion, seconds)
    regions = find_regions(motion, moving, work.owners, work.regions)
    return regions, propose(moving, motion, work.owners, work.proposals[:cuts], work.boxes)


@brief_kernel
def associate(
    tables: np.ndarray,
    counts: tuple[int, int, int],
    motion: Motion,
    trust: np.ndarray,
    work: Work,
    scores: np.ndarray,
    weights: np.ndarray,
    seconds: float,
    serial: int,
    looks: int,
) -> tuple[int, int, int]:
    """Correct, begin, split, join, park, wake and end tracks, and choose up to `looks` for the recognizer.

    tables: (2, MAX_TRACKS), moving and parked. counts: of those, and of the regions. scores: the
    recognizer's, for the proposals' boxes. Returns the counts of moving and parked tracks, and of looks.
    """
    table, parked = tables[0], tables[1]
    known, standing, count = counts
    correct(table[:known], work.regions, motion, work.owners, seconds)
    begin(table[:count], known, work.regions, motion, work.owners, serial)
    odds = np.empty(len(scores), np.float32)
    for n in range(len(scores)):
        odds[n] = -np.inf
        for label in range(len(work.kinds)):
            odds[n] = max(odds[n], scores[n, label] - _RARITY_SHARE * work.rarities[work.kinds[label]])
    proposals = work.proposals[: len(scores) // 3]
    count = regroup(table, count, proposals, odds, work.sizes, weights, seconds, serial + count - known)
    standing = park(table[:known], parked, standing, motion, work.owners)
    count = compact(table[: watch(parked[:standing], table, count, motion, trust, seconds)])
    note_clouds(table[:count], work.wind[0], work.sizes, len(motion.picture), seconds)
    looks = choose_looks(table[:count], work.looks[:looks], work.boxes, work.sizes, motion.picture.shape)
    return count, compact(parked[:standing]), looks


@brief_kernel
def decide(
    moving: np.ndarray,
    parked: np.ndarray,
    work: Work,
    held: np.ndarray,
    weights: np.ndarray,
    next_id: int,
    shape: tuple[int, int],
) -> int:
    """Decide which tracks are reported and where they hold the background. Returns the next id."""
    next_id = confirm(moving, parked, work.sizes, weights, next_id, shape)
    note_rarities(work.sizes, work.rarities)
    hold(moving, held)
    return next_id
