"""The Cacophony Project's thermal video."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cptv import CPTVReader

from ...errors import InputError
from .picture import Clip, Picture, Pictures, check_size

_LEPTON_FPS = 9


def read_cptv(path: Path) -> Clip:
    with path.open("rb") as file, _damage_reported():
        header = CPTVReader(file)
    check_size(header.x_resolution, header.y_resolution)
    fps = header.fps or _LEPTON_FPS
    began = header.timestamp.timestamp()

    def pictures() -> Pictures:
        with path.open("rb") as file, _damage_reported():
            reader = CPTVReader(file)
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


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, ValueError, struct.error, zlib.error) as error:
        raise InputError(
            f"it is gzip, but no sound CPTV file ({error}); unpack any other format first"
        ) from None
