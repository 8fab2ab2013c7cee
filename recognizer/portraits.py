"""Pictures for people: what a window held, and the known view that it resembles."""

from collections.abc import Sequence

import cv2
import numpy as np

from .appearance import Appearance
from .cropping import Surroundings, Window, resample
from .manifold import Eigenspace
from .nearest_points import nearest_points
from .views import Samples, View

PORTRAIT_PX = 32


def typical_views(
    space: Eigenspace, views: Sequence[View], samples: Samples, appearance: Appearance
) -> np.ndarray:
    """The portrait of the view nearest to each node, since normalised features cannot be drawn."""
    clean = samples.features[np.unique(samples.view, return_index=True)[1]]
    points = (clean - space.mean) / space.noise @ np.linalg.pinv(space.basis)
    chosen, node = np.unique(nearest_points(points, space.anchors)[1][:, 0], return_inverse=True)
    return np.array([portrait(views[i].image, views[i].box, appearance) for i in chosen])[node]


def portrait(image: np.ndarray, box: np.ndarray, appearance: Appearance) -> np.ndarray:
    """The window that `appearance` takes around `box`, as a small uint8 picture."""
    plain = Appearance(PORTRAIT_PX, margin=appearance.margin, orientations=0)
    around, window = Surroundings.empty(plain, 1), Window.empty(plain)
    around.cut(plain, image, box[None], None, 1, 0.0)
    resample(plain, around.planes[0], around.layout[0], box, window)
    return to_picture(window.patches[0], PORTRAIT_PX)


def to_picture(values: np.ndarray, side_px: int) -> np.ndarray:
    """A square uint8 picture of `values`, stretched from black to white."""
    resized = cv2.resize(values.astype(np.float32), (side_px, side_px))
    return cv2.normalize(resized, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
