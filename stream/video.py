"""H.264 in MP4, which browsers and phones play."""

import io
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Self

import av
import cv2
import numpy as np

_TICK = Fraction(1, 90_000)
# One thread and the fastest preset, since the cameras need the cores; and no look-ahead, so each picture
# comes out as it goes in.
_X264 = {"preset": "ultrafast", "tune": "zerolatency", "threads": "1"}


class Packet(NamedTuple):
    """One encoded picture."""

    time: float
    data: bytes
    keyframe: bool


class Encoder:
    """Encodes BGR pictures of one size. `crf` is x264's quality: lower is better and larger."""

    def __init__(self, width: int, height: int, fps: float, keyframe_seconds: float, crf: int) -> None:
        self.size = width + width % 2, height + height % 2  # 4:2:0 colour needs even sides.
        self._codec = av.CodecContext.create("libx264", "w")
        self._codec.width, self._codec.height = self.size
        self._codec.pix_fmt, self._codec.time_base = "yuv420p", _TICK
        self._codec.framerate = Fraction(min(max(fps, 1), 240)).limit_denominator(1001)
        self._codec.options = {**_X264, "crf": str(crf), "forced-idr": "1"}
        self._keyframe_seconds = keyframe_seconds
        self._next_keyframe = -np.inf
        self._count = 0

    def encode(self, picture: np.ndarray, time: float) -> Packet:
        height, width = picture.shape[:2]
        if (width + width % 2, height + height % 2) != self.size:
            picture = cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA)
        elif width % 2 or height % 2:
            picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts = self._count = self._count + 1
        if time >= self._next_keyframe:
            frame.pict_type, self._next_keyframe = av.video.frame.PictureType.I, time + self._keyframe_seconds
        (packet,) = self._codec.encode(frame)
        return Packet(time, bytes(packet), packet.is_keyframe)


class _Muxer:
    def __init__(self, file: io.IOBase, size: tuple[int, int], fps: float, options: dict[str, str]) -> None:
        self._container = av.open(file, "w", format="mp4", options=options)
        self._stream = self._container.add_mux_stream("h264", width=size[0], height=size[1], time_base=_TICK)
        self._duration = max(1, round(1 / fps / _TICK))
        self._start: float | None = None
        self._ticks = -1

    def write(self, packet: Packet) -> None:
        if self._start is None:
            self._start = packet.time
        muxed = av.Packet(packet.data)
        self._ticks = max(self._ticks + 1, round((packet.time - self._start) * _TICK.denominator))
        muxed.pts = muxed.dts = self._ticks
        muxed.stream, muxed.time_base = self._stream, _TICK
        muxed.duration, muxed.is_keyframe = self._duration, packet.keyframe
        self._container.mux(muxed)

    def close(self) -> None:
        self._container.close()


def to_mp4(packets: Sequence[Packet], size: tuple[int, int], fps: float) -> bytes:
    """A whole file from packets that begin with a keyframe."""
    buffer = io.BytesIO()
    muxer = _Muxer(buffer, size, fps, {})
    for packet in packets:
        muxer.write(packet)
    muxer.close()
    return buffer.getvalue()


class VideoFile:
    """An MP4 that takes its size from the first picture, and stays playable if the process is killed."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self._file = open(path, "wb", buffering=0)  # noqa: SIM115
        self._fps = fps or 30.0
        self._parts: tuple[Encoder, _Muxer] | None = None

    def write(self, picture: np.ndarray, time: float) -> None:
        if self._parts is None:
            encoder = Encoder(picture.shape[1], picture.shape[0], self._fps, keyframe_seconds=2, crf=25)
            # Written in fragments, which closing turns into an ordinary MP4.
            options = {"movflags": "hybrid_fragmented+frag_keyframe+delay_moov", "flush_packets": "1"}
            self._parts = encoder, _Muxer(self._file, encoder.size, self._fps, options)
        encoder, muxer = self._parts
        muxer.write(encoder.encode(picture, time))

    def close(self) -> None:
        with self._file:
            if self._parts:
                self._parts[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
