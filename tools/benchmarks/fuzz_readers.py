"""Feeds damaged copies of our own samples to the readers, which must give a sound result or a clear error."""

import gzip
import io
import logging
import math
import struct
import tempfile
import time
import traceback
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from ...errors import InputError
from ...recognizer import Model, train
from ...stream.config import load_config
from ...stream.sources import open_source
from ...stream.sources.counts import Counts
from ...stream.sources.imagezmq import decode_message
from ..replay.labels import read_labels
from ..simulator.meshes import load_mesh
from ..simulator.scenario import load_scenario
from .sample_files import WRITERS, noisy_frames, write_radiometric_jpeg

_EDGE_VALUES = (0, 1, 2, 0x7F, 0xFF, 0x7FFF, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF, 0x7FC00000, 0x7F800000)
_SLOW_SECONDS = 10
_LABELS = b"frame,track\n1,1,10,20,30.5,40,1,1,1\n2;1;11,5;20;30;40;0;2;0,5\n3 -1 12 20 30 40\n"
_TEXTS = {
    "gt.txt": _LABELS,
    "mesh.obj": b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 2\no cab\nusemtl glass\nf 1 2 3\nf 1 3 4\nf 2 3 4\n",
    "site.toml": b"""publish = "tcp://127.0.0.1:5560"
store = { folder = "events", keep_days = 14 }
[cameras.gate]
source = "gate.raw"
raw = "640x512"
calibration.points = [[21500, 10.0], [23900, 35.0]]
zones.yard = { polygon = [[40, 300], [600, 300], [600, 500]], hours = "22:00-06:00" }
lines.entrance.points = [[320, 200], [320, 480]]
""",
}

# A parser of our own gets the whole time, shared among its formats.
OWN_PARSERS = (
    ("flir.seq", "flir.csq", "flir.jpg"),
    ("cedip.ptw",),
    ("recording.irw",),
    ("gt.txt", "cvat.zip"),
)
# A library parses these, and our code checks what comes out.
BY_LIBRARIES = (
    *("cacophony.cptv", "stack.npy", "stack.tiff", "lzw.tiff", "ffv1.mkv", "picture.png", "picture.pgm"),
    *("imagezmq", "site.toml", "scenario.toml", "model.npz", "mesh.obj"),
)
_SHARES = {name: 1 / len(own) for own in OWN_PARSERS for name in own} | dict.fromkeys(BY_LIBRARIES, 1 / 40)
FORMATS = tuple(_SHARES)


def main(
    seconds: Annotated[float, typer.Option(help="Processor time for each parser of our own.")] = 600,
    seed: int = 0,
    only: Annotated[list[str] | None, typer.Option(help=f"Some of {', '.join(FORMATS)}.")] = None,
) -> None:
    """Fuzz the readers. Example: python -m irwatch.tools.benchmarks.fuzz_readers --only flir.seq"""
    logging.disable(logging.WARNING)
    faults: set[str] = set()
    for name in only or FORMATS:
        outcomes = Counter[str]()
        with tempfile.TemporaryDirectory() as folder:
            began = 0.0
            for outcome in trials(name, Path(folder), seed):
                began = began or time.process_time()  # The first trial may compile.
                outcomes[outcome if isinstance(outcome, str) else "faults"] += 1
                if isinstance(outcome, Exception):
                    place = f"{name} {type(outcome)} {traceback.extract_tb(outcome.__traceback__)[-1]}"
                    if place not in faults:
                        faults.add(place)
                        traceback.print_exception(outcome)
                if (spent := time.process_time() - began) > seconds * _SHARES[name]:
                    break
        tally = ", ".join(f"{outcomes[kind]} {kind}" for kind in ("read", "refused", "faults"))
        print(f"{name:16}{spent:4.0f} s, {outcomes.total()} cases: {tally}", flush=True)
    raise typer.Exit(bool(faults))


def trials(name: str, folder: Path, seed: int = 0) -> Iterator[str | Exception]:
    """For each mutation of a valid file: "read", "refused", or the fault that it caused."""
    path = folder / name
    valid = _valid(path)
    for trial in count():
        path.write_bytes(_damaged(name, valid, np.random.default_rng([seed, trial])))
        try:
            yield _try(_READERS.get(name, _read_frames), path)
        except Exception as error:
            error.add_note(f"{name}, seed {seed}, trial {trial}")
            yield error


