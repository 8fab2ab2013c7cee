"""Learning deep filters by gradient descent, through a linear readout of their features."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...recognizer.deep_filters import LAYERS, SHAPE_LAYER, respond
from ...recognizer.deep_model import Universe
from ...recognizer.eigenspace import principal_components
from ...recognizer.nearest_points import group_means
from .adam import Adam
from .muon import Muon

BATCH = 96
_CHUNK = 32  # larger ones no longer fit the processor's caches
_FILTER_RATE, _OTHER_RATE = 0.03, 2e-3
_DIMENSIONS = 20
_TUNING_STEPS, _TUNING_BATCH = 5000, 256

Surprise = Callable[[np.ndarray, slice | np.ndarray], np.ndarray]
"""A loss's slope along the answers for some rows."""


class FilterStack:
    """Call `step` `total_steps` times; the learning rate falls to zero by then."""

    def __init__(self, channels: int, answers: int, total_steps: int, rng: np.random.Generator) -> None:
        depths = [channels, *(count for _, _, count in LAYERS)]
        shapes = [
            (side * side * depth, count) for (side, _, count), depth in zip(LAYERS, depths, strict=False)
        ]
        self.weights = [
            np.pad(rng.normal(0, math.sqrt(2 / shape[0]), shape), [(0, 2), (0, 0)]).astype(np.float32)
            for shape in shapes
        ]
        self.readout = rng.normal(0, 0.02, (depths[-1], answers)).astype(np.float32)
        self._muon = Muon([own[:-2] for own in self.weights], _FILTER_RATE, total_steps)
        self._adam = Adam([*(own[-2:] for own in self.weights), self.readout], 0, _OTHER_RATE, total_steps)

    def step(self, inputs: np.ndarray, aspects: np.ndarray, surprise: Surprise) -> None:
        gradients = [np.zeros_like(own) for own in (*self.weights, self.readout)]
        for start in range(0, len(inputs), _CHUNK):
            rows = slice(start, start + _CHUNK)
            layers = respond(self.weights, inputs[rows], aspects[rows])
            features = layers[-1][1][:, 0, 0]
            slope = surprise(features @ self.readout, rows).astype(np.float32)
            slope[np.abs(slope) < 1e-6] = 0  # denormal numbers would slow every product that follows
            parts = *backward(self.weights, layers, aspects[rows], slope @ self.readout.T), features.T @ slope
            for gradient, part in zip(gradients, parts, strict=True):
                gradient += part
        self._muon.step([own[:-2] for own in gradients[:-1]])
        self._adam.step([*(own[-2:] for own in gradients[:-1]), gradients[-1]])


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


def fit_universe(
    features: np.ndarray, surprise: Surprise, members: np.ndarray, rng: np.random.Generator
) -> Universe:
    """By principal components. Then each anchor and prior is nudged away from what it is mistaken for."""
    mean = features.mean(axis=0)
    basis = principal_components(features - mean, _DIMENSIONS, rng)
    points = (features - mean) @ basis.T
    anchors = group_means(points, members)
    whiten = np.linalg.inv(np.linalg.cholesky(np.cov((points - anchors[members]).T)))
    arrays = mean, whiten @ basis, anchors @ whiten.T, np.log(np.bincount(members))
    universe = Universe(*(array.astype(np.float32) for array in arrays))
    points, adam = universe.project(features), Adam(universe[2:], 0, 0.03, _TUNING_STEPS)
    for rows in rng.integers(len(points), size=(_TUNING_STEPS, _TUNING_BATCH)):
        slope = surprise(universe.scores(points[rows]), rows)
        by_prior = slope.sum(axis=0)
        adam.step([slope.T @ points[rows] - by_prior[:, None] * universe.anchors, by_prior])
    return universe
