import os
import struct
import threading
import time
import tracemalloc
import zlib
from itertools import islice

import av
import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from irwatch.errors import InputError
from irwatch.stream import open_source
from irwatch.stream.calibration import LinearCalibration
from irwatch.tools.benchmarks import fuzz_readers
from irwatch.tools.benchmarks.sample_files import (
    BEGAN,
    WRITERS,
    fff_frame,
    noisy_frames,
    write_radiometric_jpeg,
    write_video,
)

SINGLE_FILES = [name for name in WRITERS if "." in name]


def pixels(frames):
    return np.array([frame.pixels for frame in frames])


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_keeps_its_counts_under_a_misleading_name(name, counts, tmp_path):
    WRITERS[name](tmp_path / name, counts)
    path = (tmp_path / name).rename(tmp_path / "café 100%d [a].dat")
    with open_source(path) as source:
        frames = list(source)
    assert np.array_equal(pixels(frames), counts)
    assert [frame.index for frame in frames] == list(range(6))
    assert not source.live and source.frame_count in (6, None)
    for frame in frames:
        assert (
            frame.pixels.dtype == np.uint16
            and frame.pixels.flags.c_contiguous
            and frame.pixels.flags.writeable
        )


@pytest.mark.parametrize("name", ["flir.seq", "cedip.ptw", "cacophony.cptv", "ffv1.mkv", "recording.irw"])
def test_own_times_are_used_unless_a_rate_is_given(name, counts, tmp_path, read):
    WRITERS[name](tmp_path / name, counts)
    assert [frame.time for frame in read(tmp_path / name)] == pytest.approx(np.arange(6) / 10, abs=1e-4)
    assert [frame.time for frame in read(tmp_path / name, fps=4)] == pytest.approx(np.arange(6) / 4)


@pytest.mark.parametrize("name", SINGLE_FILES)
def test_a_cut_recording_gives_its_whole_frames_and_reports_the_loss(name, counts, tmp_path, read, caplog):
    path = tmp_path / name
    WRITERS[name](path, counts)
    os.truncate(path, int(path.stat().st_size * 0.72))
    frames = read(path)
    assert 2 <= len(frames) <= 4
    assert np.array_equal(pixels(frames), counts[: len(frames)])
    assert f"cut short: {len(frames)} whole frames" in caplog.text


@pytest.mark.parametrize("name", SINGLE_FILES)
def test_a_whole_recording_reports_nothing(name, counts, tmp_path, read, caplog):
    WRITERS[name](tmp_path / name, counts)
    read(tmp_path / name)
    assert not caplog.text


@pytest.mark.parametrize("name", ["flir.seq", "cedip.ptw", "stack.npy", "stack.tiff", "recording.irw"])
def test_a_recording_is_streamed(name, tmp_path):
    WRITERS[name](tmp_path / name, noisy_frames(1, 320, 256) * 100)
    open_source(tmp_path / name).__exit__()
    tracemalloc.start()
    with open_source(tmp_path / name) as source:
        assert sum(1 for _ in source) == 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * 320 * 256 * 2


@pytest.mark.parametrize("name", fuzz_readers.FORMATS)
def test_damaged_files_give_frames_or_a_clear_error(name, tmp_path):
    assert set(islice(fuzz_readers.trials(name, tmp_path), 150)) - {"read"} == {"refused"}


def test_flir_frames_with_moving_records_mixed_orders_and_the_magic_among_the_pixels(counts, tmp_path, read):
    for frame in counts:
        frame[3, 4:6] = np.frombuffer(b"FFF\0", "<u2")
    variants = [{}, {"order": ">"}, {"padding": 52}, {"codec": "png"}, {"codec": "jpegls"}, {}]
    parts = [fff_frame(frame, 4 * n, **variants[n]) for n, frame in enumerate(counts)]
    (tmp_path / "a.seq").write_bytes(bytes(3).join(parts))
    with open_source(tmp_path / "a.seq") as source:
        frames = list(source)
    assert np.array_equal(pixels(frames), counts)
    assert source.fps == 0.25
    assert [frame.timestamp - BEGAN for frame in frames] == [0, 4, 8, 12, 16, 20]
    assert frames[0].calibration.celsius(np.array(17862)) == pytest.approx(22.28, abs=0.01)


