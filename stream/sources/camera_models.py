"""The USB cameras that give 16-bit counts, and where those lie in their frames."""

from typing import NamedTuple

import numpy as np

from ..calibration import LinearCalibration
from .picture import Picture


class CameraModel(NamedTuple):
    names: tuple[str, ...]
    """What may follow `usb:`; the first is the one shown."""
    usb_id: tuple[int, int]
    fourccs: tuple[str, ...]
    """The names of the format that holds the counts."""
    rows: dict[tuple[int, int], int]
    """For each width and height that the camera sends, how many rows are picture. The first is asked for."""
    stacked: bool = False
    """The other rows are a preview above the counts. Otherwise they are telemetry."""
    calibration: LinearCalibration | None = None
    least_calibrated_count: int = 0
    """A frame wholly under this is from a variant without radiometry."""


STACKED = CameraModel(
    ("p2pro", "tc001"), (0x0BDA, 0x5830), ("YUYV", "YUY2"), {(256, 384): 192}, True, LinearCalibration(1 / 64)
)
MODELS = (
    CameraModel(
        ("boson",),
        (0x09CB, 0x4007),
        ("Y16 ",),
        {(640, 512): 512, (640, 514): 512, (320, 256): 256, (320, 258): 256},
    ),
    CameraModel(
        ("lepton", "purethermal"),
        (0x1E4E, 0x0100),
        ("Y16 ",),
        {(160, 120): 120, (160, 122): 120, (80, 60): 60, (80, 63): 60},
        calibration=LinearCalibration(0.01),
        least_calibrated_count=1 << 14,
    ),
    STACKED,
)


def unpack(model: CameraModel, delivered: np.ndarray) -> Picture | None:
    """The counts, whatever shape and type the driver gave their bytes; None if there are too few or many."""
    for (width, height), rows in model.rows.items():
        if delivered.nbytes == 2 * width * height:
            whole = np.ascontiguousarray(delivered).reshape(-1).view("<u2").reshape(height, width)
            counts = (whole[-rows:] if model.stacked else without_extra_rows(model, whole)).copy()
            calibrated = model.calibration and counts[::4, ::4].max() >= model.least_calibrated_count
            return Picture(counts, calibration=model.calibration if calibrated else None)
    return None


def without_extra_rows(model: CameraModel, pixels: np.ndarray) -> np.ndarray:
    """The preview of a stacked frame, or a picture without its telemetry."""
    height, width = pixels.shape[:2]
    rows = model.rows.get((width, height)) or height
    extra = height - rows
    if extra == 0 or model.stacked:
        return pixels[:rows]
    # Telemetry can be set to either end. It is the end that does not go on like the picture.
    above = np.abs(pixels[:extra].astype(np.int32) - pixels[extra]).sum()
    below = np.abs(pixels[rows:].astype(np.int32) - pixels[rows - 1]).sum()
    return pixels[extra:] if above > below else pixels[:rows]
