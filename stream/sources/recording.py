"""irwatch's own lossless recordings. docs/sources.md gives the layout."""

import math
import os
import queue
import struct
import threading
import time
import zlib
from array import array
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
import numpy as np

from ...errors import InputError
from ..calibration import FlirCalibration, LinearCalibration
from ..frame import Frame
from .binary import read_exactly
from .picture import MAX_FRAME_BYTES, Clip, Picture, Pictures, check_size

MAGIC = b"irwatch\x1a"
VERSION = 1
_FILE_HEADER = struct.Struct("<8sI")
# The sizes of a frame's description and pixels, and the CRC-32 of both.
_FRAME_HEADER = struct.Struct("<3I")
_MAX_DESCRIPTION_BYTES = 4096
# Two seconds of a fast camera. Past that, the disk is too slow and `write` waits for it.
_QUEUE_FRAMES = 120
# When this many frames wait, they are stored as they are, so that a slow processor holds up nothing.
_BACKLOG_FRAMES = 8
_SYNC_SECONDS = 2.0


class _Description(msgspec.Struct, omit_defaults=True):
    index: Annotated[int, msgspec.Meta(ge=0)]
    time: float
    width: int
    height: int
    bits: Literal[8, 16]
    compressed: bool
    timestamp: float | None = None
    linear: LinearCalibration | None = None
    flir: FlirCalibration | None = None


