"""A camera's vital signs: what goes into its status, and when it counts as offline."""

import time

from ..messages import EventType
from ..sources import Health

# Longer than a reconnection takes; and at the start, than a camera takes to give its first frame.
_OFFLINE_SECONDS = 3.0
_STARTING_SECONDS = 10.0


class Vitals:
    """The camera's thread counts frames; the monitor's thread does the rest."""

    def __init__(self) -> None:
        self.frames = 0
        self.fps = 0.0
        self.latency_ms: float | None = None
        self._slowest: float | None = None
        self._drops_before: int | None = None
        self._sampled = time.monotonic(), 0
        self._offline_at: float | None = None
        self._reported_offline = False

    def begin(self) -> None:
        self._sampled = time.monotonic(), 0
        self._offline_at = time.monotonic() + _STARTING_SECONDS

    def count(self, live: Health | None) -> None:
        """Note a frame whose detections have just been sent."""
        self.frames += 1
        if live and live.arrived is not None:
            self._slowest = max(self._slowest or 0.0, time.monotonic() - live.arrived)
            if self._drops_before is None:  # Frames that came before the service was ready are no drops.
                self._drops_before = live.drops

    def dropped(self, health: Health) -> int:
        return 0 if self._drops_before is None else health.drops - self._drops_before

    def sample(self) -> None:
        """Work out the rate and the worst latency since the last call."""
        (then, before), self._sampled = self._sampled, (time.monotonic(), self.frames)
        self.fps = round((self._sampled[1] - before) / max(self._sampled[0] - then, 1e-3), 1)
        slowest, self._slowest = self._slowest, None
        self.latency_ms = None if slowest is None else round(slowest * 1000, 1)

    def change(self, health: Health) -> EventType | None:
        """An outage that has lasted is one "offline", and its end one "online"."""
        if self._offline_at is None:
            return None
        if health.online:
            self._offline_at = time.monotonic() + _OFFLINE_SECONDS
        offline = time.monotonic() >= self._offline_at
        changed, self._reported_offline = offline != self._reported_offline, offline
        return None if not changed else "offline" if offline else "online"
