"""Turns a source's colour pictures into grey levels that rise with temperature."""

import math

import cv2
import numpy as np

from .options import PALETTES
from .palettes import Inverse, colour_points, named_palette

# Encoders leave the chroma of grey video this far from neutral.
GREY_CHROMA = 6
# Burnt-in text, boxes and logos colour less of a grey picture than this.
COLOURED_SHARE = 0.15
_REVIEW_FRAMES = 30
# Learning takes as long as dozens of frames, so it is not tried more often than this.
_LEARNING_FRAMES = 90
_SAMPLE_PIXELS = 25_000
# Heavy compression leaves smooth areas this far from their palette.
_MAX_MISFIT = 12.0


class Grey:
    """Finds the palette by itself unless it is named, and follows an operator who changes it."""

    def __init__(self, palette: str) -> None:
        self._automatic = palette == "auto"
        self._inverse = None if palette in ("auto", "none") else Inverse(named_palette(palette))
        self._frames = 0
        self._next_learning = 0

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        picture = np.ascontiguousarray(picture)
        if self._automatic and self._frames % _REVIEW_FRAMES == 0 and min(picture.shape[:2]) > 2:
            self._review(picture)
        self._frames += 1
        return self._inverse(picture) if self._inverse else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)

    def _review(self, picture: np.ndarray) -> None:
        chroma = np.abs(colour_points(picture[::8, ::8])[..., 1:]).max(axis=2)
        grey = np.mean(chroma > GREY_CHROMA) <= COLOURED_SHARE
        if grey and self._inverse is None:
            return
        pairs = _neighbours(picture)
        smooth = _smooth_colours(pairs)
        present = self._inverse.misfit(smooth) if self._inverse else math.inf
        # Each change shifts the levels, so it has to be worth it.
        enough = min(_MAX_MISFIT, 0.7 * present - 1)
        known = (Inverse(named_palette(name)) for name in PALETTES)
        best = min(known, key=lambda inverse: inverse.misfit(smooth))
        if not grey and best.misfit(smooth) <= enough:
            self._inverse = best
        elif present > _MAX_MISFIT and grey:
            self._inverse = None
        elif present > _MAX_MISFIT and self._frames >= self._next_learning:
            from .palette_learning import learn_palette  # Loads SciPy, which few sources need.

            self._next_learning = self._frames + _LEARNING_FRAMES
            learnt = learn_palette(pairs, smooth)
            if learnt is None or learnt.misfit(smooth) < 0.7 * present:
                self._inverse = learnt


def _neighbours(picture: np.ndarray) -> np.ndarray:
    """(n, 2, 3): colours two pixels apart, since next-door pixels share their chroma."""
    step = max(1, round((picture.size / 3 / _SAMPLE_PIXELS) ** 0.5))
    here = picture[:-2:step, :-2:step]
    others = picture[:-2:step, 2::step], picture[2::step, :-2:step]
    return np.concatenate([np.stack([here, other], axis=2).reshape(-1, 2, 3) for other in others])


def _smooth_colours(pairs: np.ndarray) -> np.ndarray:
    """A few hundred colours away from edges, where a codec mixes them, and from black side bars."""
    pairs = pairs[:: max(1, len(pairs) // 1000)]
    lit = pairs[:, 0].max(axis=1) > 2 * GREY_CHROMA
    pairs = pairs[lit] if lit.any() else pairs
    steps = np.abs(pairs[:, 0].astype(np.int16) - pairs[:, 1]).sum(axis=1)
    return pairs[steps <= np.percentile(steps, 60), 0]
