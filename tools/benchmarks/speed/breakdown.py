"""Where a frame's time goes, and how near the background update comes to the speed of memory."""

import cProfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ....segmentation import background
from ....stream.pipeline import Pipeline
from ..footage import data_folder, read_clip
from ..markdown import print_table
from .timing import race, seconds_for

# The compiled functions of each stage. Their time is all their own, so the profiler adds little to it.
_STAGES = {
    "reducing, levelling and steadying": ("_survey",),
    "background": ("_subtract", "_learn", "follow_print"),
    "prediction, regions and cuts": ("segment",),
    "association": ("associate", "decide"),
    "recognizer: cropping": ("_cut",),
    "recognizer: scoring cuts": ("rank_batch",),
    "recognizer: naming": ("recognize_batch",),
}
_SHAPE, _TURNS = (256, 320), 4
# Bytes a pixel. Comparing reads four pictures, and writes one and two masks, which it reads again.
# Learning reads four and writes three, in one row of each `_TURNS`.
_BYTES = 4 * 4 + 4 + 2 * 2 + (4 + 3) * 4 / _TURNS


def breakdown(clips: Sequence[str]) -> None:
    stage_of = {function: stage for stage, functions in _STAGES.items() for function in functions}
    shares: Counter[str] = Counter()
    for clip in clips:
        frames, pipeline, profile = read_clip(data_folder(), clip), Pipeline(), cProfile.Profile()
        pipeline.warm_up()
        began = time.perf_counter()
        for frame in frames:
            pipeline.process(frame)
        total = time.perf_counter() - began
        profile.runcall(list, map(pipeline.process, frames))
        for entry in profile.getstats():
            if stage := stage_of.get(getattr(entry.code, "co_name", "")):
                shares[stage] += entry.inlinetime / total / len(clips)  # type: ignore[assignment]
    rows = [
        *((stage, shares[stage]) for stage in _STAGES),
        ("Python, and the sweep", 1 - sum(shares.values())),
    ]
    print_table(
        "The pipeline's time, as a mean over clips", ("", "share"), [(s, f"{x:.0%}") for s, x in rows]
    )


def bandwidth(repeats: int) -> None:
    motion = background.Motion.of(np.random.default_rng(0).random(_SHAPE, np.float32))
    memory, held = background.Memory.of(motion), np.zeros_like(motion.area)

    def update() -> None:
        background.compare(motion, memory, (0.0, 1.0), 0.03)
        background.learn(motion, memory, held, (0, _TURNS), 0.1, 100.0)

    update()
    moved = round(_BYTES * motion.picture.size)
    near, far = np.ones((2, moved // 2), np.uint8), np.ones((2, 256 << 20), np.uint8)
    work: dict[str, tuple[Callable[[], object], int, int]] = {
        "comparing and learning 320x256": (update, moved, 500),
        "copying as many bytes, in cache": (partial(np.copyto, *near), near.size, 500),
        "copying in main memory": (partial(np.copyto, *far), far.size, 2),
    }
    times = race({name: partial(seconds_for, call, runs) for name, (call, _, runs) in work.items()}, repeats)
    rows = [(name, f"{size / times[name] / 1e9:.0f}") for name, (_, size, _) in work.items()]
    print_table("The background update beside plain copies", ("", "GB/s read and written"), rows)
