"""The public footage that the benchmarks run on. It belongs to others, so IRWATCH_DATA says where it is."""

import os
from functools import cache
from pathlib import Path

from ...errors import InputError
from ...stream.frame import Frame
from ...stream.sources import open_source

SCORED = ("motorway", "junction", "street", "fence", "crowd", "passage", "path")
HELD_OUT = "cyclists"
"""Labelled like the scored clips, but no weight is fitted on it."""
LABELLED = (*SCORED, HELD_OUT)
CLIPS = (*LABELLED, "night-departure", "night-road")


def data_folder() -> Path:
    folder = os.environ.get("IRWATCH_DATA", "")
    if not (folder and Path(folder, "footage").is_dir()):
        raise InputError(f"IRWATCH_DATA is {folder or 'not set'}; set it to the folder that holds footage/")
    return Path(folder)


@cache
def read_clip(data: Path, name: str) -> list[Frame]:
    """Every frame, decoded once. All callers share them, so leave them unchanged."""
    paths = (data / "footage" / f"{name}{suffix}" for suffix in ("", ".mkv", ".mp4"))
    with open_source(next(filter(Path.exists, paths), data / "footage" / name)) as frames:
        return list(frames)
