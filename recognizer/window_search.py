"""A pattern search over the window's position, scale and stretch."""

from typing import NamedTuple

import numpy as np

from ..kernels import kernel
from .cropping import REACH

_FIRST_STEP = 0.06  # fraction of the box
_LAST_STEP = 0.012
_MOVE_COST = 30.0  # log odds for a window moved by its whole size, growing with the square

# How each move changes x, y, width and height, in steps.
_MOVES = np.array([[0, 1, 0, 0], [1, 0, 0, 0], [-0.7, -0.7, 1.4, 1.4], [-0.5, 0.5, 1, -1]], np.float32)


class Search(NamedTuple):
    """Where a search stands."""

    best: np.ndarray  # (4,) box
    trial: np.ndarray  # (4,) box
    state: np.ndarray  # (4,) trials made or skipped, step, best score, whether this round has moved

    @classmethod
    def empty(cls) -> "Search":
        return cls(np.zeros(4, np.float32), np.zeros(4, np.float32), np.zeros(4))


@kernel
def start_search(search: Search, box: np.ndarray) -> None:
    """The first trial is the box itself."""
    for i in range(4):
        search.best[i] = search.trial[i] = box[i]
    search.state[0], search.state[1], search.state[2], search.state[3] = 0, _FIRST_STEP, -np.inf, 0


@kernel
def next_trial(search: Search, box: np.ndarray, rounds: int) -> bool:
    """Put the next window in `search.trial`, or return False. A round that finds nothing halves the step."""
    state, trial = search.state, search.trial
    while state[0] < 8 * rounds:
        turn = int(state[0]) % 8
        if turn == 0 and state[0] > 0:
            state[1] *= 1.0 if state[3] else 0.5
            state[3] = 0
            if state[1] < _LAST_STEP:
                break
        state[0] += 1
        step = -state[1] if turn % 2 else state[1]
        for i in range(4):
            trial[i] = search.best[i] + step * _MOVES[turn // 2, i] * box[2 + i % 2]
        stray = 0.0
        for axis in range(2):
            near = trial[axis] - box[axis]
            far = near + trial[axis + 2] - box[axis + 2]
            stray = max(stray, max(abs(near), abs(far)) / box[axis + 2])
        if stray <= REACH:
            return True
    return False


@kernel
def report_trial(search: Search, box: np.ndarray, score: float) -> None:
    """Move to the trial if it scores better, and then skip the step back."""
    state = search.state
    for i in range(4):
        score -= _MOVE_COST * ((search.trial[i] - box[i]) / box[2 + i % 2]) ** 2
    if score <= state[2]:
        return
    for i in range(4):
        search.best[i] = search.trial[i]
    state[0] += state[0] % 2
    state[2], state[3] = score, state[0] > 0
