"""A pattern search over the window's position, scale and stretch."""

from typing import NamedTuple

import numpy as np

from ..kernels import inner_kernel
from .cropping import REACH

_FIRST_STEP = 0.06  # fraction of the box
_LAST_STEP = 0.012
_LEAST_GAIN = 0.7  # log odds; less is what chance alone finds among the windows tried
_MOVE_COST = 30.0  # log odds for a window moved by its whole size, growing with the square

_TURNS, _STEP, _SCORE, _MOVED, _FIRST_SCORE = range(5)

# How each move changes x, y, width and height, in steps.
_MOVES = np.array([[0, 1, 0, 0], [1, 0, 0, 0], [-0.7, -0.7, 1.4, 1.4], [-0.5, 0.5, 1, -1]], np.float32)


class Search(NamedTuple):
    """Where a search stands."""

    best: np.ndarray  # (4,) box
    trial: np.ndarray  # (4,) box
    state: np.ndarray  # indexed by the names above

    @classmethod
    def empty(cls) -> "Search":
        return cls(np.zeros(4, np.float32), np.zeros(4, np.float32), np.zeros(5))


@inner_kernel
def start_search(search: Search, box: np.ndarray) -> None:
    """The first trial is the box itself."""
    for i in range(4):
        search.best[i] = search.trial[i] = box[i]
    state = search.state
    state[_TURNS], state[_STEP], state[_SCORE], state[_MOVED] = 0, _FIRST_STEP, -np.inf, 0


@inner_kernel
def next_trial(search: Search, box: np.ndarray, rounds: int) -> bool:
    """Put the next window in `search.trial`, or settle `search.best` and return False.

    A round that finds nothing halves the step.
    """
    state, trial = search.state, search.trial
    while state[_TURNS] < 8 * rounds:
        turn = int(state[_TURNS]) % 8
        if turn == 0 and state[_TURNS] > 0:
            state[_STEP] *= 1.0 if state[_MOVED] else 0.5
            state[_MOVED] = 0
            if state[_STEP] < _LAST_STEP:
                break
        state[_TURNS] += 1
        step = -state[_STEP] if turn % 2 else state[_STEP]
        for i in range(4):
            trial[i] = search.best[i] + step * _MOVES[turn // 2, i] * box[2 + i % 2]
        stray = 0.0
        for axis in range(2):
            near = trial[axis] - box[axis]
            far = near + trial[axis + 2] - box[axis + 2]
            stray = max(stray, max(abs(near), abs(far)) / box[axis + 2])
        if stray <= REACH:
            return True
    if state[_SCORE] < state[_FIRST_SCORE] + _LEAST_GAIN:
        for i in range(4):
            search.best[i] = box[i]
    return False


@inner_kernel
def report_trial(search: Search, box: np.ndarray, score: float) -> None:
    """Move to the trial if it scores better, and then skip the step back."""
    state = search.state
    for i in range(4):
        score -= _MOVE_COST * ((search.trial[i] - box[i]) / box[2 + i % 2]) ** 2
    if state[_TURNS] == 0:
        state[_FIRST_SCORE] = score
    if score <= state[_SCORE]:
        return
    for i in range(4):
        search.best[i] = search.trial[i]
    state[_TURNS] += state[_TURNS] % 2
    state[_SCORE], state[_MOVED] = score, state[_TURNS] > 0
