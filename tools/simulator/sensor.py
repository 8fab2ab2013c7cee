"""What a thermal camera does to the scene in front of it. Works on rendered and on real frames alike."""

import math
from dataclasses import replace
from typing import Annotated

import cv2
import msgspec
import numpy as np
from numpy.typing import DTypeLike

from ...stream.frame import Frame

Amount = Annotated[float, msgspec.Meta(ge=0, le=1e6)]

_DRIFT_PERIOD_SECONDS = 300.0
_SETTLE_SECONDS = 2.0
_GAIN_LAG_SECONDS = 0.3
_MAST_HERTZ = np.array([0.7, 1.9, 3.1])


class GainJump(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """From `at` seconds on, contrast is multiplied by `gain` and the level moves by `offset` units."""

    at: Amount
    gain: Annotated[float, msgspec.Meta(ge=0.01, le=100)] = 1.0
    offset: Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)] = 0.0


class Faults(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The default is a perfect camera. Amounts without a unit in their name are in the sensor's `unit`."""

    blur_px: Annotated[float, msgspec.Meta(ge=0, le=20)] = 0.0
    noise: Amount = 0.0
    """Standard deviation of each pixel from frame to frame."""
    stripes: Amount = 0.0
    """Standard deviation of the columns' offsets, which change a little at each shutter event."""
    drift: Amount = 0.0
    """How far the level wanders over minutes; more at the corners, as the housing warms."""
    stuck_pixels: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 0
    shake_px: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.0
    """The largest displacement along each axis."""
    shutter_at: tuple[Amount, ...] = ()
    shutter_every_seconds: Annotated[float, msgspec.Meta(ge=1, le=1e6)] | None = None
    shutter_seconds: Amount = 1.5
    """For how long the last picture is repeated."""
    shutter_jump: Amount = 3.0
    """The step in level after a shutter event, which then settles."""
    gain_jumps: tuple[GainJump, ...] = ()
    clock: bool = False
    """Burn the time into the top left corner."""
    automatic_gain: bool = False
    """Give 8 bits, stretched to follow the scene."""

    def last_shutter(self, time: float) -> float | None:
        """When the latest shutter event up to `time` began."""
        starts = [start for start in self.shutter_at if start <= time]
        if self.shutter_every_seconds and time >= self.shutter_every_seconds:
            starts.append(time // self.shutter_every_seconds * self.shutter_every_seconds)
        return max(starts, default=None)

    def shutter_closed(self, time: float) -> bool:
        start = self.last_shutter(time)
        return start is not None and time < start + self.shutter_seconds


class Sensor:
    """Applies `faults` to pictures of one size, given in time order. `unit` is in pixel levels."""

    def __init__(self, faults: Faults, *, seed: int = 0, unit: float = 1.0) -> None:
        self.faults = faults
        self._unit = unit
        self._rng = np.random.default_rng(seed)
        self._phases = self._rng.uniform(0, 2 * math.pi, (2, len(_MAST_HERTZ)))
        self._last: np.ndarray | None = None
        self._last_time = 0.0
        self._shutter: float | None = None
        self._jump = 0.0
        self._window: np.ndarray | None = None

    def apply(self, frame: Frame) -> Frame:
        """The frame as the faulty camera would have given it."""
        pixels = self.capture(frame.pixels.astype(np.float32), frame.time, frame.pixels.dtype)
        calibration = None if self.faults.automatic_gain else frame.calibration
        return replace(frame, pixels=pixels, calibration=calibration)

    def capture(self, levels: np.ndarray, time: float, dtype: DTypeLike) -> np.ndarray:
        """Pixels of `dtype` (uint8 under automatic gain) from a float32 picture, which is left unchanged."""
        if self._last is None:
            self._manufacture(levels)
        elif self.faults.shutter_closed(time):
            return self._last
        image = self._detect(self._focus(levels, time), time)
        if self.faults.automatic_gain:
            image, dtype = self._follow_scene(image, time), np.uint8
        pixels = _quantize(self._jump_gain(image, time), dtype)
        full_scale = np.iinfo(pixels.dtype).max
        pixels.flat[self._stuck[::2]] = full_scale
        pixels.flat[self._stuck[1::2]] = 0
        if self.faults.clock:
            _burn_clock(pixels, time)
        self._last, self._last_time = pixels, time
        return pixels

    def shake(self, time: float) -> tuple[float, float]:
        """How far the picture is displaced at `time`, in pixels right and down."""
        swing = np.sin(2 * math.pi * _MAST_HERTZ * time + self._phases).mean(axis=1)
        return float(swing[0] * self.faults.shake_px), float(swing[1] * self.faults.shake_px)

    def _manufacture(self, levels: np.ndarray) -> None:
        height, width = levels.shape
        self._columns = self._rng.standard_normal(width, np.float32)
        self._stuck = self._rng.integers(levels.size, size=self.faults.stuck_pixels)
        # Drawing fresh noise would be most of a frame's cost; a random stretch of a pool is as good.
        self._noise = self._rng.standard_normal(3 * levels.size, np.float32)
        rows, columns = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        self._housing = (0.8 + 0.1 * (rows**2 + columns**2)).astype(np.float32)

    def _focus(self, levels: np.ndarray, time: float) -> np.ndarray:
        if self.faults.shake_px:
            right, down = self.shake(time)
            shift = np.array([[1, 0, right], [0, 1, down]])
            levels = cv2.warpAffine(levels, shift, levels.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return blur(levels, self.faults.blur_px)

    def _detect(self, image: np.ndarray, time: float) -> np.ndarray:
        faults = self.faults
        shutter = faults.last_shutter(time)
        if shutter != self._shutter:
            self._shutter = shutter
            self._jump = faults.shutter_jump * float(self._rng.choice([-1, 1]))
            self._columns = 0.8 * self._columns + 0.6 * self._rng.standard_normal(image.shape[1], np.float32)
        level = 0.0
        if shutter is not None:
            level = self._jump * math.exp(-max(time - shutter - faults.shutter_seconds, 0) / _SETTLE_SECONDS)
        image = image + self._unit * (faults.stripes * self._columns + level)
        if faults.drift:
            drift = faults.drift * math.sin(2 * math.pi * time / _DRIFT_PERIOD_SECONDS)
            cv2.scaleAdd(self._housing, self._unit * drift, image, dst=image)
        if faults.noise:
            start = self._rng.integers(len(self._noise) - image.size)
            noise = self._noise[start : start + image.size].reshape(image.shape)
            cv2.scaleAdd(noise, self._unit * faults.noise, image, dst=image)
        return image

    def _follow_scene(self, image: np.ndarray, time: float) -> np.ndarray:
        window = np.array(gain_window(image))
        if self._window is not None:
            window += (self._window - window) * math.exp((self._last_time - time) / _GAIN_LAG_SECONDS)
        self._window = window
        return stretch(image, *window).astype(np.float32)

    def _jump_gain(self, image: np.ndarray, time: float) -> np.ndarray:
        unit = self._unit
        if self._window is not None:
            unit *= 255 / (self._window[1] - self._window[0])
        if self._last is None:
            self._pivot = float(np.median(image[::4, ::4]))
        jumps = [jump for jump in self.faults.gain_jumps if jump.at <= time]
        if not jumps:
            return image
        gain = math.prod(jump.gain for jump in jumps)
        return image * gain + float(self._pivot * (1 - gain) + unit * sum(jump.offset for jump in jumps))


def blur(image: np.ndarray, sigma_px: float) -> np.ndarray:
    """The optics, as a Gaussian point spread."""
    return cv2.GaussianBlur(image, (0, 0), sigma_px) if sigma_px else image


def add_noise(
    image: np.ndarray, sigma: float, rng: np.random.Generator, *, stripes: float = 0.0
) -> np.ndarray:
    """One picture with white noise and column offsets of the given standard deviations."""
    columns = float(stripes) * rng.standard_normal(image.shape[-1], np.float32)
    return image + float(sigma) * rng.standard_normal(image.shape, np.float32) + columns


def gain_window(image: np.ndarray) -> tuple[float, float]:
    """The levels that automatic gain maps to black and to white. A few extreme pixels don't count."""
    step = max(1, round(math.sqrt(image.size) / 100))
    low, high = np.percentile(image[::step, ::step], (0.3, 99.7))
    return float(low), float(max(high, low + 1e-3))


def stretch(image: np.ndarray, low: float, high: float) -> np.ndarray:
    """8 bits, with `low` black and `high` white."""
    return _quantize((np.asarray(image, np.float32) - float(low)) * float(255 / (high - low)), np.uint8)


def _quantize(image: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    return np.clip(image + 0.5, 0, np.iinfo(np.dtype(dtype).name).max).astype(dtype)


def _burn_clock(pixels: np.ndarray, time: float) -> None:
    minutes, seconds = divmod(int(time), 60)
    text = f"CAM 1  {(2 + minutes // 60) % 24:02}:{minutes % 60:02}:{seconds:02}"
    corner = pixels[:40]
    ink = np.zeros(corner.shape, np.uint8)
    scale = min(max(pixels.shape[1] / 900, 0.35), 0.9)
    cv2.putText(ink, text, (6, round(6 + 24 * scale)), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,))
    corner[ink > 100] = 255 if pixels.dtype == np.uint8 else round(gain_window(pixels)[1])
