"""Feeds damaged files and messages to the readers, which must give sound frames or a clear error.

python -m irwatch.tools.benchmarks.fuzz_readers --seconds 600
"""

import gzip
import logging
import math
import tempfile
import time
import warnings
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from ...errors import InputError
from ...stream.sources import open_source
from ...stream.sources.counts import Counts
from ...stream.sources.imagezmq import decode_message
from .sample_files import WRITERS, noisy_frames, write_radiometric_jpeg

_EDGE_VALUES = (0, 1, 2, 0x7F, 0xFF, 0x7FFF, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF, 0x7FC00000, 0x7F800000)
_SLOW_SECONDS = 10
_MESSAGE = "imagezmq"
FORMATS = (*(name for name in WRITERS if "." in name), "flir.jpg", "picture.png", "picture.pgm", _MESSAGE)


def main(
    seconds: Annotated[float, typer.Option(help="How long to try each format.")] = 10,
    seed: int = 0,
    only: Annotated[list[str] | None, typer.Option(help=f"Some of {', '.join(FORMATS)}.")] = None,
) -> None:
    """Fuzz the readers. Example: python -m irwatch.tools.benchmarks.fuzz_readers --only flir.seq"""
    logging.disable(logging.WARNING)
    for name in only or FORMATS:
        outcomes = []
        with tempfile.TemporaryDirectory() as folder:
            began = last = time.monotonic()
            for read in trials(name, Path(folder), seed):
                outcomes.append(read)
                if time.monotonic() - last > _SLOW_SECONDS:
                    raise TimeoutError(f"{name}, seed {seed}: trial {len(outcomes) - 1} was slow")
                if (last := time.monotonic()) - began > seconds:
                    break
        print(f"{name:16}{len(outcomes):8} tried{outcomes.count(False):8} refused", flush=True)


def trials(name: str, folder: Path, seed: int = 0) -> Iterator[bool]:
    """For each mutation of a valid file, whether it was read. Any fault but a refusal is raised."""
    path = folder / name
    valid = _valid(path)
    for trial in count():
        rng = np.random.default_rng([seed, trial])
        data = _damaged(name, valid, rng)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                _read(path, data)
        except InputError as error:
            assert "\n" not in str(error), error
            yield False
        except Exception as error:
            error.add_note(f"{name}, seed {seed}, trial {trial}")
            raise
        else:
            yield True


def _valid(path: Path) -> bytes:
    frames = noisy_frames(3, 16, 12)
    if path.name == _MESSAGE:
        return b'{"msg":"gate","dtype":"uint16","shape":[12,16]}\n' + frames[0].tobytes()
    if path.stem == "picture":
        return cv2.imencode(path.suffix, frames[0])[1].tobytes()
    WRITERS.get(path.name, write_radiometric_jpeg)(path, frames)
    return path.read_bytes()


def _damaged(name: str, valid: bytes, rng: np.random.Generator) -> bytes:
    """Half of the time, checksums are made right again, so that the damage reaches what lies behind them."""
    if name.endswith(".cptv") and rng.random() < 0.5:
        return gzip.compress(_mutated(gzip.decompress(valid), rng))
    data = _mutated(valid, rng)
    if name.endswith(".irw") and rng.random() < 0.5:
        size = int.from_bytes(data[12:16], "little") + int.from_bytes(data[16:20], "little")
        return data[:20] + zlib.crc32(data[24 : 24 + size]).to_bytes(4, "little") + data[24:]
    return data


def _mutated(valid: bytes, rng: np.random.Generator) -> bytes:
    data = bytearray(valid)
    # Headers are mostly zeros, and their fields are near the bytes that are not.
    used = np.flatnonzero(np.frombuffer(valid, np.uint8))
    for _ in range(rng.integers(1, 5)):
        at = max(int(used[int(len(used) * rng.random() ** 3)] - rng.integers(4)), 0)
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


def _read(path: Path, data: bytes) -> None:
    if path.name == _MESSAGE:
        header, _, pixels = data.partition(b"\n")
        assert Counts("auto")(decode_message(header, pixels).pixels).ndim == 2
        return
    path.write_bytes(data)
    last = -math.inf
    with open_source(path) as source:
        for frame in source:
            assert (
                frame.pixels.ndim == 2 and frame.pixels.size and frame.pixels.dtype in (np.uint8, np.uint16)
            )
            assert last < frame.time < math.inf
            assert frame.calibration is None or not np.isinf(frame.celsius()).any()
            last = frame.time


if __name__ == "__main__":
    typer.run(main)
