"""The rows that take a stream of frames. Times are in milliseconds a frame."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import geometric_mean

import numpy as np

from ....recognizer import CLUTTER, Model
from ....stream.frame import Frame
from ..footage import data_folder, read_clip
from ..markdown import print_table
from ..peer_process import Peers
from .streams import opencv_timer, run_pipeline, time_pipeline, time_published, yolo_timer
from .timing import Timer, ms, race
from .traffic import simulate

PUBLISHED, PIPELINE, STACK, YOLO = "irwatch", "its pipeline alone", "MOG2 + ByteTrack", "YOLO11n"
Times = dict[str, dict[str, float]]
"""Seconds a frame, by input and contestant."""

# Width, height, bits, objects, and a car's length in pixels.
_SIMULATED = (
    (160, 120, 16, 0, 24),
    (160, 120, 8, 2, 24),
    (320, 240, 16, 5, 32),
    (384, 288, 8, 10, 32),
    (640, 512, 16, 3, 80),
    (640, 512, 8, 20, 48),
    (640, 512, 16, 50, 32),
    (1280, 1024, 8, 0, 64),
    (1280, 1024, 16, 10, 120),
    (1280, 1024, 8, 50, 64),
)


def clips(peers: Peers, repeats: int, names: Sequence[str]) -> Times:
    times = {}
    for name in names:
        frames = read_clip(data_folder(), name)
        times[name] = _race_stream(peers, frames, repeats)
    _print_streams("Real clips, from decoded frames to published detections", times)
    print("\nTargets: 2 times the stack in the geometric mean and 1.2 on every clip; 12 times YOLO11n.")
    return times


def simulated(peers: Peers, repeats: int, seconds: float) -> Times:
    times = {}
    for width, height, bits, objects, car_px in _SIMULATED:
        frames = simulate(width, height, bits, objects, car_px=car_px, seconds=seconds)
        name = (
            f"{width}x{height}, {bits} bits, {objects} objects ({run_pipeline(frames).objects:.0f} reported)"
        )
        times[name] = _race_stream(peers, frames, repeats)
    _print_streams("Simulated scenes, from decoded frames to published detections", times)
    return times


def empty(peers: Peers, repeats: int, seconds: float) -> None:
    rows = []
    for bits in (8, 16):
        frames = simulate(640, 512, bits, 0, car_px=80, seconds=2 * seconds)
        timers = {PUBLISHED: partial(time_published, frames), PIPELINE: partial(time_pipeline, frames)}
        times = race(timers | {"MOG2": opencv_timer(peers, "time_subtractor", frames)}, repeats)
        rows.append([f"{bits} bits", *map(ms, times.values()), f"{times['MOG2'] / times[PUBLISHED]:.2f}"])
    print_table("An empty simulated scene of 640x512 (target: 8 times)", ("ms", *times, "times faster"), rows)


def scaling(repeats: int, seconds: float) -> None:
    """More pixels show the same scene sharper, and more classes are copies of the default ones."""
    scene = partial(simulate, bits=16, seconds=seconds)
    usual, model = scene(640, 512, objects=5, car_px=32), Model.default()
    pairs = {
        "pixels": ((usual, model), (scene(2024, 1620, objects=5, car_px=101), model)),
        "objects": ((usual, model), (scene(640, 512, objects=50, car_px=32), model)),
        "classes": ((usual, model), (usual, _tenfold(model))),
    }
    rows = []
    for name, (one, ten) in pairs.items():
        times = race({"one": partial(time_pipeline, *one), "ten": partial(time_pipeline, *ten)}, repeats)
        reported = " and ".join(f"{run_pipeline(*each).objects:.1f}" for each in (one, ten))
        rows.append([name, *map(ms, times.values()), f"{times['ten'] / times['one']:.2f}", reported])
    header = ("ms", "usual", "ten times", "growth", "objects reported")
    print_table(
        "The pipeline at ten times 640x512, 5 objects, or the classes (target: 10 at most)", header, rows
    )


def upheaval(repeats: int, seconds: float) -> None:
    """The second half of a quiet scene is replaced."""
    frames = simulate(640, 512, 8, 3, car_px=80, seconds=2 * seconds)
    rng, shape = np.random.default_rng(0), frames[0].pixels.shape

    def spots(pixels: np.ndarray) -> np.ndarray:
        cells = rng.random((shape[0] // 16, shape[1] // 16)) < 0.15
        return np.where(cells.repeat(16, axis=0).repeat(16, axis=1), 255, pixels)

    changes: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "nothing": lambda pixels: pixels,
        "another view": lambda pixels: pixels[::-1].copy(),
        "inverted": np.invert,
        "new noise in each frame": lambda pixels: rng.integers(0, 256, shape, np.uint8),
        "200 new spots in each frame": spots,
    }
    half, rows = len(frames) // 2, []
    for name, change in changes.items():
        changed = [*frames[:half], *(replace(frame, pixels=change(frame.pixels)) for frame in frames[half:])]
        # The same frames cost the same each time, so a median for each leaves out the machine's hiccups.
        each = np.median([run_pipeline(changed).seconds[half:] for _ in range(repeats)], axis=0)
        rows.append([name, ms(each[0]), ms(each.mean()), ms(each.max())])
    header = ("ms", "that frame", "mean from then on", "slowest")
    print_table("The pipeline when everything changes, at 640x512 (a frame lasts 33 ms)", header, rows)


def _race_stream(peers: Peers, frames: Sequence[Frame], repeats: int) -> dict[str, float]:
    timers: dict[str, Timer] = {
        PUBLISHED: partial(time_published, frames),
        PIPELINE: partial(time_pipeline, frames),
        STACK: opencv_timer(peers, "time_stack", frames),
        YOLO: yolo_timer(peers, frames),
    }
    return race(timers, repeats)


def _print_streams(title: str, times: Times) -> None:
    names = (PUBLISHED, PIPELINE, STACK, YOLO)
    mean = {name: geometric_mean(each[name] for each in times.values()) for name in names}
    rows = [
        [
            key,
            *(ms(each[name]) for name in names),
            *(f"{each[peer] / each[PUBLISHED]:.2f}" for peer in names[2:]),
        ]
        for key, each in (times | {"geometric mean": mean}).items()
    ]
    print_table(title, ("ms a frame", *names, "times the stack", "times YOLO11n"), rows)


def _tenfold(model: Model) -> Model:
    classes = [space for space in model.eigenspaces if space.label != CLUTTER]
    copies = [(replace(space, label=f"{space.label} {n}"), space) for n in range(2, 11) for space in classes]
    return replace(
        model,
        eigenspaces=(*model.eigenspaces, *(copy for copy, _ in copies)),
        category_of=model.category_of
        | {copy.label: model.category_of[space.label] for copy, space in copies},
    )
