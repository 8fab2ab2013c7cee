"""Momentum with orthogonalised steps (Jordan and others, 2024). Deep filters learn faster than by Adam."""

from collections.abc import Sequence

import numpy as np

_WARM_UP_STEPS, _MOMENTUM, _DECAY = 100, 0.9, 0.015


class Muon:
    """Moves tall `matrices` in place, at a rate that falls to zero by `total_steps`."""

    def __init__(self, matrices: Sequence[np.ndarray], rate: float, total_steps: int) -> None:
        self._matrices, self._rate, self._steps, self._total_steps = matrices, rate, 0, total_steps
        self._momenta = [np.zeros_like(matrix) for matrix in matrices]

    def step(self, gradients: Sequence[np.ndarray]) -> None:
        self._steps += 1
        rate = self._rate * min(self._steps / _WARM_UP_STEPS, 1 - self._steps / self._total_steps)
        for matrix, momentum, gradient in zip(self._matrices, self._momenta, gradients, strict=True):
            momentum *= _MOMENTUM
            momentum += gradient + 1e-12  # or an unused weight's would become denormal, and so slow
            matrix *= 1 - rate * _DECAY
            matrix -= rate * orthogonalised(gradient + _MOMENTUM * momentum)


def orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """The same singular vectors, with singular values near 1, by four Newton-Schulz steps."""
    matrix = matrix / np.linalg.norm(matrix)
    for _ in range(4):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * gram @ gram - 4.775 * gram)
    return matrix
