"""Decoded frames through irwatch and through the peers, in seconds a frame."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ....recognizer import Model
from ....stream.frame import Frame
from ....stream.messages import Detections
from ....stream.pipeline import Pipeline
from ....stream.service import Camera, Service
from ....stream.sockets.endpoints import free_endpoint
from ....stream.sources.source import Health, Source
from ...simulator.sensor import gain_window, stretch
from ..peer_process import Peers
from .timing import Timer, move_aside

_NETWORK_RUNS = 10


def time_published(frames: Sequence[Frame]) -> float:
    """The whole service with its default rule, up to the last message to a subscriber in another process."""
    source, endpoint, sent = _Decoded(frames), free_endpoint(), [0.0]

    def note(message: object) -> None:
        if isinstance(message, Detections):
            sent[0] = time.perf_counter()

    command = [sys.executable, "-m", f"{__package__}.subscriber", endpoint]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as subscriber:
        try:
            move_aside(subscriber.pid)
            camera = Camera("bench", source)
            with Service([camera], publish=endpoint, wait_for_subscriber=True, listener=note) as service:
                service.run()
            received = int(subscriber.communicate(timeout=60)[0])
        finally:
            subscriber.kill()
    if received != len(frames):
        raise RuntimeError(f"the subscriber got {received} of {len(frames)} frames")
    return (sent[0] - source.began) / len(frames)


@dataclass(frozen=True, slots=True)
class Pass:
    """The pipeline alone, over some frames."""

    seconds: np.ndarray
    """For each frame."""
    objects: float
    """Reported in a frame, on average."""


def run_pipeline(frames: Sequence[Frame], model: Model | None = None) -> Pass:
    pipeline, objects = Pipeline(model=model), 0
    pipeline.warm_up()
    times = [time.perf_counter()]
    for frame in frames:
        objects += len(pipeline.process(frame).objects)
        times.append(time.perf_counter())
    return Pass(np.diff(times), objects / len(frames))


def time_pipeline(frames: Sequence[Frame], model: Model | None = None) -> float:
    return float(run_pipeline(frames, model).seconds.mean())


def opencv_timer(peers: Peers, function: str, frames: Sequence[Frame]) -> Timer:
    """MOG2 takes no 16-bit pictures, so it is given them in 8 bits, at no cost to its time."""
    pictures = [frame.pixels for frame in frames]
    if pictures[0].dtype != np.uint8:
        window = gain_window(pictures[len(pictures) // 2])
        pictures = [stretch(pixels, *window) for pixels in pictures]
    path = peers.share(np.array(pictures))
    return lambda: peers.call(f"motion_stack.{function}", path) / len(frames)


def yolo_timer(peers: Peers, frames: Sequence[Frame]) -> Timer:
    return lambda: peers.call("networks.time_network", "yolo11n", *frames[0].pixels.shape, _NETWORK_RUNS)


class _Decoded(Source):
    live = False

    def __init__(self, frames: Sequence[Frame]) -> None:
        super().__init__("decoded frames")
        self._frames, self.began = frames, 0.0

    def __iter__(self) -> Iterator[Frame]:
        self.began = time.perf_counter()
        yield from self._frames

    @property
    def health(self) -> Health:
        return Health(online=True)
