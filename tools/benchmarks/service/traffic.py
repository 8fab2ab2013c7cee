"""Endless simulated traffic at 640x512, with three vehicles in view, and rules that it sets off."""

import itertools
import threading
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ....stream.rules import CameraRules, Line, Zone
from ....stream.sources import Source, SourceOptions
from ....stream.sources.live import LiveSource
from ....stream.sources.picture import Clip, Picture, Pictures
from ....stream.sources.playback import Playback
from ....stream.video import VideoFile
from ...simulator.playback import open_scenario

FPS = 30
RULES = CameraRules(
    zones={"yard": Zone(polygon=[(380, 100), (600, 100), (600, 500), (380, 500)], loiter_seconds=30)},
    lines={"entrance": Line(points=((320, 50), (320, 510)))},
)

_LOOP_SECONDS = 4
# Kind, path, and the speed at which it takes about one loop.
_LANES = [
    ("car", [[-70, 440], [710, 440]], 25),
    ("van", [[690, 310], [-50, 310]], 31),
    ("suv", [[-40, 200], [680, 200]], 43),
]


def write_loop(folder: Path) -> Path:
    """Render a loop of 16-bit frames whose end joins its start, to a file that processes can share."""
    actors = "".join(
        f'[[actors]]\nkind = "{kind}"\nvariant = {9200 + lane}\npath = {path}\nspeed_kmh = {speed}\n'
        f"start_seconds = {(lap + lane / 3) * _LOOP_SECONDS}\n"
        for lane, (kind, path, speed) in enumerate(_LANES)
        for lap in range(2)
    )
    camera = "camera = { size = [640, 512], height_m = 18, tilt_degrees = 27, fov_degrees = 45 }"
    (folder / "traffic.toml").write_text(
        f"fps = {FPS}\nseconds = {2 * _LOOP_SECONDS}\n{camera}\n{actors}", "utf-8"
    )
    with open_scenario(folder / "traffic.toml") as frames:
        np.save(
            folder / "traffic.npy", [frame.pixels for frame in frames if frame.index >= _LOOP_SECONDS * FPS]
        )
    return folder / "traffic.npy"


def write_h264(loop: Path) -> Path:
    """The same loop as a network camera would send it."""
    frames = np.load(loop)
    low, high = float(frames[0].min()), float(frames[0].max())
    with VideoFile(loop.with_suffix(".mp4"), FPS) as video:
        for index, pixels in enumerate(frames):
            grey = np.clip((pixels - low) * (255 / (high - low)), 0, 255).astype(np.uint8)
            video.write(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), index / FPS)
    return loop.with_suffix(".mp4")


def live_traffic(loop: Path, number: int, speed: float) -> Source:
    """A camera that hands over raw frames, `speed` times faster than life. Each number has its own phase."""
    frames = _open(loop)

    def receive(closed: threading.Event) -> Pictures:
        began = time.monotonic() + number * 0.618 % 1 / FPS
        for index in itertools.count():
            if closed.wait(began + index / FPS / speed - time.monotonic()):
                return
            yield Picture(frames[(index + 37 * number) % len(frames)].copy())

    return LiveSource(f"traffic {number}", receive, SourceOptions(fps=FPS))


def recorded_traffic(loop: Path, count: int) -> Source:
    frames = _open(loop)
    pictures = (Picture(frames[index % len(frames)]) for index in range(count))
    return Playback("traffic", (), Clip(pictures, frame_count=count), SourceOptions(fps=FPS))


@cache
def _open(loop: Path) -> np.ndarray:
    return np.asarray(np.load(loop, mmap_mode="c"))
