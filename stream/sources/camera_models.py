"""The USB cameras that give 16-bit counts, and where those lie in their frames."""

from typing import NamedTuple

import numpy as np

from ..calibration import LinearCalibration
from .picture import Picture


class CameraModel(NamedTuple):
    names: tuple[str, ...]
    """What may follow `usb:`; the first is the one shown."""
    usb_id: tuple[int, int]
    fourcc: str
    rows: dict[tuple[int, int], slice]
    """For each width and height that the camera sends, the rows that hold counts. The first is asked for."""
    calibration: LinearCalibration | None = None
    fps: float | None = None


# The upper half of its frame is a preview.
STACKED = CameraModel(
    ("p2pro", "tc001"), (0x0BDA, 0x5830), "YUYV", {(256, 384): slice(192, 384)}, LinearCalibration(1 / 64), 25
)
MODELS = (
    CameraModel(
        ("boson",),
        (0x09CB, 0x4007),
        "Y16 ",
        {
            (640, 512): slice(0, 512),
            (640, 514): slice(2, 514),
            (320, 256): slice(0, 256),
            (320, 258): slice(2, 258),
        },
    ),
    CameraModel(
        ("lepton", "purethermal"),
        (0x1E4E, 0x0100),
        "Y16 ",
        {
            (160, 120): slice(0, 120),
            (160, 122): slice(0, 120),
            (80, 60): slice(0, 60),
            (80, 63): slice(0, 60),
        },
        LinearCalibration(0.01),
        9,
    ),
    STACKED,
)


def unpack(model: CameraModel, delivered: np.ndarray, size: tuple[int, int]) -> Picture:
    """The counts in a frame of two bytes a pixel, whatever shape and type the driver gave those bytes."""
    counts = np.ascontiguousarray(delivered).reshape(-1).view("<u2").reshape(size[::-1])
    return Picture(counts[model.rows[size]].copy(), calibration=model.calibration)
