"""A recording as a source: every frame, in order, as fast as it is asked for."""

import logging
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from ...errors import InputError
from ..frame import LATEST_TIMESTAMP, Frame
from .clock import DEFAULT_FPS, RecordedClock
from .counts import Counts
from .options import SourceOptions
from .picture import Clip, Pictures
from .source import Health, Source

logger = logging.getLogger(__name__)


class Playback(Source):
    live = False

    def __init__(self, name: str, files: tuple[Path, ...], clip: Clip, options: SourceOptions) -> None:
        super().__init__(name)
        self.files, self.frame_count = files, clip.frame_count
        self.fps: float = options.fps or clip.fps or DEFAULT_FPS
        self._options = options
        self._arrived: float | None = None
        self._reader = self._read(clip.pictures)
        # Read now, so that an unusable file is refused before any output is opened.
        self._frames = chain([next(self._reader)], self._reader)

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._frames:
            if self._options.realtime:
                self._wait_until(frame.time)
            if self._closed.is_set():
                self._reader.close()
                return
            self._arrived = time.monotonic()
            yield frame

    @property
    def health(self) -> Health:
        return Health(online=True, arrived=self._arrived)

    def __exit__(self, *exception: object) -> None:
        self.close()
        # If another thread is in the middle of a frame, it lets go of the file itself.
        if not self._reader.gi_running:  # type: ignore[attr-defined]
            self._reader.close()

    def _read(self, pictures: Pictures) -> Generator[Frame, None, None]:
        options, clock = self._options, RecordedClock(self.fps)
        counts = Counts(options.palette)
        count = 0
        try:
            with closing(pictures):
                for picture in pictures:
                    index = count if picture.number is None else picture.number
                    if options.fps:
                        seconds = index / options.fps
                    elif picture.number is not None and picture.time is not None:
                        seconds = picture.time
                    else:
                        seconds = clock.tick(picture.time)
                    calibration = options.calibration or picture.calibration
                    timestamp = (
                        picture.timestamp if 0 <= (picture.timestamp or 0) < LATEST_TIMESTAMP else None
                    )
                    yield Frame(counts(picture.pixels), seconds, index, timestamp, calibration)
                    count += 1
        except EOFError:
            if count == 0:
                raise InputError(
                    f"{self.name}: it ends before its first whole frame; copy it again"
                ) from None
            logger.warning(
                "%s is cut short: %d whole frames were read, and the rest is lost", self.name, count
            )
        if count == 0:
            raise InputError(f"{self.name}: it holds no frames")
