"""Live cameras with rules, store and clips on: drops, memory, and latency from arrival to a subscriber."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
import typer
import zmq

from ....stream.messages import Picture, Status
from ....stream.sockets.client import Client
from ....stream.sockets.endpoints import Endpoint, free_endpoint
from ....stream.sockets.security import connect_client
from ....stream.subscriber import Subscriber
from ..rtsp_camera import RtspCamera
from .site_process import Plan, SiteProcess
from .traffic import FPS, write_h264, write_loop


class Case(NamedTuple):
    cameras: int
    target: str
    rtsp: bool = False
    crowd: bool = False
    """Twenty subscribers, one more that never reads, and a viewer that takes a picture every two seconds."""


class Arrival(msgspec.Struct):
    timestamp: float
    objects: list[msgspec.Raw]


CASES = {
    "latency": Case(1, "p99 under 10 ms"),
    "subscribers": Case(1, "no drops, bounded memory, picture under 1 s old", crowd=True),
    "sixteen": Case(16, "no drops, under 1000 MB"),
    "sixteen-rtsp": Case(16, "none; the server and its sender share the cores", rtsp=True),
}


def main(
    cases: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(CASES)}; by default all.")] = None,
    seconds: Annotated[float, typer.Option(help="Length of each measurement.")] = 60,
) -> None:
    """Measure live cameras. Example: python -m irwatch.tools.benchmarks.service.live sixteen --seconds 20"""
    with tempfile.TemporaryDirectory() as folder:
        loop = write_loop(Path(folder))
        for name in cases or CASES:
            case = CASES[name]
            with ExitStack() as stack:
                source = str(loop)
                if case.rtsp:
                    camera = RtspCamera(Path(folder))
                    stack.enter_context(camera.serving())
                    stack.enter_context(camera.sending(write_h264(loop)))
                    source = camera.url
                plan = Plan(source, case.cameras, free_endpoint(), f"{folder}/{name}")
                report = _measure(case, plan, stack.enter_context(SiteProcess(plan)), seconds, stack)
            print(f"{name} (target: {case.target})\n{report}", flush=True)


def _measure(case: Case, plan: Plan, site: SiteProcess, seconds: float, stack: ExitStack) -> str:
    endpoint, client = Endpoint.parse(plan.endpoint), Client(plan.endpoint, timeout=60)
    with Subscriber(plan.endpoint, kinds="status") as statuses:
        while not isinstance(status := statuses.receive(1), Status) or status.frames < 3 * FPS:
            if site.poll() is not None:
                raise typer.Exit(1)

    def connect(to: Endpoint, topic: bytes) -> zmq.Socket:
        return stack.enter_context(connect_client(zmq.SUB, to, None, subscribe=topic, rcvtimeo=60_000))

    timed = connect(endpoint, b"detections/")
    others = [connect(endpoint, b"") for _ in range(19 * case.crowd)]
    viewer = stack.enter_context(Subscriber(plan.endpoint, kinds="overlay")) if case.crowd else None
    if case.crowd:
        connect(endpoint, b""), connect(endpoint.pictures, b"")
    before, began = site.usage(), time.time()
    latencies, objects, picture_ages, next_look = [], 0, [0.0], began + 2
    while (now := time.time()) < began + seconds:
        arrival = msgspec.json.decode(timed.recv_multipart()[1], type=Arrival)
        latencies.append(time.time() - arrival.timestamp)
        objects += len(arrival.objects)
        for other in others:
            while other.poll(0):
                other.recv_multipart()
        if viewer and now >= next_look and isinstance(picture := viewer.receive(60), Picture):
            picture_ages.append(time.time() - (picture.timestamp or 0))
            next_look += 2
    after, final = site.usage(), [camera.status for camera in client.cameras()]
    middle, high, worst = np.percentile(latencies, [50, 99, 100]) * 1000
    lines = [
        f"{len(latencies) / seconds / case.cameras:.1f} frames/s a camera, "
        f"{objects / len(latencies):.1f} objects a frame, "
        f"{sum(one.last_event for one in final)} events",
        f"{sum(one.dropped for one in final)} frames dropped, {sum(one.frames for one in final)} processed",
        f"latency: median {middle:.1f} ms, p99 {high:.1f} ms, worst {worst:.1f} ms",
        f"{(after.cpu_seconds - before.cpu_seconds) / seconds:.2f} cores; "
        f"memory {before.megabytes:.0f} MB at first, "
        f"{after.peak_megabytes:.0f} MB at most" + ("" if case.rtsp else ", with 79 MB of footage"),
        *([f"the slow viewer's oldest picture: {max(picture_ages):.2f} s"] if viewer else []),
    ]
    return "\n".join(f"  {line}" for line in lines)


if __name__ == "__main__":
    typer.run(main)