def test_a_radiometric_jpeg_in_several_segments(tmp_path, read):
    counts = noisy_frames(1, 400, 300)
    write_radiometric_jpeg(tmp_path / "a.jpg", counts)
    assert (tmp_path / "a.jpg").read_bytes().count(b"FLIR\0") > 1
    (frame,) = read(tmp_path / "a.jpg")
    assert np.array_equal(frame.pixels, counts[0]) and frame.calibration


def absurd_png():
    header = b"IHDR" + struct.pack(">2I5B", 12000, 12000, 16, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">2I", zlib.crc32(header), 0) + b"IDAT"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("flir.seq", struct.pack("<3H", 2, 48, 32), struct.pack("<3H", 2, 65535, 65535)),
        ("cedip.ptw", struct.pack("<3H", 48, 32, 14), struct.pack("<3H", 65535, 65535, 14)),
        ("stack.npy", b"32, 48), }      ", b"99999, 99999), }"),
        ("stack.tiff", struct.pack("<2H2Q", 256, 4, 1, 48), struct.pack("<2H2Q", 256, 4, 1, 1 << 30)),
    ],
)
def test_an_absurd_size_is_refused(name, old, new, counts, tmp_path):
    path = tmp_path / name
    WRITERS[name](path, counts)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=f"{name}: a frame of .* is outside the limits"):
        open_source(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear reader,\nthis is no video.\n" * 100, "no video"),
        (b"ffconcat version 1.0\nfile other.mp4\n", "no video"),
        (b"FFF\0", "before its first whole frame"),
        (absurd_png(), "outside the limits"),
        (b"P5 50000 50000 65535\n", "limit"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(content, cause, tmp_path):
    write_video(tmp_path / "other.mp4", [np.zeros((16, 16), np.uint8)])
    (tmp_path / "notes.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"notes.txt: .*{cause}"):
        open_source(tmp_path / "notes.txt")


@pytest.mark.parametrize(("name", "cause"), [("", "no pictures"), ("x.mp4", "no such"), ("*.png", "no file")])
def test_nothing_to_read(name, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        open_source(tmp_path / name)


def test_a_folder_plays_in_natural_order_without_the_systems_litter(tmp_path, read):
    folder = tmp_path / "nuit d'été [2]"
    folder.mkdir()
    for level, name in enumerate(["1.png", "2.PNG", "3.Tif", "10.png"]):
        Image.fromarray(np.full((8, 8), level, np.uint8)).save(folder / name)
    for name in ("Thumbs.db", "._1.png", ".DS_Store", "gt.txt"):
        (folder / name).write_bytes(b"litter")
    for spec in (folder, tmp_path / "nuit*" / "*"):
        assert [frame.pixels[0, 0] for frame in read(spec)] == [0, 1, 2, 3]


@pytest.mark.parametrize("other", [np.zeros((8, 9), np.uint8), np.zeros((8, 8), np.uint16)])
def test_mixed_frames_are_refused(other, tmp_path, read):
    cv2.imwrite(tmp_path / "1.png", np.zeros((8, 8), np.uint8))
    cv2.imwrite(tmp_path / "2.png", other)
    with pytest.raises(InputError, match=r"2\.png is .*, but 1\.png is 8x8 with 8 bits"):
        read(tmp_path)


def test_a_broken_picture_is_an_error_unless_it_is_the_last(counts, tmp_path, read, caplog):
    WRITERS["png-folder"](tmp_path / "a", counts)
    os.truncate(tmp_path / "a" / "6.png", 100)
    assert len(read(tmp_path / "a")) == 5 and "cut short" in caplog.text
    os.truncate(tmp_path / "a" / "3.png", 100)
    with pytest.raises(InputError, match=r"3\.png: the picture is damaged"):
        read(tmp_path / "a")


def test_a_glob_joins_recordings_and_time_keeps_rising(counts, tmp_path, read):
    for name in ("part2.irw", "part10.irw"):
        WRITERS["recording.irw"](tmp_path / name, counts)
    frames = read(tmp_path / "part*.irw")
    assert [frame.index for frame in frames] == list(range(12))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 10)


@pytest.mark.parametrize("layout", ["gray", "yuv420p", "yuvj420p", "yuv444p"])
def test_grey_video_keeps_its_levels(layout, tmp_path, read):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (18, 1))[:, :250].copy()
    codec = "mjpeg" if layout == "yuvj420p" else "ffv1"
    write_video(tmp_path / "a.mkv", [cv2.cvtColor(ramp, cv2.COLOR_GRAY2BGR)], codec, layout)
    assert np.abs(read(tmp_path / "a.mkv")[0].pixels.astype(int) - ramp).max() <= 3


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.astype(">u2"),
        lambda a: a.astype(np.int16),
        lambda a: a.astype(np.int64),
        lambda a: a.astype(np.float32),
        np.asfortranarray,
        lambda a: a[..., None],
        lambda a: np.stack([a] * 3, axis=-1),
    ],
)
def test_counts_as_users_save_them(convert, counts, tmp_path, read):
    np.save(tmp_path / "a.npy", convert(np.array(counts)))
    assert np.array_equal(pixels(read(tmp_path / "a.npy")), counts)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"byteorder": ">"},
        {"compression": "zlib"},
        {"tile": (16, 16)},
    ],
)
def test_tiff_stacks_as_users_save_them(options, counts, tmp_path, read, caplog):
    tifffile.imwrite(tmp_path / "a.tif", np.array(counts), **options)
    assert np.array_equal(pixels(read(tmp_path / "a.tif")), counts) and not caplog.text


