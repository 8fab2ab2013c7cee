"""The plain likelihood of recognizer/likelihood.py on whole batches, with its gradients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...recognizer.eigenspace import Subspace


class Terms(NamedTuple):
    """For n windows against every eigenspace."""

    values: np.ndarray  # (n, spaces, 3): out-of-space fit, in-space distance, volume
    whitened: np.ndarray  # (n, features)
    points: np.ndarray  # (n, spaces, k)
    errors: np.ndarray  # (n, spaces) squared, out of space
    distances: np.ndarray  # (n, spaces) squared, in space


class Spaces(NamedTuple):
    """Eigenspaces that share one noise level for each feature, in units of it."""

    noise: np.ndarray  # (features,)
    means: np.ndarray  # (spaces, features)
    bases: np.ndarray  # (spaces, k, features), orthogonal
    energies: np.ndarray  # (spaces, k) their squared lengths

    @classmethod
    def of(cls, subspaces: Sequence[Subspace], spreads: np.ndarray, used: int) -> "Spaces":
        """`spreads` are the coefficients' covariances. Only the first `used` features count."""
        noise = subspaces[0].noise[:used]
        loadings = np.linalg.cholesky(spreads).mT @ np.array([each.basis[:, :used] for each in subspaces])
        energies, turns = np.linalg.eigh(loadings @ loadings.mT)
        return cls(
            noise, np.array([each.mean[:used] for each in subspaces]) / noise, turns.mT @ loadings, energies
        )

    def terms(self, features: np.ndarray, shifts: np.ndarray) -> Terms:
        """`shifts` (spaces, features) move the means, in units of the noise."""
        spaces, k, count = self.bases.shape
        whitened, means = features[:, :count] / self.noise, self.means + shifts[:, :count]
        points = (whitened @ self.bases.reshape(-1, count).T).reshape(-1, spaces, k)
        points -= np.einsum("skf,sf->sk", self.bases, means)
        squares = (points / (1 + self.energies)) ** 2
        errors = (whitened**2).sum(axis=1, keepdims=True) - 2 * (whitened @ means.T) + (means**2).sum(axis=1)
        errors = np.maximum(errors - np.einsum("nsk,sk->ns", squares, 2 + self.energies), 0)
        distances = np.einsum("nsk->ns", squares)
        volumes = np.broadcast_to(np.log1p(self.energies).sum(axis=1) / 2, errors.shape)
        values = -np.stack([count * np.log1p(errors / count), k * np.log1p(distances / k), volumes], axis=-1)
        return Terms(values, whitened, points, errors, distances)

    def backward(
        self,
        terms: Terms,
        shifts: np.ndarray,
        by_fit: np.ndarray,
        by_distance: np.ndarray,
        by_point: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A loss's slopes along features and shifts, from those along two terms and along the points."""
        _, k, count = self.bases.shape
        means = self.means + shifts[:, :count]
        by_error, by_square = -by_fit / (1 + terms.errors / count), -by_distance / (1 + terms.distances / k)
        inside = (by_square[..., None] - by_error[..., None] * (2 + self.energies)) * terms.points
        inside *= 2 / (1 + self.energies) ** 2
        by_whitened = 2 * (terms.whitened * by_error.sum(axis=1, keepdims=True) - by_error @ means)
        by_whitened += (inside + by_point).reshape(len(inside), -1) @ self.bases.reshape(-1, count)
        by_shift = 2 * (means * by_error.sum(axis=0)[:, None] - by_error.T @ terms.whitened)
        by_shift -= np.einsum("sk,skf->sf", inside.sum(axis=0), self.bases)
        missing = (0, 0), (0, shifts.shape[1] - count)
        return np.pad(by_whitened / self.noise, missing), np.pad(by_shift, missing)
