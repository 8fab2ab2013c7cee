"""How fast scenarios render on one core: 640x512, with a car, a truck and a person in view throughout.

Example:
  python -m irwatch.tools.benchmarks.rendering --frames 1000
"""

import argparse
import time
import tracemalloc
from collections import deque
from itertools import islice
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from ..simulator.scenario import Background, Planting, Role, Scenario
from ..simulator.scene import Scene
from ..simulator.sensor import Faults

_FPS = 25
_SENSORS = {
    "16-bit counts": Faults(),
    "8-bit, every fault": Faults(
        stripes=0.03, drift=1, stuck_pixels=10, shake_px=1, clock=True, automatic_gain=True
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--background", type=Path, help="a 640x512 picture, in place of the landscape")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    seconds = args.frames / _FPS
    # Slow enough never to leave the picture; a moving actor is drawn afresh in every frame.
    actors = tuple(
        Role(kind=kind, path=((200, row), (440, row)), speed_kmh=10 / seconds)
        for kind, row in (("truck", 170), ("car", 300), ("person", 450))
    )
    for name, faults in _SENSORS.items():
        scenario = Scenario(
            seconds=seconds,
            fps=_FPS,
            background=Background(file=args.background),
            trees=(Planting((520, 260), 6),),
            actors=actors,
            sensor=faults,
        )
        scene = Scene(scenario)
        with threadpool_limits(1):
            next(scene.shots())
            start = time.perf_counter()
            (last,) = deque(scene.shots(), maxlen=1)
            rate = args.frames / (time.perf_counter() - start)
            short, long = (_peak_megabytes(scene, frames) for frames in (args.frames // 10 + 1, args.frames))
        sizes = ", ".join(f"{each.box[2]:.0f}x{each.box[3]:.0f}" for each in last.sightings)
        print(f"{name}: {rate:.0f} frames a second; actors of {sizes} px")
        print(f"  peak memory {short:.1f} MB over a tenth of the frames, {long:.1f} MB over all")


def _peak_megabytes(scene: Scene, frames: int) -> float:
    tracemalloc.start()
    deque(islice(scene.shots(), frames), maxlen=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    main()
