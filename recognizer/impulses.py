"""Salt-and-pepper noise, which has to go before a picture is averaged down.

Averaging spreads an impulse over its whole cell. Once most cells hold one, robust sampling has none to keep.
"""

import cv2
import numpy as np

_NOTICEABLE_SHARE = 0.005


def without_impulses(image: np.ndarray) -> np.ndarray:
    """In an unsigned picture strewn with lone black and white pixels, replace both by their median."""
    extreme = (image == 0) | (image == np.iinfo(image.dtype).max)
    if extreme.mean() < _NOTICEABLE_SHARE:
        return image
    median = cv2.medianBlur(image, 5)
    lone = extreme & (cv2.absdiff(image, median) > np.iinfo(image.dtype).max // 2)
    if lone.mean() < _NOTICEABLE_SHARE:
        return image
    return np.where(extreme, cv2.medianBlur(np.where(extreme, median, image), 3), image)
