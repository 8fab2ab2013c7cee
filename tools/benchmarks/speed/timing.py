"""One core, interleaved repeats, medians."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Mapping

Timer = Callable[[], float]
"""Does the work, and returns its seconds."""

_ALL_CORES = os.sched_getaffinity(0) if sys.platform == "linux" else set()


def keep_to_one_core() -> None:
    """Threads and processes started from now on share that core. Only Linux can promise it."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(_ALL_CORES)})


def move_aside(process: int) -> None:
    """Put a process whose work is not being timed on the other cores, if there are any."""
    if sys.platform == "linux" and len(_ALL_CORES) > 1:
        os.sched_setaffinity(process, _ALL_CORES - {max(_ALL_CORES)})


def race(timers: Mapping[str, Timer], repeats: int) -> dict[str, float]:
    """Each timer's median. They take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(repeats)]
    return {name: statistics.median(each[name] for each in rounds) for name in timers}


def seconds_for(work: Callable[[], object], runs: int = 1) -> float:
    began = time.perf_counter()
    for _ in range(runs):
        work()
    return (time.perf_counter() - began) / runs


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.3f}" if seconds < 0.01 else f"{1000 * seconds:.1f}"
