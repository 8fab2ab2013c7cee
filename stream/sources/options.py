"""What can be said about a source besides where it is."""

import re

import msgspec
import numpy as np

from ...errors import InputError
from ..calibration import LinearCalibration
from .picture import check_size

PALETTES = ("ironbow", "inferno", "magma", "plasma", "hot", "viridis", "jet", "turbo", "rainbow")
_NOT_A_PATH = re.compile(r"-$|[a-z][a-z0-9+]+://|usb(:|$)|/dev/(video\d|v4l/)", re.IGNORECASE)


class SourceOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    fps: float | None = None
    """Frames a second, in place of the source's own times."""
    realtime: bool = False
    """Play a recording at its own speed instead of as fast as possible."""
    username: str | None = None
    password: str | None = None
    calibration: LinearCalibration | None = None
    """For plain counts. It replaces the source's own, if there is one."""
    raw: str | None = None
    """The size of headerless frames: "640x512" for 16-bit little-endian, or "640x512:8"."""
    palette: str = "auto"
    """How colour becomes grey: "auto", "none" for plain brightness, or one of `PALETTES`."""

    def __post_init__(self) -> None:
        if self.fps is not None and not 0.001 <= self.fps <= 10_000:
            raise InputError(f"fps is {self.fps:g}; give a rate from 0.001 to 10000 frames a second")
        if self.palette.lower() not in ("auto", "none", *PALETTES):
            raise InputError(f"unknown palette {self.palette!r}; use auto, none, {', '.join(PALETTES)}")
        if self.raw is not None:
            raw_layout(self.raw)

    def __repr__(self) -> str:
        shown = (name for name in self.__struct_fields__ if name != "password")
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


def is_path(spec: str) -> bool:
    """Whether a source is a file, a folder or a glob, and not a camera, an address or standard input."""
    return _NOT_A_PATH.match(spec) is None


def raw_layout(raw: str) -> tuple[tuple[int, int], np.dtype]:
    """The shape and type of a headerless frame."""
    parts = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})(?::(8|16))?\s*", raw)
    if parts is None:
        raise InputError(f"raw size {raw!r} is not understood; write 640x512, or 640x512:8 for 8 bits")
    width, height = int(parts[1]), int(parts[2])
    check_size(width, height)
    return (height, width), np.dtype("u1" if parts[3] == "8" else "<u2")
