"""Normalized cuts of a whole picture, for scenes in which nothing moves."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from ..kernels import kernel
from .normalized_cuts import affinities, bisect

SUPERPIXELS = 400
_TILE_PX = 7
_ROUNDS = 3
# In tiles, and in the picture's own spread of levels.
_POSITION_SIGMA, _LEVEL_SIGMA = 1.1, 0.35
_COMPACTNESS = 0.4
_MOST_CUT = 0.3
_LEAST_SHARE = 0.02


def cut_scene(picture: np.ndarray) -> np.ndarray:
    """Each pixel's segment, as int32 from 0."""
    superpixels, features = _superpixels(picture, SUPERPIXELS)
    segments = np.zeros(len(features), np.int32)
    for number, nodes in enumerate(_segments(features)):
        segments[nodes] = number
    segments = np.unique(segments[superpixels], return_inverse=True)[1].astype(np.int32)
    return cv2.resize(segments, picture.shape[::-1], interpolation=cv2.INTER_NEAREST)


def segment_boxes(picture: np.ndarray, count: int = SUPERPIXELS) -> Iterator[np.ndarray]:
    """Left, top, right and bottom of every segment, the largest first. Each is cut as it is taken.

    `count` is of the superpixels, about.
    """
    superpixels, features = _superpixels(picture, count)
    scale = np.tile(np.divide(picture.shape, superpixels.shape)[::-1], 2)
    boxes = _boxes(superpixels, len(features)) * scale
    for nodes in _segments(features):
        yield np.concatenate([boxes[nodes, :2].min(axis=0), boxes[nodes, 2:].max(axis=0)])


def _segments(features: np.ndarray) -> Iterator[np.ndarray]:
    """The superpixels of each node of the tree of cuts, parents first."""
    weights = affinities(
        features[:, :3] / np.array([_POSITION_SIGMA, _POSITION_SIGMA, _LEVEL_SIGMA], np.float32),
        features[:, 3].copy(),
    )
    pending = [np.flatnonzero(features[:, 3])]
    for nodes in pending:
        yield nodes
        if len(nodes) > 1:
            side, value = bisect(weights[np.ix_(nodes, nodes)], _LEAST_SHARE)
            if value < _MOST_CUT:
                pending += [nodes[side == 0], nodes[side == 1]]


def _superpixels(picture: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A reduced picture of superpixel numbers, and each one's x and y in tiles, level and mass."""
    aspect = math.sqrt(picture.shape[1] / picture.shape[0] * count)
    columns, rows = max(round(aspect), 1), max(round(count / aspect), 1)
    small = cv2.resize(
        picture.astype(np.float32), (columns * _TILE_PX, rows * _TILE_PX), interpolation=cv2.INTER_AREA
    )
    low, high = np.percentile(small, (16, 84))
    return _cluster((small - np.float32(low)) / np.float32((high - low) / 2 + 1e-6))


@kernel
def _cluster(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """SLIC (Achanta and others, 2012): k-means on position and level, among each tile's neighbours."""
    rows, columns = levels.shape[0] // _TILE_PX, levels.shape[1] // _TILE_PX
    numbers = np.empty(levels.shape, np.int32)
    centres = np.zeros((rows * columns, 4), np.float32)
    for turn in range(_ROUNDS + 1):
        sums = np.zeros((rows * columns, 4), np.float32)
        for y in range(levels.shape[0]):
            for x in range(levels.shape[1]):
                row, column = y // _TILE_PX, x // _TILE_PX
                u, v, level = x / _TILE_PX, y / _TILE_PX, levels[y, x]
                best, nearest = row * columns + column, np.inf
                for j in range(max(row - 1, 0), min(row + 2, rows) if turn else 0):
                    for i in range(max(column - 1, 0), min(column + 2, columns)):
                        k = j * columns + i
                        distance = (
                            (u - centres[k, 0]) ** 2
                            + (v - centres[k, 1]) ** 2
                            + ((level - centres[k, 2]) / _COMPACTNESS) ** 2
                        )
                        if distance < nearest and centres[k, 3] > 0:
                            best, nearest = k, distance
                numbers[y, x] = best
                sums[best, 0] += u
                sums[best, 1] += v
                sums[best, 2] += level
                sums[best, 3] += 1
        for k in range(len(sums)):
            for feature in range(3):
                centres[k, feature] = sums[k, feature] / max(sums[k, 3], 1)
            centres[k, 3] = sums[k, 3] / _TILE_PX**2
    return numbers, centres


@kernel
def _boxes(numbers: np.ndarray, count: int) -> np.ndarray:
    boxes = np.zeros((count, 4))
    for y in range(numbers.shape[0]):
        for x in range(numbers.shape[1]):
            box = boxes[numbers[y, x]]
            if box[2] == 0:
                box[0], box[1] = x, y
            box[0], box[2], box[3] = min(box[0], x), max(box[2], x + 1), y + 1
    return boxes
