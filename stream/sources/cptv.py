"""The Cacophony Project's thermal video."""

import logging
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cptv import CPTVReader
from cptv.reader import Field

from ...errors import InputError
from .picture import Clip, Picture, Pictures

_LEPTON_FPS = 9
# The library keeps tables of 32 bytes a pixel for each bit width that it meets.
_MAX_PIXELS = 1 << 20

# It would remark on an unknown field in every frame.
logging.getLogger("cptv").setLevel(logging.ERROR)


def read_cptv(path: Path) -> Clip:
    with path.open("rb") as file, _damage_reported():
        header = _BoundedReader(file)
    width, height = header.x_resolution, header.y_resolution
    if not 0 < width * height <= _MAX_PIXELS:
        raise InputError(f"a frame of {width}x{height} is outside the limit for CPTV of one megapixel")
    fps = header.fps or _LEPTON_FPS
    began = header.timestamp.timestamp()

    def pictures() -> Pictures:
        with path.open("rb") as file, _damage_reported():
            reader = _BoundedReader(file)
            first_uptime = None
            for frame in reader:
                # A background frame leads the clip, but was taken at some other time.
                if frame.background_frame or not frame.time_on:
                    yield Picture(frame.pix)
                    continue
                uptime = frame.time_on.total_seconds()
                first_uptime = first_uptime or uptime
                yield Picture(frame.pix, uptime, began + uptime - first_uptime if began else None)
            # The library takes a cut between two frames for the end; gzip knows better.
            reader.s.read(1)

    return Clip(pictures(), header.num_frames, fps)


class _BoundedReader(CPTVReader):
    def _read_section(self, stream: object) -> tuple[bytes, dict]:
        kind, fields = super()._read_section(stream)
        if fields.get(Field.FRAME_SIZE, 0) > 4 * _MAX_PIXELS:
            raise ValueError(f"a frame claims {fields[Field.FRAME_SIZE]} bytes")
        return kind, fields

    def _read_uint64(self, stream: object) -> int:
        """Only dates have this size. Of one past the year 9999, the library would tell standard output."""
        microseconds = super()._read_uint64(stream)
        return microseconds if microseconds < 2.5e17 else 0


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, ValueError, struct.error, zlib.error) as error:
        raise InputError(
            f"it is gzip, but no sound CPTV file ({error}); unpack any other format first"
        ) from None
