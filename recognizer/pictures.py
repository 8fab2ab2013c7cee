"""Checks on the images, masks and boxes that callers pass in."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .impulses import without_impulses

_LARGEST_VALUE = 1e12  # sums of squares must stay inside float32


def checked_image(image: ArrayLike, name: str) -> np.ndarray:
    """A 2-D array of uint8, uint16 or float32, cleared of salt-and-pepper noise."""
    pixels = np.asarray(image)
    if pixels.ndim != 2 or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise InputError(f"{name} is {pixels.dtype} of shape {pixels.shape}: give a 2-D array of grey values")
    if pixels.dtype in (np.uint8, np.uint16):
        return without_impulses(pixels)
    if not float(np.abs(pixels).max()) < _LARGEST_VALUE:
        raise InputError(f"{name} holds NaN, infinite or huge values: replace them with grey values")
    return pixels.astype(np.float32, copy=False)


def checked_mask(mask: ArrayLike | None, image: np.ndarray, name: str) -> np.ndarray | None:
    """Zeros and ones in the shape of `image`."""
    if mask is None:
        return None
    if np.shape(mask) != image.shape:
        raise InputError(f"{name} has shape {image.shape} but its mask {np.shape(mask)}: make them equal")
    return (np.asarray(mask) != 0).view(np.uint8)


def checked_box(box: ArrayLike | None, image: np.ndarray, mask: np.ndarray | None, name: str) -> np.ndarray:
    """The box as float32. Without one, the mask's tight box, or else the whole image."""
    height, width = image.shape
    if box is None:
        box = cv2.boundingRect(mask) if mask is not None and mask.any() else (0, 0, width, height)
    values = np.array(box, np.float32)
    if values.shape != (4,) or not (np.abs(values) < 1e6).all() or (values[2:] <= 0).any():
        raise InputError(f"{name} has the box {values.tolist()}: give x, y and a positive width and height")
    if (values[:2] >= (width, height)).any() or (values[:2] + values[2:] <= 0).any():
        raise InputError(f"the box {values.tolist()} lies outside {name} of {width}x{height}: move it inside")
    return values
