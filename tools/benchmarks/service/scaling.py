"""Two busy cameras against one: how much of the work runs outside the interpreter's lock."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from ....stream.service import Camera, Service
from ....stream.sockets.endpoints import free_endpoint
from .traffic import RULES, recorded_traffic, write_loop


def main(
    frames: Annotated[int, typer.Option(help="For each camera in each of five repeats.")] = 3000,
) -> None:
    """Compare one camera with two. Example: python -m irwatch.tools.benchmarks.service.scaling"""
    with tempfile.TemporaryDirectory() as folder:
        loop = write_loop(Path(folder))
        repeats = [[_frames_a_second(loop, cameras, frames) for cameras in (1, 2)] for _ in range(5)]
    one, two = map(statistics.median, zip(*repeats, strict=True))
    print(f"one camera {one:.0f} frames/s, two {two:.0f}: {two / one:.2f}x (target: 1.7x)")


def _frames_a_second(loop: Path, count: int, frames: int) -> float:
    cameras = [Camera(f"camera{number}", recorded_traffic(loop, frames), RULES) for number in range(count)]
    with Service(cameras, publish=free_endpoint()) as service:
        service.warm_up()
        began = time.perf_counter()
        service.run()
        return count * frames / (time.perf_counter() - began)


if __name__ == "__main__":
    typer.run(main)
