"""Times that always rise, from clocks that are missing, start anywhere, restart and jump."""

import math

DEFAULT_FPS = 30.0
# A camera's clock is trusted while it keeps this close to ours. Networks delay frames by less.
_MAX_SKEW_SECONDS = 2.0
_LEAST_STEP_SECONDS = 0.001


class RecordedClock:
    """Follows a recording's own times, and steps by the nominal rate wherever they do not advance."""

    def __init__(self, fps: float) -> None:
        self._step = 1 / fps
        self._origin: float | None = None
        self._last = -self._step

    def tick(self, own_time: float | None) -> float:
        now = self._last + self._step
        if own_time is not None and math.isfinite(own_time):
            if self._origin is not None and own_time - self._origin > self._last:
                now = own_time - self._origin
            else:
                self._origin = own_time - now
        self._last = now
        return now


class LiveClock:
    """Follows a camera's own times, which a network does not jitter, as long as they agree with arrival."""

    def __init__(self) -> None:
        self._began: float | None = None
        self._last = -_LEAST_STEP_SECONDS
        self._last_own: float | None = None

    def tick(self, own_time: float | None, arrived: float) -> float:
        if self._began is None:
            self._began = arrived
        now = arrived - self._began
        if own_time is not None and self._last_own is not None and own_time > self._last_own:
            by_camera = self._last + own_time - self._last_own
            if abs(by_camera - now) < _MAX_SKEW_SECONDS:
                now = by_camera
        self._last, self._last_own = max(now, self._last + _LEAST_STEP_SECONDS), own_time
        return self._last
