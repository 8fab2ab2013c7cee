"""A camera as a source: always the newest frame, and a new connection whenever the old one fails."""

import logging
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing

from ...errors import InputError
from ..frame import Frame
from .clock import LiveClock
from .counts import Counts
from .options import SourceOptions
from .picture import Picture, Pictures
from .source import WAKE_SECONDS, Health, Source

logger = logging.getLogger(__name__)

Connect = Callable[[threading.Event], Pictures]
"""Connects, and yields pictures until the event is set or the connection fails with a printable error."""

# A shutter calibration stops the frames for up to three seconds, and is no failure.
STALL_SECONDS = 5.0
_FIRST_RETRY_SECONDS = 0.25
# Short enough that a camera which comes back is seen within five seconds.
_LONGEST_RETRY_SECONDS = 2.0
# Cameras lock an account that fails to log in too often.
_REFUSED_RETRY_SECONDS = 30.0


class LoginRefused(ConnectionError):
    pass


class LiveSource(Source):
    live = True

    def __init__(self, name: str, connect: Connect, options: SourceOptions) -> None:
        super().__init__(name)
        self.fps = options.fps
        self._options = options
        self._clock, self._counts = LiveClock(), Counts(options.palette)
        self._changed = threading.Condition()
        self._slot: tuple[Frame, float] | None = None
        self._health = Health(online=False)
        self._received = 0
        self._last_arrival = time.monotonic()
        self._intervals: deque[float] = deque(maxlen=15)
        self._reader = threading.Thread(
            target=self._read, args=(connect,), name=f"reader {name}", daemon=True
        )
        self._reader.start()

    def __iter__(self) -> Iterator[Frame]:
        while not self._closed.is_set():
            with self._changed:
                if self._slot is None:
                    self._changed.wait(WAKE_SECONDS)
                    continue
                (frame, arrived), self._slot = self._slot, None
                self._health = self._health._replace(arrived=arrived)
            yield frame

    @property
    def health(self) -> Health:
        with self._changed:
            # A driver can block for longer than we care to call its camera online.
            patience = max(STALL_SECONDS, 3 * statistics.median_low(self._intervals or [0]))
            if self._health.error is None and time.monotonic() - self._last_arrival > patience:
                return self._health._replace(online=False, error="no frames arrive")
            return self._health

    def close(self) -> None:
        super().close()
        with self._changed:
            self._changed.notify_all()

    def __exit__(self, *exception: object) -> None:
        self.close()
        # Time to let go of the device or port. A reader stuck in a silent connection is left to time out.
        self._reader.join(5 * WAKE_SECONDS)

    def _read(self, connect: Connect) -> None:
        delay = _FIRST_RETRY_SECONDS
        while True:
            reason = "the connection ended"
            try:
                with closing(connect(self._closed)) as pictures:
                    for picture in pictures:
                        if self._closed.is_set():
                            return
                        self._offer(picture)
                        delay = _FIRST_RETRY_SECONDS
            except LoginRefused as error:
                reason, delay = str(error), _REFUSED_RETRY_SECONDS
            except (InputError, ConnectionError) as error:
                reason = str(error)
            # No fault may end the watch. Its text could hold the address with its password, so it stays out.
            except Exception as error:
                reason = f"reading failed with {type(error).__name__}"
            if self._closed.is_set():
                return
            self._go_offline(reason)
            if self._closed.wait(delay):
                return
            delay = min(2 * delay, _LONGEST_RETRY_SECONDS)

    def _offer(self, picture: Picture) -> None:
        arrived, options = time.monotonic(), self._options
        index = self._received
        seconds = index / options.fps if options.fps else self._clock.tick(picture.time, arrived)
        calibration = options.calibration or picture.calibration
        frame = Frame(self._counts(picture.pixels), seconds, index, time.time(), calibration)
        with self._changed:
            was = self._health
            self._health = was._replace(
                online=True,
                error=None,
                drops=was.drops + (self._slot is not None),
                reconnects=was.reconnects + (index > 0 and not was.online),
            )
            if was.online:
                self._intervals.append(arrived - self._last_arrival)
            self._slot, self._last_arrival, self._received = (frame, arrived), arrived, index + 1
            self._changed.notify_all()
        if was.error:
            logger.info("%s is online", self.name)

    def _go_offline(self, reason: str) -> None:
        with self._changed:
            was, self._health = self._health, self._health._replace(online=False, error=reason)
        if reason != was.error:
            logger.warning("%s is offline: %s. Trying again.", self.name, reason)
