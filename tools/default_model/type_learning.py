"""Learning the type look: its filters by gradient descent, and then an eigenspace of their features."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import softmax

from ...recognizer.deep_filters import INPUTS, deep_features
from ...recognizer.deep_model import DeepModel
from ...recognizer.type_look import with_silhouettes
from .filter_stack import BATCH, FilterStack, fit_universe
from .specimens import TYPES, Showing, Specimen, show

_WAVES, _WAVE_SIZE, _WAVE_SHARE = 4, 2, 0.3
_MOST_FITTED, _FITTED_AT_ONCE = 60_000, 1000


class TypeLearner:
    """The features are taught to give the type and the azimuth."""

    def __init__(self, specimens: Sequence[Specimen], total_steps: int, rng: np.random.Generator) -> None:
        self._specimens, self._rng = specimens, rng
        self._stack = FilterStack(INPUTS + 1, len(TYPES) + _WAVES, total_steps, rng)

    def descend(self, steps: int) -> None:
        for _ in range(steps):
            showing = self._show(BATCH)
            self._stack.step(with_silhouettes(showing.patches), showing.aspects, partial(_surprise, showing))

    def finish(self) -> DeepModel:
        """The filters, with an eigenspace in place of the readout of the type."""
        weights, parts = self._stack.weights, []
        for _ in range(0, min(len(self._specimens), _MOST_FITTED), _FITTED_AT_ONCE):
            own = self._show(_FITTED_AT_ONCE)
            parts.append((deep_features(weights, with_silhouettes(own.patches), own.aspects), own.labels))
        features, labels = map(np.concatenate, zip(*parts, strict=True))
        universe = fit_universe(
            features, lambda scores, rows: _type_slope(scores, labels[rows]), labels, self._rng
        )
        return DeepModel(list(TYPES), weights, universe, self._stack.readout[:, -_WAVES:] / _WAVE_SIZE)

    def _show(self, count: int) -> Showing:
        chosen = self._rng.integers(len(self._specimens), size=count)
        return show([self._specimens[index] for index in chosen], self._rng)


def _surprise(showing: Showing, answers: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
    """The slope of the type's cross-entropy, and of a robust error of the azimuth's first two harmonics."""
    azimuth = np.radians(showing.azimuths[rows, None])
    waves = np.hstack([wave(times * azimuth) for times in (1, 2) for wave in (np.cos, np.sin)])
    misses = np.clip(answers[:, -_WAVES:] - _WAVE_SIZE * waves, -1, 1)
    return np.hstack([_type_slope(answers[:, :-_WAVES], showing.labels[rows]), _WAVE_SHARE * misses])


def _type_slope(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return softmax(scores, axis=1) - np.eye(len(TYPES))[labels]
