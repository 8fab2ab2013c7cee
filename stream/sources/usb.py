"""USB cameras and frame grabbers, through OpenCV."""

import logging
import math
import os
import re
import sys
import threading
import time
from typing import NamedTuple

import cv2
import numpy as np
from cv2_enumerate_cameras import enumerate_cameras

from ...errors import InputError
from .camera_models import MODELS, STACKED, CameraModel, unpack, without_extra_rows
from .live import STALL_SECONDS
from .picture import Picture, Pictures

logger = logging.getLogger(__name__)

_BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_MODEL_NAMED = {name: model for model in MODELS for name in model.names}


class AttachedCamera(NamedTuple):
    number: int
    name: str
    model: CameraModel | None


def attached_cameras() -> list[AttachedCamera]:
    by_id: dict[tuple, CameraModel] = {model.usb_id: model for model in MODELS}
    found = sorted(enumerate_cameras(_BACKEND), key=lambda camera: camera.index)
    return [
        AttachedCamera(camera.index, camera.name, by_id.get((camera.vid, camera.pid))) for camera in found
    ]


class UsbCamera:
    """`usb`, `usb:NUMBER`, `usb:MODEL`, `usb:MODEL:NUMBER`, or a device's path on Linux."""

    def __init__(self, spec: str) -> None:
        self._spec = spec
        parts = re.fullmatch(r"usb(?::([a-z]\w*))?(?::(\d{1,3}))?|/dev/.*", spec.lower(), re.ASCII)
        if parts is None or (parts[1] and parts[1] not in _MODEL_NAMED):
            raise InputError(f"{spec}: unknown camera; after usb: put a number or {', '.join(_MODEL_NAMED)}")
        self._model = _MODEL_NAMED.get(parts[1])
        self._number = int(parts[2]) if parts[2] else None
        self._told_of_eight_bits = False

    def receive(self, closed: threading.Event) -> Pictures:
        number, model = self._find()
        capture = cv2.VideoCapture(number, _BACKEND)
        try:
            if not capture.isOpened():
                raise ConnectionError("it cannot be opened; is it plugged in, free, and yours to use?")
            # Several makers sell this core, under ids of their own.
            if model is None and _size(capture) in STACKED.rows:
                model = STACKED
            raw = model is not None and _ask_for_counts(capture, model)
            heard = time.monotonic()
            while not closed.is_set():
                delivered, pixels = capture.read()
                if delivered and pixels is not None and (picture := self._picture(model, raw, pixels)):
                    heard = time.monotonic()
                    yield picture
                elif time.monotonic() - heard > STALL_SECONDS:
                    raise ConnectionError("it has stopped sending frames that can be used")
                elif delivered and raw and 2 * pixels.nbytes == 3 * math.prod(_size(capture)):
                    # The driver took the request for counts, but goes on sending YUV 4:2:0.
                    raw = False
                    capture.set(cv2.CAP_PROP_CONVERT_RGB, 1)
                else:
                    closed.wait(0.05)
        finally:
            capture.release()

    def _find(self) -> tuple[int, CameraModel | None]:
        """Looks afresh each time, because a camera that is plugged in again may get another number."""
        number = self._number
        if self._spec.startswith("/dev/"):
            device = re.fullmatch(r"/dev/video(\d+)", os.path.realpath(self._spec))
            if device is None:
                raise ConnectionError("there is no such video device")
            number = int(device[1])
        for camera in attached_cameras():
            if camera.number == number:
                return number, self._model or camera.model
            if number is None and camera.model and self._model in (None, camera.model):
                return camera.number, camera.model
        if number is None:
            raise ConnectionError("no such thermal camera is attached; `irwatch probe` lists those that are")
        return number, self._model

    def _picture(self, model: CameraModel | None, raw: bool, pixels: np.ndarray) -> Picture | None:
        if model and raw and (picture := unpack(model, pixels)):
            return picture
        # A torn frame, or the bytes of a format that is not ours to decode.
        if pixels.ndim < 2 or len(pixels) <= 1:
            return None
        if model is None:
            return Picture(pixels)
        if not self._told_of_eight_bits:
            self._told_of_eight_bits = True
            logger.warning(
                "%s: the driver gives 8 bits instead of 16, so there are no temperatures", self._spec
            )
        return Picture(without_extra_rows(model, pixels))


def _ask_for_counts(capture: cv2.VideoCapture, model: CameraModel) -> bool:
    """Whether the driver agreed. The order of the requests matters to it."""
    if _size(capture) not in model.rows:
        width, height = next(iter(model.rows))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    codes = [cv2.VideoWriter.fourcc(*name) for name in model.fourccs]
    capture.set(cv2.CAP_PROP_FOURCC, codes[0])
    # Another format of two bytes a pixel would pass for counts. A driver that cannot tell answers 0 or -1.
    if (code := capture.get(cv2.CAP_PROP_FOURCC)) > 0 and code not in codes:
        return False
    capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    return True


def _size(capture: cv2.VideoCapture) -> tuple[int, int]:
    return int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
