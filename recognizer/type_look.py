"""A second opinion on a moving vehicle's type and azimuth, for the default model's labels.

Cars, SUVs and vans differ by less than a tracker's box does from frame to frame. Deeper filters find the
vehicle's own outline inside the window.
"""

import cmath
import math
from pathlib import Path

import numpy as np

from .deep_filters import Cutter, normalised
from .deep_model import load_deep_model
from .model import Model

DEFAULT_PATH = Path(__file__).with_name("type-look.npz")

_USUAL_SILHOUETTE = np.float32(0.4)  # the share of a window that it fills


class TypeLook:
    """Its readings are the cosine and sine of the azimuth, and of twice the azimuth."""

    def __init__(self, model: Model) -> None:
        self._model, self._cutter = load_deep_model(DEFAULT_PATH), Cutter()
        known = self._model.count_known(model)
        as_shipped = known and _teaching(model, known) == _teaching(Model.default(), known)
        self.known = known if as_shipped else 0
        """How many of the labels, from the first, it judges: 0 if a user has taught any of them anew."""

    def judge(
        self, image: np.ndarray, box: np.ndarray, mask: np.ndarray, mask_step: int
    ) -> tuple[np.ndarray, float]:
        """Each type's log likelihood, and the azimuth in degrees, for a box of x, y, width and height."""
        inputs = with_silhouettes(self._cutter.outlined(image, box, mask, mask_step)[None])
        scores, readings = self._model.answer(inputs, np.log(box[2:3] / box[3:]))
        once, twice = (complex(*pair) for pair in readings.reshape(2, 2).tolist())
        # The second harmonic finds the long axis even where front and back look alike.
        axis = cmath.rect(2, cmath.phase(twice) / 2)
        facing = once + math.copysign(1, (once / axis).real) * axis
        return scores[0], math.degrees(cmath.phase(facing)) % 360


def with_silhouettes(patches: np.ndarray) -> np.ndarray:
    """The filters' inputs for (n, 2, SIZE, SIZE) levels and silhouettes."""
    return np.concatenate([normalised(patches[:, 0]), patches[:, 1, ..., None] - _USUAL_SILHOUETTE], axis=-1)


def _teaching(model: Model, count: int) -> list[tuple[str, str]]:
    """The label and category of each eigenspace of the first `count` labels."""
    labels = model.labels[:count]
    return [
        (space.label, model.category_of[space.label]) for space in model.eigenspaces if space.label in labels
    ]
