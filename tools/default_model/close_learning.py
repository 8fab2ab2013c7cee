"""Learning the close look: its filters by gradient descent, and then an eigenspace of their features."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import softmax

from ...recognizer.deep_filters import INPUTS, deep_features, normalised
from ...recognizer.deep_model import DeepModel
from .examples import CATEGORY_OF, LABELS, NONE
from .filter_stack import BATCH, FilterStack, fit_universe
from .street_windows import Exercise, Windows, cut_windows

_STREETS_AT_ONCE = 120
_OFFSET_GAIN = 5  # brings a box's offsets to the size of log odds
_FITTING_ROUNDS = 8


class CloseLearner:
    """The features are taught to give the label and the object's box."""

    def __init__(self, exercises: Sequence[Exercise], total_steps: int, rng: np.random.Generator) -> None:
        self._exercises, self._rng = exercises, rng
        self._stack, self._batches = FilterStack(INPUTS, len(LABELS) + 4, total_steps, rng), self._draw()

    def descend(self, steps: int) -> None:
        for _ in range(steps):
            windows = next(self._batches)
            self._stack.step(normalised(windows.patches), windows.aspects, partial(self._surprise, windows))

    def finish(self) -> DeepModel:
        """The filters, with an eigenspace in place of the readout of the label."""
        weights, parts = self._stack.weights, []
        for _ in range(_FITTING_ROUNDS):
            own = self._cut()
            parts.append(
                (deep_features(weights, normalised(own.patches), own.aspects), own.labels, own.framing)
            )
        features, labels, framing = map(np.concatenate, zip(*parts, strict=True))
        universe = fit_universe(
            features,
            lambda scores, rows: _label_slope(scores, labels[rows], framing[rows]),
            np.where(framing > 0.5, labels, NONE),
            self._rng,
        )
        return DeepModel(list(LABELS[:NONE]), weights, universe, self._stack.readout[:, -4:] / _OFFSET_GAIN)

    def _surprise(self, batch: Windows, answers: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
        """The slope of the cross-entropies and of a robust error of the box. Worrying clutter is noted."""
        windows = batch.rows(rows)
        misses = 0.5 * np.clip(answers[:, -4:] - _OFFSET_GAIN * windows.offsets, -0.5, 0.5)
        by_label = _label_slope(answers[:, :-4], windows.labels, windows.framing)
        for row in np.flatnonzero(windows.labels == NONE):
            exercise, lookalike = windows.origins[row]
            self._exercises[exercise].note(lookalike, windows.boxes[row], -by_label[row, NONE])
        return np.hstack([by_label, misses * (windows.labels != NONE)[:, None]])

    def _cut(self) -> Windows:
        chosen = self._rng.integers(len(self._exercises), size=_STREETS_AT_ONCE)
        return cut_windows(self._exercises, chosen, self._rng)

    def _draw(self) -> Iterator[Windows]:
        while True:
            windows = self._cut()
            order = self._rng.permutation(len(windows.labels))
            yield from map(windows.rows, order[: len(order) // BATCH * BATCH].reshape(-1, BATCH))


def _label_slope(scores: np.ndarray, labels: np.ndarray, framing: np.ndarray) -> np.ndarray:
    labels, framing = labels[:, None], framing[:, None]
    kindred = softmax(np.where(CATEGORY_OF[labels] == CATEGORY_OF, scores, -np.inf), axis=1)
    wanted = framing * (0.6 * kindred + 0.4 * (labels == np.arange(len(LABELS))))
    wanted[:, NONE:] += 1 - framing
    return softmax(scores, axis=1) - wanted
