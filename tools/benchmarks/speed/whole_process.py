"""`irwatch run` on an H.264 file, from the start of the process to its end."""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2

from ....stream.pipeline import Pipeline
from ....stream.sockets.endpoints import free_endpoint
from ....stream.video import VideoFile
from ..footage import data_folder, read_clip
from ..markdown import print_table
from ..peer_process import Peers
from .timing import race, seconds_for

_FPS = 30


def whole_process(repeats: int, minutes: float) -> None:
    Pipeline().warm_up()
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "road.mp4")
        _write_video(video, round(60 * _FPS * minutes))
        work = {"irwatch run": _run_ours, "PyAV + MOG2 + ByteTrack": _run_theirs}
        times = race({name: partial(seconds_for, partial(run, video)) for name, run in work.items()}, repeats)
    ours, theirs = times.values()
    row = [f"{minutes:g} minutes", f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}"]
    print_table("A whole process on 640x480 H.264 (target: 1.5 times)", ("s", *times, "times faster"), [row])


def _write_video(path: Path, count: int) -> None:
    """A real clip, forwards and backwards in turn so that the picture never jumps."""
    frames = read_clip(data_folder(), "night-road")
    with VideoFile(path, _FPS) as video:
        for index, frame in enumerate(islice(cycle([*frames, *frames[-2:0:-1]]), count)):
            video.write(cv2.cvtColor(frame.pixels, cv2.COLOR_GRAY2BGR), index / _FPS)


def _run_ours(video: Path) -> None:
    command = [sys.executable, "-m", "irwatch.tools.cli", "run", str(video), "--publish", free_endpoint()]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"irwatch run failed: {done.stderr}")


def _run_theirs(video: Path) -> None:
    with Peers() as peers:
        peers.call("motion_stack.track_video", str(video))
