"""The filters of recognizer/filters.py on whole batches, with their gradients."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...recognizer.filters import (
    CELLS,
    CHANNELS,
    DIRECTIONS,
    FILTERS,
    IMAGE_CHANNELS,
    INPUTS,
    SHAPES,
    Weights,
)

# These bring uint8 pools to about zero mean and unit variance, where gradient descent works best.
_LEVEL, _GAIN = np.float32(41), np.float32(6 / 255)
_CHUNK = 128


class Pass(NamedTuple):
    """Features, and what went into them: a row for each cell of each window."""

    features: np.ndarray
    blocks: np.ndarray
    responses: np.ndarray
    silhouettes: np.ndarray


class FilterBank(NamedTuple):
    """Like `Weights`, but for centred pools, and with a filter's inputs ordered by place, then direction."""

    filters: np.ndarray
    thresholds: np.ndarray
    mixing: np.ndarray
    outline: np.ndarray

    @classmethod
    def random(cls, rng: np.random.Generator) -> "FilterBank":
        return cls(*(rng.normal(0, shape[1] ** -0.5, shape).astype(np.float32) for shape in SHAPES))

    def weights(self) -> Weights:
        filters = self.filters.reshape(FILTERS, 9, DIRECTIONS).transpose(0, 2, 1).reshape(FILTERS, INPUTS)
        offsets = filters.sum(axis=1, keepdims=True) * _GAIN * _LEVEL
        return Weights(filters * _GAIN * 255, self.thresholds + offsets, self.mixing, self.outline)

    def features(self, pools: np.ndarray) -> np.ndarray:
        return np.vstack([self.forward(pools[i : i + _CHUNK]).features for i in range(0, len(pools), _CHUNK)])

    def forward(self, pools: np.ndarray) -> Pass:
        """`pools` is (n, POOLS, POOLS, DIRECTIONS + 1) uint8."""
        edges = np.ascontiguousarray(pools[..., :DIRECTIONS]).reshape(*pools.shape[:2], -1)
        edges = (edges - _LEVEL) * _GAIN
        blocks = sliding_window_view(edges, (3, 3 * DIRECTIONS), (1, 2))[:, :, ::DIRECTIONS].reshape(
            -1, INPUTS
        )
        responses = (blocks @ self.filters.T).reshape(-1, CELLS * FILTERS)
        responses -= self.thresholds.T.ravel()
        responses = np.maximum(responses, 0, out=responses).reshape(-1, FILTERS)
        silhouettes = np.ones((len(blocks), 10), np.float32)
        shape = pools[..., DIRECTIONS] / np.float32(255)
        silhouettes[:, :9] = sliding_window_view(shape, (3, 3), (1, 2)).reshape(-1, 9)
        channels = self.mixing @ responses.T
        channels[IMAGE_CHANNELS:] = np.maximum(channels[IMAGE_CHANNELS:] + self.outline @ silhouettes.T, 0)
        features = channels.reshape(CHANNELS, -1, CELLS).transpose(1, 0, 2).reshape(len(pools), -1)
        return Pass(features, blocks, responses, silhouettes)

    def backward(self, done: Pass, by_feature: np.ndarray) -> "FilterBank":
        """The slope of a loss along each weight, from its slope along each feature."""
        linear = np.arange(CHANNELS * CELLS) < IMAGE_CHANNELS * CELLS
        by_feature = by_feature * (linear | (done.features > 0))
        by_channel = by_feature.reshape(-1, CHANNELS, CELLS).transpose(1, 0, 2).reshape(CHANNELS, -1)
        by_response = by_channel.T @ self.mixing
        by_response *= done.responses > 0
        return FilterBank(
            by_response.T @ done.blocks,
            -by_response.reshape(-1, CELLS * FILTERS).sum(axis=0).reshape(CELLS, FILTERS).T,
            by_channel @ done.responses,
            by_channel[IMAGE_CHANNELS:] @ done.silhouettes,
        )
