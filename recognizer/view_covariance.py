"""A covariance for each pose, and between poses (Lina, Takahashi, Ide and Murase: VCEI).

Coefficients are first whitened by the covariance that a class's poses share. A pose then keeps only the few
axes along which it varies more than that: covariance = identity + sum of (variance - 1) axis axis^T.
"""

import numpy as np
from scipy.linalg import schur

_PRIOR_SAMPLES = 4  # weight of the shared covariance in each pose's own


def pose_covariances(residuals: np.ndarray, node: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's eigenvalues (nodes, k), largest first, and eigenvectors (nodes, k, k) as columns."""
    sizes = np.bincount(node)
    groups = np.split(residuals[np.argsort(node, kind="stable")], np.cumsum(sizes)[:-1])
    scatter = np.stack([group.T @ group for group in groups]) + _PRIOR_SAMPLES * np.eye(residuals.shape[1])
    values, vectors = np.linalg.eigh(scatter / (sizes + _PRIOR_SAMPLES)[:, None, None])
    return values[:, ::-1], vectors[:, :, ::-1]


def interpolate_covariance(
    values: np.ndarray, vectors: np.ndarray, fractions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The eigen-systems at `fractions` of the way between the two in `values` and `vectors`."""
    start, end = vectors
    agreement = np.einsum("ij,ij->j", start, end)
    end = end * np.where(agreement < 0, -1, 1)
    if np.linalg.det(start.T @ end) < 0:  # a reflection has no real power
        end[:, -1] *= -1
    blocks, frame = schur(end @ start.T)
    planes = [(i, i + 1) for i in np.flatnonzero(np.diag(blocks, -1))]
    half_turns = [i for i in np.flatnonzero(np.diag(blocks) < 0) if not any(i in plane for plane in planes)]
    planes += zip(half_turns[::2], half_turns[1::2], strict=True)
    powers = np.tile(np.eye(len(start)), (len(fractions), 1, 1))
    for i, j in planes:
        angles = fractions * np.arctan2(blocks[j, i], blocks[i, i])
        powers[:, i, i] = powers[:, j, j] = np.cos(angles)
        powers[:, j, i], powers[:, i, j] = np.sin(angles), -np.sin(angles)
    deviations = np.outer(1 - fractions, np.sqrt(values[0])) + np.outer(fractions, np.sqrt(values[1]))
    return deviations**2, frame @ powers @ frame.T @ start
