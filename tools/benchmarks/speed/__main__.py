"""Speed beside the peers: one core, interleaved repeats, medians, warm kernels, default settings.

IRWATCH_PEERS names the peers' Python, and IRWATCH_DATA the folder of footage. Keep the machine quiet.

rows:
  clips       ten real clips, to published detections, beside MOG2 + ByteTrack and YOLO11n
  simulated   the same from 160x120 to 1280x1024, in 8 and 16 bits, with 0 to 50 objects
  empty       an empty scene beside MOG2 alone
  region      recognizing one region beside ResNet-18
  cuts        normalized cuts of a whole picture beside scikit-image
  cut-values  the value of both cuts on the same graph
  process     irwatch run on H.264 beside PyAV with the stack
  scaling     ten times the pixels, objects or classes
  upheaval    frames in which everything changes
  breakdown   each stage's share of the time
  bandwidth   the background update beside copying memory

Start-up and the first compilation are timed by irwatch.tools.benchmarks.service.start_up.

Example:
  python -m irwatch.tools.benchmarks.speed clips --clips motorway path --repeats 1
"""

import argparse
import os
import platform
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from ....errors import InputError
from ..footage import CLIPS
from ..peer_process import Peers
from . import cut_rows, frame_rows
from .breakdown import bandwidth, breakdown
from .plot import write_plot
from .region_row import region_time
from .timing import keep_to_one_core
from .whole_process import whole_process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="all, if none is named")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--clips", nargs="+", choices=CLIPS, default=CLIPS, metavar="CLIP")
    parser.add_argument("--seconds", type=float, default=8, help="of each simulated scene")
    parser.add_argument("--minutes", type=float, default=5, help="of the H.264 file")
    parser.add_argument("--pictures", type=int, default=5, help="to cut")
    parser.add_argument("--plot", type=Path, default=Path("build/speed.png"), help="of clips and simulated")
    args = parser.parse_args()
    if min(args.repeats, args.seconds, args.minutes, args.pictures) <= 0:
        parser.error("repeats, seconds, minutes and pictures must be more than 0")
    with ExitStack() as stack:
        peers = cache(lambda: stack.enter_context(Peers()))
        rows = {
            "clips": lambda: frame_rows.clips(peers(), args.repeats, args.clips),
            "simulated": lambda: frame_rows.simulated(peers(), args.repeats, args.seconds),
            "empty": lambda: frame_rows.empty(peers(), args.repeats, args.seconds),
            "region": lambda: region_time(peers(), args.repeats),
            "cuts": lambda: cut_rows.cut_times(peers(), args.repeats, args.pictures),
            "cut-values": lambda: cut_rows.cut_values(peers(), args.pictures),
            "process": lambda: whole_process(args.repeats, args.minutes),
            "scaling": lambda: frame_rows.scaling(args.repeats, args.seconds),
            "upheaval": lambda: frame_rows.upheaval(args.repeats, args.seconds),
            "breakdown": lambda: breakdown(args.clips),
            "bandwidth": lambda: bandwidth(args.repeats),
        }
        if unknown := set(args.rows) - set(rows):
            parser.error(f"there is no row {unknown.pop()!r}; choose from {', '.join(rows)}")
        keep_to_one_core()
        threadpool_limits(1)
        cv2.setNumThreads(1)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        print(f"{platform.machine()}, Python {platform.python_version()}, medians of {args.repeats}")
        results = {name: rows[name]() for name in args.rows or rows}
    titles = {"clips": "Real clips", "simulated": "Simulated scenes"}
    if panels := {title: times for name, title in titles.items() if (times := results.get(name))}:
        write_plot(args.plot, panels)
        print(f"\nPlot: {args.plot}")


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(str(error))
