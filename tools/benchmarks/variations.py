"""The same footage as another camera, or the same camera on a worse day, would have given it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...stream.frame import Frame
from ...stream.sources.counts import Counts
from ...stream.sources.palettes import named_palette
from ..simulator.sensor import Faults, GainJump, Sensor


def inverted(frames: Iterable[Frame]) -> Iterator[Frame]:
    return _each(frames, np.invert)


def coloured(frames: Iterable[Frame], palette: str = "ironbow") -> Iterator[Frame]:
    """Painted, with colour at half resolution as in video, and read back by a source that isn't told how."""
    colours, read = named_palette(palette), Counts("auto")

    def paint(pixels: np.ndarray) -> np.ndarray:
        video = cv2.cvtColor(colours[pixels], cv2.COLOR_BGR2YUV_I420)
        return read(cv2.cvtColor(video, cv2.COLOR_YUV2BGR_I420))

    return _each(frames, paint)


def sixteen_bits(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Counts on a pedestal, as an uncooled core gives them."""
    return _each(frames, lambda pixels: pixels.astype(np.uint16) * 13 + 21_000)


def doubled(frames: Iterable[Frame]) -> Iterator[Frame]:
    return _each(frames, lambda pixels: cv2.resize(pixels, None, fx=2, fy=2))


def gain_jumps(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Every four seconds the contrast falls by a quarter and the level moves, or both come back."""
    jumps = tuple(
        GainJump(at=3.0 + 4 * n, gain=4 / 3 if n % 2 else 3 / 4, offset=-15 if n % 2 else 15)
        for n in range(15)
    )
    return map(Sensor(Faults(gain_jumps=jumps)).apply, frames)


def shutter_events(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Every ten seconds the picture stands for one, and comes back at another level.

    The standing frames are scored like the rest, although nothing can be seen in them.
    """
    return map(Sensor(Faults(shutter_every_seconds=10, shutter_seconds=1, shutter_jump=15)).apply, frames)


def thinned(frames: Sequence[Frame], step: int) -> Iterator[Frame]:
    return (replace(frame, index=index) for index, frame in enumerate(frames[::step]))


def _each(frames: Iterable[Frame], change: Callable[[np.ndarray], np.ndarray]) -> Iterator[Frame]:
    return (replace(frame, pixels=change(frame.pixels), calibration=None) for frame in frames)
