"""Files that are little more than an array: NumPy's, headerless frames, and a USB camera's dumps."""

import io
import math
import struct
import tokenize
from pathlib import Path

import numpy as np

from ...errors import InputError
from .binary import read_array
from .camera_models import STACKED, unpack
from .options import raw_layout
from .picture import MAX_FRAME_BYTES, Clip, Picture, Pictures, blue_first, check_layout

# Thermal-Camera-Redux saves rows, columns, OpenCV's type and channels, then the frame as USB delivered it.
_DUMP_HEADER = struct.pack("<4H", 384, 256, 8, 2)
_DUMP_FPS = 25
_MAX_NPY_HEADER_BYTES = 4096


def read_npy(path: Path) -> Clip:
    """(height, width) or (frames, height, width), with or without a last axis of channels."""
    with path.open("rb") as file:
        head = io.BytesIO(file.read(_MAX_NPY_HEADER_BYTES))
    try:
        old = np.lib.format.read_magic(head) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, column_major, dtype = read_header(head)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError):
        raise InputError("the header of this .npy file is damaged") from None
    single = len(shape) <= 2 or (len(shape) == 3 and shape[2] <= 4)
    count, frame_shape = (1, shape) if single else (shape[0], shape[1:])
    check_layout(frame_shape, dtype)
    if column_major and not 0 <= math.prod(shape) * dtype.itemsize <= MAX_FRAME_BYTES:
        raise InputError("a large array in Fortran order cannot be streamed; save np.ascontiguousarray of it")

    def pictures() -> Pictures:
        with path.open("rb") as file:
            file.seek(head.tell())
            if column_major:
                frames = iter(read_array(file, shape[::-1], dtype).T.reshape(count, *frame_shape))
            else:
                frames = (read_array(file, frame_shape, dtype) for _ in range(count))
            for pixels in frames:
                yield Picture(blue_first(pixels))

    return Clip(pictures(), count)


def read_raw(path: Path, raw: str) -> Clip:
    shape, dtype = raw_layout(raw)

    def pictures() -> Pictures:
        with path.open("rb") as file:
            while file.peek(1):
                yield Picture(read_array(file, shape, dtype))

    return Clip(pictures(), path.stat().st_size // (math.prod(shape) * dtype.itemsize) or None)


def is_camera_dump(head: bytes) -> bool:
    return head.startswith(_DUMP_HEADER)


def read_camera_dump(path: Path) -> Clip:
    size = len(_DUMP_HEADER) + 384 * 256 * 2

    def pictures() -> Pictures:
        with path.open("rb") as file:
            while file.peek(1):
                picture = unpack(STACKED, read_array(file, (size,), "u1")[len(_DUMP_HEADER) :])
                assert picture is not None
                yield picture

    return Clip(pictures(), path.stat().st_size // size, _DUMP_FPS)
