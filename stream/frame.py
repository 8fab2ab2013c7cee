"""The value that every source yields and the pipeline takes."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..errors import InputError

# The year 3000. A damaged recording can claim later ones, which Windows cannot turn into a date.
LATEST_TIMESTAMP = 32.5e9


class Calibration(Protocol):
    """Turns a camera's counts into temperatures. More counts are never colder."""

    def celsius(self, counts: np.ndarray) -> np.ndarray:
        """Degrees Celsius in the shape of `counts`; NaN outside the calibration's range."""


@dataclass(frozen=True, slots=True)
class Frame:
    """One picture from one camera."""

    pixels: np.ndarray
    """(height, width) of uint8 or uint16."""
    time: float
    """Seconds since the source began; always rising."""
    index: int
    """Counts from 0."""
    timestamp: float | None = None
    """UTC seconds since 1970, when live or recorded in the file."""
    calibration: Calibration | None = None

    def celsius(self) -> np.ndarray:
        """The temperature of every pixel."""
        if self.calibration is None:
            raise InputError("this source is not radiometric: its frames hold counts, not temperatures")
        return self.calibration.celsius(self.pixels)
