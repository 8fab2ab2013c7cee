"""The arithmetic of naming: each look votes for categories and for labels."""

import math

import numpy as np

from ...kernels import brief_kernel, inner_kernel

# No single look may outvote many: each is taken to be wrong this often.
_WRONG_CATEGORY, WRONG_LABEL = 0.03, 0.01
# A look at part of an object says little about its type. Half the say goes with log-odds this high.
_WHOLE_ODDS = 2.0


@brief_kernel
def tally(
    scores: np.ndarray,
    kinds: np.ndarray,
    category_doubts: np.ndarray,
    label_doubts: np.ndarray,
    rarities: np.ndarray,
    keep: float,
    weight: float,
    scale: float,
    categories: np.ndarray,
    labels: np.ndarray,
) -> tuple[float, tuple[int, float], tuple[int, float]]:
    """Fade the votes in `categories` and `labels` to `keep`, and add a look's `scores` with `weight`.

    Each label loses its doubts in the one vote and the other, and each category its rarity, all in log-odds.
    Returns the look's log-odds of any object, and the leading category and its leading label, each with its
    probability when the votes count `scale` times.
    """
    top = -np.inf
    for score in scores:
        top = max(top, score)
    shares, total, total_share, total_label = np.zeros(len(categories)), 0.0, 0.0, 0.0
    # Rarity names parts and groups. A plain view of something rare is what it looks like.
    vague = min(max(1 - top / _WHOLE_ODDS, 0.0), 1.0)
    for n in range(len(scores)):
        share = math.exp(scores[n] - top - category_doubts[n] - vague * rarities[kinds[n]])
        shares[kinds[n]] += share
        total_share += share
        total += math.exp(scores[n] - top)
        total_label += math.exp(scores[n] - top - label_doubts[n])
    odds = top + math.log(total)
    for kind in range(len(categories)):
        vote = math.log(shares[kind] / total_share + _WRONG_CATEGORY)
        categories[kind] = keep * categories[kind] + weight * vote
    category = _leader(categories, np.zeros(len(categories), np.int64), np.int64(0), scale)
    weight /= math.sqrt(1 + math.exp(min(_WHOLE_ODDS - odds, 50.0)))
    for n in range(len(labels)):
        vote = math.log(math.exp(scores[n] - top - label_doubts[n]) / total_label + WRONG_LABEL)
        labels[n] = keep * labels[n] + weight * vote
    return odds, category, _leader(labels, kinds, category[0], scale)


@inner_kernel
def _leader(votes: np.ndarray, groups: np.ndarray, group: int | np.int64, scale: float) -> tuple[int, float]:
    """The best in one group, and its probability there."""
    best, total = -1, 0.0
    for n in range(len(votes)):
        if groups[n] == group and (best < 0 or votes[n] > votes[best]):
            best = n
    for n in range(len(votes)):
        if groups[n] == group:
            total += math.exp(scale * (votes[n] - votes[best]))
    return best, 1 / total
