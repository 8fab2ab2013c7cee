"""No output may overwrite an input, or another output."""

import os
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

from ...errors import InputError
from .camera import Camera


def check_outputs(cameras: Sequence[Camera], jsonl: Path | str | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse before anything is opened for writing. `inputs` are files that are read besides the sources."""
    named = [
        jsonl if str(jsonl) != "-" else None,
        *(path for one in cameras for path in (one.overlay, one.record)),
    ]
    outputs, inputs = [Path(path) for path in named if path], list(inputs)
    for path in outputs:
        if any(camera.source.reads(path) for camera in cameras) or any(
            same_file(path, one) for one in inputs
        ):
            raise InputError(f"{path} is an input and would be overwritten: give the output another name")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: name a file in a folder that exists")
    for first, second in combinations(outputs, 2):
        if same_file(first, second):
            raise InputError(f"{first} is named for two outputs: give each a file of its own")


def same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.normcase(first.resolve()) == os.path.normcase(second.resolve())