def test_three_frames_saved_as_planes_are_no_colour_picture(counts, tmp_path, read):
    tifffile.imwrite(tmp_path / "a.tif", np.array(counts[:3]), photometric="rgb", planarconfig="separate")
    assert np.array_equal(pixels(read(tmp_path / "a.tif")), counts[:3])


def test_floating_point_degrees_keep_their_value_from_frame_to_frame(tmp_path, read):
    degrees = np.stack([np.full((8, 8), -5.25), np.full((8, 8), 301.5)])
    degrees[:, 0, 0] = np.nan
    np.save(tmp_path / "a.npy", degrees)
    frames = read(tmp_path / "a.npy", calibration=LinearCalibration(1 / 64))
    assert [frame.celsius()[4, 4] for frame in frames] == pytest.approx([-5.25, 301.5], abs=0.01)


def test_headerless_frames(counts, tmp_path, read):
    np.array(counts).tofile(tmp_path / "a.bin")
    assert np.array_equal(pixels(read(tmp_path / "a.bin", raw="48x32")), counts)
    with pytest.raises(InputError, match="--raw"):
        read(tmp_path / "a.bin")


def test_a_source_knows_its_files_under_any_name(counts, tmp_path):
    WRITERS["png-folder"](tmp_path / "a", counts)
    os.link(tmp_path / "a" / "4.png", tmp_path / "link.png")
    with open_source(tmp_path / "a") as source:
        assert source.reads(tmp_path / "link.png") and source.reads(tmp_path / "a" / ".." / "a" / "1.png")
        assert not source.reads(tmp_path / "out.mp4")


def test_realtime_holds_frames_back_and_close_ends_the_wait(counts, tmp_path, read):
    WRITERS["stack.npy"](tmp_path / "a.npy", counts)
    began = time.monotonic()
    assert len(read(tmp_path / "a.npy", realtime=True, fps=25)) == 6
    assert time.monotonic() - began >= 0.2
    with open_source(tmp_path / "a.npy", realtime=True, fps=0.001) as source:
        frames = iter(source)
        next(frames)
        threading.Timer(0.05, source.close).start()
        assert list(frames) == []


@pytest.mark.parametrize(
    "options",
    [{"fps": 0}, {"fps": float("nan")}, {"raw": "640"}, {"raw": "99999x99999"}, {"palette": "mauve"}],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=r"fps|size|limits|palette"):
        open_source("-", **options)


def test_a_video_whose_title_is_not_utf_8_is_read(tmp_path):
    path = tmp_path / "gate.mkv"
    with av.open(str(path), "w") as container:
        container.metadata["title"] = "Tor Sxd"
        stream = container.add_stream("ffv1", rate=10, width=32, height=24, pix_fmt="gray")
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((24, 32), 7, np.uint8), "gray")))
        container.mux(stream.encode())
    path.write_bytes(path.read_bytes().replace(b"Tor Sxd", "Tor Süd".encode("latin-1")))
    with open_source(path) as frames:
        assert [frame.pixels.mean() for frame in frames] == [7]
