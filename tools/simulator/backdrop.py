"""What lies behind the actors: a made-up landscape, a real picture or a real recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from ...stream.calibration import FlirCalibration
from ...stream.frame import Frame
from ...stream.sources import open_source
from . import footage_measures
from .camera import Camera
from .embedding import Look
from .landscape import draw_landscape
from .radiometry import Environment, band_radiance
from .scenario import Background, ImpossibleValue

_DEFAULT_FPS = 25.0
_LEVELS_PER_KELVIN = 40.0
_GROUND_LEVEL = 8000.0
_FREEZE_FRAMES = 900
_FREEZE_SAMPLES = 30


@dataclass(frozen=True, slots=True)
class Still:
    """One picture, shown for as long as it is wanted."""

    first: Frame
    levels: np.ndarray
    look: Look
    fps: float
    files: tuple[Path, ...] = ()

    def frames(self) -> Iterator[tuple[Frame, np.ndarray]]:
        """Each frame with a float32 copy of its pixels, free to paint on."""
        for index in count():
            yield replace(self.first, time=index / self.fps, index=index), self.levels.copy()


@dataclass(frozen=True, slots=True)
class Recording:
    """Real footage, read afresh for each showing. Times and indices count from `first`."""

    first: Frame
    look: Look
    fps: float
    files: tuple[Path, ...]
    file: Path
    forced_fps: float | None
    frame_count: int | None

    def frames(self) -> Iterator[tuple[Frame, np.ndarray]]:
        with open_source(self.file, fps=self.forced_fps) as source:
            for frame in source:
                if frame.index >= self.first.index:
                    if frame.pixels.shape != self.first.pixels.shape:
                        cause = (
                            f"{self.file} changes size at {frame.time:.1f} s; end the scenario before then"
                        )
                        raise ImpossibleValue("background.file", cause)
                    time, index = frame.time - self.first.time, frame.index - self.first.index
                    yield replace(frame, time=time, index=index), frame.pixels.astype(np.float32)


def made_up(
    background: Background,
    camera: Camera,
    environment: Environment,
    roads: Sequence[np.ndarray],
    fps: float | None,
    rng: np.random.Generator,
) -> Still:
    """A landscape in 16-bit counts that are linear in radiance."""
    per_kelvin = background.levels_per_kelvin or _LEVELS_PER_KELVIN
    gain = per_kelvin / environment.radiance_per_kelvin
    contrast = draw_landscape(camera, environment, roads, rng) - float(environment.ground_radiance)
    levels = (_GROUND_LEVEL + gain * contrast).astype(np.float32)
    first = Frame(np.clip(levels, 0, 65535).astype(np.uint16), 0.0, 0, None, _calibrate(environment, gain))
    return Still(first, levels, Look(per_kelvin, ground_level=_GROUND_LEVEL), fps or _DEFAULT_FPS)


def _calibrate(environment: Environment, gain: float) -> FlirCalibration:
    """As in a factory: the Planck curve through the counts of two blackbodies."""
    cold_k, hot_k = 280.0, 330.0
    cold, hot = gain * band_radiance([cold_k, hot_k], environment.band)
    b = brentq(lambda b: np.expm1(b / cold_k) / np.expm1(b / hot_k) - hot / cold, 100, 10_000)
    offset = gain * environment.ground_radiance - _GROUND_LEVEL
    return FlirCalibration(r1=float(cold * np.expm1(b / cold_k)), r2=1.0, b=b, f=1.0, o=offset)


def open_footage(
    file: Path, background: Background, environment: Environment, fps: float | None
) -> Still | Recording:
    """Measure the footage's contrast, blur and noise on its first frames."""
    with open_source(file, fps=fps) as source:
        frames = (frame for frame in source if frame.time >= background.start_seconds - 1e-6)
        head = list(islice(frames, 6))
        if not head:
            raise ImpossibleValue("background.start_seconds", f"{file} ends before then; start earlier")
        first, images = head[0], [frame.pixels.astype(np.float32) for frame in head]
        per_kelvin = background.levels_per_kelvin or footage_measures.levels_per_kelvin(first, environment)
        flicker = footage_measures.flicker(images) if len(head) > 1 else 0.0
        look = Look(
            levels_per_kelvin=-per_kelvin if background.black_hot else per_kelvin,
            blur_px=footage_measures.blur_px(images[0]),
            grain=max(footage_measures.grain(images[0]) ** 2 - flicker**2, 0) ** 0.5,
            flicker=flicker,
            compressed=first.pixels.dtype == np.uint8 and first.calibration is None,
        )
        if len(head) == 1 and background.labels:
            raise ImpossibleValue("background.labels", f"{file} is one picture; labels go with a recording")
        if len(head) == 1:
            return Still(first, images[0], look, fps or _DEFAULT_FPS, source.files)
        rate = fps or source.fps or (len(head) - 1) / (head[-1].time - first.time)
        remaining = source.frame_count and source.frame_count - first.index
        if not background.freeze:
            return Recording(first, look, rate, source.files, file, fps, remaining)
        span = min(remaining or _FREEZE_FRAMES, _FREEZE_FRAMES)
        later = islice(frames, 0, span, max(span // _FREEZE_SAMPLES, 1))
        median = np.median([first.pixels, *(frame.pixels for frame in later)], axis=0)
        return Still(replace(first, timestamp=None), median.astype(np.float32), look, rate, source.files)
