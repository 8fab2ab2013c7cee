import os
import sys
import threading
import time

import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.stream import open_source


@pytest.fixture
def pipe(monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield writer


def test_a_file_loses_no_frame_and_is_protected(counts, tmp_path, monkeypatch, caplog):
    (tmp_path / "a.bin").write_bytes(np.array(counts).tobytes() + b"cut")
    with (tmp_path / "a.bin").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        with open_source("-", raw="48x32", fps=10) as source:
            frames = list(source)
            assert source.reads(tmp_path / "a.bin")
    assert np.array_equal([frame.pixels for frame in frames], counts)
    assert frames[-1].time == 0.5 and "ended within frame 6" in caplog.text


def test_a_writer_that_sets_the_pace_also_sets_the_times(pipe):
    with open_source("-", raw="2x2:8") as source:
        frames = iter(source)
        for _ in range(20):
            time.sleep(0.06)
            pipe.write(b"abcd")
            frame = next(frames)
            if frame.timestamp:
                break
        time.sleep(0.3)
        pipe.write(b"abcd")
        assert next(frames).time - frame.time >= 0.29 and frame.pixels.dtype == np.uint8
        threading.Timer(0.05, source.close).start()
        assert list(frames) == []


def test_no_size_or_no_frame_is_an_error(pipe, read):
    with pytest.raises(InputError, match="--raw"):
        read("-")
    pipe.close()
    with pytest.raises(InputError, match="before one frame"):
        read("-", raw="2x2")
