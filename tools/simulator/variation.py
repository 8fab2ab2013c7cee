"""Dimensions that are typical without a random generator, and varied with one."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Option = TypeVar("Option")


class Variation:
    def __init__(self, rng: np.random.Generator | None) -> None:
        self._rng = rng

    def __call__(self, low: float, high: float) -> float:
        return (low + high) / 2 if self._rng is None else float(self._rng.uniform(low, high))

    def chance(self, probability: float) -> bool:
        return self(0, 1) < probability

    def pick(self, options: Sequence[Option]) -> Option:
        """The first option is the typical one."""
        return options[0 if self._rng is None else int(self._rng.integers(len(options)))]
