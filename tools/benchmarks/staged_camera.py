"""A live camera on a simulated road, past which a car drives on demand, and a service that watches it."""

import itertools
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from ...stream.config import StoreConfig
from ...stream.frame import Frame
from ...stream.rules.definitions import CameraRules, Line
from ...stream.service import Camera, Service
from ...stream.sockets.security import Security
from ...stream.sources.source import Health, Source
from ..simulator.playback import open_scenario

FPS = 10
WIDTH, HEIGHT = 320, 240
RULES = CameraRules(lines={"entrance": Line(points=((160, 60), (160, 230)))})
"""Each car crosses this line once, forward."""

_EMPTY_FRAMES = 20
_SCENARIO = f"""
fps = {FPS}
seconds = 8
camera = {{ size = [{WIDTH}, {HEIGHT}], height_m = 7, tilt_degrees = 12, fov_degrees = 40 }}
actors = [{{ kind = "car", path = [[-50, 150], [370, 150]], speed_kmh = 22, start_seconds = 2.2 }}]
"""


class StagedCamera(Source):
    live = True

    def __init__(self) -> None:
        super().__init__("staged")
        self.online = True
        self.traffic = False
        """Cars follow each other at their own speed."""
        self._footage = _footage()
        self._hurried_cars = threading.Semaphore(0)

    def drive(self, cars: int = 1) -> None:
        """Send cars past as fast as the frames are taken."""
        self._hurried_cars.release(cars)

    @property
    def health(self) -> Health:
        return Health(online=self.online, error=None if self.online else "the cable is cut")

    def __iter__(self) -> Iterator[Frame]:
        for index, pixels in enumerate(self._pictures()):
            if self._closed.is_set():
                return
            yield Frame(pixels.copy(), index / FPS, index, timestamp=time.time())

    def _pictures(self) -> Iterator[np.ndarray]:
        empty = self._footage[:_EMPTY_FRAMES]
        yield from empty
        for quiet in itertools.cycle(empty):
            if self._hurried_cars.acquire(timeout=1 / FPS):
                yield from self._footage
            elif self.traffic:
                for pixels in self._footage[_EMPTY_FRAMES:]:
                    self._closed.wait(1 / FPS)
                    yield pixels
            elif self.online or self._closed.is_set():
                yield quiet


@contextmanager
def staged_service(
    endpoint: str, store: Path, names: list[str], security: Security | None = None
) -> Iterator[dict[str, StagedCamera]]:
    """Run a service with a staged camera for each name."""
    sources = {name: StagedCamera() for name in names}
    cameras = [Camera(name, source, RULES) for name, source in sources.items()]
    with Service(
        cameras, publish=endpoint, store=StoreConfig(folder=store), security=security or Security()
    ) as service:
        service.warm_up()
        thread = threading.Thread(target=service.run)
        thread.start()
        try:
            yield sources
        finally:
            service.stop()
            thread.join()


@cache
def _footage() -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "road.toml"
        path.write_text(_SCENARIO, "utf-8")
        with open_scenario(path) as frames:
            return [frame.pixels for frame in frames]
