"""Finds out what a source delivers, by reading from it."""

import threading
import time

import msgspec
import numpy as np

from ...errors import InputError
from ..frame import Frame
from .source import WAKE_SECONDS, Source

# A longer recording is not read to its end: its header's count is given instead.
_COUNTING_SECONDS = 10.0
# Enough of a stream to tell its rate.
_STREAM_SECONDS = 2.0


class Facts(msgspec.Struct):
    source: str
    live: bool
    width: int
    height: int
    dtype: str
    frames: int | None
    fps: float | None
    radiometric: bool
    counts: tuple[int, int]
    """The least and greatest of the first frame; likewise `celsius`."""
    celsius: tuple[float, float] | None
    timestamp: float | None

    def describe(self) -> str:
        rows = {
            "source": self.source,
            "width": self.width,
            "height": self.height,
            "dtype": self.dtype,
            "frames": self.frames or ("live" if self.live else "unknown"),
            "fps": f"{self.fps:g}" if self.fps else "unknown",
            "radiometric": "yes" if self.radiometric else "no",
            "counts": "{} to {}".format(*self.counts),
        }
        if self.celsius:
            rows["celsius"] = "{:.1f} to {:.1f}".format(*self.celsius)
        return "\n".join(f"{name:13}{value}" for name, value in rows.items())


def survey(source: Source) -> tuple[Facts, Frame]:
    """The facts and the first frame. A camera that cannot be reached is an error."""
    done = threading.Event()
    threading.Thread(target=_close_when_offline, args=(source, done), daemon=True).start()
    try:
        frames = iter(source)
        first = last = next(frames, None)
        if first is None or last is None:
            raise InputError(f"{source.name}: {source.health.error}")
        count: int | None = 1
        began = time.monotonic()
        for number, last in enumerate(frames, 2):
            count = number
            streamed = not source.files and last.timestamp and last.time - first.time >= _STREAM_SECONDS
            if streamed or time.monotonic() - began > _COUNTING_SECONDS:
                count = source.frame_count
                break
    finally:
        done.set()
    fps = source.fps or ((last.index - first.index) / (last.time - first.time) if last is not first else None)
    degrees = first.celsius() if first.calibration else np.empty(0)
    degrees = degrees[np.isfinite(degrees)].round(2)
    facts = Facts(
        source=source.name,
        live=source.live,
        width=first.pixels.shape[1],
        height=first.pixels.shape[0],
        dtype=first.pixels.dtype.name,
        frames=None if source.live else count,
        fps=fps and round(float(fps), 3),
        radiometric=first.calibration is not None,
        counts=(int(first.pixels.min()), int(first.pixels.max())),
        celsius=(float(degrees.min()), float(degrees.max())) if degrees.size else None,
        timestamp=first.timestamp,
    )
    return facts, first


def _close_when_offline(source: Source, done: threading.Event) -> None:
    while not done.wait(WAKE_SECONDS):
        if source.health.error:
            source.close()
            return
