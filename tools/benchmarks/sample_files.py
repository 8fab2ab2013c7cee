"""Writes frames in every format that irwatch reads, for the readers' benchmarks and tests."""

import gzip
import struct
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import tifffile
from PIL import Image

from ...stream.calibration import LinearCalibration
from ...stream.frame import Frame
from ...stream.sources import Recorder

Frames = Sequence[np.ndarray]
BEGAN = 1_700_000_000


def noisy_frames(count: int, width: int, height: int) -> list[np.ndarray]:
    """16-bit counts: a slope, a warm square that moves, and sensor noise."""
    rng = np.random.default_rng(0)
    ground = np.linspace(17000, 17400, width) + np.linspace(0, 300, height)[:, None]
    frames = [(ground + rng.normal(0, 8, ground.shape)).astype(np.uint16) for _ in range(count)]
    for index, frame in enumerate(frames):
        frame[height // 3 : height // 2, index % width : index % width + width // 8] += 900
    return frames


def fff_frame(
    pixels: np.ndarray, seconds: float = 0, *, order: str = "<", codec: str = "", padding: int = 0
) -> bytes:
    """One FLIR frame, with the constants of an SC660. `padding` moves its records."""
    height, width = pixels.shape
    if codec == "png":
        data = cv2.imencode(".png", pixels.byteswap())[1].tobytes()
    elif codec == "jpegls":
        encoder = av.CodecContext.create("jpegls", "w")
        assert isinstance(encoder, av.VideoCodecContext)
        encoder.width, encoder.height, encoder.pix_fmt = width, height, "gray16le"
        data = bytes(encoder.encode(av.VideoFrame.from_ndarray(pixels, "gray16le"))[0])
    else:
        data = pixels.astype(order + "u2").tobytes()
    raw = struct.pack(order + "3H26x", 2, width, height) + data
    camera = bytearray(0x470)
    for offset, layout, *values in (
        (0, "H", 2),
        (0x20, "6f4xf", 1, 0, 293.15, 293.15, 293.15, 1, 0.5),
        (0x58, "3f", 21106.77, 1501, 1),
        (0x70, "5f", 0.006569, 0.01262, -0.002276, -0.00667, 1.9),
        (0xD4, "32s", b"SC660 24\xb0"),
        (0x308, "if", -7340, 0.012545258),
        (0x384, "2I", BEGAN + int(seconds), round(seconds % 1 * 1000)),
        (0x464, "H", 30),
    ):
        struct.pack_into(f"<{layout}", camera, offset, *values)
    start = 128 + padding
    header = struct.pack(">4s16s3I32x", b"FFF\0", b"irwatch", 100, 64, 2)
    directory = struct.pack(">H10xII12xH10xII12x", 0x20, start, len(camera), 1, start + len(camera), len(raw))
    return header + directory + bytes(padding) + camera + raw


def write_flir(path: Path, frames: Frames, codec: str = "") -> None:
    with path.open("wb") as file:
        for index, pixels in enumerate(frames):
            file.write(fff_frame(pixels, index / 10, codec=codec, padding=4 * (index % 3)))


def write_radiometric_jpeg(path: Path, frames: Frames) -> None:
    data = fff_frame(frames[0], codec="png")
    parts = [data[start : start + 60000] for start in range(0, len(data), 60000)]
    segments = b"".join(
        struct.pack(">2sH6sBB", b"\xff\xe1", len(part) + 10, b"FLIR\0\1", index, len(parts) - 1) + part
        for index, part in enumerate(parts)
    )
    preview = cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1].tobytes()
    path.write_bytes(preview[:2] + segments + preview[2:])


