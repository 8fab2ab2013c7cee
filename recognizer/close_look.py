"""A second opinion on windows without a silhouette, for the default model's labels.

A search of a whole picture tries thousands of windows, and some scenery always passes for an object. Deeper
filters, with an eigenspace of their own, sort the few best windows, and say where each object's box lies.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .deep_filters import LAYERS, Cutter, normalised, respond

FORMAT = 1
DEFAULT_PATH = Path(__file__).with_name("close-look.npz")

_BATCH = 8  # larger batches no longer fit the processor's caches
_UNSETTLED_ODDS = 8.0  # for a box that would move by its whole size


class Universe(NamedTuple):
    """One eigenspace for all labels, with a point in it for each. The last point is clutter.

    An eigenspace for each label did worse on real scenery, which the widest of them took for its own.
    """

    mean: np.ndarray  # (features,)
    basis: np.ndarray  # (k, features), scaled so that windows lie a unit's deviation from their anchor
    anchors: np.ndarray  # (anchors, k)
    log_priors: np.ndarray  # (anchors,)

    def project(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean) @ self.basis.T

    def scores(self, points: np.ndarray) -> np.ndarray:
        """(n, anchors) log likelihoods of coefficients (n, k)."""
        return self.log_priors - 0.5 * ((points[:, None] - self.anchors) ** 2).sum(axis=2)


class CloseLook(NamedTuple):
    """Filters, and what is read from their features."""

    labels: list[str]
    weights: list[np.ndarray]
    universe: Universe
    framing: np.ndarray  # (features, 4) from features to `offsets_between` a window and its object

    def judge(
        self, cutter: Cutter, image: np.ndarray, boxes: np.ndarray, *, final: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each label's log odds against clutter, and a better box, for (n, 4) of x, y, width and height.

        A `final` answer is averaged with the mirror image's, and doubts a box that still wants to move.
        """
        patches, aspects = cutter.patches(image, boxes), np.log(boxes[:, 2] / boxes[:, 3])
        odds, offsets = self._answer(patches, aspects)
        if final:
            other_odds, other_offsets = self._answer(patches[:, :, ::-1], aspects)
            odds, offsets = (odds + other_odds) / 2, (offsets + other_offsets * (-1, 1, 1, 1)) / 2
            odds -= _UNSETTLED_ODDS * np.linalg.norm(offsets, axis=1, keepdims=True)
        size = boxes[:, 2:] * np.exp(np.clip(offsets[:, 2:], -1, 1))
        return odds, np.hstack([boxes[:, :2] + (0.5 + offsets[:, :2]) * boxes[:, 2:] - size / 2, size])

    def save(self, path: Path) -> None:
        layers: dict[str, Any] = {
            f"layer{index}": own.astype(np.float16) for index, own in enumerate(self.weights)
        }
        with path.open("wb") as file:
            np.savez_compressed(
                file,
                format=FORMAT,
                labels=self.labels,
                framing=self.framing,
                **self.universe._asdict(),
                **layers,
            )

    def _answer(self, patches: np.ndarray, aspects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features = deep_features(self.weights, patches, aspects)
        scores = self.universe.scores(self.universe.project(features))
        return scores[:, :-1] - scores[:, -1:], features @ self.framing


@cache
def load_close_look(path: Path = DEFAULT_PATH) -> CloseLook:
    with np.load(path) as stored:
        if stored["format"] > FORMAT:
            raise InputError(f"{path} has format {stored['format']}, newer than {FORMAT}: upgrade irwatch")
        weights = [stored[f"layer{index}"].astype(np.float32) for index in range(len(LAYERS))]
        universe = Universe(*(stored[name] for name in Universe._fields))
        return CloseLook(stored["labels"].tolist(), weights, universe, stored["framing"])


def deep_features(weights: list[np.ndarray], patches: np.ndarray, aspects: np.ndarray) -> np.ndarray:
    """(n, features) of patches and the logs of their boxes' aspects."""
    features = np.empty((len(patches), LAYERS[-1][2]), np.float32)
    for start in range(0, len(patches), _BATCH):
        batch = slice(start, start + _BATCH)
        features[batch] = respond(weights, normalised(patches[batch]), aspects[batch])[-1][1][:, 0, 0]
    return features


def offsets_between(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How far each other box's middle lies from the box's, in its sizes, and the log ratios of the sizes."""
    shift = (others[:, :2] + others[:, 2:] / 2 - boxes[:, :2]) / boxes[:, 2:] - 0.5
    return np.hstack([shift, np.log(others[:, 2:] / boxes[:, 2:])])