class Recorder:
    """Saves frames so that `open_source` gives them back exactly. A thread of its own does the work."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        try:
            self._file = self._path.open("xb")
        except FileExistsError:
            raise InputError(
                f"{path} exists, and a recording is never overwritten; give a new name"
            ) from None
        self._file.write(_FILE_HEADER.pack(MAGIC, VERSION))
        self._queue: queue.Queue[Frame | None] = queue.Queue(_QUEUE_FRAMES)
        self._error: OSError | None = None
        self._time = -math.inf
        self._thread = threading.Thread(target=self._save, name=f"recorder {path}", daemon=True)
        self._thread.start()

    def write(self, frame: Frame) -> None:
        """Queue a frame, whose pixels must not change afterwards. Raises OSError once the disk has failed."""
        if not isinstance(frame.calibration, LinearCalibration | FlirCalibration | None):
            raise InputError(f"{self._path}: only a LinearCalibration or a FlirCalibration can be recorded")
        if frame.pixels.ndim != 2 or frame.pixels.dtype not in (np.uint8, np.uint16):
            raise InputError(f"{self._path}: only frames of one uint8 or uint16 channel can be recorded")
        if not self._time < frame.time < math.inf:
            raise InputError(f"{self._path}: frame {frame.index} is not later than the one before it")
        if self._error:
            raise self._error
        self._time = frame.time
        self._queue.put(frame)

    def close(self) -> None:
        """Wait until every frame is on the disk. A recording without frames is removed."""
        if self._thread.is_alive():
            self._queue.put(None)
            self._thread.join()
            if self._time == -math.inf:
                self._path.unlink()
            elif self._error:
                raise self._error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _save(self) -> None:
        frames = iter(self._queue.get, None)
        synced = time.monotonic()
        try:
            with self._file as file:
                for frame in frames:
                    file.writelines(_encode(frame, compress=self._queue.qsize() < _BACKLOG_FRAMES))
                    file.flush()
                    if time.monotonic() - synced > _SYNC_SECONDS:
                        os.fsync(file.fileno())
                        synced = time.monotonic()
                os.fsync(file.fileno())
        except OSError as error:
            self._error = OSError(error.errno, error.strerror, str(self._path))
            for _ in frames:
                pass


def read_recording(path: Path) -> Clip:
    with path.open("rb") as file:
        _, version = _FILE_HEADER.unpack(read_exactly(file, _FILE_HEADER.size))
        if version != VERSION:
            raise InputError(f"it is a recording of version {version}, not {VERSION}; upgrade irwatch")
        times = array("d")
        # Damage is reported when the reading reaches it, after the frames ahead of it.
        with suppress(EOFError, ValueError, msgspec.DecodeError):
            for description_size, pixels_size, _ in _frame_headers(file):
                times.append(msgspec.json.decode(file.read(description_size), type=_Description).time)
                file.seek(pixels_size, os.SEEK_CUR)

    def pictures() -> Pictures:
        with path.open("rb") as file:
            file.seek(_FILE_HEADER.size)
            last = -math.inf
            for description_size, pixels_size, checksum in _frame_headers(file):
                description, pixels = read_exactly(file, description_size), read_exactly(file, pixels_size)
                if zlib.crc32(pixels, zlib.crc32(description)) != checksum:
                    if not file.peek(1).strip(b"\0"):
                        raise EOFError
                    raise InputError(f"the recording is damaged before byte {file.tell()}")
                picture = _decode(description, pixels)
                if picture.time is None or picture.time <= last:
                    raise InputError(
                        f"the recording is damaged: its time does not rise at frame {picture.number}"
                    )
                last = picture.time
                yield picture

    span = times[-1] - times[0] if times else 0
    return Clip(pictures(), len(times), (len(times) - 1) / span if span > 0 else None)


def _frame_headers(file: BufferedReader) -> Iterator[tuple[int, int, int]]:
    while file.peek(1):
        description_size, pixels_size, checksum = _FRAME_HEADER.unpack(read_exactly(file, _FRAME_HEADER.size))
        # A power cut can leave zeros where the last frames should be.
        if description_size == 0:
            raise EOFError
        if description_size > _MAX_DESCRIPTION_BYTES or pixels_size > MAX_FRAME_BYTES:
            raise InputError(f"the recording is damaged before byte {file.tell()}")
        yield description_size, pixels_size, checksum


def _encode(frame: Frame, compress: bool) -> tuple[bytes, bytes, bytes]:
    pixels = np.ascontiguousarray(frame.pixels, frame.pixels.dtype.newbyteorder("<"))
    height, width = pixels.shape
    if compress:
        # Differences between rows are small, so their high bytes, kept together, pack into little.
        differences = pixels.copy()
        differences[1:] -= pixels[:-1]
        differences += 128
        packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
        data = (
            packer.compress(differences.view(np.uint8).reshape(pixels.size, -1).T.tobytes()) + packer.flush()
        )
    else:
        data = pixels.tobytes()
    description = msgspec.json.encode(
        _Description(
            *(int(frame.index), float(frame.time), width, height),
            bits=16 if pixels.itemsize == 2 else 8,
            compressed=compress,
            timestamp=frame.timestamp,
            linear=frame.calibration if isinstance(frame.calibration, LinearCalibration) else None,
            flir=frame.calibration if isinstance(frame.calibration, FlirCalibration) else None,
        ),
        enc_hook=float,
    )
    return (
        _FRAME_HEADER.pack(len(description), len(data), zlib.crc32(data, zlib.crc32(description))),
        description,
        data,
    )


def _decode(text: bytes, data: bytes) -> Picture:
    try:
        frame = msgspec.json.decode(text, type=_Description)
        check_size(frame.width, frame.height)
        shape, dtype = (frame.height, frame.width), np.dtype(f"<u{frame.bits // 8}")
        if frame.compressed:
            data = zlib.decompressobj().decompress(data, math.prod(shape) * dtype.itemsize)
            planes = np.frombuffer(data, np.uint8).reshape(dtype.itemsize, *shape)
            differences = planes[0] if frame.bits == 8 else planes[1].astype(np.uint16) << 8 | planes[0]
            pixels = np.cumsum(differences - 128, axis=0, dtype=dtype)
        else:
            pixels = np.frombuffer(data, dtype).reshape(shape)
    except (ValueError, msgspec.DecodeError, zlib.error) as error:
        raise InputError(f"the recording is damaged: {error}") from None
    return Picture(pixels, frame.time, frame.timestamp, frame.linear or frame.flir, frame.index)
