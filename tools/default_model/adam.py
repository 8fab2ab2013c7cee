"""Adam with decoupled weight decay (Loshchilov and Hutter, 2019)."""

from collections.abc import Sequence

import numpy as np

_WARM_UP_STEPS, _DECAY = 200, 0.05


class Adam:
    """Moves `arrays` in place, at a rate that falls to zero by `total_steps`. The first `decayed` shrink."""

    def __init__(self, arrays: Sequence[np.ndarray], decayed: int, rate: float, total_steps: int) -> None:
        self.steps = 0
        self._arrays, self._decayed, self._rate, self._total_steps = arrays, decayed, rate, total_steps
        self._moments = [np.zeros((2, *array.shape), np.float32) for array in arrays]

    def step(self, gradients: Sequence[np.ndarray]) -> None:
        self.steps += 1
        rate = self._rate * min(self.steps / _WARM_UP_STEPS, 1 - self.steps / self._total_steps)
        unbiased = rate * (1 - 0.99**self.steps) ** 0.5
        for array, (mean, square), gradient in zip(self._arrays, self._moments, gradients, strict=True):
            # The small constants keep an unused weight's moments from becoming denormal, and so slow.
            mean += 0.1 * (gradient + 1e-20 - mean)
            square += 0.01 * (gradient**2 + 1e-16 - square)
            array -= unbiased * mean / np.sqrt(square)
        for array in self._arrays[: self._decayed]:
            array *= 1 - rate * _DECAY