def write_ptw(path: Path, frames: Frames) -> None:
    header = bytearray(b"CED".ljust(3476, b"\0"))
    struct.pack_into("<2I8xI", header, 11, len(header), 1016, len(frames))
    struct.pack_into("<3H20xf", header, 377, *frames[0].shape[::-1], 14, 0.1)
    with path.open("wb") as file:
        file.write(header)
        for index, pixels in enumerate(frames):
            time_of_day = bytes([index // 600 % 60, 12, index % 10 * 10, index // 10 % 60])
            file.write((bytes(80) + time_of_day).ljust(1016, b"\0") + pixels.astype("<u2").tobytes())


def write_cptv(path: Path, frames: Frames) -> None:
    def section(kind: bytes, **fields: bytes) -> bytes:
        body = b"".join(bytes([len(value)]) + code.encode() + value for code, value in fields.items())
        return kind + bytes([len(fields)]) + body

    word = struct.Struct("<I").pack
    height, width = frames[0].shape
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.write(b"CPTV\2")
        file.write(section(b"H", T=struct.pack("<Q", BEGAN * 10**6), X=word(width), Y=word(height), C=b"\1"))
        previous = np.zeros((height, width), np.int32)
        for index, pixels in enumerate(frames):
            change, previous = pixels - previous, pixels.astype(np.int32)
            change[1::2] = change[1::2, ::-1]
            data = struct.pack("<i", change[0, 0]) + np.diff(change.ravel()).astype(">i2").tobytes()
            file.write(section(b"F", t=word(5000 + 100 * index), w=b"\x10", f=word(len(data))) + data)


def write_video(
    path: Path, frames: Frames, codec: str = "libx264", layout: str = "yuv420p", fps: int = 10, **options: str
) -> None:
    """Grey frames of 8 or 16 bits, or colour with blue first."""
    given = "bgr24" if frames[0].ndim == 3 else "gray" if frames[0].dtype == np.uint8 else "gray16le"
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, Fraction(fps), options=options)
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt, encoder.thread_count = layout, 1
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, given)
            # By way of colour, so that grey is fitted into video's range of 16 to 235.
            container.mux(stream.encode(frame.reformat(format="bgr24") if layout == "yuv420p" else frame))
        container.mux(stream.encode())


def write_npy(path: Path, frames: Frames) -> None:
    with path.open("wb") as file:
        shape = (len(frames), *frames[0].shape)
        np.lib.format.write_array_header_1_0(file, {"descr": "<u2", "fortran_order": False, "shape": shape})
        file.writelines(pixels.tobytes() for pixels in frames)


def write_tiff(path: Path, frames: Frames) -> None:
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for pixels in frames:
            tiff.write(pixels, metadata=None)


def write_lzw_tiff(path: Path, frames: Frames) -> None:
    first, *others = map(Image.fromarray, frames)
    first.save(path, "TIFF", compression="tiff_lzw", save_all=True, append_images=others)


def write_recording(path: Path, frames: Frames) -> None:
    with Recorder(path) as recorder:
        for index, pixels in enumerate(frames):
            recorder.write(Frame(pixels, index / 10, index, BEGAN + index / 10, LinearCalibration(1 / 64)))


def write_folder(path: Path, frames: Frames, suffix: str) -> None:
    path.mkdir()
    for index, pixels in enumerate(frames, 1):
        (path / f"{index}{suffix}").write_bytes(cv2.imencode(suffix, pixels)[1].tobytes())


# By file name. Each keeps 16-bit frames exactly.
WRITERS: dict[str, Callable[[Path, Frames], None]] = {
    "flir.seq": write_flir,
    "flir.csq": partial(write_flir, codec="jpegls"),
    "cedip.ptw": write_ptw,
    "cacophony.cptv": write_cptv,
    "stack.npy": write_npy,
    "stack.tiff": write_tiff,
    "lzw.tiff": write_lzw_tiff,
    "ffv1.mkv": partial(write_video, codec="ffv1", layout="gray16le"),
    "recording.irw": write_recording,
    "pgm-folder": partial(write_folder, suffix=".pgm"),
    "png-folder": partial(write_folder, suffix=".png"),
}
