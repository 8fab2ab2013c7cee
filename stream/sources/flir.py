"""FLIR's FFF frames: alone, one after another in SEQ and CSQ files, or inside a radiometric JPEG."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from ...errors import InputError
from ..calibration import FlirCalibration
from .binary import read_array, read_exactly
from .picture import MAX_FRAME_BYTES, MAX_PIXELS, Clip, Picture, Pictures, check_size

_MAGIC = b"FFF\0"
_PIXELS, _CAMERA = 0x01, 0x20
_ENTRY_BYTES = 32
_MAX_ENTRIES = 1024
_PIXELS_HEADER_BYTES = 0x20
_CAMERA_BYTES = 0x466
_MAX_PADDING_BYTES = 4096
_CODECS = {b"\x89PNG": "png", b"\xff\xd8\xff\xf7": "jpegls"}


class _Record(NamedTuple):
    start: int
    size: int


class _Camera(NamedTuple):
    calibration: FlirCalibration | None = None
    timestamp: float | None = None
    fps: float | None = None


def read_flir(path: Path) -> Clip:
    count, first, last = 0, _Camera(), _Camera()
    # Damage is reported when the reading reaches it, after the frames ahead of it.
    with path.open("rb") as file, suppress(EOFError, InputError):
        for count, records in enumerate(_frames(file), 1):
            if count == 1:
                first = _camera(file, records)
        last = _camera(file, records) if count else last

    def pictures() -> Pictures:
        with path.open("rb") as file:
            for records in _frames(file):
                yield _picture(file, records)

    # The rate that a file declares is the camera's, not the recording's.
    span = (last.timestamp or 0) - (first.timestamp or np.inf)
    return Clip(pictures(), count, (count - 1) / span if span > 0 else first.fps)


def radiometric_picture(segments: list[bytes]) -> Picture | None:
    """The counts in a JPEG's APP1 segments, if it has any."""
    parts = sorted((part for part in segments if part.startswith(b"FLIR\0")), key=lambda part: part[6:7])
    file = io.BytesIO(b"".join(part[8:] for part in parts))
    records = next(_frames(file), None) if file.getvalue().startswith(_MAGIC) else None
    return _picture(file, records) if records else None


def _frames(file: io.BufferedIOBase) -> Iterator[dict[int, _Record]]:
    """The records of each frame that has pixels. The magic is never searched for: pixels can spell it."""
    file_size = file.seek(0, io.SEEK_END)
    start = 0
    while start < file_size:
        file.seek(start)
        header = file.read(64)
        if not header.startswith(_MAGIC):
            ahead = header + file.read(_MAX_PADDING_BYTES)
            if padding := len(ahead) - len(ahead.lstrip(b"\0")):
                start += padding
                continue
        if len(header) < 64:
            raise EOFError
        order = ">" if 100 <= int.from_bytes(header[0x14:0x18], "big") < 200 else "<"
        version, directory, entries = struct.unpack_from(order + "3I", header, 0x14)
        if not (header.startswith(_MAGIC) and 100 <= version < 200 and entries <= _MAX_ENTRIES):
            raise InputError(f"the file is damaged: no FLIR frame starts at byte {start}")
        file.seek(start + directory)
        table = read_exactly(file, entries * _ENTRY_BYTES)
        records: dict[int, _Record] = {}
        end = start + max(directory + len(table), len(header))
        for kind, offset, size in struct.iter_unpack(order + "H10xII12x", table):
            if kind:
                records.setdefault(kind, _Record(start + offset, size))
                end = max(end, start + offset + size)
        if end - start > MAX_FRAME_BYTES:
            raise InputError(f"the file is damaged: the frame at byte {start} claims {end - start} bytes")
        if end > file_size:
            raise EOFError
        if _PIXELS in records:
            yield records
        start = end


def _byte_order(record: bytes) -> str:
    """Each record has its own, in which its first word reads 2."""
    return ">" if record.startswith(b"\0\2") else "<"


def _picture(file: io.BufferedIOBase, records: dict[int, _Record]) -> Picture:
    start, size = records[_PIXELS]
    file.seek(start)
    header = read_exactly(file, _PIXELS_HEADER_BYTES + 4)
    order = _byte_order(header)
    width, height = struct.unpack_from(order + "2H", header, 2)
    check_size(width, height)
    file.seek(start + _PIXELS_HEADER_BYTES)
    size -= _PIXELS_HEADER_BYTES
    if size > 0 and (codec := _CODECS.get(header[-4:])):
        pixels = _decompress(codec, read_exactly(file, size))
    elif size >= 2 * width * height:
        pixels = read_array(file, (height, width), order + "u2")
    else:
        raise InputError(f"the file is damaged: {size} bytes cannot hold a frame of {width}x{height}")
    camera = _camera(file, records)
    return Picture(pixels, camera.timestamp, camera.timestamp, camera.calibration)


def _decompress(codec: str, data: bytes) -> np.ndarray:
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.options, decoder.thread_count = {"max_pixels": str(MAX_PIXELS)}, 1
    try:
        frames = decoder.decode(av.Packet(data))
    except av.FFmpegError:
        frames = []
    if not frames or not frames[0].format.name.startswith("gray16"):
        raise InputError(f"the file is damaged: a frame's {codec} pixels cannot be decoded")
    pixels = frames[0].to_ndarray().astype(np.uint16, copy=False)
    if codec == "jpegls":
        # FFmpeg shifts samples of fewer than 16 bits up to full scale. Byte 6 is their precision.
        return pixels >> max(16 - data[6], 0)
    # Most cameras write PNG samples in the wrong byte order, and some do not: the right one is smooth.
    return min(pixels, pixels.byteswap(), key=lambda p: np.abs(np.diff(p[::8].astype(np.int32))).sum())


def _camera(file: io.BufferedIOBase, records: dict[int, _Record]) -> _Camera:
    if _CAMERA not in records:
        return _Camera()
    start, size = records[_CAMERA]
    file.seek(start)
    record = file.read(min(size, _CAMERA_BYTES)).ljust(_CAMERA_BYTES, b"\0")
    order = _byte_order(record)

    def fields(offset: int, layout: str) -> tuple:
        return struct.unpack_from(order + layout, record, offset)

    emissivity, distance, reflected, air, window, transmission, humidity = fields(0x20, "6f4xf")
    r1, b, f = fields(0x58, "3f")
    alpha1, alpha2, beta1, beta2, x = fields(0x70, "5f")
    o, r2 = fields(0x308, "if")
    seconds, milliseconds = fields(0x384, "2I")
    calibration = FlirCalibration(
        *(r1, r2, b, f, o),
        emissivity=emissivity,
        reflected_k=reflected,
        distance_m=distance,
        air_k=air,
        humidity=humidity / 100 if humidity > 2 else humidity,
        window_k=window,
        window_transmission=transmission or 1.0,
        alpha=(alpha1, alpha2),
        beta=(beta1, beta2),
        x=x,
    )
    return _Camera(
        calibration if calibration.usable else None,
        seconds + (milliseconds & 0xFFFF) / 1000 if seconds else None,
        fields(0x464, "H")[0] or None,
    )
