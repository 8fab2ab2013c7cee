"""Principal components with a noise level for each feature (Murase and Nayar; Moghaddam and Pentland)."""

from typing import NamedTuple

import numpy as np

_OVERSAMPLING = 12
_POWER_STEPS = 3


class Subspace(NamedTuple):
    """features = mean + (coefficients @ basis + unit noise) * noise"""

    mean: np.ndarray  # (features,)
    noise: np.ndarray  # (features,) standard deviation of what the basis leaves unexplained
    basis: np.ndarray  # (dimensions, features), orthonormal

    def project(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean) @ (self.basis / self.noise).T


def fit_subspace(
    features: np.ndarray, dimensions: int, floor: np.ndarray, rng: np.random.Generator
) -> Subspace:
    """Fit `features` (samples, features). `floor` is added to each feature's residual variance."""
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = features - mean
    components = principal_components(centred, dimensions, rng)
    centred -= centred @ components.T @ components
    noise = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred) + floor)
    return Subspace(mean, noise, np.linalg.qr((components / noise).T)[0].T)


def principal_components(centred: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The leading directions as orthonormal rows, by subspace iteration (Halko, Martinsson and Tropp).

    Time is linear in both samples and features. With few samples the result is exact.
    """
    span = rng.standard_normal((centred.shape[1], min(count + _OVERSAMPLING, *centred.shape)), np.float32)
    for _ in range(_POWER_STEPS):
        span = np.linalg.qr(centred.T @ np.linalg.qr(centred @ span)[0])[0]
    return np.linalg.svd(centred @ span, full_matrices=False)[2][:count] @ span.T
