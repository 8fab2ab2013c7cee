"""Times each reader at 640x512, and measures the memory that a 2 GB recording needs.

python -m irwatch.tools.benchmarks.readers
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from threadpoolctl import threadpool_limits

from ...stream.overlay import to_grey
from ...stream.sources import open_source
from ...stream.sources.palettes import named_palette
from .sample_files import WRITERS, noisy_frames, write_folder, write_video

_UNCOMPRESSED = ("flir.seq", "cedip.ptw", "stack.npy", "stack.tiff", "pgm-folder", "frames.raw")
_LARGE = ("flir.seq", "cedip.ptw", "stack.npy", "stack.tiff", "recording.irw")
_TARGET_FPS = 1000
_TARGET_MEGABYTES = 300
# Linux's own record of the peak: getrusage would include the parent's memory at the fork.
_READ_AND_REPORT = """
import re, sys
from irwatch.stream import open_source
with open_source(sys.argv[1]) as frames:
    count = sum(1 for _ in frames)
print(count, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def main(
    frames: Annotated[int, typer.Option(help="Frames in each timed file.")] = 200,
    gigabytes: Annotated[float, typer.Option(help="Size of the files of the memory test; 0 skips it.")] = 2.0,
) -> None:
    """Time every reader. Example: python -m irwatch.tools.benchmarks.readers --gigabytes 0"""
    cv2.setNumThreads(1)
    pictures = noisy_frames(frames, 640, 512)
    missed = False
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        print(f"{'640x512, one core':20}{'frames/s':>10}")
        for path in _timed_files(Path(folder), pictures):
            rate = max(_frames_a_second(path) for _ in range(3))
            slow = path.name in _UNCOMPRESSED and rate < _TARGET_FPS
            missed |= slow
            print(f"{path.name:20}{rate:10.0f}{f'  under {_TARGET_FPS}' if slow else ''}", flush=True)
        if gigabytes and sys.platform == "linux":
            count = round(gigabytes * 1e9 / pictures[0].nbytes)
            print(f"\n{f'{gigabytes:g} GB of frames':20}{'peak MB':>10}")
            for name in _LARGE:
                path = Path(folder) / f"large-{name}"
                WRITERS[name](path, [pictures[index % frames] for index in range(count)])
                megabytes = _peak_megabytes(path, count)
                path.unlink()
                missed |= megabytes > _TARGET_MEGABYTES
                print(f"{name:20}{megabytes:10.0f}", flush=True)
    raise typer.Exit(int(missed))


def _timed_files(folder: Path, pictures: list[np.ndarray]) -> Iterator[Path]:
    for name, write in WRITERS.items():
        write(folder / name, pictures)
        yield folder / name
    np.array(pictures).tofile(folder / "frames.raw")
    yield folder / "frames.raw"
    grey = [to_grey(pixels) for pixels in pictures]
    write_folder(folder / "jpeg-folder", grey, ".jpg")
    yield folder / "jpeg-folder"
    write_video(folder / "h264-grey.mp4", grey, preset="veryfast")
    yield folder / "h264-grey.mp4"
    write_video(folder / "h264-jet.mp4", [named_palette("jet")[pixels] for pixels in grey], preset="veryfast")
    yield folder / "h264-jet.mp4"


def _frames_a_second(path: Path) -> float:
    began = time.perf_counter()
    with open_source(path, raw="640x512" if path.suffix == ".raw" else None) as source:
        count = sum(1 for _ in source)
    return count / (time.perf_counter() - began)


def _peak_megabytes(path: Path, frames: int) -> float:
    report = subprocess.check_output([sys.executable, "-c", _READ_AND_REPORT, str(path)])
    count, kilobytes = map(int, report.split())
    if count != frames:
        raise RuntimeError(f"{path.name} gave {count} of {frames} frames")
    return kilobytes / 1024


if __name__ == "__main__":
    typer.run(main)
