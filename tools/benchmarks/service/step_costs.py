"""What each step after the pipeline costs, for 640x512 frames of 16 bits with three vehicles."""

import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import typer
import zmq

from ....stream.messages import Event
from ....stream.overlay import Painter, to_jpeg
from ....stream.pipeline import Pipeline
from ....stream.rules import Rules
from ....stream.service.outlet import Outlet
from ....stream.sockets.endpoints import Endpoint, free_endpoint
from ....stream.sockets.publisher import Publisher
from ....stream.sockets.security import GuardedContext, Security, connect_client
from ....stream.store.clips import Clipper
from ....stream.store.evidence import collect_evidence
from ....stream.store.writer import EventStore
from ....stream.video import VideoFile
from .traffic import FPS, RULES, recorded_traffic, write_loop


def main(frames: int = 360) -> None:
    """Time each step. Example: python -m irwatch.tools.benchmarks.service.step_costs"""

    def timed(name: str, step: Callable[[int], object], every: int = 1) -> None:
        began, indices = time.perf_counter(), range(0, frames, every)
        for index in indices:
            step(index)
        print(f"{name:44}{(time.perf_counter() - began) / len(indices) * 1000:7.3f} ms")

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shots = list(recorded_traffic(write_loop(folder), frames))
        found = list(map(Pipeline().process, shots))
        rules, painter, outlet = Rules(RULES), Painter(RULES), _subscribed_outlet(stack)
        timed("rules: a zone and a line", lambda n: rules.update(found[n]))
        timed("encode and send detections", lambda n: outlet.send_detections(found[n], wait=False))
        pictures = [painter.draw(*pair) for pair in zip(shots, found, strict=True)]
        painter = Painter(RULES)
        timed("draw an overlay", lambda n: painter.draw(shots[n], found[n]))
        timed("JPEG for viewers", lambda n: to_jpeg(pictures[n]))
        video = stack.enter_context(VideoFile(folder / "overlay.mp4", FPS))
        timed("H.264 for --overlay", lambda n: video.write(pictures[n], n / FPS))
        store = stack.enter_context(EventStore(folder / "store"))
        clipper = Clipper(lambda offsets, clip: store.add_clip("camera", offsets, clip))
        timed("H.264 for clips, ten times a second", lambda n: clipper.add(pictures[n], n / FPS), every=3)

        def commit(n: int) -> None:
            subject = next(iter(found[n].objects), None)
            event = Event(camera="camera", run="", type="appeared", frame=n, time=n / FPS, object=subject)
            store.add([(event, collect_evidence(shots[n], found[n], RULES, event))])

        def cut(n: int) -> None:
            clipper.mark(1, frames / FPS - 5)
            clipper.cut()

        timed("commit an event with snapshot and crop", commit, every=10)
        timed("write a clip of ten seconds", cut, every=30)


def _subscribed_outlet(stack: ExitStack) -> Outlet:
    endpoint, stop = Endpoint.parse(free_endpoint()), threading.Event()
    outlet = Outlet(stop, None, lossless=False)
    outlet.messages = Publisher.for_messages(stack.enter_context(GuardedContext(Security())), endpoint, stop)
    stack.enter_context(connect_client(zmq.SUB, endpoint, None, subscribe=b""))
    while not outlet.messages.take_subscriptions():
        time.sleep(0.01)
    return outlet


if __name__ == "__main__":
    typer.run(main)
