"""Principal components beside Isomap, each followed by the nearest training point."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.manifold import Isomap

from ...recognizer.eigenspace import principal_components
from ...recognizer.nearest_points import nearest_points
from .coil import EVEN, ODD, VIEWS
from .result import Result, percent
from .spoiling import shrink

_DIMENSIONS = (2, 3, 4, 6, 10)


def isomap(images: np.ndarray) -> Result:
    """Which object, in one embedding of all; and which pose, in an embedding of each object alone."""
    small = np.array([[shrink(view).ravel() for view in row] for row in images], np.float32)
    small /= np.linalg.norm(small, axis=2, keepdims=True)
    known, unseen = small[:, EVEN], small[:, ODD]
    thing = np.arange(len(images)).repeat(len(EVEN))
    rows: dict[str, Sequence[float]] = {}
    for name, embed in {"PCA": _by_pca, "Isomap": _by_isomap}.items():
        together = embed(np.concatenate(known), np.concatenate(unseen), 5)
        apart = [embed(*pair, 2) for pair in zip(known, unseen, strict=True)]
        rows[f"object, {name}"] = [
            percent(thing[_nearest(*together, count)] == thing) for count in _DIMENSIONS
        ]
        steps = [[(2 * _nearest(*pair, count) - ODD) % VIEWS for pair in apart] for count in _DIMENSIONS]
        rows[f"pose, {name}"] = [percent(np.isin(step, (1, VIEWS - 1)).ravel().tolist()) for step in steps]
    return Result("COIL-20: PCA and Isomap, by dimensions", [str(count) for count in _DIMENSIONS], rows)


def _by_pca(known: np.ndarray, unseen: np.ndarray, _: int) -> tuple[np.ndarray, np.ndarray]:
    basis = principal_components(known - known.mean(axis=0), max(_DIMENSIONS), np.random.default_rng(0))
    return known @ basis.T, unseen @ basis.T


def _by_isomap(known: np.ndarray, unseen: np.ndarray, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    # The neighbour graph falls apart between objects, and scikit-learn warns as it joins the pieces.
    with warnings.catch_warnings(action="ignore"):
        embedding = Isomap(n_neighbors=neighbours, n_components=max(_DIMENSIONS), eigen_solver="dense")
        return embedding.fit_transform(known.astype(float)), embedding.transform(unseen.astype(float))


def _nearest(known: np.ndarray, unseen: np.ndarray, dimensions: int) -> np.ndarray:
    return nearest_points(known[:, :dimensions], unseen[:, :dimensions])[1][:, 0]
