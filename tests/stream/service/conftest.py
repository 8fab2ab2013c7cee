"""A real service on real sockets, whose cameras and pipeline do what the test tells them."""

import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from irwatch.recognizer import Explanation
from irwatch.stream import Client, DetectedObject, Detections, Frame, Subscriber
from irwatch.stream.config import StoreConfig
from irwatch.stream.service import Camera, Service, worker
from irwatch.stream.sockets.endpoints import free_endpoint
from irwatch.stream.sources import Health, Source

PATIENCE = 60
POISON = 65535


class ScriptedPipeline:
    """The first pixel is the id of the one track in view; 0 for none."""

    tampered = False

    def __init__(self, settings, *, model, camera, run):
        self.camera, self.run = camera, run

    def warm_up(self):
        pass

    def process(self, frame):
        track, (height, width) = int(frame.pixels[0, 0]), frame.pixels.shape
        if track == POISON:
            raise ZeroDivisionError("a bug")
        box = (width // 4, height // 4, width // 4, height // 4)
        return Detections(
            camera=self.camera,
            run=self.run,
            frame=frame.index,
            time=frame.time,
            timestamp=frame.timestamp,
            width=width,
            height=height,
            objects=[DetectedObject(track, box, "vehicle", "pickup", 0.9, True)] if track else [],
        )

    def explain(self, track):
        return Explanation(*np.zeros((3, 8, 8), np.uint8))


class Feed(Source):
    """Ten frames a second of frame time, as fast as the test shows them."""

    def __init__(self, live):
        super().__init__("feed")
        self.live, self.fps, self.online = live, 10, True
        self._frames, self._count = queue.SimpleQueue(), 0

    def show(self, *tracks, shape=(48, 64)):
        for track in tracks:
            pixels = np.random.default_rng(self._count).integers(3000, 3100, shape, np.uint16)
            pixels[0, 0] = track
            self._frames.put(Frame(pixels, self._count / 10, self._count))
            self._count += 1

    def end(self, error=None):
        self._frames.put(error)

    def close(self):
        super().close()
        self.end()

    def __iter__(self):
        for item in iter(self._frames.get, None):
            if isinstance(item, Exception):
                raise item
            yield item

    @property
    def health(self):
        return Health(self.online, arrived=time.monotonic(), error=None if self.online else "unplugged")


class Rig:
    POISON = POISON

    def __init__(self, stack, folder, until):
        self.until = until
        self.endpoint, self.store = free_endpoint(), StoreConfig(folder=folder / "store")
        self.client = Client(self.endpoint, timeout=PATIENCE)
        self._stack = stack

    def camera(self, name="gate", live=True, **keywords):
        return Camera(name, Feed(live), **keywords)

    @contextmanager
    def serving(self, *cameras, **keywords):
        """Yields the future of `Service.run`. `self.heard` collects what the service sends."""
        self.heard = heard = []
        keywords = {"publish": self.endpoint, "store": self.store, "listener": heard.append, **keywords}
        with Service(cameras, **keywords) as service, ThreadPoolExecutor(1) as pool:
            self.service = service
            try:
                yield pool.submit(service.run)
            finally:
                service.stop()

    def subscriber(self, endpoints=None, **keywords):
        return self._stack.enter_context(Subscriber(endpoints or self.endpoint, **keywords))

    def take(self, subscriber, count=1, wanted=lambda message: True):
        deadline, taken = time.monotonic() + PATIENCE, []
        while len(taken) < count:
            message = subscriber.receive(deadline - time.monotonic())
            assert message is not None, f"only {len(taken)} of {count} came"
            taken += [message] * bool(wanted(message))
        return taken

    def events(self):
        return [message for message in self.heard if message.kind == "event"]


@pytest.fixture
def rig(tmp_path, monkeypatch, eventually):
    monkeypatch.setattr(worker, "Pipeline", ScriptedPipeline)
    before = set(threading.enumerate())
    with ExitStack() as stack:
        rig = Rig(stack, tmp_path, eventually)
        yield rig
    rig.until(lambda: all(one in before or one.name.startswith("asyncio") for one in threading.enumerate()))
