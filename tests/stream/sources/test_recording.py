import errno
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import booleans, sampled_from

from irwatch.errors import InputError
from irwatch.stream import Frame, Recorder, open_source
from irwatch.stream.calibration import FlirCalibration, LinearCalibration
from irwatch.stream.sources import recording
from irwatch.tools.benchmarks.sample_files import write_recording


def facts(frame):
    return (
        frame.pixels.dtype,
        frame.pixels.tolist(),
        frame.time,
        frame.index,
        frame.timestamp,
        frame.calibration,
    )


def varied_frames():
    ramp = np.arange(12).reshape(3, 4)
    flir = FlirCalibration(21106.77, 0.012545258, 1501.0, 1.0, -7340.0, emissivity=0.95)
    return [
        Frame((ramp * 5000).astype(np.uint16), 0.1 + 0.2, 2, 1_700_000_000.25, flir),
        Frame((ramp.T * 20).astype(np.uint8), 1 / 3, 7),
        Frame(ramp.astype(np.uint16), 9.0, 8, None, LinearCalibration(points=((0.0, 10.0), (9.0, 35.0)))),
    ]


def test_frames_come_back_exactly(tmp_path, read):
    with Recorder(tmp_path / "a.irw") as recorder:
        for frame in varied_frames():
            recorder.write(frame)
    assert list(map(facts, read(tmp_path / "a.irw"))) == list(map(facts, varied_frames()))


def test_time_that_does_not_rise_is_neither_written_nor_read(tmp_path, read):
    first, second, _ = varied_frames()
    with Recorder(tmp_path / "a.irw") as recorder:
        recorder.write(second)
        with pytest.raises(InputError, match="not later"):
            recorder.write(first)
    with open(tmp_path / "a.irw", "ab") as file:
        file.writelines(recording._encode(first, compress=False))
    with pytest.raises(InputError, match="does not rise at frame 2"):
        read(tmp_path / "a.irw")


def test_a_date_that_cannot_be_is_dropped(tmp_path, read):
    with Recorder(tmp_path / "a.irw") as recorder:
        recorder.write(Frame(np.zeros((2, 2), np.uint8), 0, 0, timestamp=1e300))
    assert read(tmp_path / "a.irw")[0].timestamp is None


def test_a_file_of_version_1_opens(read):
    assert list(map(facts, read(Path(__file__).with_name("version-1.irw")))) == list(
        map(facts, varied_frames())
    )


@given(arrays(sampled_from([np.uint8, np.uint16]), array_shapes(min_dims=2, max_dims=2)), booleans())
def test_any_pixels_survive(pixels, compress):
    _, description, data = recording._encode(Frame(pixels, 0.0, 0), compress)
    assert np.array_equal(recording._decode(description, data).pixels, pixels)


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "a.irw").write_bytes(recording.MAGIC + b"\2\0\0\0")
    with pytest.raises(InputError, match=r"version 2.*upgrade"):
        open_source(tmp_path / "a.irw")


def test_frames_can_be_read_while_it_is_still_open(tmp_path, eventually, read):
    with Recorder(tmp_path / "a.irw") as recorder:
        recorder.write(varied_frames()[0])
        eventually(lambda: (tmp_path / "a.irw").stat().st_size > 12)
        assert len(read(tmp_path / "a.irw")) == 1


def test_zeros_left_by_a_power_cut_lose_only_the_end(counts, tmp_path, read, caplog):
    path = tmp_path / "a.irw"
    write_recording(path, counts)
    path.write_bytes(path.read_bytes()[:-100] + bytes(5000))
    assert len(read(path)) == 5 and "cut short" in caplog.text


def test_a_changed_pixel_is_noticed(counts, tmp_path, read):
    path = tmp_path / "a.irw"
    write_recording(path, counts)
    data = bytearray(path.read_bytes())
    data[len(data) * 5 // 12] ^= 1
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_an_earlier_recording_is_kept_and_an_empty_one_is_not(tmp_path):
    with Recorder(tmp_path / "a.irw"), pytest.raises(InputError, match="exists"):
        Recorder(tmp_path / "a.irw")
    assert not (tmp_path / "a.irw").exists()


def test_a_full_disk_is_reported(counts, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*a\.irw"):
        write_recording(tmp_path / "a.irw", counts)
