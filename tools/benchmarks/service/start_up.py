"""How long a user waits for help, a subscriber, the first detections and the first compilation."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from .traffic import write_loop

_IRWATCH = [sys.executable, "-m", "irwatch.tools.cli"]


def main(
    repeats: int = 7,
    compilation: Annotated[bool, typer.Option(help="Also time a start with an empty kernel cache.")] = True,
) -> None:
    """Time the starts. Example: python -m irwatch.tools.benchmarks.service.start_up --no-compilation"""
    with tempfile.TemporaryDirectory() as folder:
        run = [*_IRWATCH, "run", str(write_loop(Path(folder))), "--no-publish", "--jsonl", "-"]
        rows = [
            ("irwatch --help", [*_IRWATCH, "--help"], 0.3),
            (
                "import Subscriber",
                [sys.executable, "-c", "from irwatch.stream import Subscriber; print()"],
                0.3,
            ),
            ("first detections", run, 2),
        ]
        for name, command, target in rows:
            seconds = statistics.median([_until_first_line(command) for _ in range(repeats + 1)][1:])
            print(f"{name:20}{seconds:6.2f} s (target: {target} s)", flush=True)
        if compilation:
            seconds = _until_first_line(run, NUMBA_CACHE_DIR=f"{folder}/kernels")
            print(f"{'with compilation':20}{seconds:6.2f} s (target: 45 s)")


def _until_first_line(command: list[str], **environment: str) -> float:
    began = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | environment
    ) as process:
        assert process.stdout
        if not process.stdout.readline():
            raise RuntimeError(f"{' '.join(command)} printed nothing")
        seconds = time.perf_counter() - began
        process.stdout.read()
    return seconds


if __name__ == "__main__":
    typer.run(main)
