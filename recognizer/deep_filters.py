"""Features from several layers of learnt filters over a window, for the close look and the type look.

They cost about ten times as much as those of filters.py. Each layer is one matrix product for a whole batch,
so NumPy is quick enough and nothing needs compiling.
"""

from collections.abc import Sequence

import numpy as np

from .appearance import RAW, Appearance
from .cropping import Surroundings, Window, resample

SIZE = 48  # pixels along a side of the window
# Of each layer: the side of a filter, the step between its places, and how many filters there are.
LAYERS = (4, 2, 16), (3, 2, 40), (3, 1, 56), (3, 2, 80), (4, 1, 160), (1, 1, 48)
INPUTS = 2  # channels of the first layer
SHAPE_LAYER = 4  # is also told the box's aspect

_BATCH = 8  # larger batches no longer fit the processor's caches
_PIXELS = Appearance(SIZE, grid=2, margin=0.18, scaling=RAW, orientations=0)
_OUTLINED = _PIXELS._replace(silhouette=True)
_EVEN = np.full(SIZE * SIZE, 1 / SIZE**2, np.float32)
_SMOOTH = np.exp(-0.5 * (np.subtract.outer(np.arange(SIZE), np.arange(SIZE)) / 2.5) ** 2).astype(np.float32)
_SMOOTH[_SMOOTH < 1e-4] = 0
_SMOOTH /= _SMOOTH.sum(axis=1, keepdims=True)


class Cutter:
    """Resamples windows to squares. It holds working memory."""

    def __init__(self) -> None:
        self._around, self._window = Surroundings.empty(_PIXELS, 1), Window.empty(_OUTLINED)

    def patches(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(n, SIZE, SIZE) float32 for boxes of x, y, width and height."""
        patches = np.empty((len(boxes), SIZE, SIZE), np.float32)
        for patch, box in zip(patches, np.array(boxes, np.float32), strict=True):
            patch[:] = self._cut(_PIXELS, image, box, None, 1)[0]
        return patches

    def outlined(self, image: np.ndarray, box: np.ndarray, mask: np.ndarray, mask_step: int) -> np.ndarray:
        """(2, SIZE, SIZE): one box's patch and its silhouette."""
        return self._cut(_OUTLINED, image, np.array(box, np.float32), mask, mask_step).copy()

    def _cut(
        self, appearance: Appearance, image: np.ndarray, box: np.ndarray, mask: np.ndarray | None, step: int
    ) -> np.ndarray:
        around = self._around
        around.cut(appearance, image, box[None], mask, step, 0.0)
        resample(appearance, around.planes[0], around.layout[0], box, self._window)
        return self._window.patches


def normalised(patches: np.ndarray) -> np.ndarray:
    """(n, SIZE, SIZE, INPUTS): levels and local contrast, blind to gain, level and polarity."""
    levels = patches - _mean(patches)
    # As in filters.py, the lower middle is made the brighter.
    warmth = levels[:, 22:42, 12:36].sum(axis=(1, 2), keepdims=True)
    levels /= np.copysign(np.sqrt(_mean(levels**2)) + 1e-3, warmth)
    detail = levels - _SMOOTH @ levels @ _SMOOTH.T
    strength = _SMOOTH @ np.abs(detail) @ _SMOOTH.T
    detail /= strength + 0.5 * _mean(strength) + 1e-3
    return np.stack([0.6 * levels, detail], axis=-1)


def _mean(patches: np.ndarray) -> np.ndarray:
    return (patches.reshape(len(patches), -1) @ _EVEN)[:, None, None]


def deep_features(weights: Sequence[np.ndarray], inputs: np.ndarray, aspects: np.ndarray) -> np.ndarray:
    """(n, features) of windows' inputs and the logs of their boxes' aspects."""
    features = np.empty((len(inputs), LAYERS[-1][2]), np.float32)
    for start in range(0, len(inputs), _BATCH):
        batch = slice(start, start + _BATCH)
        features[batch] = respond(weights, inputs[batch], aspects[batch])[-1][1][:, 0, 0]
    return features


def respond(
    weights: Sequence[np.ndarray], inputs: np.ndarray, aspects: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """What each layer read, a row for each place, and its responses (n, side, side, filters).

    A layer's weights have a row for each input, then one for the log aspect and one for the threshold.
    All but the last layer are rectified, and its responses are the features.
    """
    layers, inputs = [], np.ascontiguousarray(inputs)
    for index, ((side, step, count), own) in enumerate(zip(LAYERS, weights, strict=True)):
        # For a single window, `sliding_window_view` would take longer than the product.
        places, (window, row, column, channel) = (inputs.shape[1] - side) // step + 1, inputs.strides
        shape = len(inputs), places, places, side, side * inputs.shape[3]
        strides = window, step * row, step * column, row, channel
        blocks = np.ndarray(shape, inputs.dtype, inputs, 0, strides).reshape(-1, len(own) - 2)
        inputs = blocks @ own[:-2]
        inputs += own[-1]
        if index == SHAPE_LAYER:
            inputs += aspects[:, None] * own[-2]
        if index < len(LAYERS) - 1:
            np.maximum(inputs, 0, out=inputs)
        inputs = inputs.reshape(*shape[:3], count)
        layers.append((blocks, inputs))
    return layers
