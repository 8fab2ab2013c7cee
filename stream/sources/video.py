"""Video files, and the decoding that network streams share with them."""

import logging
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from ...errors import InputError
from .colour import COLOURED_SHARE, GREY_CHROMA
from .picture import MAX_PIXELS, Clip, Picture, Pictures, check_size

logger = logging.getLogger(__name__)

DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS)}
# Titles need not be UTF-8. PyAV 19 takes any and has dropped the argument, but Python 3.11 gets only 18.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# FFmpeg would draw a text file as a video, and follow a playlist to other files.
_NOT_VIDEO = {"tty", "bin", "xbin", "adf", "idf", "concat", "hls", "dash"}
# Video keeps black at 16 and white at 235.
_FULL_RANGE = np.clip(np.round((np.arange(256) - 16) * 255 / 219), 0, 255).astype(np.uint8)


def read_video(path: Path) -> Clip:
    with _open(path) as container:
        stream = video_stream(container)
        rate = stream.average_rate or stream.guessed_rate
        fps = float(rate) if rate else None
        if stream.duration and stream.time_base:
            seconds = float(stream.duration * stream.time_base)
        else:
            # Where there is sound, the file's length may be that of the sound.
            seconds = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
        count = stream.frames or round(seconds * (fps or 0)) or None

    def pictures() -> Pictures:
        times = [0.0, 0.0]
        decoded = 0
        with _open(path) as container:
            try:
                for decoded, picture in enumerate(decode(container, str(path)), 1):
                    times[decoded > 1] = picture.time or 0.0
                    yield picture
            except av.FFmpegError:
                raise EOFError from None
        # FFmpeg takes a cut for the end of the video.
        if count and fps and decoded < count and times[1] - times[0] < seconds - 1.5 / fps:
            raise EOFError

    return Clip(pictures(), count, fps)


def video_stream(container: InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise InputError("it holds no video that can be decoded")
    if stream.codec_context.width or stream.codec_context.height:
        check_size(stream.codec_context.width, stream.codec_context.height)
    return stream


def decode(container: InputContainer, name: str) -> Pictures:
    """Every frame of the main video stream that can be decoded."""
    stream = video_stream(container)
    # Each camera has a thread already, and frame threads would add delay.
    stream.codec_context.thread_count = 1
    stream.codec_context.options = dict(DECODER_OPTIONS)
    reformatter = VideoReformatter()
    began = warned = False
    tolerance = COLOURED_SHARE
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            # A stream joined between key frames starts with errors that mean nothing.
            if began and not warned:
                logger.warning("%s: skipping frames that are damaged", name)
                warned = True
            continue
        for frame in frames:
            began = True
            check_size(frame.width, frame.height)
            pixels = _pixels(frame, reformatter, tolerance)
            # A dark scene in a palette is nearly grey, and must not flicker between the two readings.
            tolerance = COLOURED_SHARE / 10 if pixels.ndim == 3 else COLOURED_SHARE
            yield Picture(np.rot90(pixels, frame.rotation // 90) if frame.rotation else pixels, frame.time)


def _open(path: Path) -> InputContainer:
    options = DECODER_OPTIONS | {"protocol_whitelist": "file", "pattern_type": "none"}
    try:
        container = av.open(f"file:{path}", options=options, **ANY_METADATA)
    except av.FFmpegError:
        pass
    else:
        if container.format.name not in _NOT_VIDEO:
            return container
        container.close()
    raise InputError(
        "it is no video, picture or thermal recording, or is damaged; for headerless frames, give --raw"
    )


def _pixels(frame: av.VideoFrame, reformatter: VideoReformatter, tolerance: float) -> np.ndarray:
    """Brightness alone, with no conversion, if no more than a share `tolerance` of the frame is coloured."""
    layout = frame.format
    if layout.name == "gray":
        return _plane(frame, 0, "u1").copy()
    deep = layout.components[0].bits > 8
    sample = (">u2" if layout.is_big_endian else "<u2") if deep else "u1"
    planar = layout.name.startswith(("gray", "yuv")) and layout.components[0].bits <= 16
    if planar and _is_grey(frame, sample, tolerance):
        if deep or frame.color_range == ColorRange.JPEG or layout.name.startswith("yuvj"):
            return _plane(frame, 0, sample).astype(sample[-2:])
        return cv2.LUT(_plane(frame, 0, sample), _FULL_RANGE)
    target = "bgr48le" if deep and layout.is_rgb else "bgr24"
    return reformatter.reformat(frame, format=target, threads=1).to_ndarray()


def _is_grey(frame: av.VideoFrame, sample: str, tolerance: float) -> bool:
    scale = 1 << max(frame.format.components[0].bits - 8, 0)
    for index in range(1, min(len(frame.planes), 3)):
        chroma = _plane(frame, index, sample)[::8, ::8]
        coloured = (chroma < (128 - GREY_CHROMA) * scale) | (chroma > (128 + GREY_CHROMA) * scale)
        if np.count_nonzero(coloured) > tolerance * chroma.size:
            return False
    return True


def _plane(frame: av.VideoFrame, index: int, sample: str) -> np.ndarray:
    """A view of the decoder's own memory."""
    plane = frame.planes[index]
    rows = np.frombuffer(memoryview(plane), sample).reshape(plane.height, -1)[:, : plane.width]
    return rows[::-1] if plane.line_size < 0 else rows
