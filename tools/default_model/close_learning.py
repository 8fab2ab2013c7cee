"""Learning the close look: its filters by gradient descent, and then an eigenspace of their features."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import softmax

from ...recognizer.close_look import CloseLook, Universe, deep_features
from ...recognizer.deep_filters import INPUTS, LAYERS, SHAPE_LAYER, normalised, respond
from ...recognizer.eigenspace import principal_components
from ...recognizer.nearest_points import group_means
from .adam import Adam
from .examples import CATEGORY_OF, LABELS, NONE
from .street_windows import Exercise, Windows, cut_windows

_BATCH, _RATE = 48, 2e-3
_STREETS_AT_ONCE = 120
_OFFSET_GAIN = 5  # brings a box's offsets to the size of log odds
_DIMENSIONS = 20
_FITTING_ROUNDS, _TUNING_STEPS, _TUNING_BATCH = 8, 5000, 256


class FilterLearner:
    """The features are taught to give the label and the object's box through a linear readout."""

    def __init__(self, exercises: Sequence[Exercise], total_steps: int, rng: np.random.Generator) -> None:
        self._exercises, self._rng = exercises, rng
        depths = [INPUTS, *(count for _, _, count in LAYERS)]
        shapes = [
            (side * side * depth, count) for (side, _, count), depth in zip(LAYERS, depths, strict=False)
        ]
        self.weights = [
            np.pad(rng.normal(0, math.sqrt(2 / shape[0]), shape), [(0, 2), (0, 0)]).astype(np.float32)
            for shape in shapes
        ]
        self.readout = rng.normal(0, 0.02, (depths[-1], len(LABELS) + 4)).astype(np.float32)
        arrays = [*self.weights, self.readout]
        self._adam, self._batches = Adam(arrays, len(arrays), _RATE, total_steps), self._draw()

    def descend(self, steps: int) -> None:
        for _ in range(steps):
            windows = next(self._batches)
            layers = respond(self.weights, normalised(windows.patches), windows.aspects)
            features = layers[-1][1].reshape(_BATCH, -1)
            answers = features @ self.readout
            slope = _surprise(answers, windows)
            gradients = backward(self.weights, layers, windows.aspects, slope @ self.readout.T)
            self._adam.step([*gradients, features.T @ slope])
            for row in np.flatnonzero(windows.labels == NONE):
                exercise, lookalike = windows.origins[row]
                self._exercises[exercise].note(lookalike, windows.boxes[row], -slope[row, NONE])

    def finish(self) -> CloseLook:
        """The filters, with an eigenspace in place of the readout of the label."""
        parts = []
        for _ in range(_FITTING_ROUNDS):
            own = self._cut()
            parts.append((deep_features(self.weights, own.patches, own.aspects), own.labels, own.framing))
        features, labels, framing = map(np.concatenate, zip(*parts, strict=True))
        universe = _fit_universe(features, labels, framing, self._rng)
        return CloseLook(list(LABELS[:NONE]), self.weights, universe, self.readout[:, -4:] / _OFFSET_GAIN)

    def _cut(self) -> Windows:
        chosen = self._rng.integers(len(self._exercises), size=_STREETS_AT_ONCE)
        return cut_windows(self._exercises, chosen, self._rng)

    def _draw(self) -> Iterator[Windows]:
        while True:
            windows = self._cut()
            order = self._rng.permutation(len(windows.labels))
            yield from map(windows.rows, order[: len(order) // _BATCH * _BATCH].reshape(-1, _BATCH))


def backward(
    weights: Sequence[np.ndarray],
    layers: Sequence[tuple[np.ndarray, np.ndarray]],
    aspects: np.ndarray,
    slope: np.ndarray,
) -> list[np.ndarray]:
    """A loss's slope along each layer's weights, from what `respond` gave and the features' slope."""
    gradients = [np.zeros_like(own) for own in weights]
    for index, (side, step, count) in reversed(list(enumerate(LAYERS))):
        (blocks, responses), gradient = layers[index], gradients[index]
        slope = slope.reshape(-1, count)
        gradient[:-2], gradient[-1] = blocks.T @ slope, np.ones(len(slope), slope.dtype) @ slope
        if index == SHAPE_LAYER:
            gradient[-2] = aspects @ slope
        if index:
            inputs, reach = layers[index - 1][1], step * responses.shape[1]
            filters = weights[index][:-2].reshape(side, side, -1, count)
            by_input = np.zeros_like(inputs)
            for y, x in np.ndindex(side, side):
                by_place = (slope @ filters[y, x].T).reshape(*responses.shape[:3], -1)
                by_input[:, y : y + reach : step, x : x + reach : step] += by_place
            by_input *= inputs > 0
            slope = by_input
    return gradients


def _surprise(answers: np.ndarray, windows: Windows) -> np.ndarray:
    """The slope of the cross-entropies of label and category, and of a robust error of the box."""
    misses = 0.5 * np.clip(answers[:, -4:] - _OFFSET_GAIN * windows.offsets, -0.5, 0.5)
    by_label = _label_slope(answers[:, :-4], windows.labels, windows.framing)
    slope = np.hstack([by_label, misses * (windows.labels != NONE)[:, None]]).astype(np.float32)
    slope[np.abs(slope) < 1e-6] = 0  # denormal numbers would slow every product that follows
    return slope


def _label_slope(scores: np.ndarray, labels: np.ndarray, framing: np.ndarray) -> np.ndarray:
    labels, framing = labels[:, None], framing[:, None]
    kindred = softmax(np.where(CATEGORY_OF[labels] == CATEGORY_OF, scores, -np.inf), axis=1)
    wanted = framing * (0.6 * kindred + 0.4 * (labels == np.arange(len(LABELS))))
    wanted[:, NONE:] += 1 - framing
    return softmax(scores, axis=1) - wanted


def _fit_universe(
    features: np.ndarray, labels: np.ndarray, framing: np.ndarray, rng: np.random.Generator
) -> Universe:
    """By principal components. Then each anchor and prior is nudged away from what it is mistaken for."""
    mean = features.mean(axis=0)
    basis = principal_components(features - mean, _DIMENSIONS, rng)
    points = (features - mean) @ basis.T
    member = np.where(framing > 0.5, labels, NONE)
    anchors = group_means(points, member)
    whiten = np.linalg.inv(np.linalg.cholesky(np.cov((points - anchors[member]).T)))
    arrays = mean, whiten @ basis, anchors @ whiten.T, np.log(np.bincount(member))
    universe = Universe(*(array.astype(np.float32) for array in arrays))
    points, adam = universe.project(features), Adam(universe[2:], 0, 0.03, _TUNING_STEPS)
    for rows in rng.integers(len(points), size=(_TUNING_STEPS, _TUNING_BATCH)):
        slope = _label_slope(universe.scores(points[rows]), labels[rows], framing[rows])
        by_prior = slope.sum(axis=0)
        adam.step([slope.T @ points[rows] - by_prior[:, None] * universe.anchors, by_prior])
    return universe