def _try(read: Callable[[Path], object], path: Path) -> str:
    began, outcome = time.process_time(), "read"
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            warnings.filterwarnings("ignore", module="PIL")  # As the product does.
            read(path)
    except InputError:
        outcome = "refused"
    assert time.process_time() - began < _SLOW_SECONDS, "too slow"
    return outcome


def _valid(path: Path) -> bytes:
    frames = noisy_frames(3, 16, 12)
    match path.name:
        case name if name in _TEXTS:
            return _TEXTS[name]
        case "scenario.toml":
            return (files("irwatch.recordings") / "demo.toml").read_bytes()
        case "cvat.zip":
            return _zipped({"gt/gt.txt": _LABELS, "gt/labels.txt": b"car\nperson\n"})
        case "imagezmq":
            return b'{"msg":"gate","dtype":"uint16","shape":[12,16]}\n' + frames[0].tobytes()
        case "picture.png" | "picture.pgm":
            return cv2.imencode(path.suffix, frames[0])[1].tobytes()
        case "model.npz":
            train(frames, ["post"] * len(frames)).save(path)
        case name:
            WRITERS.get(name, write_radiometric_jpeg)(path, frames)
    return path.read_bytes()


def _damaged(name: str, valid: bytes, rng: np.random.Generator) -> bytes:
    """Half of the time, checksums are made right again, so that the damage reaches what lies behind them."""
    match Path(name).suffix if rng.random() < 0.5 else "":
        case ".cptv":
            return gzip.compress(_mutated(gzip.decompress(valid), rng))
        case ".zip" | ".npz":
            with zipfile.ZipFile(io.BytesIO(valid)) as archive:
                members = {member: archive.read(member) for member in archive.namelist()}
            chosen = list(members)[int(len(members) * rng.random() ** 2)]
            return _zipped(members | {chosen: _mutated(members[chosen], rng)})
        case ".irw":
            data, start = bytearray(_mutated(valid, rng)), 12
            while start + 12 <= len(data):
                end = start + 12 + sum(struct.unpack_from("<2I", data, start))
                struct.pack_into("<I", data, start + 8, zlib.crc32(data[start + 12 : end]))
                start = end
            return bytes(data)
    return _mutated(valid, rng)


def _zipped(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return file.getvalue()


def _mutated(valid: bytes, rng: np.random.Generator) -> bytes:
    data = bytearray(valid)
    # Headers are mostly zeros, and their fields are near the bytes that are not.
    used = np.flatnonzero(np.frombuffer(valid, np.uint8))
    for _ in range(rng.integers(1, 5)):
        at = max(int(used[int(len(used) * rng.random() ** rng.choice([1, 3]))] - rng.integers(4)), 0)
        match rng.integers(8):
            case 0:
                del data[at:]
            case 1:
                data[at : at + int(rng.integers(9))] = rng.bytes(int(rng.integers(9)))
            case 2 | 3:
                value = int(rng.choice(_EDGE_VALUES))
                data[at : at + 4] = value.to_bytes(4, "little" if rng.integers(2) else "big")
            case 4:
                data[at : at + 1] = bytes([rng.choice(list(b"0123456789-e.,[("))])
            case _:
                data[at : at + 1] = rng.bytes(1)
    return bytes(data)


def _read_frames(path: Path) -> None:
    last = -math.inf
    with open_source(path) as source:
        for frame in source:
            assert frame.pixels.ndim == 2 and frame.pixels.size
            assert frame.pixels.dtype in (np.uint8, np.uint16)
            assert last < frame.time < math.inf
            assert frame.calibration is None or not np.isinf(frame.celsius()).any()
            time.localtime(frame.timestamp)  # As a rule with `hours` does.
            last = frame.time


def _read_message(path: Path) -> None:
    header, _, pixels = path.read_bytes().partition(b"\n")
    assert Counts("auto")(decode_message(header, pixels).pixels).ndim == 2


_READERS: dict[str, Callable[[Path], object]] = {
    "gt.txt": read_labels,
    "cvat.zip": read_labels,
    "imagezmq": _read_message,
    "site.toml": load_config,
    "scenario.toml": load_scenario,
    "model.npz": Model.load,
    "mesh.obj": lambda path: load_mesh(path, 4.0),
}

if __name__ == "__main__":
    typer.run(main)
