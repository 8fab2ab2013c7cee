"""How far a set of sampled pixels has moved: used for shaking masts and for following objects."""

import numpy as np

from ..kernels import inner_kernel, kernel


@kernel
def best_shift(
    picture: np.ndarray, samples: np.ndarray, guess: tuple[float, float], reach: int | np.int64, cap: float
) -> tuple[float, float, float]:
    """The shift within `reach` pixels of `guess` that best lays `samples` on the picture.

    samples: (n, 3) float32 of x, y and level. Each sample costs |picture - level| / cap, at most 1, so that
    covered samples have no say, and half that outside the picture.
    Returns dx and dy to a fraction of a pixel, and the mean cost there.
    """
    height, width = picture.shape
    reach = int(reach)
    side = 2 * reach + 1
    start_x, start_y = round(guess[0]) - reach, round(guess[1]) - reach
    costs = np.zeros((side, side), np.float32)
    limit = np.float32(cap)
    outside, used = limit / np.float32(2), len(samples)
    if used < 4:
        return guess[0], guess[1], 1.0
    for n in range(len(samples)):
        left, top = round(samples[n, 0]) + start_x, round(samples[n, 1]) + start_y
        level, first, end = samples[n, 2], max(-left, 0), min(width - left, side)
        for j in range(max(-top, 0), min(height - top, side) if first < end else 0):
            row, total = picture[top + j, left + first :], costs[j, first:end]
            for i in range(len(total)):
                total[i] += min(abs(row[i] - level), limit) - outside

    # A slight pull towards the guess settles ties on featureless objects.
    best, best_i, best_j = np.inf, reach, reach
    for j in range(side):
        for i in range(side):
            stray = abs(start_x + i - guess[0]) + abs(start_y + j - guess[1])
            cost = costs[j, i] + 0.02 * cap * used * stray / max(reach, 1)
            if cost < best:
                best, best_i, best_j = cost, i, j
    dx = start_x + best_i + _fraction(costs[best_j], best_i)
    dy = start_y + best_j + _fraction(costs[:, best_i], best_j)
    return dx, dy, (costs[best_j, best_i] / used + outside) / cap


@inner_kernel
def _fraction(costs: np.ndarray, at: int) -> float:
    """Where between its neighbours the tip of a V through three costs lies."""
    if at == 0 or at == len(costs) - 1:
        return 0.0
    slope = max(costs[at - 1], costs[at + 1]) - costs[at]
    return min(max(0.5 * (costs[at - 1] - costs[at + 1]) / slope, -0.5), 0.5) if slope > 0 else 0.0


@kernel
def sample_edges(picture: np.ndarray, box: tuple[int, int, int, int], samples: np.ndarray) -> None:
    """Fill a square number of samples with the steepest pixel of each tile of (left, top, right, bottom)."""
    height, width = picture.shape
    left, top = min(max(box[0], 1), width - 2), min(max(box[1], 1), height - 2)
    across, down = max(min(box[2], width - 1) - left, 1), max(min(box[3], height - 1) - top, 1)
    tiles = round(len(samples) ** 0.5)
    stride = 1 + across * down // (256 * len(samples))
    for n in range(len(samples)):
        row, column = divmod(n, tiles)
        first_x, first_y = left + across * column // tiles, top + down * row // tiles
        # Tiles take turns, so that both directions are pinned down.
        dx = (row + column) % 2
        steepest = -1.0
        for y in range(first_y, first_y + max(down // tiles, 1), stride):
            for x in range(first_x, first_x + max(across // tiles, 1), stride):
                slope = abs(picture[y + 1 - dx, x + dx] - picture[y - 1 + dx, x - dx])
                if slope > steepest:
                    steepest = slope
                    samples[n, 0], samples[n, 1], samples[n, 2] = x, y, picture[y, x]
