"""Streams a real clip over RTSP into `irwatch run`, and compares it with the same video read as a file.

python -m irwatch.tools.benchmarks.live_rtsp

It needs mediamtx and a quiet machine, since a live run that falls behind drops frames.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
import typer

from ...stream.messages import Detections
from ...stream.sources import open_source
from .accuracy.clips import clip_labels
from .accuracy.measure import score_clip
from .footage import data_folder, read_clip
from .markdown import print_table
from .rtsp_camera import RtspCamera
from .sample_files import write_video

_CLIP = "motorway"
_RUN = (sys.executable, "-m", "irwatch.tools.cli", "run", "--no-publish")
_MOST_LOSS = 0.05
_MOST_RECOVERY_SECONDS = 5.0
# Long enough for the wait between attempts to reach its greatest.
_OUTAGE_SECONDS = (1, 5, 6, 7)


def main() -> None:
    """Example: IRWATCH_DATA=data python -m irwatch.tools.benchmarks.live_rtsp"""
    data = data_folder()
    labels = clip_labels(data, _CLIP)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        video = folder / "clip.mp4"
        write_video(
            video, [frame.pixels for frame in read_clip(data, _CLIP)], fps=30, crf="20", g="15", bf="0"
        )
        subprocess.run([*_RUN, str(video), "--jsonl", str(folder / "file.jsonl")], check=True)
        _run_live(folder, video)
        from_file, live = (_detections(folder / f"{run}.jsonl") for run in ("file", "live"))
        first = _first_frame(folder / "live.irw", video)
        subprocess.run([*_RUN, str(folder / "live.irw"), "--jsonl", str(folder / "again.jsonl")], check=True)
        same = [m.objects for m in _detections(folder / "again.jsonl")] == [m.objects for m in live]
        recovery = max(_recovery_seconds(folder, video))
    file_score = score_clip(from_file, labels).named_f1
    live_score = score_clip(live, labels, first_frame=first).named_f1
    print_table(
        f"{_CLIP} as H.264",
        ["read", "frames", "first frame", "named_f1"],
        [
            ["as a file", len(from_file), 0, f"{file_score:.3f}"],
            ["over RTSP", len(live), first, f"{live_score:.3f}"],
        ],
    )
    print(f"\nThe recording of the live run gives {'the same' if same else 'OTHER'} detections.")
    print(f"Frames flowed again at most {recovery:.1f} s after the killed server was restarted.")
    raise typer.Exit(
        int(not same or file_score - live_score > _MOST_LOSS or recovery > _MOST_RECOVERY_SECONDS)
    )


def _run_live(folder: Path, video: Path) -> None:
    camera, messages = RtspCamera(folder), folder / "live.jsonl"
    outputs = [
        "--jsonl",
        str(messages),
        "--record",
        str(folder / "live.irw"),
        "--store",
        str(folder / "store"),
    ]
    with camera.serving(), subprocess.Popen([*_RUN, camera.url, *outputs]) as run:
        try:
            _wait_for(lambda: messages.exists() and messages.stat().st_size > 0)
            with camera.sending(video, repeat=False) as sender:
                sender.join()
                time.sleep(0.5)
        finally:
            run.terminate()


def _detections(path: Path) -> list[Detections]:
    messages = map(msgspec.json.decode, path.read_bytes().splitlines())
    return [msgspec.convert(message, Detections) for message in messages if message["kind"] == "detections"]


def _first_frame(recording: Path, video: Path) -> int:
    """The frame of the video at which the live run joined the stream."""
    with open_source(recording) as live, open_source(video) as frames:
        first = next(iter(live))
        return (
            next(frame.index for frame in frames if np.array_equal(frame.pixels, first.pixels)) - first.index
        )


def _recovery_seconds(folder: Path, video: Path) -> list[float]:
    camera, seconds = RtspCamera(folder), []
    with open_source(camera.url) as source:
        for outage in _OUTAGE_SECONDS:
            time.sleep(outage)
            restarted = time.monotonic()
            with camera.serving(), camera.sending(video):
                _wait_for(lambda: source.health.online)
                seconds.append(time.monotonic() - restarted)
                camera.kill()
    return seconds


def _wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the stream did not start")
        time.sleep(0.02)


if __name__ == "__main__":
    typer.run(main)
