"""Deep filters with an eigenspace on top, and their file. The close look and the type look are each one."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .deep_filters import LAYERS, deep_features
from .model import Model

FORMAT = 1


class Universe(NamedTuple):
    """One eigenspace for all labels, with a point in it for each.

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


class DeepModel(NamedTuple):
    """Filters, and what is read from their features."""

    labels: list[str]
    weights: list[np.ndarray]
    universe: Universe
    readout: np.ndarray  # (features, readings)

    def answer(self, inputs: np.ndarray, aspects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each window's log likelihood at each anchor, and its readings."""
        features = deep_features(self.weights, inputs, aspects)
        return self.universe.scores(self.universe.project(features)), features @ self.readout

    def count_known(self, model: Model) -> int:
        """How many of a model's labels, from the first, this knows: the default model's, or none."""
        count = len(self.labels)
        return count if model.options.appearance.filters and list(model.labels[:count]) == self.labels else 0

    def save(self, path: Path) -> None:
        layers: dict[str, Any] = {
            f"layer{index}": own.astype(np.float16) for index, own in enumerate(self.weights)
        }
        with path.open("wb") as file:
            np.savez_compressed(
                file,
                format=FORMAT,
                labels=self.labels,
                readout=self.readout,
                **self.universe._asdict(),
                **layers,
            )


@cache
def load_deep_model(path: Path) -> DeepModel:
    with np.load(path) as stored:
        if stored["format"] > FORMAT:
            raise InputError(f"{path} has format {stored['format']}, newer than {FORMAT}: upgrade irwatch")
        weights = [stored[f"layer{index}"].astype(np.float32) for index in range(len(LAYERS))]
        universe = Universe(*(stored[name] for name in Universe._fields))
        return DeepModel(stored["labels"].tolist(), weights, universe, stored["readout"])
