"""A picture of what a lesson learnt: for each class its mean, and the ways in which it varies most."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...recognizer import Degradation, Model
from ...recognizer.manifold import Eigenspace
from ...recognizer.views import View, sample_views

_TILE_PX = 96
_CAPTION_PX = 24
_AXES = 7
_MOST_VIEWS = 500
_MARGIN = 0.15


def draw_eigenimages(model: Model) -> np.ndarray:
    """One row for each class of the model's last lesson, as 8-bit grey."""
    views = model.lessons[-1].views
    spaces = {space.label: space for space in model.eigenspaces}
    rows = []
    for label in dict.fromkeys(view.label for view in views):
        own = [view for view in views if view.label == label]
        caption = np.zeros((_CAPTION_PX, (1 + _AXES) * _TILE_PX), np.uint8)
        cv2.putText(caption, f"{label}: mean and eigenimages", (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,))
        rows += [caption, _row(model, spaces[label], own[:: 1 + len(own) // _MOST_VIEWS])]
    return np.vstack(rows)


def _row(model: Model, space: Eigenspace, views: Sequence[View]) -> np.ndarray:
    """An axis lies among features, not pixels, so it is shown as the change in the pictures along it."""
    samples = sample_views(views, model.options.appearance, Degradation(copies=0), np.random.default_rng(0))
    coefficients = (samples.features - space.mean) / space.noise @ np.linalg.qr(space.basis.T)[0]
    weights, spreads, _ = np.linalg.svd(coefficients - coefficients.mean(axis=0), full_matrices=False)
    patches = np.array([_patch(view) for view in views])
    pictures = [patches.mean(axis=0), *np.tensordot(weights[:, spreads > 1e-3].T[:_AXES], patches, 1)]
    row = np.zeros((_TILE_PX, (1 + _AXES) * _TILE_PX), np.uint8)
    for column, picture in enumerate(pictures):
        tile = 128 + 127 * picture / max(np.abs(picture).max(), 1e-6)
        row[:, column * _TILE_PX : (column + 1) * _TILE_PX - 2] = tile[:, :-2]
    return row


def _patch(view: View) -> np.ndarray:
    x, y, width, height = view.box.tolist()
    step = (1 + 2 * _MARGIN) / _TILE_PX
    to_image = np.array([[width * step, 0, x - _MARGIN * width], [0, height * step, y - _MARGIN * height]])
    patch = cv2.warpAffine(
        view.image.astype(np.float32),
        to_image,
        (_TILE_PX, _TILE_PX),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return (patch - patch.mean()) / (patch.std() + 1e-3)
