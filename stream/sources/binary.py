"""Exact reads from a binary stream."""

from io import BufferedIOBase

import numpy as np


def read_exactly(file: BufferedIOBase, size: int) -> bytes:
    data = file.read(size)
    if len(data) < size:
        raise EOFError
    return data


def read_array(file: BufferedIOBase, shape: tuple[int, ...], dtype: np.dtype | str) -> np.ndarray:
    """Read straight into a new array. A memory map would count the whole file as resident memory."""
    pixels = np.empty(shape, dtype)
    if file.readinto(pixels.reshape(-1).view(np.uint8).data) < pixels.nbytes:
        raise EOFError
    return pixels
