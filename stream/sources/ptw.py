"""CEDIP's PTW: a main header, then frames of 16-bit counts, each with a header of its own."""

import struct
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from ...errors import InputError
from .binary import read_array, read_exactly
from .picture import Clip, Picture, Pictures, check_size

_MAX_HEADER_BYTES = 1 << 20
_TIME_FIELDS_END = 161


def read_ptw(path: Path) -> Clip:
    with path.open("rb") as file:
        header = read_exactly(file, 407)
    main_size, frame_header_size = struct.unpack_from("<2I", header, 11)
    (count,) = struct.unpack_from("<I", header, 27)
    width, height = struct.unpack_from("<2H", header, 377)
    (period,) = struct.unpack_from("<f", header, 403)
    check_size(width, height)
    if not (len(header) <= main_size <= _MAX_HEADER_BYTES and frame_header_size <= _MAX_HEADER_BYTES):
        raise InputError(
            f"the file is damaged: it claims headers of {main_size} and {frame_header_size} bytes"
        )
    body_size = path.stat().st_size - main_size
    plain_size = frame_header_size + 2 * width * height
    # Lock-in recordings put a row of reference values ahead of each picture.
    extra = 2 * width if body_size == count * (plain_size + 2 * width) else 0
    count = count or body_size // plain_size

    def pictures() -> Pictures:
        with path.open("rb") as file:
            file.seek(main_size)
            for _ in range(count):
                frame_header = read_exactly(file, frame_header_size + extra)[:frame_header_size]
                yield Picture(read_array(file, (height, width), "<u2"), _time_of_day(frame_header))

    # The header's period is the camera's, and a recording may keep only some of its frames.
    with suppress(EOFError, ValueError), closing(pictures()) as start:
        first, second = (picture.time or 0.0 for picture in islice(start, 2))
        period = second - first if second > first else period
    return Clip(pictures(), count, 1 / period if 1e-6 < period < 1e6 else None)


def _time_of_day(frame_header: bytes) -> float | None:
    if len(frame_header) < _TIME_FIELDS_END:
        return None
    minute, hour, hundredths, second = frame_header[80:84]
    return hour * 3600 + minute * 60 + second + hundredths / 100 + frame_header[160] / 1000
