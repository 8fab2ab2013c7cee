"""Headerless frames on standard input, from a vendor's SDK or any other program."""

import logging
import os
import queue
import sys
import threading
import time
from collections.abc import Iterator

from ...errors import InputError
from ..frame import Frame
from .binary import read_array
from .clock import DEFAULT_FPS
from .options import SourceOptions, raw_layout
from .source import WAKE_SECONDS, Health, Source

logger = logging.getLogger(__name__)

# A writer that keeps us waiting this long, for this many frames in a row, is a camera and not a file.
_CAMERA_WAIT_SECONDS = 0.005
_CAMERA_FRAMES = 5


class StandardInput(Source):
    """Loses no frame: the pipe holds back a writer that is too fast."""

    live = False

    def __init__(self, options: SourceOptions) -> None:
        super().__init__("standard input")
        if options.raw is None:
            raise InputError("frames on standard input have no header; give their size, as --raw 640x512")
        self.fps = options.fps
        self._options, self._layout = options, raw_layout(options.raw)
        self._descriptor = sys.stdin.fileno()
        self._arrived: float | None = None
        self._queue: queue.Queue[tuple[Frame, float] | Exception | None] = queue.Queue(1)
        # A read cannot be broken off, so it happens in a thread that can be left behind.
        threading.Thread(target=self._read, name="reader stdin", daemon=True).start()

    def __iter__(self) -> Iterator[Frame]:
        while not self._closed.is_set():
            try:
                item = self._queue.get(timeout=WAKE_SECONDS)
            except queue.Empty:
                continue
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            frame, self._arrived = item
            if self._options.realtime:
                self._wait_until(frame.time)
            yield frame

    @property
    def health(self) -> Health:
        return Health(online=True, arrived=self._arrived)

    def reads(self, path: str | os.PathLike[str]) -> bool:
        return os.path.isfile(path) and os.path.samestat(os.stat(path), os.fstat(self._descriptor))

    def _read(self) -> None:
        index, seconds, waits_in_a_row = 0, 0.0, 0
        arrived = time.monotonic()
        ending: Exception | None = None
        try:
            # Not sys.stdin's own buffer: Python aborts at exit if a thread still waits on that.
            with open(self._descriptor, "rb", closefd=False) as file:
                while not self._closed.is_set():
                    asked, previous = time.monotonic(), arrived
                    if not file.peek(1):
                        break
                    pixels = read_array(file, *self._layout)
                    arrived = time.monotonic()
                    if waits_in_a_row < _CAMERA_FRAMES:
                        waits_in_a_row = waits_in_a_row + 1 if arrived - asked > _CAMERA_WAIT_SECONDS else 0
                    from_camera = waits_in_a_row == _CAMERA_FRAMES
                    if from_camera and not self.fps:
                        seconds += max(arrived - previous, 0.001)
                    else:
                        seconds = index / (self.fps or DEFAULT_FPS)
                    timestamp = time.time() if from_camera else None
                    self._queue.put(
                        (Frame(pixels, seconds, index, timestamp, self._options.calibration), arrived)
                    )
                    index += 1
        except EOFError:
            if index:
                logger.warning(
                    "standard input ended within frame %d; is %s its size?", index, self._options.raw
                )
        except OSError as error:
            ending = error
        if index == 0:
            ending = ending or InputError(f"standard input ended before one frame of {self._options.raw}")
        self._queue.put(ending)
